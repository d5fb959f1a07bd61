// The server's object store, on a thread of its own. Reading, encrypting and sending a large file costs as much as
// receiving it did, and the main thread's time is what limits the number of workers.
import { Worker } from 'node:worker_threads';
import { builtPath } from '../../base/package.js';
import type { ScanJob } from '../../engines/job.js';
import type { StoredFile } from '../broker/file-store.js';
import type { BucketAnswer, BucketCall, BucketSetup } from './bucket-thread.js';

export class ThreadedBucket {
  readonly #thread: Worker;
  readonly #calls = new Map<number, (answer: Omit<BucketAnswer, 'id'>) => void>();
  #nextId = 0;
  /** Why the thread has ended. */
  #ending: string | undefined;

  constructor(setup: BucketSetup) {
    this.#thread = new Worker(builtPath('cluster/server/bucket-thread.js'), { workerData: setup })
      .on('message', (answer: BucketAnswer) => this.#calls.get(answer.id)?.(answer))
      .on('error', (error: Error) => this.#end(error.message))
      .on('exit', () => this.#end('the connection has closed'));
  }

  store(scan: string, source: ScanJob['source']): Promise<StoredFile> {
    return this.#call({ type: 'store', scan, source }) as Promise<StoredFile>;
  }

  /** Makes the scan's `store` reject, unless it is all but done. */
  abort(scan: string): void {
    this.#call({ type: 'abort', scan }).catch(() => {});
  }

  discard(file: StoredFile): void {
    this.#call({ type: 'discard', file }).catch(() => {});
  }

  /** Throws when the store could not be made, or is gone. */
  async check(): Promise<void> {
    await this.#call({ type: 'check' });
  }

  async destroy(): Promise<void> {
    await this.#call({ type: 'destroy' });
  }

  async close(): Promise<void> {
    await this.#thread.terminate();
  }

  #call(call: BucketCall): Promise<unknown> {
    if (this.#ending !== undefined) return Promise.reject(new Error(this.#ending));
    return new Promise((resolve, reject) => {
      const id = this.#nextId++;
      this.#thread.postMessage({ id, call });
      this.#calls.set(id, ({ result, error }) => {
        this.#calls.delete(id);
        if (error === undefined) resolve(result);
        else reject(new Error(error));
      });
    });
  }

  #end(reason: string): void {
    this.#ending ??= reason;
    for (const settle of this.#calls.values()) settle({ error: this.#ending });
  }
}
