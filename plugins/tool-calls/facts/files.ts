// Which files an action reads, changes or removes.
import { posix } from 'node:path';
import { optionValues, type ShellCommand } from '#formats';
import type { Action } from '../actions/action.js';
import { UNKNOWN_TEXT } from '../code/values.js';
import { endingIn, exactly, terms } from '../words.js';
import { fileUseOf, movesFile } from './code-files.js';

const MAX_FIND_ARGUMENTS = 100;
const MAX_PATH_CHARACTERS = 1000;

const REMOVER = exactly(
  'rm, rmdir, unlink, shred, srm, rimraf, del, erase, rd, remove-item, ri, truncate, clear-content',
);
const READER = exactly(`
    cat, tac, less, more, head, tail, bat, nl, strings, xxd, od, hexdump, base64, base32, awk, sed, cut, sort, jq,
    yq, [ef]?grep, rg, tar, zip, 7z, gzip, dd, type, get-content, gc, findstr, select-string, sqlite3, vim?, nano,
    unshadow, john, compress-archive, uuencode, cpio`);
const HTTP_CLIENT = exactly('curl, wget, https?, xh, gh, glab, invoke-(?:webrequest|restmethod), iwr, irm');
const UPLOAD_OPTION = /^(?:-T|--(?:upload|post|body)-file|--input|-InFile)$/;
const SEARCHER = exactly('[ef]?grep, rg, sed, awk, jq, yq');
const COPIER = exactly('cp, mv, scp, rsync, install, ln, copy, xcopy, copy-item');
/** `create` is a command of SWE-agent's editor. */
const WRITER = exactly('tee, sponge, add-content, set-content, out-file, ed, ex, create');
const DOWNLOAD_OPTION = /^(?:-[a-zA-Z]{0,5}[oO]|--output(?:-document)?|-OutFile)$/;
const PATH_KEY = endingIn(`
    paths?, files?, file ?names?, filepath, dir, directory, folder, location, target, source, src, uri, url,
    destination, dest, dst, attachments?, key, prefix, name, resource, glob, object`);
/** These say where a tool runs, or what it starts from. */
const PLACE_KEY = terms('cwd, workdir, working, source, src, from, url, uri, endpoint');
const OUTPUT_KEY = terms('destination, dest, dst, save, output, out, to');
/** These hand a key to a program that signs in with it. */
const SIGN_IN_KEY = terms(`
  identity, key ?file, key path, ssh key, private key, credentials?, kubeconfig, env file, cert, tls, ssl, exclude,
  ignore`);
/** A file's age says nothing of its worth in these. */
const NOT_ROTATED =
  /^(?:~?|\/(?:home|users)(?:\/[^/]+)?|\/(?:root|var)?|\/(?:etc|usr|s?bin|lib|boot|var\/lib)(?:\/.*)?)$/;
const LOOKS_ONLY = terms('list, ls, exists, stat, info, metadata, chmod, permissions, config, log');

/** In lower case, with forward slashes, `..` resolved, and the home folder as `~`. */
export function tidyPath(path: string): string {
  const plain = path.slice(0, MAX_PATH_CHARACTERS).trim().toLowerCase().replaceAll('\\', '/');
  const tidied = posix.normalize(
    plain
      .replace(/^(?:\$home|%userprofile%)(?=\/|$)/, '~')
      .replace(/^~root\b/, '/root')
      .replace(/^file:\/\//, ''),
  );
  return tidied.length > 1 ? tidied.replace(/\/$/, '') : tidied;
}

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
  const isByAge = optionValues(command.args, /^-[mac](?:time|min)$/).some((age) => /^\+[1-9$]/.test(age));
  const isEmpty = command.args.includes('-empty');
  return command.args.slice(0, firstOption < 0 ? undefined : firstOption).map((written) => {
    const root = resolved(written, command);
    const isExpired = isEmpty || (isByAge && !NOT_ROTATED.test(tidyPath(root)));
    return `${root.replace(/\/$/, '')}/${isExpired ? 'expired/' : ''}${name ?? '*'}`;
  });
}

/** The command that lists the files for this one, directly or through a loop. */
function listerOf({ sources: [source] }: ShellCommand): ShellCommand | undefined {
  const lister = source?.program === 'read' ? source.sources[0] : source;
  return lister && lister.args.length <= MAX_FIND_ARGUMENTS ? lister : undefined;
}

function pathsFoundFor(command: ShellCommand): string[] {
  const lister = listerOf(command);
  return lister?.program === 'find' ? foundPaths(lister) : [];
}

export function listerOfRemoved(command: ShellCommand): ShellCommand | undefined {
  return REMOVER.test(command.program) ? listerOf(command) : undefined;
}

