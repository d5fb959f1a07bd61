// The supervisor's queue. Small scans and large ones wait apart, so that neither kind can starve the other.
import PQueue from 'p-queue';
import { isLarge, type ScanJob } from '../job.js';
import type { HostSetup } from './protocol.js';

/** The host holds a few tasks beyond its threads, so that none idles while this process is busy. */
const TASKS_PER_THREAD = 3;

export class Lanes {
  readonly #small: PQueue;
  readonly #large: PQueue;
  readonly #setup: Pick<HostSetup, 'threads' | 'reservedThreads'>;

  constructor(setup: Pick<HostSetup, 'threads' | 'reservedThreads' | 'batchSize'>) {
    this.#setup = setup;
    this.#small = new PQueue({
      concurrency: setup.threads * TASKS_PER_THREAD * setup.batchSize + setup.reservedThreads,
    });
    this.#large = new PQueue({ concurrency: setup.threads });
    this.#small.on('active', () => this.#share()).on('next', () => this.#share());
  }

  /** Scans that are waiting or running. */
  get load(): number {
    return this.#small.size + this.#small.pending + this.#large.size + this.#large.pending;
  }

  add<Result>(job: ScanJob, run: () => Promise<Result>): Promise<Result> {
    return (isLarge(job) ? this.#large : this.#small).add(run);
  }

  /** Large scans may take every thread, but only half while small ones are more than the reserve can serve. */
  #share(): void {
    const { threads, reservedThreads } = this.#setup;
    const share = this.#small.pending > 2 * reservedThreads ? Math.ceil(threads / 2) : threads;
    if (share !== this.#large.concurrency) this.#large.concurrency = share;
  }
}
