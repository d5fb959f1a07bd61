import { readShell } from '../shell/read-shell.js';

const COMMENT = /^\s*(?:#(?!!)|\/\/|rem\b|::)|["']: ?["']#[^"']{0,200}$/i;
const PRINTS =
  /\b(?:print|console\.\w{3,5}|logg(?:er|ing)\.\w{4,8}|puts|Write-(?:Host|Output))[ (]f?(["'])(?:(?!\1)[^\n$`{]){0,200}$/;
const QUOTING_COMMAND = /\b(?:echo|printf|[ef]?grep|rg|logger|man|git (?:commit|log|grep))\s|\s#\s/;
const INTERPRETER =
  /^(?:(?:ba|z|da|k)?sh|python[\d.]*|perl|ruby|node|php|pwsh|powershell|eval|source|crontab|at|tee|xargs)$/;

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
