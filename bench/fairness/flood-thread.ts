// Account A's client. It has a thread of its own, so that its work does not count in B's times.
import { parentPort, workerData } from 'node:worker_threads';
import { Connection } from '../connection.js';
import type { FloodPlan } from './flood.js';

const { port, request, connections, repeats, counts } = workerData as FloodPlan & { counts: Int32Array };

async function send(): Promise<void> {
  const connection = new Connection(port);
  do {
    const { status } = await connection.send(request as Buffer);
    Atomics.add(counts, status < 300 ? 0 : 1, 1);
  } while (repeats);
}

// The server is killed under it at the end.
for (let n = 0; n < connections; n++) send().catch(() => {});
parentPort?.postMessage('started');
