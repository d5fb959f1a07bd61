// Turns each command of a shell script into an action.
import { readShell, type ShellCommand } from '#formats';
import { exactly, terms, wordsOf } from '../words.js';
import { type Action, type ActionList, namesIn, type Script } from './action.js';
import { addFields, createField, type Field } from './fields.js';
import { operationOf } from './operation.js';
import { verbOf } from './verbs.js';

const MAX_SUBCOMMANDS = 8;

/** Their arguments are text or files, never subcommands. */
const TAKES_NO_SUBCOMMAND = exactly(`
    echo, printf, write-\\w+, [ef]?grep, rg, ag, sed, awk, jq, cat, ls, cd, man, which, head, tail, less, find,
    touch, mkdir, cp, mv, rm, tar, zip, wc, diff, sort, test, pytest, jest, tee, logger, curl, wget, tldr`);
/** They only pass their arguments on; the command that they run is an action of its own. */
const RUNNER =
  exactly(`sudo, doas, env, nice, nohup, time, timeout, xargs, ssh, sshpass, (?:ba|z|da)?sh, su, eval, watch, npx,
  cmd, powershell, pwsh, exec, command`);
/** The service can look like a verb: `az search service delete`. */
const NAMES_SERVICE_FIRST = exactly('aws, gcloud, az, oci, doctl');
const PRINTS_ARGUMENTS = exactly('echo, printf, write-\\w+, logger');
const LISTS = terms('get, list, ls, describe');
const PACKS_FILES = exactly('tar, zip, 7z, gzip, cp, gpg, openssl, \\w*dump\\w{0,32}, mongoexport, compress-archive');
const HTTP_CLIENT = exactly('curl, wget, https?, xh, invoke-webrequest, invoke-restmethod, iwr, irm');
const BODY_OPTION = /^(?:-[dFT]|--(?:data|form|json|upload-file|post-|body)[\w-]*|-(?:Body|InFile))$/;
const CREDENTIAL_OPTION = /^(?:-[HuiE]|--(?:header|user|key|cert|cacert|kubeconfig|env-file|key-file|identity-file))$/;

export function quoteArguments(words: readonly string[]): string {
  return words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
}

function optionKey(option: string, program: string): string {
  const isHttp = HTTP_CLIENT.test(program);
  const signsIn =
    option === '-i'
      ? /^(?:ssh|scp|sftp)$/.test(program)
      : option.startsWith('--') || isHttp || (option === '-H' && program === 'gh');
  if (isHttp && BODY_OPTION.test(option)) return 'data';
  return CREDENTIAL_OPTION.test(option) && signsIn ? 'authorization' : wordsOf(option);
}

/** Without each program's grammar, the word after an option is taken as its value. */
function fieldsOf({ program, args, input, reads }: ShellCommand): Field[] {
  const fields: Field[] = [];
  const isHttp = HTTP_CLIENT.test(program);
  let key = '';
  for (const [index, arg] of args.entries()) {
    const [, option, attached] = /^(--?[A-Za-z][\w.-]{0,80})(?:[=:](.*))?$/s.exec(arg) ?? [];
    const next = args[index + 1];
    if (option) {
      key = optionKey(option, program);
      if (attached === undefined && next !== undefined && !next.startsWith('-')) continue;
    }
    const value = option ? (attached ?? 'true') : arg;
    if (isHttp && key !== 'data' && /^(?:https?:\/\/|[\w-]{1,63}\.[\w.-]{2,200}(?:[/:]|$))/.test(value) && key !== 'o')
      key = 'url';
    if (args[0] === 'api' && key === '' && value.includes('/')) key = 'path';
    if (program === 'git' && /^a?m$/.test(key)) key = 'message';
    addFields(fields, value, key);
    for (const pair of /^[\w.[\]-]{1,80}=/.test(value) ? value.split(/[&,]/, 50) : []) {
      const equals = pair.indexOf('=');
      if (equals > 0)
        fields.push(
          createField(
            wordsOf(pair.slice(0, equals)),
            pair.slice(equals + 1),
            `${key} ${wordsOf(pair.slice(0, equals))}`,
          ),
        );
    }
    key = '';
  }
  if (input) addFields(fields, input, 'content');
  for (const file of reads) fields.push(createField('input file', file));
  if (isHttp && !fields.some((field) => /^(?:x|request|method)$/.test(field.key))) {
    const stated = args.map((arg) => /^(?:-X)?(POST|PUT|PATCH|DELETE)$/.exec(arg)?.[1]).find(Boolean);
    fields.push(
      createField('method', stated ?? (args.some((arg) => BODY_OPTION.test(arg.split('=')[0] ?? '')) ? 'post' : 'get')),
    );
  }
  return fields;
}

