// A broker and a server on loopback, and the CPU time that each process spends on a batch of requests.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '../../src/base/units.js';
import type { ClusterStatus } from '../../src/cluster/status.js';
import type { ScanResult } from '../../src/scans/result-schema.js';
import { type BenchServer, cpuMicrosecondsOf, sumOverTree } from '../appliance.js';
import { Connection } from '../connection.js';
import { freePort } from '../free-port.js';
import { type Peer, startPeer } from '../peer-process.js';
import { secondsSince } from '../scan/setting.js';

export async function startBroker(folder: string): Promise<Peer & { url: string }> {
  const port = await freePort();
  const flags = ['-a', '127.0.0.1', '-p', String(port), '-js', '-sd', join(folder, 'broker')];
  return { ...(await startPeer('nats-server', flags, port)), url: `nats://127.0.0.1:${port}` };
}

export async function workerIsReady({ url, key }: BenchServer, name: string): Promise<void> {
  const signal = AbortSignal.timeout(2 * MINUTE_MS);
  for (;;) {
    const answer = await fetch(`${url}/api/workers`, { headers: { Authorization: `Bearer ${key}` }, signal });
    const worker = ((await answer.json()) as ClusterStatus).workers.find((it) => it.name === name);
    if (worker?.state === 'ready') return;
    if (worker?.state === 'mismatched') throw new Error(`The worker is mismatched: ${worker.reason}`);
    await sleep(100);
  }
}

export interface Cpu {
  readonly main: number;
  /** The busiest of its other threads. */
  readonly second: number;
  readonly process: number;
  readonly children: number;
}

function threadsMsOf(pid: number): Map<number, number> {
  const msOf = (thread: string): [number, number][] => {
    try {
      return [
        [Number(thread), Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10) / 1e6],
      ];
    } catch {
      // It has ended.
      return [];
    }
  };
  return new Map(readdirSync(`/proc/${pid}/task`).flatMap(msOf));
}

/** Returns how to read what has been spent since, in ms for each of `count` requests. */
function meterCpu(pid: number): (count: number) => Cpu {
  const tree = (): number => sumOverTree(pid, cpuMicrosecondsOf);
  const before = { threads: threadsMsOf(pid), own: cpuMicrosecondsOf(pid), tree: tree() };
  return (count) => {
    const threads = threadsMsOf(pid);
    const spent = (thread: number): number => ((threads.get(thread) ?? 0) - (before.threads.get(thread) ?? 0)) / count;
    const process = (cpuMicrosecondsOf(pid) - before.own) / 1000 / count;
    return {
      main: spent(pid),
      second: Math.max(...[...threads.keys()].filter((thread) => thread !== pid).map(spent)),
      process,
      children: (tree() - before.tree) / 1000 / count - process,
    };
  };
}

export interface Pass {
  readonly perSecond: number;
  /** From 0 to 1. */
  readonly onWorkers: number;
  /** For each of `pids`, in ms a request. */
  readonly cpu: readonly Cpu[];
}

export async function sendAll(
  server: BenchServer,
  requests: readonly Buffer[],
  clients: number,
  pids: readonly number[],
): Promise<Pass> {
  const queue = requests.values();
  let onWorkers = 0;
  const client = async (): Promise<void> => {
    const connection = new Connection(server.port);
    try {
      for (const request of queue) {
        const { status, body } = await connection.send(request);
        const result = JSON.parse(body.toString()) as ScanResult;
        if (status !== 200 || result.error) throw new Error(`A scan failed: ${status} ${body}`);
        if (result.worker) onWorkers++;
      }
    } finally {
      connection.close();
    }
  };
  const count = requests.length;
  const meters = pids.map(meterCpu);
  const start = performance.now();
  await Promise.all(Array.from({ length: Math.min(clients, count) }, client));
  const perSecond = count / secondsSince(start);
  return { perSecond, onWorkers: onWorkers / count, cpu: meters.map((read) => read(count)) };
}
