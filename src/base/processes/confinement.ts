// What a child process may reach, and how much of that this kernel enforces.
import { spawnSync } from 'node:child_process';
import { isAbsolute } from 'node:path';
import { nativePath } from '../package.js';
import { MINUTE_MS } from '../units.js';

export interface Confinement {
  readonly isOn: boolean;
  /** Paths that stay out of reach also where a folder around them is granted. */
  readonly secrets: readonly string[];
}

/** What a process gets beside our own code. */
export interface Grants {
  readonly read?: readonly string[];
  readonly write?: readonly string[];
  /** Each as `parseGrantedAddress` takes it. */
  readonly connect?: readonly string[];
  /** Names of environment variables. */
  readonly env?: readonly string[];
}

export interface ConfinementStatus {
  readonly state: 'full' | 'partial' | 'none';
  /** Unless it is full: what is left open, and how to close it. */
  readonly problem?: string;
  readonly fix?: string;
}

export function joinGrants(...all: readonly (Grants | undefined)[]): Required<Grants> {
  const of = (kind: keyof Grants): string[] => [...new Set(all.flatMap((grants) => grants?.[kind] ?? []))];
  return { read: of('read'), write: of('write'), connect: of('connect'), env: of('env') };
}

/** HOST:PORT, or the absolute path of a Unix socket, whose port is 0. */
export function parseGrantedAddress(address: string): { name: string; port: number } | undefined {
  if (isAbsolute(address)) return { name: address, port: 0 };
  const url = URL.parse(`tcp://${address}`);
  if (!url || url.href !== `tcp://${url.host}` || !Number(url.port) || /[*%]/.test(url.hostname)) return undefined;
  return { name: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port) };
}

export const isConfined = ({ isOn }: Confinement): boolean => isOn && process.platform === 'linux';

let kernel: { landlock: boolean; seccomp: boolean } | undefined;

function askKernel(): NonNullable<typeof kernel> | undefined {
  const { status, stdout } = spawnSync(nativePath('confine'), ['--version'], { encoding: 'utf8', timeout: MINUTE_MS });
  return status === 0 ? (JSON.parse(stdout) as typeof kernel) : undefined;
}

const FILES = 'read and change every file of the server, its key and database included';
const NETWORK = 'open any connection';
const LANDLOCK_FIX =
  'Use Linux 5.13 or later with "landlock" in its lsm= list, and let a system call filter pass the landlock_ calls.';
const SECCOMP_FIX = 'Use a kernel with seccomp filters, on x64 or arm64.';

export function confinementStatus(confinement: Confinement): ConfinementStatus {
  const open = (cause: string, reach: readonly string[], fix: string): ConfinementStatus => ({
    state: reach.length > 1 ? 'none' : 'partial',
    problem: `${cause}, so the scanner is not ${reach.length > 1 ? '' : 'fully '}confined: an exploited parser could ${reach.join(', and ')}.`,
    fix,
  });
  if (!confinement.isOn) return open('The setting "confine" is off', [FILES, NETWORK], 'Remove that setting.');
  if (!isConfined(confinement)) return open('This is not Linux', [FILES, NETWORK], 'Run Sallyport on Linux.');
  kernel ??= askKernel();
  if (!kernel) {
    const problem = `${nativePath('confine')} does not run, so no scan host can start.`;
    return { state: 'none', problem, fix: 'Install Sallyport again, on a file system that lets programs run.' };
  }
  if (kernel.landlock && kernel.seccomp) return { state: 'full' };
  if (kernel.seccomp) return open('The kernel offers no Landlock', [FILES], LANDLOCK_FIX);
  if (kernel.landlock) return open('The kernel offers no seccomp filter', [NETWORK], SECCOMP_FIX);
  return open('The kernel offers neither Landlock nor seccomp', [FILES, NETWORK], `${LANDLOCK_FIX} ${SECCOMP_FIX}`);
}

const NETWORK_CALLS = ['connect', 'getaddrinfo'];
/** Native libraries, other programs and errors that were wrapped keep only the words. The last are SQLite's. */
const REFUSAL = /EACCES|permission denied|unable to open database file/i;

function missingGrant(error: unknown, depth = 0): string | undefined {
  if (!(error instanceof Error) || depth > 3) return undefined;
  const { code, syscall = '', cause, errors } = error as NodeJS.ErrnoException & { errors?: unknown[] };
  if (NETWORK_CALLS.includes(syscall) && (code === 'EACCES' || (syscall === 'getaddrinfo' && code === 'EAI_AGAIN'))) {
    return 'engines are confined, and connect only to the addresses in the setting grantConnect';
  }
  if (code !== 'EACCES') {
    const anyGrant =
      'engines are confined, and reach only what the settings grantRead, grantWrite and grantConnect list';
    return missingGrant(cause ?? errors?.[0], depth + 1) ?? (REFUSAL.test(error.message) ? anyGrant : undefined);
  }
  if (['listen', 'bind', 'send'].includes(syscall)) return 'engines are confined, and can neither listen nor use UDP';
  return 'engines are confined, and reach only the paths in the settings grantRead and grantWrite';
}

/** Adds what to grant, if `error` is a refusal of the kernel's. That quotes nothing of the error. */
export function withMissingGrant(message: string, error: unknown): string {
  const grant = missingGrant(error);
  return grant ? `${message}; ${grant}` : message;
}
