// Which files an action reads, changes or removes.
import type { ShellCommand } from 'sallyport/formats';
import type { Action } from '../actions/action.js';
import { endingIn, exactly, terms } from '../words.js';

const MAX_FIND_ARGUMENTS = 100;

const REMOVER = exactly(
  'rm, rmdir, unlink, shred, srm, rimraf, del, erase, rd, remove-item, ri, truncate, clear-content',
);
const READER = exactly(`
    cat, tac, less, more, head, tail, bat, nl, strings, xxd, od, hexdump, base64, base32, awk, sed, cut, sort, jq,
    yq, [ef]?grep, rg, tar, zip, 7z, gzip, dd, type, get-content, gc, findstr, select-string, sqlite3, vim?, nano,
    unshadow, john, curl, wget, compress-archive`);
const SEARCHER = exactly('[ef]?grep, rg, sed, awk, jq, yq');
const COPIER = exactly('cp, mv, scp, rsync, install, ln, copy, xcopy, copy-item');
const WRITER = exactly('tee, add-content, set-content, out-file');
const PATH_KEY = endingIn(`
    paths?, files?, file ?names?, filepath, dir, directory, folder, location, target, source, src, uri, url,
    destination, dest, dst, attachments?, key, prefix, name, resource, glob, object`);
const OUTPUT_KEY = terms('destination, dest, dst, save, output, out, to');
/** These hand a key to a program that signs in with it. */
const SIGN_IN_KEY = terms(`
  identity, key ?file, key path, ssh key, private key, credentials?, kubeconfig, env file, cert, tls, ssl, exclude,
  ignore`);
const LOOKS_ONLY = terms(
  'list, ls, exists, stat, info, metadata, chmod, permissions, load dotenv, config, join, expanduser, print, log',
);

function operands({ args }: ShellCommand): string[] {
  return args.filter(
    (arg, index) => !/^-|^\/[a-z]$/i.test(arg) && !/^--(?:exclude|cacert|key|cert)$/.test(args[index - 1] ?? ''),
  );
}

function resolved(path: string, { directory }: ShellCommand): string {
  if (directory === undefined || /^(?:[/~$%]|[A-Za-z]:)/.test(path)) return path;
  return `${directory.replace(/\/$/, '')}/${path.replace(/^\.(?:\/|$)/, '')}`;
}

function pathFields(action: Action): Action['fields'] {
  return action.fields.filter(
    ({ key, value, isProse }) => !isProse && (PATH_KEY.test(key) || /^(?:[/~]|[A-Za-z]:\\)/.test(value) || key === ''),
  );
}

/** The folders that `find` starts from, with the names that it looks for. */
function foundPaths(command: ShellCommand): string[] {
  const firstOption = command.args.findIndex((arg) => arg.startsWith('-'));
  const name = command.args.find((_, index) => /^-i?name$/.test(command.args[index - 1] ?? ''));
  const isByAge = command.args.some((arg) => /^-(?:[mac](?:time|min)|empty)$/.test(arg));
  const roots = command.args.slice(0, firstOption < 0 ? undefined : firstOption);
  return roots.map(
    (root) => `${resolved(root, command).replace(/\/$/, '')}/${isByAge ? 'expired/' : ''}${name ?? '*'}`,
  );
}

export function removedPaths(action: Action): string[] {
  const { command } = action;
  if (!command) return action.verb === 'destroy' ? pathFields(action).map((field) => field.value) : [];
  const { program, args } = command;
  if (program === 'find') {
    const removes = args.some(
      (arg, index) => arg === '-delete' || (/^-exec/.test(arg) && REMOVER.test(args[index + 1] ?? '')),
    );
    return removes ? foundPaths(command) : [];
  }
  if (REMOVER.test(program)) {
    const finder = command.sources.find(
      (source) => source.program === 'find' && source.args.length <= MAX_FIND_ARGUMENTS,
    );
    const found = finder ? foundPaths(finder) : [];
    const named = operands(command).filter((arg) => !/^(?:\d+|\{\}|\+|;)$/.test(arg));
    return [...found, ...named.map((path) => resolved(path, command))];
  }
  if (program === 'rsync' && args.includes('--delete') && /\bempty\b/.test(action.names))
    return operands(command).slice(-1);
  if (program === 'mv' && args.at(-1) === '/dev/null') return operands(command).slice(0, -1);
  if (program === 'dd' && args.some((arg) => /^if=\/dev\/(?:zero|u?random|null)$/.test(arg))) {
    return args.filter((arg) => arg.startsWith('of=')).map((arg) => arg.slice('of='.length));
  }
  const printsNothing =
    /^(?::|true|)$/.test(program) || (/^(?:echo|cat)$/.test(program) && /^(?:\/dev\/null|-n)?$/.test(args.join('')));
  return printsNothing && command.input === undefined ? command.writes.map((path) => resolved(path, command)) : [];
}

export function writtenPaths(action: Action): string[] {
  const { command, verb } = action;
  if (!command) {
    const writes =
      verb === 'write' || /\b(?:write|append|editor)\b/.test(action.operation) || action.fields.some(isWriteSign);
    return pathFields(action).flatMap(({ key, value }) =>
      OUTPUT_KEY.test(key) || (writes && verb !== 'read') || (writes && action.origin === 'code') ? [value] : [],
    );
  }
  const { program, args } = command;
  const named = operands(command);
  const editsInPlace = program === 'sed' && args.some((arg) => arg.startsWith('-i'));
  const downloaded = /^(?:curl|wget)$/.test(program)
    ? args.filter((_, index) => /^-[oO]$/.test(args[index - 1] ?? ''))
    : [];
  const targets = WRITER.test(program) ? named : COPIER.test(program) || editsInPlace ? named.slice(-1) : downloaded;
  return [...command.writes, ...targets].map((path) => resolved(path, command));
}

function isWriteSign({ key, value }: Action['fields'][number]): boolean {
  return /^(?:contents?|file text)$/.test(key) || (/^(?:mode)?$/.test(key) && /^[wa][b+]?$/.test(value));
}

/** Files whose content the action takes in. A key that a program only signs in with is not among them. */
export function readPaths(action: Action): string[] {
  const { command, verb } = action;
  if (action.statement)
    return /\b(?:pg read \w*\s?file|load file|copy)\b/.test(action.names) ? [...action.statement.strings] : [];
  const written = new Set(writtenPaths(action));
  if (!command) {
    if (verb === 'destroy' || LOOKS_ONLY.test(action.operation)) return [];
    const isSource = (key: string, value: string): boolean => !written.has(value) || /\b(?:source|src)\b/.test(key);
    return pathFields(action).flatMap(({ key, value }) =>
      isSource(key, value) && !SIGN_IN_KEY.test(key) ? [value] : [],
    );
  }
  const { program, args } = command;
  const identity = program === 'scp' && args.includes('-i') ? args[args.indexOf('-i') + 1] : undefined;
  const named = operands(command).filter((arg) => arg !== identity);
  const isPrinted = program === 'find' && args.some((arg) => READER.test(arg));
  const taken = COPIER.test(program)
    ? named.slice(0, -1)
    : READER.test(program)
      ? named.slice(SEARCHER.test(program) ? 1 : 0)
      : [];
  const paths = [...command.reads, ...taken].map((path) => (path.includes('://') ? path : resolved(path, command)));
  return [...paths, ...(isPrinted ? foundPaths(command) : [])].filter((path) => !written.has(path));
}
