// How many scans one worker may hold. Quick ones queue up there, so that its threads do not idle for a round trip to a
// busy server. Slow ones wait on the server, where owners take turns and any thread can take them.
import { estimatedMs, isLarge, type ScanJob } from '../../engines/job.js';

/** However slow they are, a small file may wait behind each running scan. */
export const MIN_SCANS_PER_THREAD = 2;
const MAX_SCANS_PER_THREAD = 8;
/** Beyond the minimum, a thread is given about this much work. */
const WORK_PER_THREAD_MS = 32;
/** The weight of the latest scan in the mean. */
const SMOOTHING = 1 / 8;

export class SendWindow {
  readonly worker: string;
  readonly #threads: number;
  /** By scan, the time that it is expected to take. */
  readonly #scans = new Map<string, number>();
  #workMs = 0;
  /** Size only hints at cost, so scans count as slow until the worker has shown otherwise. */
  #meanMs = WORK_PER_THREAD_MS;

  constructor(worker: string, threads: number) {
    this.worker = worker;
    this.#threads = threads;
  }

  /** Scans for each thread. */
  get load(): number {
    return this.#scans.size / this.#threads;
  }

  get hasFreeThread(): boolean {
    return this.load < 1;
  }

  hasRoomFor(job: ScanJob): boolean {
    return this.#workMs < this.#threads * WORK_PER_THREAD_MS || (!isLarge(job) && this.load < MIN_SCANS_PER_THREAD);
  }

  add(scan: string, job: ScanJob): void {
    const expectedMs = Math.max(estimatedMs(job), this.#meanMs, WORK_PER_THREAD_MS / MAX_SCANS_PER_THREAD);
    // One scan holds one thread at most.
    const ms = Math.min(Math.ceil(expectedMs), WORK_PER_THREAD_MS);
    this.#scans.set(scan, ms);
    this.#workMs += ms;
  }

  remove(scan: string): void {
    this.#workMs -= this.#scans.get(scan) ?? 0;
    this.#scans.delete(scan);
  }

  /** Takes the time of a finished scan. That of a large one says nothing about the small ones. */
  observe(job: ScanJob, ms: number): void {
    if (!isLarge(job)) this.#meanMs += (Math.min(ms, 2 * WORK_PER_THREAD_MS) - this.#meanMs) * SMOOTHING;
  }
}
