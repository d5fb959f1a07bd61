// Decides where each file is scanned. Files wait here, and not in the pool, so that each goes to whichever has room
// first.

import { FairQueue } from '../../base/fairness/fair-queue.js';
import { Holdings } from '../../base/fairness/holdings.js';
import { NOBODY, type Owner } from '../../base/fairness/owner.js';
import { type ScanReport, threadMsOf } from '../../base/scan-report.js';
import { estimatedMs, fitsPriority, isLarge, type ScanJob } from '../../engines/job.js';
import type { ScanOptions, ScanPool } from '../../engines/pool/pool.js';
import { QueueRoom } from '../../engines/pool/queue-room.js';
import type { Offered, Offers } from './offers.js';
import type { SendWindow } from './send-window.js';

/** The workers that can scan at this moment. */
export interface Crew {
  readonly offers: Pick<Offers, 'accepts' | 'workerFor' | 'add' | 'placeRecalled'>;
  readonly manifest: string;
  readonly threads: number;
}

interface Waiting {
  readonly owner: Owner;
  readonly job: Offered['job'];
  readonly options: ScanOptions;
  readonly arrival: number;
  readonly resolve: (report: ScanReport) => void;
  readonly reject: (error: unknown) => void;
}

/** Small and large files wait apart, so that a backlog of large ones does not hold up the rest. */
interface Lane {
  readonly waiting: FairQueue<Waiting>;
  /** Scans in the server's own pool. */
  readonly here: Holdings;
}

type Pool = Pick<ScanPool, 'scan' | 'threads' | 'assertRoom'>;

/** Payloads must not be retained, a deadline means nothing on another machine's clock, and hashes are no work. */
const mayTravel = (job: ScanJob): job is Offered['job'] =>
  job.request.scanType === 'file' && job.sha256 !== undefined && job.answerBy === undefined && !job.oversized;

export class ClusterDispatcher {
  readonly #pool: Pool;
  readonly #queueLimit: number;
  readonly #crew: () => Crew | undefined;
  readonly #small: Lane = { waiting: new FairQueue(), here: new Holdings() };
  readonly #large: Lane = { waiting: new FairQueue(), here: new Holdings() };
  readonly #room = new QueueRoom();
  #arrivals = 0;

  constructor(pool: Pool, queueLimit: number, crew: () => Crew | undefined) {
    this.#pool = pool;
    this.#queueLimit = queueLimit;
    this.#crew = crew;
  }

  get waiting(): number {
    return this.#small.waiting.size + this.#large.waiting.size;
  }

  get here(): number {
    return this.#small.here.total + this.#large.here.total;
  }

  /** As for the pool, `queueLimit` scans may wait beyond those that have a thread, wherever that is. */
  assertRoom(owner: Owner): void {
    const crew = this.#crew();
    if (crew) this.#room.assert(owner, this.#pool.threads + crew.threads + this.#queueLimit);
    else this.#pool.assertRoom(owner);
  }

  async scan(job: ScanJob, options: ScanOptions = {}): Promise<ScanReport> {
    const { owner = NOBODY } = options;
    if (mayTravel(job) && !options.bypassLimit) this.assertRoom(owner);
    const leave = this.#room.occupy(owner, job);
    try {
      if (!mayTravel(job)) return await this.#pool.scan(job, options);
      return await new Promise((resolve, reject) => {
        this.#laneOf(job).waiting.push({ owner, job, options, resolve, reject, arrival: this.#arrivals++ });
        this.place();
      });
    } finally {
      leave();
    }
  }

  /** Starts all that can start. Call it whenever the crew may have changed. */
  place(): void {
    const crew = this.#crew();
    while (this.#placeOne(crew));
  }

  /** Workers come first, since the server's threads also have the payloads to scan. */
  #placeOne(crew: Crew | undefined): boolean {
    if (!crew) {
      const next = this.#next();
      return next !== undefined && this.#scanHere(this.#take(next));
    }
    const { offers, manifest } = crew;
    const hasRoomHere = (job: ScanJob): boolean => this.#laneOf(job).here.total < this.#pool.threads;
    if (offers.placeRecalled(hasRoomHere)) return true;
    const travelling = this.#next(({ job }) => offers.accepts(job));
    const worker = travelling && offers.workerFor(travelling.job, manifest);
    if (worker?.hasFreeThread) return this.#offer(this.#take(travelling as Waiting), crew, worker);
    // The pool has a reserve for an account whose files would otherwise wait for another's to end.
    const staying = this.#next(
      ({ owner, job }) =>
        hasRoomHere(job) || (this.#laneOf(job).here.ofAccount(owner) === 0 && fitsPriority(job, 'account')),
    );
    if (staying) return this.#scanHere(this.#take(staying));
    return worker !== undefined && this.#offer(this.#take(travelling as Waiting), crew, worker);
  }

  #laneOf(job: ScanJob): Lane {
    return isLarge(job) ? this.#large : this.#small;
  }

  /** Of the two whose turn it is in their lanes, the one that came first. */
  #next(accepts?: (scan: Waiting) => boolean): Waiting | undefined {
    const small = this.#small.waiting.peek(accepts);
    const large = this.#large.waiting.peek(accepts);
    return small && large && large.arrival < small.arrival ? large : (small ?? large);
  }

  #take(head: Waiting): Waiting {
    const { waiting } = this.#laneOf(head.job);
    waiting.take((scan) => scan === head);
    waiting.charge(head.owner, estimatedMs(head.job));
    return head;
  }

  /** Rejects a scan that has been withdrawn. */
  #isWanted({ options, reject }: Waiting): boolean {
    try {
      options.beforeRun?.();
      return true;
    } catch (error) {
      reject(error);
      return false;
    }
  }

  #finish({ owner, job, resolve }: Waiting, report: ScanReport): void {
    this.#laneOf(job).waiting.charge(owner, threadMsOf(report) - estimatedMs(job));
    resolve(report);
  }

  #offer(scan: Waiting, { offers, manifest }: Crew, worker: SendWindow): true {
    const isWanted = (): boolean => this.#isWanted(scan);
    const end = (report?: ScanReport): void => {
      if (report) this.#finish(scan, report);
      else this.#scanHere(scan);
      queueMicrotask(() => this.place());
    };
    if (isWanted()) offers.add({ job: scan.job, isWanted, end }, manifest, worker);
    return true;
  }

  #scanHere(scan: Waiting): true {
    if (!this.#isWanted(scan)) return true;
    const lane = this.#laneOf(scan.job);
    lane.here.add(scan.owner, 1);
    void this.#pool
      .scan(scan.job, { ...scan.options, bypassLimit: true })
      .then((report) => this.#finish(scan, report), scan.reject)
      .finally(() => {
        lane.here.add(scan.owner, -1);
        this.place();
      });
    return true;
  }
}
