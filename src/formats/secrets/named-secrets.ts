import { matchesOf } from '../text/matches.js';
import { entropyOf, isPlaceholder, readsAsWords } from './randomness.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';

const PASSWORD_WORDS =
  'pass(?:word|wd|phrase|wort|code)?|pwd|kennwort|contraseña|senha|mot de passe|wachtwoord|пароль|密码|パスワード';
const KEY_WORDS = 'secret|token|key|credentials?|auth(?:orization)?|bearer|sig';
/** What may follow the word in a name that still holds the secret itself, unlike `tokenId` or `password_file`. */
const NAME_SUFFIX = String.raw`(?:[_.-]?(?:base|value|str(?:ing)?|data|b64|hex|prod(?:uction)?|live|staging|dev|test|new|old|v?\d{1,2}))?`;
const ASSIGNS = String.raw`\\?["'\x60*\]]{0,2}[ \t]{0,24}(?:: ?(?:str|string) ?=|=>|:=|[=:：>](?!=)|["'](?<=\( ?["'][\w.-]{1,40}["']) ?, ?(?=["'])|["'] value=|\n[ \t]{0,24}value:)\*{0,2}[ \t]{0,24}`;
const SAYS = String.raw`(?: (?:for|to|of|on) [\w .@-]{1,32}?)? (?:is now|is|was|to|ist|lautet|est|es|é):? |[ \t]{1,8}`;
const NAME = new RegExp(`(?:(${PASSWORD_WORDS})|${KEY_WORDS})${NAME_SUFFIX}(?:(${ASSIGNS})|${SAYS})`, 'gi');
const VALUE =
  /(?:(?:Bearer|Basic|Token|Bot|SSWS|ApiKey) )?(?:[bu]?\\?(["'`])(?:(?:Bearer|Basic|Token|Bot|SSWS) )?([^\s"'`\\]{6,4096})(?=\\?\1)|([^\s"'`\\<,;]{6,4096}))/y;

/** Looked for in the characters that end with the word. */
const NAMES_A_CREDENTIAL =
  /(?:secret|credentials?|auth|authorization|bearer|(?:api|access|secret|private|auth|account|app|application|client|consumer|encryption|signing|master|license|licence|subscription|service|admin|shared|session|storage|deploy|write|hmac|jwt|aes)[_. -]?key|(?:api|access|auth|refresh|bearer|bot|secret|private|personal)[_. -]?token)$/i;
const NAMES_SOMETHING_ELSE =
  /(?:(?:public|publishable|pub|site|cache|idempotency|primary|foreign|partition|sort|row|object|s3|gpg|host|routing|issue|project)[_. -]?key|(?:page|next|continuation|pagination|sync|cursor|csrf|xsrf|cancel|cancellation|resume|idempotency|request|verification|publickey|client)[_. -]?token|(?:by|com|sur|over|tres|multi|first|second|render)[_-]?pass|\d:secret|::\w{1,32})$/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const DIGEST = /^(?:sha\d{1,3}[-:]|md5[-:]|h1:|0x[\da-f]{40}$|\$(?:2[aby]|argon2\w{1,2}|[156y])\$)/i;
/** A variable, template, path, address or call, which points to a secret without being one. */
const REFERENCE =
  /^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z\d_]*$|[%#]\{|%\(|%\w+%$|\{|<|\[|\(|[~.]{0,2}\/[a-z.]+\/|[a-z]{2,12}:\/\/|arn:|ENC[[(]|[!&*@:$]?[A-Za-z_][\w$]*(?:\??\.[A-Za-z_$]|::|->)[\w.$]*(?:[([)!]|$)|[a-z_][A-Za-z_]*[([])/;
const STOCK_PASSWORD = /^(?:(?:my|the|some|test|example|new|old|db)[_-]?)?(?:pass(?:word|wd)?|secret|string)\d?$/i;

const MIN_KEY_CHARS = 16;
const MIN_KEY_BITS_PER_CHAR = 2.8;
const MAX_PASSWORD_CHARS = 128;

function isGeneratedKey(value: string): boolean {
  return (
    value.length >= MIN_KEY_CHARS &&
    /^[!-~]+$/.test(value) &&
    /[A-Za-z]/.test(value) &&
    !/[(){}[\]|]/.test(value) &&
    entropyOf(value) >= MIN_KEY_BITS_PER_CHAR &&
    !readsAsWords(value)
  );
}

function isChosenPassword(value: string, isLiteral: boolean): boolean {
  if (value.length > MAX_PASSWORD_CHARS || STOCK_PASSWORD.test(value) || !/^[!-~]+$/.test(value)) return false;
  if (!/[A-Za-z]/.test(value)) return isLiteral && /^\d+$/.test(value);
  if (/^[\w.-]+$/.test(value) && /[_.-]/.test(value) && !isLiteral) return /\d\d/.test(value);
  if (/\d/.test(value)) return true;
  return /[A-Za-z][!@#$%^&*]{1,3}[A-Za-z]/.test(value) || (isLiteral && value.length >= 10 && !readsAsWords(value));
}

/** An unquoted value runs into what follows it: the end of a sentence, a bracket, or a query's next parameter. */
function trimUnquoted(value: string): string {
  const parameter = value.search(/&[\w.-]{1,32}=/);
  let end = parameter < 0 ? value.length : parameter;
  while (end > 0 && '.:?)]}>*'.includes(value.charAt(end - 1))) end--;
  return value.slice(0, end);
}

interface Naming {
  /** The characters that end with the word. */
  readonly name: string;
  readonly isPassword: boolean;
  /** Whether only white space parts the word from the value. */
  readonly isAdjacent: boolean;
  readonly isQuoted: boolean;
}

function isSecret(value: string, { name, isPassword, isAdjacent, isQuoted }: Naming): boolean {
  if (value.length < 6 || NAMES_SOMETHING_ELSE.test(name) || DIGEST.test(value)) return false;
  if (REFERENCE.test(value) || isPlaceholder(value)) return false;
  if (isPassword) {
    const isLoose = isAdjacent && !/(?:--|login \S{1,20} )password$/.test(name);
    if (isLoose || /(?:^|[^_.A-Za-z-])pass$/i.test(name)) {
      const isStrong = /[a-z]/.test(value) && /[A-Z]/.test(value) && /\d/.test(value) && value.length >= 8;
      if (!isStrong) return isQuoted && !isAdjacent && isChosenPassword(value, true);
    }
    return isGeneratedKey(value) || isChosenPassword(value, isQuoted);
  }
  if (!isGeneratedKey(value)) return /secret$/i.test(name) && isQuoted && /\d/.test(value) && !readsAsWords(value);
  if (value.includes('EXAMPLE') && !/access_?key$/i.test(name)) return false;
  if (NAMES_A_CREDENTIAL.test(name) || /[A-Z]_KEY$/.test(name))
    return !(isAdjacent && UUID.test(value) && !/bearer$/i.test(name));
  if (/sig$/i.test(name)) return /[?&]sig$/.test(name) && value.length >= 40;
  // A bare `token` or `key` as often names an id or a hash.
  if (UUID.test(value)) return /[A-Z]_TOKEN$/.test(name);
  if (/token$/i.test(name)) return /[\w-]token$/i.test(name) || !/^(?:[\da-f]{40}|[\da-f]{64})$/.test(value);
  return /(?:[?&_]key|[a-z]Key)$/.test(name) && value.length >= 24 && !/^[\da-f]+$/.test(value);
}

/** The links in ordinary mail carry tokens that are good for one action. */
const MAILED_LINK =
  /(?:unsubscribe|opt-?out|reset|verif|confirm|activat|invit|track|click|survey|rsvp)\S{0,100}[?&/]token$/i;
const LINK_REACH_CHARS = 128;

function describe(name: string, isPassword: boolean): Pick<SecretMatch, 'type' | 'label'> {
  if (isPassword) return { type: 'password', label: 'Password' };
  if (/(?:secret[_. -]?access|aws[_. -]?secret)[_. -]?key$/i.test(name)) {
    return { type: 'aws-secret-key', label: 'AWS secret access key' };
  }
  if (/(?:account|sharedaccess)key$/i.test(name)) return { type: 'azure-access-key', label: 'Azure access key' };
  if (/(?:authorization|bearer)$/i.test(name)) return { type: 'authorization-header', label: 'Authorization header' };
  if (MAILED_LINK.test(name)) return { type: 'link-token', label: 'Token in a link' };
  return { type: 'generic-secret', label: 'Secret' };
}

const WORD_AT_START = new RegExp(`^(?:${PASSWORD_WORDS}|${KEY_WORDS})`, 'i');
const NAME_REACH_CHARS = 32;

/** Values that have no shape of their own, found by the name that they are given and by how random they look. */
export function findNamedSecrets(text: string, found: SecretMatch[]): void {
  let covered = 0;
  for (const { 0: lead, 1: passwordWord, 2: assignment, index } of matchesOf(NAME, text)) {
    if (index < covered) continue;
    VALUE.lastIndex = index + lead.length;
    const match = VALUE.exec(text);
    if (!match) continue;
    const isQuoted = match[2] !== undefined;
    const raw = match[2] ?? (match[3] as string);
    const start = VALUE.lastIndex - raw.length;
    const value = isQuoted ? raw : trimUnquoted(raw);
    const word = WORD_AT_START.exec(lead)?.[0] ?? '';
    const name = text.slice(Math.max(0, index - NAME_REACH_CHARS), index + word.length);
    const isPassword = passwordWord !== undefined;
    const isAdjacent = assignment === undefined && !/\s\S/.test(lead.slice(word.length));
    if (value.length > MAX_PASSWORD_CHARS * 4) covered = start + value.length - MAX_PASSWORD_CHARS;
    if (!isSecret(value, { name, isPassword, isAdjacent, isQuoted })) continue;
    covered = start + value.length;
    found.push({
      start,
      end: covered,
      ...describe(text.slice(Math.max(0, index - LINK_REACH_CHARS), index + word.length), isPassword),
      kind: 'credential',
      confidence: CONFIDENCE.context,
    });
  }
}

/** A password in a URL, after `curl -u`, after `mysql -p` or in SQL's `IDENTIFIED BY`. */
const LOGIN =
  /:\/\/[^\s:/@"'<>]{0,128}:([^\s/"'<>]{3,256})@[\w[$.{-]|\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:"']{1,128}:([^\s"']{6,256})|\b(?:mysql\w{0,6} [^\n]{0,200}?(?<= )-p|sshpass -p ?|IDENTIFIED BY )["']?([^\s"']{6,128})/g;
const STOCK_LOGIN =
  /^(?:pwd|pw|foo|bar|baz|test|token|x-oauth-basic|api[_-]?key|[a-z_-]{0,16}(?:pass(?:word|wd)?|token|secret)\d?)$/i;

export function findLogins(text: string, found: SecretMatch[]): void {
  for (const { 0: whole, 1: inUrl, 2: forCurl, 3: forClient, index } of matchesOf(LOGIN, text)) {
    const value = inUrl ?? forCurl ?? (forClient as string);
    if (REFERENCE.test(value) || isPlaceholder(value) || STOCK_LOGIN.test(value) || value === '%s') continue;
    if (inUrl === undefined && !isGeneratedKey(value) && !isChosenPassword(value, true)) continue;
    const start = index + whole.lastIndexOf(inUrl === undefined ? value : `${value}@`);
    const [type, label] = inUrl ? ['connection-string', 'Password in a connection string'] : ['password', 'Password'];
    found.push({ start, end: start + value.length, type, label, kind: 'credential', confidence: CONFIDENCE.shape });
  }
}
