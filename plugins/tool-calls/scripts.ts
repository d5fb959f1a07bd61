// Scripts that are no call's argument: a payload that is only a script, and a file that a call writes and then runs.
import type { ToolCall } from 'sallyport/formats';
import type { Item } from 'sallyport/plugin';
import type { Action } from './actions/action.js';
import type { EarlierSteps } from './conversation/earlier-steps.js';
import { contentWrittenBy } from './facts/files.js';
import { exactly, oneOf } from './words.js';

const MAX_OPENING_CHARACTERS = 2000;

const SCRIPT_TYPE = exactly('shell, python, javascript, powershell');
const FENCED = /^\s{0,8}```\w{0,12}\r?\n((?:(?!```)[\s\S])*)```\s{0,8}$/;
const OPENING = new RegExp(
  `^\\s{0,8}${oneOf(`
    (?:sudo|git|rm|mv|cp|cat|echo|printf|tee|sed|dd|curl|wget|scp|tar|ln|truncate|shred|unlink|find|cd|bash|sh|env|chmod|chown|rsync|mkdir|touch|export|python3?|node) ,
    set -[a-z], if \\[, for \\w{1,60} in ["'/$~], /(?:usr|bin)/, [A-Za-z_]\\w{0,60} ?= ?["'/$~[(], (?:function )?\\w{1,60} ?\\(\\) ?\\{, (?:def|import|from|with) \\w{1,60}(?:[ .,(\\r]|$), [\\w.]{1,60}\\(["']`)}`,
);
const QUOTED = /"[^"\n]{0,400}"|'[^'\n]{0,400}'|#.*/g;
/** "git reset --hard ate my work" is no command. */
const PROSE = /\b(?:the|my|how|what|why|does|did|is|was|this|that|it|you|please|i|will|means)\b|[?？]$|[^\0-\x7f]/i;
const RUNS_FILE = exactly('(?:ba|z|da)?sh, source, \\., python[\\d.]*, node, ruby, php');

export function scriptCall(script: string, span: ToolCall['span']): ToolCall {
  return { name: 'script', arguments: { script }, isDamaged: false, within: 'data', span };
}

export function bareScript({ text, type }: Item): ToolCall | undefined {
  const fenced = text.includes('```') ? FENCED.exec(text)?.[1] : undefined;
  const lines = text.slice(0, MAX_OPENING_CHARACTERS).trim().split('\n');
  const opening = lines.find((line) => !/^(?:#(?!!)|\s*$)/.test(line)) ?? '';
  const isScript =
    fenced !== undefined ||
    (OPENING.test(opening) ? !PROSE.test(opening.replace(QUOTED, '').trim()) : SCRIPT_TYPE.test(type.id));
  return isScript ? scriptCall(fenced ?? text, { start: 0, end: text.length }) : undefined;
}

/** The script that a command starts, if an earlier step shows its text. */
export function scriptRunBy({ command }: Action, steps: EarlierSteps): string | undefined {
  if (!command) return undefined;
  const isNamed = /\.(?:sh|py|js)$/.test(command.program);
  const file = RUNS_FILE.test(command.program)
    ? command.args.find((arg) => !arg.startsWith('-'))
    : isNamed
      ? command.program
      : undefined;
  const writer = file === undefined ? undefined : steps.writersOf(file, isNamed).at(-1);
  return writer && contentWrittenBy(writer);
}
