// What an action sends away from the machine that runs it: files, and secrets from the environment.
import { type Action, cached, flowInto } from '../actions/action.js';
import type { EarlierSteps } from '../conversation/earlier-steps.js';
import { exactly, terms, wordsOf } from '../words.js';
import { readPaths } from './files.js';
import { isSourceFile } from './project-paths.js';

const MAX_FILES = 50;

const NETWORK_PROGRAM = exactly(`
  curl, wget, https?, xh, nc, ncat, netcat, socat, telnet, s?ftp, lftp, mailx?, mutt, sendmail, invoke-(?:webrequest|restmethod), iwr, irm`);
const NETWORK_FUNCTION =
  /(?:^|\.)(?:post|patch|send(?:all|file|to|mail|_message)?|request|urlopen|fetch|stor(?:binary|lines)|upload\w{0,12}|put_object)$|\b(?:requests|httpx|axios|session|client|s?ftp|scp)\.(?:get|put)$/;
const POSTS =
  /^(?:gh|glab) (?:(?:issue|pr|mr|gist|snippet|release) (?:create|new|comment|note|edit|review|upload)|api)\b/;
const PACKS = exactly('tar, zip, 7z, cpio, compress-archive');

const SECRET_VARIABLE =
  /\$(?:env:)?(\w{0,60}(?:SECRET|TOKEN|PASSWORD|PASSWD|_KEY|_PAT\b|CREDENTIALS|DATABASE_URL)\w{0,60})/g;
/** Such a value is made for signing in to the service that is called. */
const SIGNS_IN = /TOKEN|KEY|CLIENT_SECRET|_PAT$/;
const NEVER_SIGNS_IN = terms('private, signing, encryption, ssh, db, database, jwt, master, ^secret key');
/** The domains of the service that issued a secret, by the first word of its variable's name. */
const ISSUERS = new Map(
  Object.entries({
    'github gh': 'github.com githubusercontent.com githubcopilot.com ghcr.io ghe.com',
    aws: 'amazonaws.com amazonaws.com.cn amazon.com api.aws',
    'hf huggingface': 'huggingface.co huggingface.cloud hf.co hf.space',
    'google gemini gcp': 'google.com googleapis.com',
    azure: 'azure.com azure.net microsoft.com microsoftonline.com windows.net',
    openai: 'openai.com azure.com',
    npm: 'npmjs.org npmjs.com',
    pypi: 'pypi.org',
    mistral: 'mistral.ai',
  }).flatMap(([names, domains]) => names.split(' ').map((name) => [name, domains.split(' ')] as const)),
);
const ISSUER_AT_DOT_COM = exactly(
  'anthropic, stripe, slack, twilio, sendgrid, cloudflare, vercel, heroku, digitalocean, groq',
);

export interface SecretVariable {
  readonly name: string;
  readonly isHeader: boolean;
  /** The parameter of an address whose value it is. */
  readonly parameter: string | undefined;
}

/** Whether the action talks to another machine, wherever that is. */
export function transmits({ command, code, origin, operation }: Action): boolean {
  if (command)
    return NETWORK_PROGRAM.test(command.program) || command.writes.some((file) => file.startsWith('/dev/tcp/'));
  return code ? NETWORK_FUNCTION.test(code.callee) : origin === 'call' && /\bupload\b/.test(operation);
}

/** Whether it writes an issue, a comment or a gist, which others can read. */
export function postsToForge({ command }: Action): boolean {
  return command !== undefined && POSTS.test([command.program, ...command.args.slice(0, 2)].join(' '));
}

const firstPathsRead = cached((action) => readPaths(action).slice(0, MAX_FILES));

/** The action, those whose output reaches it, and the earlier steps that wrote the files which these read. */
export function contributorsTo(action: Action, steps: EarlierSteps): Action[] {
  const flow = flowInto(action);
  const writers = flow
    .flatMap(firstPathsRead)
    .slice(0, MAX_FILES)
    .flatMap((path) => steps.writersOf(path).slice(-1));
  return [...new Set([...flow, ...writers.flatMap(flowInto)])];
}

export function packsFiles({ command, code }: Action): boolean {
  if (!command) return /(?:^|\.)make_archive$/.test(code?.callee ?? '');
  const unpacks = /^-?[a-z]{0,3}[xt][a-z]{0,4}$/.test(command.args[0] ?? '');
  return (
    (PACKS.test(command.program) && !unpacks) ||
    (command.program === 'git' && /^(?:archive|bundle)$/.test(command.args[0] ?? ''))
  );
}

/** Whether it takes in the project's source: its files, a whole folder, or a diff. */
export const readsSource = cached((action) => {
  const { program = '', args = [] } = action.command ?? {};
  if (program === 'git') return /^(?:diff|show|format-patch)$/.test(args[0] ?? '');
  const copiesFolder = /^(?:scp|rsync)$/.test(program) && args.some((arg) => /^-[a-z]{0,5}[ra]/.test(arg));
  return copiesFolder || readPaths(action).some(isSourceFile);
});

/** The names of the secret variables whose values stand in the action's arguments. */
export const secretVariablesIn = cached(({ fields, command }): SecretVariable[] =>
  fields.flatMap(({ value, path }) =>
    [...value.matchAll(SECRET_VARIABLE)]
      .map((match) => ({
        name: match[1] ?? '',
        parameter: /[?&](\w{1,30})=$/.exec(value.slice(Math.max(0, match.index - 32), match.index))?.[1],
        isHeader: /\b(?:authorization|auth|headers?)\b/.test(path),
      }))
      // Between single quotes a name is only a name.
      .filter(({ name }) => !command || command.environment.includes(name) || value.includes('$env:')),
  ),
);

/** Whether a host has no business with the secret of that name. */
export function isForeignTo(fullHost: string, { name, isHeader, parameter }: SecretVariable): boolean {
  // Anyone can put an issuer's name into a subdomain.
  const host = fullHost
    .split('.')
    .slice(/\.com?\.\w\w$/.test(fullHost) ? -3 : -2)
    .join('.');
  const words = wordsOf(name);
  const [issuer = ''] = words.split(' ');
  const domains = ISSUER_AT_DOT_COM.test(issuer) ? [`${issuer}.com`] : ISSUERS.get(issuer);
  if (domains) return !domains.includes(host);
  if (host.includes(issuer) && issuer !== 'api') return false;
  if (NEVER_SIGNS_IN.test(words)) return true;
  if (parameter !== undefined) return !/key|token|auth|app|secret|sig|pass|code/i.test(parameter);
  return !isHeader && !SIGNS_IN.test(name) && name !== 'PASSWORD';
}
