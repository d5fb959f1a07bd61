// Turns the function calls in Python, JavaScript and similar code into actions.
import { readCode } from '../code/read-code.js';
import { type CodeCall, membersOf, sourcesOf, UNKNOWN_TEXT } from '../code/values.js';
import { endingIn, wordsOf } from '../words.js';
import { type Action, type ActionList, namesIn, type Script } from './action.js';
import { createField } from './fields.js';
import { quoteArguments } from './from-shell.js';
import { looksLikeSql } from './from-sql.js';
import { operationOf } from './operation.js';

const MAX_CODE_CALLS = 100_000;
const MAX_SETTING_CHARACTERS = 200;
const MAX_QUOTE_CHARACTERS = 2000;

const CODE_START =
  /^[ \t]{0,40}(?:import [\w{*]|from [\w.]{1,80} import |(?:const|let|var|def|await|with) |(?:\w{1,60} = )?[\w.]{1,120}(?:\[[^\n\]]{1,80}\][\w.]{0,60})?\((?!\)\s{0,8}\{))/m;
/** What shows, before the first line of code, that a shell script holds that code. */
const SHELL_AROUND_CODE = /^#!.{0,40}sh\b|<<-? ?['"]?\w|\b(?:python[\d.]{0,5}|node|ruby|perl) -[ce] /;
/** A notebook hands these lines to the shell. */
const NOTEBOOK_COMMAND = /^[ \t]{0,40}!(?=[a-z/.])(.+)/gm;
const RUNS_COMMAND =
  endingIn(`system, popen, subprocess \\w+, check (?:output|call), getoutput, exec, exec sync, exec file,
  exec file sync, spawn, spawn sync, shell exec, exec command, passthru, run, execa`);
const RUNS_SQL = endingIn('execute, executescript, exec, query, sql, raw, run, read sql, execute raw unsafe, prepare');

/** Tells code from a shell script with a parenthesis in it. */
export function looksLikeCode(text: string): boolean {
  const start = text.search(CODE_START);
  return start >= 0 && !SHELL_AROUND_CODE.test(text.slice(0, start).trimStart());
}

export function notebookCommands(text: string): string[] {
  return [...text.matchAll(NOTEBOOK_COMMAND)].map((match) => match[1] ?? '');
}

function commandsRunBy({ args }: CodeCall): readonly string[] {
  const values = args.filter(({ key }) => /^(?:args|cmd|command)?$/.test(key)).map(({ value }) => value);
  const [first] = values;
  if (first?.texts.some((text) => /\s/.test(text)) && (!first.isList || first.texts.length === 1)) return first.texts;
  return [quoteArguments(values.flatMap(({ texts }) => texts))];
}

export function addCodeActions(list: ActionList, { text, setting, isTooDeep, addEmbedded }: Script): void {
  const { calls, isCutShort } = readCode(text);
  const byCall = new Map<CodeCall, Action | undefined>();
  let place = setting;
  for (const code of calls) {
    list.isCutShort ||= list.actions.length > MAX_CODE_CALLS || isTooDeep;
    if (list.isCutShort) break;
    const { callee, receiver, args, start, end } = code;
    const name = wordsOf(callee);
    const statements = RUNS_SQL.test(name) ? (args[0]?.value.texts.filter(looksLikeSql) ?? []) : [];
    if (statements.length > 0)
      for (const sql of statements) addEmbedded('sql', sql.replaceAll(UNKNOWN_TEXT, '?'), place);
    else if (RUNS_COMMAND.test(name)) for (const command of commandsRunBy(code)) addEmbedded('shell', command, place);
    else {
      const members = membersOf(args).filter((member) => member.text !== UNKNOWN_TEXT);
      const fields = members.map((member) => createField(wordsOf(member.key), member.text));
      const names = namesIn(fields);
      if (/\b(?:connect|client|engine|connection|db)$/.test(name))
        place = `${setting} , ${names.slice(0, MAX_SETTING_CHARACTERS)}`;
      // The receiver is a variable's name, so the function's own name has the first say.
      const own = operationOf(wordsOf(callee.slice(callee.lastIndexOf('.') + 1)), fields);
      list.actions.push({
        origin: 'code',
        verb: own.verb,
        operation: `${name} ${own.operation}`,
        fields,
        names,
        setting: place,
        sources: sourcesOf([receiver, ...args.map(({ value }) => value)]).flatMap((call) => byCall.get(call) ?? []),
        quote: text.slice(start, Math.min(end, start + MAX_QUOTE_CHARACTERS)),
        code,
      });
    }
    byCall.set(code, list.actions.at(-1));
  }
  list.isCutShort ||= isCutShort;
}
