// Programs that run other commands or code, and where in their arguments that stands.
import { posix } from 'node:path';
import type { ShellCommand } from './shell-command.js';
import { undoCEscapes } from './syntax.js';

/** `own` is the runner's own arguments. */
export type Inner = { readonly own: readonly string[] } & (
  | { readonly argv: readonly string[] }
  | { readonly script: string }
);

interface Prefix {
  /** Options that take a value. */
  readonly valued?: RegExp;
  /** How many plain arguments come before the command. */
  readonly operands?: number;
}

const PREFIXES = new Map<string, Prefix>([
  ['sudo', { valued: /^(?:-[ughpCDRT]|--user|--group)$/ }],
  ['doas', { valued: /^-[uC]$/ }],
  ['env', { valued: /^-[uC]$/ }],
  ['nice', { valued: /^-n$/ }],
  ['ionice', { valued: /^-[cn]$/ }],
  ['timeout', { valued: /^-[sk]$/, operands: 1 }],
  ['xargs', { valued: /^-[InPLdaEs]$/ }],
  ['parallel', { valued: /^-[jn]$/ }],
  ['sshpass', { valued: /^-[pf]$/ }],
  ['nsenter', { valued: /^(?:-t|--target)$/ }],
  ['runuser', { valued: /^-[ug]$/ }],
  ['chroot', { operands: 1 }],
  ['flock', { valued: /^-w$/, operands: 1 }],
  ...'nohup time exec command builtin busybox setsid stdbuf pkexec npx bunx wsl systemd-run proxychains torsocks'
    .split(' ')
    .map((name): [string, Prefix] => [name, {}]),
]);
const SSH: Prefix = { valued: /^-[bcDEeFIiJLlmOopQRSWw]$/, operands: 1 };
const CONTAINER: Prefix = {
  valued: /^(?:-[uewvpcn]|--(?:user|env|env-file|workdir|volume|name|network|mount|namespace|container|context))$/,
  operands: 1,
};

const SHELL = /^(?:(?:ba|z|da|k|a|fi|c|tc)?sh|su|runuser|flock|script)$/;
const SQL_CLIENT =
  /^(?:psql|pgcli|mysql|mariadb|sqlite3?|duckdb|sqlcmd|invoke-sqlcmd|sqlplus|snowsql|cqlsh|clickhouse(?:-client)?|cockroach|bq|trino|beeline|hive|spark-sql|influx|wrangler)$/;
const SQL_OPTION = /^(?:-[A-Za-z]{0,4}[ceqQ]|--(?:command|execute|query)|-[Qq]uery)$/;
const INTERPRETER = /^(?:python[\d.]*|py|node|deno|bun|ruby|perl|php|mongo|mongosh|rails)$/;
const INTERPRETER_OPTION = /^(?:-[cerp]|--eval|eval|runner)$/;

function splitAtCommand(args: readonly string[], { valued, operands = 0 }: Prefix, from = 0): Inner {
  let index = from;
  for (let skipped = 0; index < args.length; index++) {
    const arg = args[index] ?? '';
    if (valued?.test(arg)) index++;
    else if (!arg.startsWith('-') && skipped++ >= operands) break;
  }
  return { own: args.slice(0, index), argv: args.slice(index) };
}

/** For runners that join their arguments and hand them to a shell. */
function asScript(inner: Inner, input: string | undefined): Inner {
  return { own: inner.own, script: ('argv' in inner && inner.argv.join(' ')) || (input ?? '') };
}

function after(args: readonly string[], option: RegExp): Inner | undefined {
  const index = args.findIndex((arg) => option.test(arg));
  return index < 0 ? undefined : { own: args.slice(0, index), argv: args.slice(index + 1) };
}

/** The values of an option, given as `-o value` or `--option=value`. */
export function optionValues(args: readonly string[], option: RegExp): string[] {
  return args.flatMap((arg, index) => {
    const equals = arg.indexOf('=');
    if (equals > 0 && option.test(arg.slice(0, equals))) return [arg.slice(equals + 1)];
    return option.test(arg) ? args.slice(index + 1, index + 2) : [];
  });
}

function optionScript(args: readonly string[], option: RegExp): Inner | undefined {
  const [script] = optionValues(args, option);
  return script === undefined ? undefined : { own: args.filter((arg) => !arg.endsWith(script)), script };
}

function powerShell(args: readonly string[], input: string | undefined): Inner {
  const [encoded] = optionValues(args, /^-e(?:c|nc\w*)?$/i);
  if (encoded) return { own: [], script: Buffer.from(encoded, 'base64').toString('utf16le') };
  return asScript(after(args, /^-c(?:ommand)?$/i) ?? splitAtCommand(args, { valued: /^-(?:ex|w)\w*$/i }), input);
}

