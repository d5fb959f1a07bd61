// The least that a scan with signatures and hashes can cost: YARA-X and SHA-256, called from threads with nothing between.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread, type MessagePort, parentPort, Worker, workerData } from 'node:worker_threads';
import type { Pass } from './command.js';

interface Work {
  readonly signatures: string;
  readonly paths: readonly string[];
  /** The index of the next path. */
  readonly next: Int32Array;
}

async function work({ signatures, paths, next }: Work, port: MessagePort): Promise<void> {
  const { compile } = await import('@litko/yara-x');
  const rules = compile(readFileSync(join(signatures, 'bench.yar'), 'utf8'), { relaxedReSyntax: true });
  const hashes = new Set(readFileSync(join(signatures, 'bench.hsb'), 'utf8').match(/^\w{64}/gm));
  port.on('message', () => {
    let flagged = 0;
    for (let at = Atomics.add(next, 0, 1); at < paths.length; at = Atomics.add(next, 0, 1)) {
      const bytes = readFileSync(paths[at] as string);
      if (rules.scan(bytes).length + Number(hashes.has(hash('sha256', bytes))) > 0) flagged++;
    }
    port.postMessage(flagged);
  });
  port.postMessage('ready');
}

/** Scans every path once. The clock starts when the threads have compiled the rules. */
export async function timeDirect(signatures: string, paths: readonly string[], threads: number): Promise<Pass> {
  const next = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const launch = (): Worker => new Worker(new URL(import.meta.url), { workerData: { signatures, paths, next } });
  const workers = Array.from({ length: threads }, launch);
  const answers = (): Promise<number[][]> => Promise.all(workers.map((worker) => once(worker, 'message')));
  await answers();
  const start = performance.now();
  for (const worker of workers) worker.postMessage('scan');
  const flagged = (await answers()).flat().reduce((sum, count) => sum + count, 0);
  const rate = (1000 * paths.length) / (performance.now() - start);
  await Promise.all(workers.map((worker) => worker.terminate()));
  return { rate, flagged, incomplete: 0 };
}

if (!isMainThread) await work(workerData as Work, parentPort as MessagePort);
