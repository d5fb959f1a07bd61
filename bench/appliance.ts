// The built server as a process of its own, as an operator would run it.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { builtPath } from '../src/base/package.js';
import { KB } from '../src/base/units.js';

const COMMAND = builtPath('cli/main.js');
const MICROSECONDS_PER_TICK = 10_000;

export interface BenchServer {
  readonly url: string;
  readonly port: number;
  /** With `--mqtt-port`. */
  readonly mqttPort: number;
  readonly key: string;
  readonly pid: number;
  stop(): Promise<unknown>;
}

export function runCommand(...args: readonly string[]): string {
  return execFileSync(process.execPath, [COMMAND, ...args], { encoding: 'utf8' });
}

export interface SpawnedServer {
  readonly child: ChildProcess;
  /** The exit code and the signal. */
  readonly exited: Promise<unknown[]>;
  /** Its URL, or undefined when it ended first. */
  readonly listening: Promise<string | undefined>;
  /** Once it listens, and with `--mqtt-port`. */
  mqttPort(): number;
  /** The same, with `--icap-port`. */
  icapPort(): number;
}

/** The log stays on, as it is by default, and goes to a file beside the data directory. */
export function spawnAppliance(dataDir: string, key: string, flags: readonly string[]): SpawnedServer {
  const log = openSync(`${dataDir}.log`, 'a');
  const child = spawn(process.execPath, [COMMAND, 'serve', '--data-dir', dataDir, '--port', '0', ...flags], {
    stdio: ['ignore', 'pipe', log],
    env: { ...process.env, SALLYPORT_ADMIN_KEY: key },
  });
  closeSync(log);
  const exited = once(child, 'exit');
  let banner = '';
  const lines = createInterface({ input: child.stdout as Readable }).on('line', (line) => {
    banner += `${line}\n`;
  });
  const listening = Promise.race([once(lines, 'line'), exited]).then(() => /listening on (\S+)/.exec(banner)?.[1]);
  const portOf = (scheme: string): number => Number(new RegExp(`${scheme}:\\S+:(\\d+)`).exec(banner)?.[1]);
  return { child, exited, listening, mqttPort: () => portOf('mqtt'), icapPort: () => portOf('icap') };
}

/** Resolves once the engines have loaded. */
export async function startAppliance(dataDir: string, ...flags: readonly string[]): Promise<BenchServer> {
  const key = randomUUID();
  const { child, exited, listening, mqttPort } = spawnAppliance(dataDir, key, flags);
  const failure = (): Error => new Error(`The server did not become ready:\n${readFileSync(`${dataDir}.log`, 'utf8')}`);
  const url = await listening;
  if (!url) throw failure();
  const stop = (): Promise<unknown> => {
    child.kill();
    return exited;
  };
  for (;;) {
    const { status } = (await (await fetch(`${url}/readyz`)).json()) as { status: string };
    if (status === 'ready') {
      return { url, port: Number(new URL(url).port), mqttPort: mqttPort(), key, pid: child.pid as number, stop };
    }
    if (status === 'degraded') throw await stop().then(failure);
    await sleep(20);
  }
}

export function cpuMicrosecondsOf(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /, '').split(' ').slice(11, 13);
  return (Number(user) + Number(system)) * MICROSECONDS_PER_TICK;
}

/** A field of a process's status, such as VmRSS or VmHWM, in MB. */
export function memoryMb(pid: number, field = 'VmRSS', file = 'status'): number {
  const kilobytes = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))?.[1];
  return Number(kilobytes) / KB;
}

export function childrenOf(pid: number): number[] {
  const isChild = (name: string): boolean => {
    try {
      return readFileSync(`/proc/${name}/status`, 'utf8').includes(`\nPPid:\t${pid}\n`);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && isChild(name))
    .map(Number);
}

/** Adds a measure up over a process and all below it. */
export function sumOverTree(pid: number, measure: (pid: number) => number): number {
  return childrenOf(pid).reduce((sum, child) => sum + sumOverTree(child, measure), measure(pid));
}

/** The resident memory of a process and its children together. */
export const treeMemoryMb = (pid: number): number => sumOverTree(pid, memoryMb);

/** The proportional set size: a page that several processes share is divided among them. */
export const proportionalMb = (pid: number): number => memoryMb(pid, 'Pss', 'smaps_rollup');
