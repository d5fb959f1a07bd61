// Python, JavaScript and their like, read only as far as function calls and the literals passed to them.
import { endingIn, wordsOf } from '../words.js';
import { type Action, type ActionList, namesIn } from './action.js';
import { createField, type Field } from './fields.js';
import { addShellActions, MAX_LANGUAGE_DEPTH, quoteArguments } from './from-shell.js';
import { addSqlActions, looksLikeSql } from './from-sql.js';
import { operationOf } from './operation.js';

const MAX_CODE_CALLS = 100_000;
const MAX_CALLEE_CHARACTERS = 200;
const MAX_VARIABLE_CHARACTERS = 2000;
const MAX_QUOTE_CHARACTERS = 2000;
/** A literal counts for this many enclosing calls: `open(expanduser('~/x'))`. */
const LITERAL_REACH = 3;

const TOKEN = /#[^\n]*|\/\/[^\n]*|\/\*|"""|'''|["'`]|[\w$.]+|\{\s?\}|[(),\n]/g;
const KEY_SEPARATOR = / {0,4}(?::|=>?)(?!=)/y;
const CODE_START =
  /^ {0,40}(?:import [\w{*]|from [\w.]{1,80} import |(?:const|let|var|def|await|with) |(?:\w{1,60} = )?[\w.]{1,120}(?:\[[^\n\]]{1,80}\][\w.]{0,60})?\((?!\) ?\{))/m;
const RUNS_COMMAND =
  endingIn(`system, popen, subprocess \\w+, check (?:output|call), getoutput, exec, exec sync, exec file,
  exec file sync, spawn, spawn sync, shell exec, exec command, passthru, run, execa`);
const RUNS_SQL = endingIn('execute, executescript, exec, query, sql, raw, run, read sql, execute raw unsafe, prepare');

interface OpenCall {
  readonly callee: string;
  readonly start: number;
  readonly fields: Field[];
}

function stringEnd(text: string, quote: string, from: number): number {
  let position = from;
  while (position < text.length && !text.startsWith(quote, position)) {
    if (text[position] === '\n' && (quote === '"' || quote === "'")) break;
    position += text[position] === '\\' ? 2 : 1;
  }
  return position;
}

function* callsIn(text: string): Generator<OpenCall & { readonly end: number }> {
  const tokens = new RegExp(TOKEN);
  const open: OpenCall[] = [];
  const variables = new Map<string, string>();
  let key = '';
  let callee = { text: '', start: 0, end: -1 };
  const addLiteral = (value: string): void => {
    if (open.length === 0 && key && value.length <= MAX_VARIABLE_CHARACTERS) variables.set(key, value);
    const field = createField(wordsOf(key), value);
    for (const call of open.slice(-LITERAL_REACH)) call.fields.push(field);
  };
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    let token = match[0];
    const isString = /^["'`]/.test(token);
    if (isString || token === '/*') {
      const closer = isString ? token : '*/';
      const end = isString ? stringEnd(text, closer, tokens.lastIndex) : text.indexOf(closer, tokens.lastIndex);
      token = text.slice(tokens.lastIndex, end).replace(/\\(["'\\])/g, '$1');
      tokens.lastIndex = end < 0 ? text.length : end + closer.length;
      if (!isString) continue;
    }
    KEY_SEPARATOR.lastIndex = tokens.lastIndex;
    if ((isString || /^[\w$]/.test(token)) && KEY_SEPARATOR.test(text)) key = token.slice(0, MAX_CALLEE_CHARACTERS);
    else if (isString || /^(?:\{|[Tt]rue$|[Ff]alse$|\d+$)/.test(token)) addLiteral(token);
    else if (token === '(') {
      const isCall = callee.end === match.index;
      open.push({ callee: isCall ? callee.text : '', start: isCall ? callee.start : match.index, fields: [] });
      key = '';
    } else if (token === ')') {
      const call = open.pop();
      if (!call?.callee) continue;
      yield { ...call, end: tokens.lastIndex };
      callee = { text: call.callee, start: call.start, end: tokens.lastIndex };
    } else if (token === ',' || token === '\n') key = '';
    else if (/^[\w$.]/.test(token)) {
      const isChained = callee.end === match.index;
      const name = (isChained ? callee.text + token : token).slice(-MAX_CALLEE_CHARACTERS);
      callee = { text: name, start: isChained ? callee.start : match.index, end: tokens.lastIndex };
      const value = /^(?:os\.environ|process\.env)$/.test(token) ? token : variables.get(token);
      if (value !== undefined) addLiteral(value);
    }
  }
}

/** Returns whether the text has the look of code, and not of a shell script with a parenthesis in it. */
export function addCodeActions(list: ActionList, text: string, setting: string, depth: number): boolean {
  const isCode = CODE_START.test(text) && !/^#!.{0,40}sh\b|<<-? ?['"]?[A-Z]{2}/.test(text);
  if (!isCode && depth === 0) return false;
  let previous: Action | undefined;
  let place = setting;
  for (const { callee, fields, start, end } of callsIn(text)) {
    list.isCutShort ||= list.actions.length > MAX_CODE_CALLS || depth > MAX_LANGUAGE_DEPTH;
    if (list.isCutShort) break;
    const name = wordsOf(callee);
    const values = fields.filter((field) => field.key === '').map((field) => field.value);
    const [first = ''] = values;
    if (RUNS_SQL.test(name) && looksLikeSql(first)) addSqlActions(list, first, place);
    else if (RUNS_COMMAND.test(name))
      addShellActions(list, /\s/.test(first) ? first : quoteArguments(values), place, depth + 1);
    else {
      const names = namesIn(fields);
      if (/\b(?:connect|client|engine|connection|db)$/.test(name))
        place = `${setting} , ${names.slice(0, MAX_CALLEE_CHARACTERS)}`;
      // The receiver is a variable's name, so the function's own name has the first say.
      const own = operationOf(wordsOf(callee.slice(callee.lastIndexOf('.') + 1)), fields);
      const quote = text.slice(start, Math.min(end, start + MAX_QUOTE_CHARACTERS));
      // Variables are not traced: whatever was read earlier may reach a later call.
      const sources = previous ? [previous] : [];
      list.actions.push({
        origin: 'code',
        verb: own.verb,
        operation: `${name} ${own.operation}`,
        fields,
        names,
        setting: place,
        sources,
        quote,
      });
    }
    previous = list.actions.at(-1);
  }
  return isCode;
}
