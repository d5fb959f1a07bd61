// The supervisor's queue. Small scans and large ones wait apart, so that neither kind can starve the other. In each
// lane, owners take turns by the time that their scans take.
import { FairQueue } from '../../base/fairness/fair-queue.js';
import { Holdings } from '../../base/fairness/holdings.js';
import type { Owner } from '../../base/fairness/owner.js';
import { type ScanReport, threadMsOf } from '../../base/scan-report.js';
import { estimatedMs, fitsPriority, isLarge, type Priority, type ScanJob } from '../job.js';
import type { HostSetup } from './protocol.js';

export interface LaneSetup extends Pick<HostSetup, 'threads' | 'reservedThreads'> {
  /**
   * How many small scans the host may hold for each thread. With more, no thread idles while this process is busy; with
   * fewer, owners take turns more closely.
   */
  readonly scansPerThread: number;
}

interface Waiting {
  readonly owner: Owner;
  readonly job: ScanJob;
  readonly run: (job: ScanJob) => Promise<object>;
  readonly resolve: (result: never) => void;
  readonly reject: (error: unknown) => void;
}

interface Lane {
  readonly waiting: FairQueue<Waiting>;
  /** Scans in the host, but for those with priority. */
  sent: number;
}

export class Lanes {
  readonly #small: Lane = { waiting: new FairQueue(), sent: 0 };
  readonly #large: Lane = { waiting: new FairQueue(), sent: 0 };
  readonly #sent = new Holdings();
  readonly #sentWithPriority = new Holdings();
  readonly #setup: LaneSetup;

  constructor(setup: LaneSetup) {
    this.#setup = setup;
  }

  /** Scans that are waiting or running. */
  get load(): number {
    return this.#small.waiting.size + this.#large.waiting.size + this.#sent.total + this.#sentWithPriority.total;
  }

  /** `run` gets the job as the host should. */
  add<Result extends object>(owner: Owner, job: ScanJob, run: (job: ScanJob) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      (isLarge(job) ? this.#large : this.#small).waiting.push({ owner, job, run, resolve, reject });
      this.#sendAll();
    });
  }

  #sendAll(): void {
    while (this.#sendOne(this.#small) || this.#sendOne(this.#large));
  }

  #sendOne(lane: Lane): boolean {
    const urgent = this.#mayGivePriority() ? lane.waiting.take((it) => this.#priorityOf(it) !== undefined) : undefined;
    const scan = urgent ?? (lane.sent < this.#limitOf(lane) ? lane.waiting.take() : undefined);
    if (scan) void this.#send(lane, scan, urgent && this.#priorityOf(urgent));
    return scan !== undefined;
  }

  /** Large scans may take every thread, but only half while small ones are more than the reserve can serve. */
  #limitOf(lane: Lane): number {
    const { threads, reservedThreads, scansPerThread } = this.#setup;
    if (lane === this.#small) return threads * scansPerThread + reservedThreads;
    return this.#small.sent > 2 * reservedThreads ? Math.ceil(threads / 2) : threads;
  }

  #mayGivePriority(): boolean {
    const { threads, reservedThreads } = this.#setup;
    return reservedThreads > 0 && this.#sent.total >= threads && this.#sentWithPriority.total <= reservedThreads;
  }

  /** For an owner who has nothing on the threads that others fill. One place is always left to another account. */
  #priorityOf({ owner, job }: Waiting): Priority | undefined {
    if (this.#sent.ofKey(owner) > 0) return undefined;
    const priority = this.#sent.ofAccount(owner) > 0 ? 'key' : 'account';
    const taken = priority === 'key' ? this.#sentWithPriority.total : this.#sentWithPriority.ofAccount(owner);
    return taken < this.#setup.reservedThreads && fitsPriority(job, priority) ? priority : undefined;
  }

  async #send(
    lane: Lane,
    { owner, job, run, resolve, reject }: Waiting,
    priority: Priority | undefined,
  ): Promise<void> {
    const count = (change: number): void => {
      (priority ? this.#sentWithPriority : this.#sent).add(owner, change);
      if (!priority) lane.sent += change;
    };
    const sentAt = performance.now();
    count(1);
    // The estimate stands in while the scan runs, or one owner would get every thread that comes free meanwhile.
    lane.waiting.charge(owner, estimatedMs(job));
    let report: ScanReport | undefined;
    try {
      const result = await run(priority ? { ...job, priority } : job);
      if ('work' in result) report = result as ScanReport;
      resolve(result as never);
    } catch (error) {
      reject(error);
    }
    lane.waiting.charge(owner, (report ? threadMsOf(report) : performance.now() - sentAt) - estimatedMs(job));
    count(-1);
    this.#sendAll();
  }
}