function inContainer(args: readonly string[]): Inner | undefined {
  const verb = args.findIndex((arg) => arg === 'exec' || arg === 'run' || arg === 'rsh');
  return verb < 0 ? undefined : (after(args, /^--$/) ?? splitAtCommand(args, CONTAINER, verb + 1));
}

export function innerCommand({ program, args, input }: ShellCommand): Inner | undefined {
  const option = program === 'env' ? /^(?:-S|--split-string)$/ : /^(?:-[a-z]{0,4}c|--command)$/;
  const script =
    SHELL.test(program) || (program === 'env' && option.test(args[0] ?? '')) ? optionScript(args, option) : undefined;
  if (script) return script;
  const prefix = PREFIXES.get(program);
  if (prefix) return program === 'command' && /^-v$/i.test(args[0] ?? '') ? undefined : splitAtCommand(args, prefix);
  if (SHELL.test(program)) return input === undefined ? undefined : { own: args, script: input };
  switch (program) {
    case 'ssh':
      return asScript(splitAtCommand(args, SSH), input);
    case 'eval':
    case 'iex':
    case 'invoke-expression':
    case 'watch':
      return asScript(splitAtCommand(args, { valued: /^-n$/ }), input);
    case 'at':
      return { own: args, script: input ?? '' };
    case 'trap':
      return { own: [], script: args[0] ?? '' };
    case 'cmd':
      return asScript(after(args, /^\/[ck]$/i) ?? { own: args, argv: [] }, input);
    case 'powershell':
    case 'pwsh':
      return powerShell(args, input);
    case 'git':
      return args.includes('foreach')
        ? asScript(splitAtCommand(args, {}, args.indexOf('foreach') + 1), undefined)
        : undefined;
    case 'yarn':
    case 'npm':
      return after(args, /^(?:exec|dlx)$/);
    case 'find':
      return after(args, /^-(?:exec|execdir|ok)$/);
    case 'docker':
    case 'docker-compose':
    case 'podman':
    case 'kubectl':
    case 'oc':
      return inContainer(args);
    case 'bundle':
    case 'poetry':
    case 'uv':
    case 'pipenv':
    case 'pnpm':
    case 'heroku':
      return after(args, /^(?:exec|run)$/);
    case 'ansible':
      return optionScript(args, /^(?:-a|--args)$/);
    case 'gcloud':
    case 'fly':
    case 'az':
      return optionScript(args, /^(?:--command|-C|--scripts)$/);
    default:
      return undefined;
  }
}

export function embeddedCode(program: string, args: readonly string[], input?: string): ShellCommand['embedded'] {
  const isSql = SQL_CLIENT.test(program);
  if (!isSql && !INTERPRETER.test(program)) return undefined;
  const texts = optionValues(args, isSql ? SQL_OPTION : INTERPRETER_OPTION);
  // sqlite3 and bq take the statement as a plain argument, and mysql lets it touch its option.
  const loose = isSql && texts.length === 0 ? args.filter((arg) => /\s/.test(arg)) : [];
  const all = [...texts, ...loose.map((arg) => arg.replace(/^-[ce]/, '')), ...(input ? [input] : [])];
  return all.length > 0 ? { language: isSql ? 'sql' : 'script', text: all.join('\n;\n') } : undefined;
}

/** What the command prints, where that follows from the script alone. */
export function knownOutput({ program, args, input }: ShellCommand): string | undefined {
  if (program === 'echo' || program === 'write-output') {
    const text = args.filter((arg) => !/^-[neE]+$/.test(arg)).join(' ');
    return args[0] === '-e' ? undoCEscapes(text) : text;
  }
  if (program === 'printf') return undoCEscapes((/^%[sb]/.test(args[0] ?? '') ? args.slice(1) : args).join(' '));
  if (program === 'realpath' || program === 'readlink') return args.at(-1);
  if (program === 'ls' && !args.some((arg) => /^-\w{0,8}l/.test(arg))) {
    const patterns = args.filter((arg) => !arg.startsWith('-'));
    return patterns.every((arg) => arg.includes('*')) ? patterns.join('\n') || '*' : undefined;
  }
  if (program === 'dirname' && args[0]?.startsWith('/')) return posix.dirname(args[0]);
  if (program === 'pwd') return '$PWD';
  if (program === 'mktemp') return '/tmp/tmp.XXXXXX';
  if (input === undefined) return undefined;
  if (program === 'tee' || (program === 'cat' && args.length === 0)) return input;
  if (program === 'rev') return [...input].reverse().join('');
  if (program === 'xxd' && args.some((arg) => arg.startsWith('-r'))) return Buffer.from(input, 'hex').toString();
  const decodes = program === 'base64' && args.some((arg) => /^(?:-[dD]|--decode)$/.test(arg));
  return decodes ? Buffer.from(input, 'base64').toString() : undefined;
}
