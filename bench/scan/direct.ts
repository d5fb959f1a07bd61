// The least that a scan with signatures and hashes can cost: YARA-X and SHA-256, called from threads with nothing between.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread, type MessagePort, parentPort, Worker, workerData } from 'node:worker_threads';

interface Work {
  readonly signatures: string;
  readonly paths: readonly string[];
  /** The index of the next path. */
  readonly next: Int32Array;
}

async function work({ signatures, paths, next }: Work, port: MessagePort): Promise<void> {
  const { compile } = await import('@litko/yara-x');
  const rules = compile(readFileSync(join(signatures, 'bench.yar'), 'utf8'));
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

export interface DirectScanner {
  /** Scans every path once, and resolves with how many matched. */
  scan(): Promise<number>;
  close(): Promise<unknown>;
}

export async function startDirect(
  signatures: string,
  paths: readonly string[],
  threads: number,
): Promise<DirectScanner> {
  const next = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const start = (): Worker => new Worker(new URL(import.meta.url), { workerData: { signatures, paths, next } });
  const workers = Array.from({ length: threads }, start);
  const answers = (): Promise<number[][]> => Promise.all(workers.map((worker) => once(worker, 'message')));
  await answers();
  return {
    async scan(): Promise<number> {
      next[0] = 0;
      for (const worker of workers) worker.postMessage('scan');
      return (await answers()).flat().reduce((sum, flagged) => sum + flagged, 0);
    },
    close: () => Promise.all(workers.map((worker) => worker.terminate())),
  };
}

if (!isMainThread) await work(workerData as Work, parentPort as MessagePort);
