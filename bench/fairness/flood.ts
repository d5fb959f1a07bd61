import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

export interface FloodPlan {
  readonly port: number;
  readonly request: Uint8Array;
  readonly connections: number;
  /** Whether each connection sends again as soon as it has an answer, whatever `Retry-After` says. */
  readonly repeats: boolean;
}

/** Resolves once it has begun, to a function that ends it and gives the counts of its answers. */
export async function flood(plan: FloodPlan): Promise<() => Promise<{ served: number; refused: number }>> {
  const counts = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  const worker = new Worker(new URL('./flood-thread.js', import.meta.url), { workerData: { ...plan, counts } });
  await once(worker, 'message');
  return async () => {
    await worker.terminate();
    const [served = 0, refused = 0] = counts;
    return { served, refused };
  };
}