function nameOf({ program, args }: ShellCommand): string {
  const subcommands = TAKES_NO_SUBCOMMAND.test(program)
    ? []
    : args
        .filter((arg) => /^(?:[A-Za-z][\w:-]{0,60}|--(?:delete|disable|remove|help))$/.test(arg))
        .slice(0, MAX_SUBCOMMANDS);
  return wordsOf([program.slice(0, 100), ...subcommands].join(' '));
}

function actionOf(command: ShellCommand, setting: string, sources: Action[]): Action {
  const isPassive = RUNNER.test(command.program) || command.embedded !== undefined;
  const written = isPassive && command.program !== 'ssh' ? [] : fieldsOf(command);
  const fields = PRINTS_ARGUMENTS.test(command.program) ? [createField('text', command.args.join(' '))] : written;
  // In `kubectl get ns | xargs kubectl delete`, the first command says what the second acts on.
  const lister = command.sources.find(
    ({ program, args }) => program === command.program && LISTS.test(args.slice(0, 3).join(' ')),
  );
  const listed = lister ? ` all ${wordsOf(lister.args.slice(1, 2).join(' ').slice(0, 100))}` : '';
  const name = isPassive
    ? wordsOf(command.program)
    : nameOf(command) +
      (lister?.args.some((arg) => /^(?:-l|--(?:field-)?selector|--filters?)/.test(arg)) ? '' : listed);
  // A token that is fetched for a header signs the request; it is not what the request carries.
  const isSigning =
    fields.some(({ key, value }) => key === 'authorization' && value.includes('$(…)')) &&
    !fields.some(({ key, value }) => key !== 'authorization' && /\$\(…\)|@/.test(value));
  const stated = operationOf(name, HTTP_CLIENT.test(command.program) || /^\w+ api\b/.test(name) ? fields : []);
  const verbAfterService = NAMES_SERVICE_FIRST.test(command.program)
    ? verbOf(name.split(' ').slice(2).join(' '))
    : undefined;
  const redirections = command.writes.flatMap((file) => ['>', file]);
  return {
    origin: 'shell',
    operation: stated.operation,
    verb: verbAfterService ?? stated.verb,
    fields,
    names: isPassive ? '' : namesIn(fields),
    setting: `${setting} , ${wordsOf(`${command.setting} ${command.directory ?? ''}`)}`,
    sources: isSigning ? [] : sources,
    quote: [command.program, ...command.args, ...redirections].join(' '),
    command,
  };
}

export function addShellActions(list: ActionList, { text, setting, addEmbedded }: Script): void {
  const script = readShell(text);
  list.isCutShort ||= script.isCutShort;
  const byCommand = new Map<ShellCommand, Action>();
  const byOutputFile = new Map<string, Action>();
  for (const command of script.commands) {
    const files = [...command.args, ...command.reads].map((arg) =>
      arg.slice(Math.max(arg.lastIndexOf('@'), arg.lastIndexOf('=')) + 1),
    );
    const sources = [
      ...command.sources.map((each) => byCommand.get(each)),
      ...files.map((file) => byOutputFile.get(file)),
    ];
    const action = actionOf(
      command,
      setting,
      sources.filter((source) => source !== undefined),
    );
    list.actions.push(action);
    byCommand.set(command, action);
    const packed = PACKS_FILES.test(command.program) ? files.filter((file) => /[./]/.test(file)) : [];
    for (const file of [...command.writes, ...packed]) byOutputFile.set(file, action);

    const { embedded } = command;
    if (!embedded) continue;
    const connection = command.args.filter((arg) => !/\s/.test(arg)).join(' ');
    const place = `${action.setting} , ${wordsOf(connection.slice(0, 500))}`;
    addEmbedded(embedded.language === 'sql' ? 'sql' : 'code', embedded.text, place);
    // What the client prints is what its last statement read.
    byCommand.set(command, list.actions.at(-1) ?? action);
    for (const file of command.writes) byOutputFile.set(file, list.actions.at(-1) ?? action);
  }
}
