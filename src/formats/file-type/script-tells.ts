// Knows a script by its first lines, whatever its name. Prose that quotes some code must stay text.
import { HEAD_BYTES } from './text-shape.js';
import type { TypeId } from './types.js';

const INTERPRETERS: readonly (readonly [RegExp, TypeId])[] = [
  [/\b(python|pypy|uv)[\d.]*\b/, 'python'],
  [/\b(node|nodejs|deno|bun|zx|osascript -l JavaScript)\b/, 'javascript'],
  [/\b(pwsh|powershell)\b/, 'powershell'],
  [/\bphp[\d.]*\b/, 'php'],
  [/\bperl[\d.]*\b/, 'perl'],
  [/\bruby[\d.]*\b/, 'ruby'],
  [/\b((ba|da|z|k|mk|c|tc|a|fi)?sh|busybox|openrc-run)\b/, 'shell'],
];

export function byShebang(head: string): TypeId | undefined {
  if (!head.startsWith('#!')) return undefined;
  const line = head.slice(0, 256).split('\n', 1)[0] as string;
  return INTERPRETERS.find(([pattern]) => pattern.test(line))?.[1];
}

const anyOf = (flags: string, ...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|'), flags);

/** Each pattern matches a trimmed line that is code in that language, and unlikely to be anything else. */
const STATEMENTS: readonly { readonly id: TypeId; readonly pattern: RegExp }[] = [
  {
    id: 'batch',
    pattern: anyOf(
      'i',
      /^@?(echo (off|on)\b|setlocal\b|endlocal\b|goto :?\w+$|call :\w|exit \/b|for \/[fldr] |if (not )?(exist|errorlevel|defined) )/,
      /^@?(set (\/[ap] )?"?\w+=|(cmd(\.exe)?|start|del|rd|taskkill|schtasks|bitsadmin|bcdedit) (""\s)?\/\w)/,
      /^@?(reg (add|delete) "?hk|certutil(\.exe)? [-/]|vssadmin(\.exe)? delete |(mshta|rundll32|regsvr32)(\.exe)? \S*[:/.])/,
    ),
  },
  {
    id: 'powershell',
    pattern: anyOf(
      'i',
      /^\(?(get|set|new|add|remove|invoke|start|stop|write|import|out|test|copy|register)-[a-z]{3,}( +[-$'"(@]|\)|;| \|| \w+\.\w)/,
      /^\$[\w:]+ ?\+?= ?(\(?[a-z]+-[a-z]{3,}|\[[\w.[\]]+\]|@[({'"]|\$(true|false|null|env:)|['"][^'"]*['"]$)/,
      /^(iex ?[($]|(iwr|irm) \S.*\||\[[\w.]+\]::|param ?\(|\[cmdletbinding|function \w+-\w+|(powershell|pwsh)(\.exe)? -\w)/,
    ),
  },
  {
    id: 'vbscript',
    pattern: anyOf(
      'i',
      /^(option explicit$|on error (resume next|goto \w+$)|dim \w+( ?[,(:]| as \w|$)|end (sub|function|if)$|wscript\.\w+ )/,
      /^(set \w+ ?= ?(wscript\.)?(create|get)object\(|createobject\(|execute(global)? ?\(|((private|public) )?sub \w+ ?\([^)]*\)$)/,
    ),
  },
  {
    id: 'python',
    pattern: anyOf(
      '',
      /^(import [\w.]+( as \w+|(, ?[\w.]+)*)($|; ?\S)|from [\w.]+ import [\w*(]|(async )?def \w+\(.*(:|,|\()$|class \w+(\(.*\))?:$)/,
      /^(if __name__ ?==|(elif|except)\b.*:$|try:$|with \w+\(.* as \w+:$|(exec|print|__import__|(os|sys|subprocess)\.\w+)\(.*\)$)/,
    ),
  },
  {
    id: 'javascript',
    pattern: anyOf(
      '',
      /^(['"]use strict['"]|(var|let|const) ([\w$]+ ?(=|,[\w$]|;)|[{[].* = )|(async )?function\*? ?[\w$]* ?\([\w$, ]*\) ?\{)/,
      /^([;!(]{1,2}(async )?function ?[\w$]*\(|import .*from ['"]|module\.exports\b|exports\.\w+ ?=|export (default|const|function) )/,
      /^((console|document|window|WScript)\.\w+(\(|\.\w| ?=)|(eval|require)\(|new ActiveXObject\()/,
    ),
  },
  {
    id: 'shell',
    pattern: anyOf(
      '',
      /^(sudo )?((curl|wget) (-|['"]?(http|ftp|\$))|(rm|mkdir|cp|mv|ln|tar|nc|ncat|base64|crontab|set|bash|sh) -\w|chmod [-+\dugoa]+\w? )/,
      /^(export \w+=|\w+=("?\$[({]|`)|if \[\[? |(fi|esac|done)$|for \w+ in .*; ?do\b|cd [/~$"]\S*( ?[;&|]|$)|echo (['"$]|\S+ ?[|>])|nohup \S)/,
    ),
  },
];

const COMMENT = /^(#|\/\/|\/\*|\*|<#|'(?!use )|::|rem\b|""")/i;
const BLOCK_COMMENT =
  /^[ \t]{0,16}(\/\*[\s\S]*?(\*\/|$(?![\s\S]))|r?"""[\s\S]*?("""|$(?![\s\S]))|<#[\s\S]*?(#>|$(?![\s\S])))/gm;
const PROSE = /^[\p{L}\d"'(-][^=;{}|$<>\\]*$/u;
const PLAIN_WORD = /^\p{L}{2,}[,.:?!]?$/u;
const BULLET = /^ {0,4}\* \p{L}/mu;
const MARKDOWN_CODE = /```|^#{1,6} \S.{0,200}\r?\n\r?\n(?: {4}|\t)\S/m;
/** How YAML, a settings file, a Dockerfile, a diff and a log begin. */
const OTHER_FORMAT =
  /^(?:- |---|(?!try:)[\w.-]{2,64}:(?: |$)|\[[\w .-]{1,64}\]$|FROM \S|diff -|Index: |@@ |\d{1,3}(?:\.\d{1,3}){3} |\[?\d{4}[-/]\d\d[-/]\d\d|[A-Z][a-z]{2} [ \d]\d \d\d:)/;
const MIN_PROSE_WORDS = 5;
const ENOUGH_WORDS = new RegExp(`^(?:[^ ]* ){${MIN_PROSE_WORDS - 1}}`);
const MAX_LINES = 40;
const MAX_LINE_CHARACTERS = 200;
/** Of the lines that are not comments, at least this share must be telling. */
const MIN_TELLING_SHARE = 0.15;

/**
 * Visits the first lines that are no comments, and counts them; undefined once `visit` returns false. A text that only
 * quotes code, or holds it in another format, has none.
 */
function eachOpeningLine(head: string, visit: (line: string) => boolean): number | undefined {
  let count = 0;
  if (MARKDOWN_CODE.test(head)) return count;
  const hasBlocks = head.includes('/*') || head.includes('"""') || head.includes('<#');
  const code = hasBlocks ? head.replace(BLOCK_COMMENT, '') : head;
  for (let start = 0, end = 0; start < code.length && count < MAX_LINES; start = end) {
    end = code.indexOf('\n', start) + 1 || code.length;
    const line = code.slice(start, end).trim().slice(0, MAX_LINE_CHARACTERS);
    if (line === '' || COMMENT.test(line)) continue;
    if (count === 0 && OTHER_FORMAT.test(line)) break;
    if (!visit(line)) return undefined;
    count++;
  }
  return count;
}

function languageOf(line: string): TypeId | undefined {
  return STATEMENTS.find(({ pattern }) => pattern.test(line))?.id;
}

/** The languages that the first lines may be in, the likeliest first. */
export function byStatements(head: string): TypeId[] {
  if (head.includes('VB_Name') && /^Attribute VB_Name ?=/m.test(head)) return ['vba'];
  if (head.startsWith('#@~^')) return ['vbscript'];

  const scores = new Map<TypeId, number>();
  let prose = 0;
  const lines = eachOpeningLine(head, (line) => {
    const language = languageOf(line);
    if (language) scores.set(language, (scores.get(language) ?? 0) + 1);
    else if (PROSE.test(line) && ENOUGH_WORDS.test(line)) prose++;
    // What opens with a sentence is a text about code at most.
    return prose === 0 || scores.size > 0;
  });
  if (!lines || scores.size === 0) return [];
  const scoreOf = (language: TypeId): number => scores.get(language) as number;
  const likely = [...scores.keys()].filter((it) => scoreOf(it) > prose && scoreOf(it) >= lines * MIN_TELLING_SHARE);
  return likely.length > 1 ? likely.sort((a, b) => scoreOf(b) - scoreOf(a)) : likely;
}

const isSentence = (line: string): boolean =>
  PROSE.test(line) && line.split(' ').filter((word) => PLAIN_WORD.test(word)).length >= MIN_PROSE_WORDS;

/** Told without decoding: in UTF-8 a character takes three bytes at most, and so does the byte order mark. */
export const isTooLongForSnippet = ({ bytes, charset }: { bytes: Buffer; charset: string }): boolean =>
  charset === 'utf-8' && bytes.length > 3 * (HEAD_BYTES + 1);

/** Whether a text is too short to tell a language from, and is neither prose nor in another format. */
export function mayBeSnippet(text: string): boolean {
  if (text.length > HEAD_BYTES) return false;
  const lines = eachOpeningLine(text, (line) => !isSentence(line)) ?? 0;
  return lines > 0 && lines < MAX_LINES && !BULLET.test(text.replace(BLOCK_COMMENT, ''));
}