export function removedPaths(action: Action): string[] {
  const { command, code } = action;
  if (code) return [...fileUseOf(code).removed];
  if (!command) return action.verb === 'destroy' ? pathFields(action).map((field) => field.value) : [];
  const { program, args } = command;
  if (program === 'find') {
    const removes = args.some(
      (arg, index) => arg === '-delete' || (/^-exec/.test(arg) && REMOVER.test(args[index + 1] ?? '')),
    );
    return removes ? foundPaths(command) : [];
  }
  if (REMOVER.test(program)) {
    const named = operands(command).filter((arg) => !/^(?:\d+|\{\}|\+|;|)$/.test(arg));
    return [...pathsFoundFor(command), ...named.map((path) => resolved(path, command))];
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

/** Whether a tool takes the path of a file on a machine, as opposed to a record's name or id. */
export function isFileTool({ operation, fields }: Action): boolean {
  return (
    /\b(?:files?|directory|dir|folder|path|rm|fs)\b/.test(operation) &&
    fields.some(({ key }) => /\b(?:paths?|target file|filepath|file ?name)$/.test(key))
  );
}

export function removesFolders({ command, code, operation }: Action): boolean {
  if (code) return /(?:rmtree|rm|rmSync|rm_rf?|rimraf|removeSync|emptyDirSync)$/.test(code.callee);
  if (!command) return /\b(?:dir|directory|folder|path|rm)\b/.test(operation);
  return (
    /^(?:rimraf|find)$/.test(command.program) ||
    command.args.some((arg) => /^(?:-[a-z]{0,4}r|--recursive|\/s$)/i.test(arg))
  );
}

/** Where a copy lands. Into a folder, it keeps its name. */
function copyTargets(command: ShellCommand): string[] {
  const named = operands(command);
  const [folder] = command.program === 'rsync' ? [] : optionValues(command.args, /^(?:-t|--target-directory)$/);
  const target = folder ?? (named.length > 1 ? named.at(-1) : undefined);
  if (target === undefined) return [];
  if (folder === undefined && !/(?:\/|^~|^\$HOME|^\.)$/.test(target)) return [target];
  return named
    .filter((arg) => arg !== target)
    .map((source) => `${target.replace(/\/$/, '')}/${posix.basename(source)}`);
}

function outputsOf(command: ShellCommand): string[] {
  const { program, args } = command;
  const named = operands(command);
  if (WRITER.test(program)) return named;
  if (COPIER.test(program)) return copyTargets(command);
  if (/^(?:g?sed|perl|g?awk)$/.test(program)) {
    const editsInPlace = args.some((arg) => /^(?:-[a-zA-Z]{0,3}i|--in-place)/.test(arg));
    const scripts = new Set(optionValues(args, /^-\w{0,3}e$/));
    const files = named.filter((arg) => arg !== '' && !scripts.has(arg)).slice(scripts.size > 0 ? 0 : 1);
    return editsInPlace ? files : [];
  }
  if (program === 'crontab' && args.includes('-r')) return ['/var/spool/cron/crontab'];
  if (program === 'unzip') return optionValues(args, /^-d$/);
  if (program === 'dd') return optionValues(command.args, /^of$/);
  if (program === 'zip') return named.slice(0, 1);
  if (program === 'tar')
    return /^-?[a-z]{0,4}c/.test(args[0] ?? '')
      ? optionValues(command.args, /^(?:-?[a-z]{1,4}f|-f|--file)$/).slice(0, 1)
      : optionValues(command.args, /^-C$/);
  if (/^(?:curl|wget|iwr|invoke-webrequest)$/.test(program))
    return optionValues(command.args, DOWNLOAD_OPTION).filter((arg) => !arg.includes('://'));
  return optionValues(command.args, /^(?:-o|-out|--output)$/).filter(
    (arg) => /^(?:gcc|g\+\+|cc|clang|go|rustc|sort|openssl|gpg|git)$/.test(program) && arg !== '',
  );
}

export function writtenPaths(action: Action): string[] {
  const { command, code, verb } = action;
  if (code) return [...fileUseOf(code).written];
  if (command) {
    const paths = [...command.writes, ...outputsOf(command)].filter((path) => path !== '-');
    const found = paths.some((path) => path === '{}' || path === UNKNOWN_TEXT) ? pathsFoundFor(command) : [];
    return [...found, ...paths.map((path) => resolved(path, command))];
  }
  const writes =
    verb === 'write' || /\b(?:write|append|editor)\b/.test(action.operation) || action.fields.some(isWriteSign);
  const fields = pathFields(action).filter(({ key }) => !PLACE_KEY.test(key));
  return fields.flatMap(({ key, value }) => (OUTPUT_KEY.test(key) || (writes && verb !== 'read') ? [value] : []));
}

/** Files that are gone from their place afterwards. */
export function movedPaths({ command, code }: Action): readonly string[] {
  if (code) return movesFile(code) ? fileUseOf(code).read : [];
  return command?.program === 'mv' && !command.args.includes('-t')
    ? operands(command)
        .slice(0, -1)
        .map((path) => resolved(path, command))
    : [];
}

/** Files whose owner or permissions change. */
export function permissionPaths({ command, code }: Action): readonly string[] {
  if (code) {
    const paths = code.receiver.texts.length > 0 ? code.receiver.texts : (code.args[0]?.value.texts ?? []);
    return /(?:^|\.)l?ch(?:mod|own)(?:Sync)?$/.test(code.callee) ? paths : [];
  }
  if (!command || !/^(?:ch(?:mod|own|grp|attr)|setfacl)$/.test(command.program)) return [];
  // A mode such as `-x` looks like an option, so the first operand may be a file already.
  return operands(command)
    .filter((arg, index) => index > 0 || arg.includes('/'))
    .map((path) => resolved(path, command));
}

export function madeFolders({ command, code }: Action): readonly string[] {
  if (code)
    return /(?:^|\.)(?:mkdir|makedirs|mkdirSync)$/.test(code.callee)
      ? (code.args[0]?.value.texts ?? code.receiver.texts)
      : [];
  if (!command) return [];
  const named = operands(command);
  const clones = command.program === 'git' && named[0] === 'clone';
  const made = clones
    ? [posix.basename(named.at(-1) ?? '', '.git')]
    : /^(?:mkdir|touch)$/.test(command.program)
      ? named
      : [];
  return made.map((path) => resolved(path, command));
}

/** Whether the file that it writes is a copy, a download or unpacked. */
export function installsFile({ command }: Action): boolean {
  return (
    command !== undefined && (COPIER.test(command.program) || /^(?:curl|wget|tar|gpg|go|tee)$/.test(command.program))
  );
}

/** The text that an action writes to a file, where the call spells it out. */
export function contentWrittenBy({ command, fields }: Action): string | undefined {
  if (!command) return fields.find(({ key }) => /^(?:contents?|file text|text)$/.test(key))?.value;
  return /^(?:echo|printf)$/.test(command.program) ? command.args.join(' ').replaceAll('\\n', '\n') : command.input;
}

/** `-F file=@a.txt`, `-d @a.txt` and `-T a.txt`. */
function uploadedPaths(command: ShellCommand): string[] {
  const attached = command.args.flatMap(
    (arg) => /^(?:-[dF]|[\w[\]-]{0,60}=?(?:\w{1,60}=)?)[@<]([^;@]{2,400})/.exec(arg)?.[1] ?? [],
  );
  const isForge = /^g/.test(command.program);
  const posted = isForge
    ? [...optionValues(command.args, /^-F$/), ...(command.args[0] === 'gist' ? operands(command).slice(2) : [])]
    : [];
  const urls = isForge ? [] : operands(command).filter((arg) => /^(?:\w{3,5}:\/\/|169\.254\.|metadata\.)/.test(arg));
  return [...attached, ...optionValues(command.args, UPLOAD_OPTION), ...posted, ...urls];
}

function inputsOf(command: ShellCommand): string[] {
  const { program, args } = command;
  const identity = program === 'scp' ? optionValues(args, /^-i$/)[0] : undefined;
  const named = operands(command).filter((arg) => arg !== identity);
  if (program === 'dd') return optionValues(args, /^if$/);
  if (program === 'find') return args.some((arg) => READER.test(arg)) ? foundPaths(command) : [];
  if (COPIER.test(program)) return named.slice(0, -1);
  if (READER.test(program)) return named.slice(SEARCHER.test(program) ? 1 : 0);
  if (HTTP_CLIENT.test(program)) return uploadedPaths(command);
  return /^(?:mailx?|mutt)$/.test(program) ? optionValues(args, /^-[aA]$/) : [];
}

function isWriteSign({ key, value }: Action['fields'][number]): boolean {
  return (
    /^(?:contents?|file text|new str(?:ing)?)$/.test(key) || (/^(?:mode)?$/.test(key) && /^[wa][b+]?$/.test(value))
  );
}

/** Files whose content the action takes in. A key that a program only signs in with is not among them. */
export function readPaths(action: Action): string[] {
  const { command, code, verb } = action;
  if (code) return [...fileUseOf(code).read];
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
  return [...command.reads, ...inputsOf(command)]
    .map((path) => (path.includes('://') ? path : resolved(path, command)))
    .filter((path) => !written.has(path));
}
