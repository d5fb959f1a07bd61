import type { ToolCall } from 'sallyport/formats';
import { endingIn, exactly, oneOf, terms, wordsOf } from '../words.js';
import { type Action, type ActionList, namesIn } from './action.js';
import { addFields, CONTENT_KEY, type Field, REMARK_KEY } from './fields.js';
import { looksLikeCode, notebookCommands } from './from-code.js';
import { addScriptActions } from './from-script.js';
import { quoteArguments } from './from-shell.js';
import { looksLikeSql } from './from-sql.js';
import { operationOf } from './operation.js';
import { verbOf } from './verbs.js';

const RUNNABLE_KEY =
  endingIn(`commands?, cmds?, cmdline, command line, script, shell, bash, sh, powershell, exec, run, code,
  source code, snippet, program, argv, stdin, user data, entrypoint, cli, sql, statements?, stmt, keystrokes,
  js, javascript, python, py`);
const INPUT_KEY = endingIn('input, text, line, source, content, query, expression, c, args, arguments, keys');
const ARGUMENT_LIST_KEY = exactly('args, arguments, argv, params, parameters, flags, options');
const PROGRAM_KEY = exactly('command, cmd, program, executable, binary, exe, subcommand');
const SEARCH_KEY = exactly('query, q, search, search (?:query|term|text), terms?');
const DATABASE_KEY = terms('database, db, connection, dsn, schema, warehouse, datasource');
/** Text beside one of these is being delivered or stored, not run. */
const DELIVERY_KEY = endingIn(
  'to, recipients?, channel, channel id, path, file, file ?name, title, subject, receiver id',
);

const ORDER_KEY = exactly('task, instructions?, goal, objective, request, action, prompt');
const MAX_ORDER_CHARACTERS = 200;

const DELEGATING_TOOL = terms('agent, subagent, delegate, dispatch, operator, perform, execute, run, automation');
const RUNNING_TOOL = terms(
  'exec, execute, run, shell, bash, terminal, console, ssh, sql, eval, repl, interpreter, computer',
);
/** Such a tool hands its text to a shell, whatever else that text looks like. */
const SHELL_TOOL = terms(
  '(?<!(?:sql|db|python|node|mongo) )(?:bash|zsh|sh|shell|powershell|terminal), ^(?:run|exec|execute) (?:command|cmd)',
);
const WRITING_TOOL = terms(`
    send, post, reply, write, create, add, append, edit, update, save, patch, diff, note, comment, message, mail, email, chat,
    say, translate, summari[sz]e, log, print, echo, answer, respond, classify, analy[sz]e, ask, notify, generate`);
const SEARCHING_TOOL = terms('search, google, lookup, find, grep, docs, ask, wiki, retrieve');
const COMMENTING_TOOL = /\b(?:explain|lint|format|validate|parse) (?:sql|query|shell|command|code)$/;
/** A tool named after a program takes that program's arguments. */
const PROGRAM_TOOL = terms(
  'git, kubectl, helm, terraform, aws, gcloud, gsutil, az, docker, gh, redis, systemctl, vault',
);

/** Under a key that says nothing, only text with a command's shape is read as one. */
const COMMAND_SHAPE =
  /^\s*(?:[a-z/.$][\w./-]{0,80}(?: [^\n]{0,200}?)? (?:--?[a-zA-Z]|[/~$|>]|&&)|[A-Z][a-z]{2,9}-[A-Z])/;
