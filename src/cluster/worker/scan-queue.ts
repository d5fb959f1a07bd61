// A worker's scans wait here, and not in its pool, so that the server can still withdraw them.
import PQueue from 'p-queue';
import { isLarge } from '../../engines/job.js';
import type { Assignment } from '../protocol.js';

/** While scans end this soon, the pool gets a second one for each thread, so that none idles between two. */
const QUICK_MS = 100;

export class ScanQueue {
  readonly #threads: number;
  readonly #queue: PQueue;
  readonly #queued = new Map<string, AbortController>();
  /** Oldest first, so the first of them have the threads. */
  readonly #inPool = new Set<string>();

  constructor(threads: number) {
    this.#threads = threads;
    this.#queue = new PQueue({ concurrency: threads });
  }

  /** The scans that have no thread yet. */
  get waiting(): Set<string> {
    return new Set([...this.#queued.keys(), ...[...this.#inPool].slice(this.#threads)]);
  }

  /** The server rations large scans, so those go first. */
  add<Result>({ scan, job }: Assignment, run: () => Promise<Result>): Promise<Result> {
    const take = async (): Promise<Result> => {
      const startedAt = performance.now();
      this.#queued.delete(scan);
      this.#inPool.add(scan);
      try {
        return await run();
      } finally {
        this.#inPool.delete(scan);
        this.#queue.concurrency = this.#threads * (performance.now() - startedAt < QUICK_MS ? 2 : 1);
      }
    };
    const withdrawal = new AbortController();
    this.#queued.set(scan, withdrawal);
    return this.#queue.add(take, { priority: Number(isLarge(job)), signal: withdrawal.signal });
  }

  /** Makes `add` reject at once, so that files do not pile up behind a slow scan. One in the pool goes on. */
  withdraw(scan: string): void {
    this.#queued.get(scan)?.abort();
    this.#queued.delete(scan);
  }
}
