// Whether a value is a secret, going by its name and its looks.
import { entropyOf, isPlaceholder, readsAsWords } from './randomness.js';

/** Looked for in the characters that end with the word. */
const NAMES_A_CREDENTIAL =
  /(?:secret|_pat|sessionid|credentials?|auth|authorization|bearer|(?:api|access|secret|private|auth|account|app|application|client|consumer|encryption|signing|master|license|licence|subscription|service|admin|shared|session|storage|deploy|write|hmac|jwt|aes)[_. -]?key|(?:api|access|auth|refresh|bearer|bot|secret|private|personal)[_. -]?token)$/i;
const NAMES_SOMETHING_ELSE =
  /(?:(?:public|publishable|pub|site|cache|idempotency|primary|foreign|partition|sort|row|object|s3|gpg|host|routing|issue|project)[_. -]?key|(?:page|next|continuation|pagination|sync|cursor|csrf|xsrf|cancel|cancellation|resume|idempotency|request|verification|publickey|client)[_. -]?token|(?:by|com|sur|over|tres|multi|first|second|render)[_-]?pass|(?<!cookie: |; )sessionid|\d:secret|::\w{1,32})$/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const DATE = /^\d{4}-\d\d-\d\d(?:T\d\d:|$)/;
const DIGEST = /^(?:sha\d{1,3}[-:]|md5[-:]|h1:|0x[\da-f]{40}$|\$(?:2[aby]|argon2\w{1,2}|[156y])\$)/i;
/** A variable, template, path, address or call, which points to a secret without being one. */
export const REFERENCE =
  /^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z\d_]*$|[%#]\{|%\(|%\w+%$|\{|<|\[|\(|[~.]{0,2}\/[a-z.]+\/|[a-z]{2,12}:\/\/|arn:|ENC[[(]|[!&*@:$]?[A-Za-z_][\w$]*(?:\??\.[A-Za-z_$]|::|->)[\w.$]*(?:[([)!]|$)|[a-z_][A-Za-z_]*[([])/;
export const STOCK_PASSWORD =
  /^(?:(?:my|the|some|test|example|new|old|db)[_-]?)?(?:pass(?:word|wd)?|secret|string)\d?$/i;

/** Validation rules, and the names of algorithms. */
const ABOUT_PASSWORDS =
  /^(?:required|nullable|string)\||^(?:base64|(?:aes|sha|md|utf|pbkdf|argon)-?\d{1,3})(?:$|-|id$)/i;

const MIN_KEY_CHARS = 16;
const MIN_KEY_BITS_PER_CHAR = 2.8;
const MIN_PASSWORD_CHARS = 6;
const MAX_PASSWORD_CHARS = 128;

export function isGeneratedKey(value: string): boolean {
  return (
    value.length >= MIN_KEY_CHARS &&
    /^[!-~]+$/.test(value) &&
    /[A-Za-z]/.test(value) &&
    !/[(){}[\]|]/.test(value) &&
    entropyOf(value) >= MIN_KEY_BITS_PER_CHAR &&
    !readsAsWords(value)
  );
}

export function isChosenPassword(value: string, isLiteral: boolean): boolean {
  if (value.length > MAX_PASSWORD_CHARS || STOCK_PASSWORD.test(value) || !/^[!-~]+$/.test(value)) return false;
  if (ABOUT_PASSWORDS.test(value)) return false;
  if (!/[A-Za-z]/.test(value)) return isLiteral && /^\d+$/.test(value);
  if (/^[\w.-]+$/.test(value) && /[_.-]/.test(value) && !isLiteral) return /\d\d/.test(value);
  if (/\d|[A-Za-z][!@#$%^&*]{1,3}[A-Za-z]/.test(value)) return true;
  if (readsAsWords(value)) return false;
  if (isLiteral) return value.length >= 10;
  // Bare letters are usually a variable, unless their case is jumbled.
  return /^[A-Za-z]{8,}$/.test(value) && /[a-z][A-Z]|[A-Z]{2}[a-z]/.test(value) && !/pass|pwd/i.test(value);
}

interface Naming {
  /** The characters that end with the word. */
  readonly name: string;
  readonly isPassword: boolean;
  /** Whether only white space parts the word from the value. */
  readonly isAdjacent: boolean;
  readonly isQuoted: boolean;
  /** Whether a sentence gives the value, as in "the password is". */
  readonly isSaid: boolean;
}

export function isSecret(value: string, { name, isPassword, isAdjacent, isQuoted, isSaid }: Naming): boolean {
  if (value.length < MIN_PASSWORD_CHARS || NAMES_SOMETHING_ELSE.test(name) || DIGEST.test(value)) return false;
  if (REFERENCE.test(value) || DATE.test(value) || isPlaceholder(value)) return false;
  if (isPassword) {
    const isLoose = isAdjacent && !/(?:--|login \S{1,20} )password$/.test(name);
    if (isLoose || /(?:^|[^_.A-Za-z-])(?:pass|pw|psk)$/i.test(name)) {
      const isStrong = /[a-z]/.test(value) && /[A-Z]/.test(value) && /\d/.test(value) && value.length >= 8;
      if (!isStrong) return isQuoted && !isAdjacent && isChosenPassword(value, true);
    }
    if (isSaid && isQuoted) return !STOCK_PASSWORD.test(value);
    return isGeneratedKey(value) || isChosenPassword(value, isQuoted);
  }
  if (!isGeneratedKey(value)) {
    // People choose these themselves, and some frameworks draw them from all of ASCII.
    const isSetting = /_SECRET$|SECRET_KEY$/.test(name) || (isQuoted && /secret(?:_?key)?$/i.test(name));
    return (
      isSetting &&
      !isAdjacent &&
      value.length >= 10 &&
      /\d/.test(value) &&
      !/^[a-z]+(?:[-_/.][a-z\d]+)+$|^[A-Z\d_]+$/.test(value)
    );
  }
  if (value.includes('EXAMPLE') && !/access_?key$/i.test(name)) return false;
  if (NAMES_A_CREDENTIAL.test(name) || /[A-Z]_KEY$/.test(name))
    return !UUID.test(value) || /bearer$/i.test(name) || !(isAdjacent || /session/i.test(name));
  if (/[?&]appid$/i.test(name)) return /^[\da-f]{32}$/.test(value);
  if (/sig$/i.test(name)) return /[?&]sig$/.test(name) && value.length >= 40;
  // A bare `token` or `key` as often names an id or a hash.
  if (UUID.test(value)) return /[A-Z]_TOKEN$/.test(name);
  if (/token$/i.test(name)) return /[\w-]token$/i.test(name) || !/^[\da-f]{40}$/.test(value);
  if (/(?:[?&_]key|[a-z]Key)$/.test(name)) return value.length >= 24 && !/^[\da-f]+$/.test(value);
  return !isAdjacent && /\bkey$/i.test(name) && /^[A-Za-z\d]{32,64}$/.test(value) && /[a-z][A-Z]/.test(value);
}