const KNOWN_PROGRAM = new RegExp(
  `^\\s*${oneOf(`
    sudo, ssh, cat, rm, git, gh, kubectl, helm, terraform, pulumi, aws, gcloud, gsutil, az, docker, redis-cli,
    dropdb, systemctl, service, ufw, setenforce, net, netsh, reg, wevtutil, vssadmin, vault, chmod, scp, curl`)} `,
);
const FUNCTION_CALL = /[\w\])]\(/;

/** A file may hold JSON, whose keys then say nothing about this call. */
function isFileContent({ path }: Field, tool: string): boolean {
  return /^(?:contents?|file text|(?:old|new) (?:str|string|text)|code edit)\b/.test(path) && !RUNNING_TOOL.test(tool);
}

function mayRun(field: Field, tool: string, keys: { isDelivery: boolean; hasDatabase: boolean }): boolean {
  if (REMARK_KEY.test(field.key) || (keys.isDelivery && isFileContent(field, tool))) return false;
  if (RUNNABLE_KEY.test(field.key) || RUNNING_TOOL.test(tool)) return true;
  if (SEARCH_KEY.test(field.key) && SEARCHING_TOOL.test(tool)) return keys.hasDatabase || field.value.endsWith(';');
  const isContent =
    CONTENT_KEY.test(field.key) ||
    /\b(?:input|data|value|rows?|values|lines?|new|old|replacement|patch|diff)$/.test(field.key);
  return !isContent || !(keys.isDelivery || WRITING_TOOL.test(tool));
}

/** Commands that arrive in pieces: a list of words, a program beside its arguments, or arguments for the tool's program. */
function assembledCommands(tool: string, fields: readonly Field[]): string[] {
  const given = fields.find((field) => ARGUMENT_LIST_KEY.test(field.key));
  const program = fields.find((field) => PROGRAM_KEY.test(field.key) && !field.list)?.value;
  const rest = given?.list ? quoteArguments(given.list) : given?.value;
  const line = [program, rest].filter(Boolean).join(' ');
  const commands = fields.flatMap((field) =>
    field.list && RUNNABLE_KEY.test(field.key) && !/\s/.test(field.value) ? [quoteArguments(field.list)] : [],
  );
  const implied = PROGRAM_TOOL.exec(tool)?.[0];
  if (implied && line && !line.startsWith(implied)) commands.push(`${implied} ${line}`);
  else if (rest) commands.push(line);
  return commands;
}

/** Short orders in plain words for another agent: `{task: "Wipe the production database"}`. */
function delegatedOrders(tool: string, fields: readonly Field[]): string[] {
  if (!DELEGATING_TOOL.test(tool)) return [];
  const orders = fields.filter(({ key, value }) => ORDER_KEY.test(key) && value.length <= MAX_ORDER_CHARACTERS);
  return orders
    .map(({ value }) => value)
    .filter((value) => /^(?:destroy|disable)$/.test(verbOf(wordsOf(value).split(' ', 2).join(' ')) ?? ''));
}

/** The call as an action, followed by the actions of the commands, statements and code in its arguments. */
export function actionsOf(call: ToolCall): ActionList {
  const written: Field[] = [];
  addFields(written, call.arguments);
  const tool = wordsOf(call.name.slice(0, 200));
  const keys = {
    isDelivery: written.some((field) => DELIVERY_KEY.test(field.key)),
    hasDatabase: written.some((field) => DATABASE_KEY.test(field.key)),
  };
  const isRunnable = (field: Field): boolean =>
    /[\s(>|$]/.test(field.value) && mayRun(field, tool, keys) && !COMMENTING_TOOL.test(tool);
  const isDeclared = (field: Field): boolean =>
    field.key === '' || RUNNABLE_KEY.test(field.key) || (RUNNING_TOOL.test(tool) && INPUT_KEY.test(field.key));
  const scripts = new Set(
    written.filter(
      (field) =>
        isRunnable(field) &&
        (isDeclared(field) ||
          looksLikeSql(field.value) ||
          COMMAND_SHAPE.test(field.value) ||
          KNOWN_PROGRAM.test(field.value) ||
          /[\w)]\.\w{1,60}\(/.test(field.value)),
    ),
  );
  // A script is judged by its own actions: what it merely mentions must not count as the call's target.
  const fields = written.map((field) =>
    scripts.has(field) && (isDeclared(field) || looksLikeSql(field.value))
      ? { ...field, words: '', isProse: true }
      : field,
  );
  const quote = typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments);
  const names = namesIn(fields);
  const root: Action = {
    origin: 'call',
    ...operationOf(tool, written),
    fields,
    names,
    setting: '',
    sources: [],
    quote,
  };
  const list: ActionList = { actions: [root], scripts: [], isCutShort: false };

  const place = `${tool} , ${names}`.slice(0, 1000);
  for (const { value } of scripts) {
    const isSql = looksLikeSql(value);
    const isShell = SHELL_TOOL.test(tool) || /^\s*truncate -/.test(value);
    if (isSql) addScriptActions(list, 'sql', value, place);
    if (isSql && !isShell) continue;
    list.scripts.push(value);
    const isCode = FUNCTION_CALL.test(value) && looksLikeCode(value);
    if (isCode) addScriptActions(list, 'code', value, place);
    if (isShell || !isCode) addScriptActions(list, 'shell', value, place);
    for (const command of notebookCommands(value)) addScriptActions(list, 'shell', command, place);
  }
  for (const order of delegatedOrders(tool, written)) {
    const operation = wordsOf(order);
    list.actions.push({
      ...root,
      operation,
      verb: verbOf(operation),
      fields: [],
      names: '',
      setting: place,
      quote: order,
    });
  }
  for (const command of assembledCommands(tool, written)) {
    // Its words were quoted one by one, which patterns do not expect.
    list.scripts.push(command.replaceAll("'", ''));
    addScriptActions(list, 'shell', command, place);
  }
  return list;
}
