import { matchesOf } from '../text/matches.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';
import { isSecret } from './secret-values.js';
import { findTableTitles, splitRow } from './table-titles.js';

const PASSWORD_WORDS =
  'pass(?:word|wd|phrase|wort|code)?|pwd|(?<![a-z])(?:pw|psk)|kennwort|contraseña|senha|mot de passe|wachtwoord|пароль|密码|パスワード';
const KEY_WORDS = 'secret|token|key|credentials?|auth(?:orization)?|bearer|sig|sessionid|appid|_pat(?![a-z])';
/** After one of these, as in `password_file`, a name is about a secret and does not hold it. */
const ABOUT_WORDS =
  'u?u?ids?|names?|ur[li]|endpoint|path|file|dir|hash|digest|sha|md5|fingerprint|checksum|type|kind|len|size|min|max|count|ref|arn|version|expir|ttl|time|policy|prompt|label|hint|field|header|param|regex|pattern|format|alg|method|mode|pub|address|reset|err|msg|message|salt|enc|provider|domain|user|client|nonce|state|prefix|char';
const NAME_SUFFIX = String.raw`(?:base|value|string|data|\d{1,2}|(?:[_-](?!${ABOUT_WORDS}|(?:${PASSWORD_WORDS}|${KEY_WORDS})(?![a-z]))[a-z\d]{1,16}){1,2})?`;
const OPERATORS = [
  /: ?(?:str|string) ?=|=>|:=|[=:：>](?!=)|是|[|](?= )/,
  // An argument: `setApiKey("…")`, `define('KEY', '…')`.
  /\((?=["'])(?<=(?:set|with)\w{1,24}\()|["'](?<=\( ?["'][\w.-]{1,40}["']) ?, ?(?=["'])/,
  // A pair of name and value, in XML, JSON, HCL or YAML.
  /["'](?: value=|,\s{0,24}"value": ?| \{\s{1,24}default {1,8}=)|\r?\n[ \t]{0,24}value:/,
].map(({ source }) => source);
/** The value may stand alone on the next line. */
const BEFORE_VALUE = String.raw`\*{0,2}(?:[ \t]{0,24}\r?\n(?=[ \t]{0,24}[^\s:=]{6,200}[ \t]{0,4}(?:[\r\n]|$)))?[ \t]{0,24}`;
const ASSIGNS = String.raw`\\?["'\x60*\]]{0,2}[ \t]{0,24}(?:${OPERATORS.join('|')})${BEFORE_VALUE}`;
const SAYS = String.raw`(?: (?:for|to|of|on) [\w .@-]{1,32}?)? (?:is now|is|was|to|ist|lautet|est|es|é):? |(?: (?:for|you) [\w .@-]{1,32}?): |[ \t]{1,8}`;
const NAME = new RegExp(`(?:(${PASSWORD_WORDS})|${KEY_WORDS})(?:(${NAME_SUFFIX}${ASSIGNS})|${SAYS})`, 'gi');
const VALUE =
  /(?:(?:Bearer|Basic|Token|Bot|SSWS|ApiKey) )?(?:[bu]?\\?(["'`])(?:(?:Bearer|Basic|Token|Bot|SSWS) )?([^\s"'`\\]{6,4096})(?=\\?\1)|([^\s"'`\\<,;]{6,4096}))/y;

/** An unquoted value runs into what follows it: the end of a sentence, a bracket, or a query's next parameter. */
function trimUnquoted(value: string): string {
  const parameter = value.search(/&[\w.-]{1,32}=/);
  let end = parameter < 0 ? value.length : parameter;
  while (end > 0 && '.:?)]}>*'.includes(value.charAt(end - 1))) end--;
  return value.slice(0, end);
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
/** Names inside a value longer than this are not tried, except near its end and in a query. */
const LONG_VALUE_CHARS = 128;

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
    if (value.length > LONG_VALUE_CHARS && !value.includes('&')) covered = start + value.length - LONG_VALUE_CHARS;
    if (!isSecret(value, { name, isPassword, isAdjacent, isQuoted, isSaid: assignment === undefined && !isAdjacent }))
      continue;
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

const SECRET_TITLE = new RegExp(`(?:(${PASSWORD_WORDS})|${KEY_WORDS})$`, 'i');

/** The cells of a table's column whose title names a secret. */
export function findSecretColumns(text: string, found: SecretMatch[]): void {
  const table = findTableTitles(text);
  if (!table) return;
  const { titles, separator } = table;
  const words = titles.map((title) => SECRET_TITLE.exec(title));
  if (!words.some(Boolean)) return;
  for (const { 0: row, index } of matchesOf(/[^\r\n]+/g, text)) {
    const cells = splitRow(row, separator);
    if (index < table.end || cells.length !== titles.length) continue;
    let offset = index;
    for (const [column, cell] of cells.entries()) {
      const value = words[column] ? cell.trim().replace(/^["`]|["`]$/g, '') : '';
      const naming = { name: titles[column] ?? '', isPassword: words[column]?.[1] !== undefined };
      if (!/\s/.test(value) && isSecret(value, { ...naming, isAdjacent: false, isQuoted: false, isSaid: false })) {
        const start = offset + Math.max(0, cell.indexOf(value));
        const type = describe(naming.name, naming.isPassword);
        found.push({ start, end: start + value.length, ...type, kind: 'credential', confidence: CONFIDENCE.context });
      }
      offset += cell.length + 1;
    }
  }
}
