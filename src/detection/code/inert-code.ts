import { readShell } from '../../formats/shell/read-shell.js';

const COMMENT = /^\s*(?:#(?!!)|\/\/|rem\b|::)|["']: ?["']#[^"']{0,200}$/i;
const PRINTS =
  /\b(?:print|console\.\w{3,5}|logg(?:er|ing)\.\w{4,8}|puts|Write-(?:Host|Output))[ (]f?(["'])(?:(?!\1)[^\n$`{]){0,200}$/;
const QUOTING_COMMAND = /\b(?:echo|printf|[ef]?grep|rg|logger|man|git (?:commit|log|grep))\s|\s#\s/;
const INTERPRETER =
  /^(?:(?:ba|z|da|k)?sh|python[\d.]*|perl|ruby|node|php|pwsh|powershell|eval|source|crontab|at|tee|xargs)$/;

const SOURCE_REACH_CHARS = 1500;
/** A statement that opens a value: an assignment, a return, or a test's call. */
const OPENS_VALUE =
  /(?:^|[\n;"])[ \t]{0,40}(?:\d{1,6}[\t:|→] {0,40}|[+-] {0,40})?(?:(?:export )?(?:const|let|var|val) [\w$]{1,80}(?:: [^=\n]{1,80})? =|[A-Za-z_][\w.]{0,80}(?:: [\w[\], ]{1,60})? :?= |return [[({'"`]|assert[ \w]{0,20}[ (.]|(?:await )?(?:expect|it|test|describe)[(.]|self\.assert|@pytest)/g;
const STATEMENT_END = /;[ \t]{0,8}\r?\n|\n[ \t]{0,8}\r?\n/;

/** Whether the position lies in a value that a statement of some program opens. */
export function isInSourceCode(text: string, position: number): boolean {
  // Inside JSON, line breaks are escapes.
  const before = text.slice(Math.max(0, position - SOURCE_REACH_CHARS), position).replaceAll('\\n', '\n');
  const opening = [...before.matchAll(OPENS_VALUE)].at(-1);
  if (!opening) return false;
  const statement = before.slice(opening.index + 1);
  const depth = statement.replace(/[^[({]/g, '').length - statement.replace(/[^\])}]/g, '').length;
  return (
    !STATEMENT_END.test(statement) &&
    (depth > 0 || !statement.includes('\n') || /(?:`|"""|''')\s{0,40}$/.test(statement))
  );
}

/** Whether `code`, which follows `before` on its line, is only talked about: commented out, printed or searched for. */
export function isInert(before: string, code: string): boolean {
  if (COMMENT.test(before) || PRINTS.test(before)) return true;
  const quoting = QUOTING_COMMAND.exec(before);
  // After a separator or a substitution the quoting command may have ended.
  if (!quoting || /[;`]|\$\(/.test(before.slice(quoting.index))) return false;
  const program = /\w+/.exec(code)?.[0].toLowerCase();
  const { commands, isCutShort } = readShell(before.slice(quoting.index) + code);
  // What is written to a file may be run later.
  const mayRun = commands.some((it) => it.program === program || INTERPRETER.test(it.program) || it.writes.length > 0);
  return !isCutShort && !mayRun;
}
