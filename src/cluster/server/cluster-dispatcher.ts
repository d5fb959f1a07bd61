// Decides where each file is scanned. Files wait here, and not on the broker or in the pool, so that each goes to
// whichever thread is free first.

import type { ScanReport } from '../../base/scan-report.js';
import { isLarge, type ScanJob } from '../../engines/job.js';
import type { ScanOptions, ScanPool } from '../../engines/pool/pool.js';
import { assertQueueRoom, memoryOf } from '../../engines/pool/queue-room.js';
import type { Offered, Offers } from './offers.js';

/** A small file waits on the broker behind each running scan, so that no thread idles for a round trip to the server. */
export const OFFERS_PER_THREAD = 2;

/** The workers that can scan at this moment. */
export interface Crew {
  readonly offers: Pick<Offers, 'count' | 'accepts' | 'add' | 'takeBack'>;
  readonly manifest: string;
  readonly threads: number;
}

interface Waiting {
  readonly job: Offered['job'];
  readonly options: ScanOptions;
  readonly arrival: number;
  readonly resolve: (report: ScanReport) => void;
  readonly reject: (error: unknown) => void;
}

/** Small and large files wait apart, so that a backlog of large ones does not hold up the rest. */
interface Lane {
  readonly waiting: Waiting[];
  /** Scans in the server's own pool. */
  here: number;
}

type Pool = Pick<ScanPool, 'scan' | 'threads' | 'load' | 'assertRoom'>;

/** Payloads must not be retained, a deadline means nothing on another machine's clock, and hashes are no work. */
const mayTravel = (job: ScanJob): job is Offered['job'] =>
  job.request.scanType === 'file' && job.sha256 !== undefined && job.answerBy === undefined && !job.oversized;

export class ClusterDispatcher {
  readonly #pool: Pool;
  readonly #queueLimit: number;
  readonly #crew: () => Crew | undefined;
  readonly #small: Lane = { waiting: [], here: 0 };
  readonly #large: Lane = { waiting: [], here: 0 };
  #arrivals = 0;
  #waitingBytes = 0;

  constructor(pool: Pool, queueLimit: number, crew: () => Crew | undefined) {
    this.#pool = pool;
    this.#queueLimit = queueLimit;
    this.#crew = crew;
  }

  get waiting(): number {
    return this.#small.waiting.length + this.#large.waiting.length;
  }

  get here(): number {
    return this.#small.here + this.#large.here;
  }

  /** As for the pool, `queueLimit` scans may wait beyond those that have a thread, wherever that is. */
  assertRoom(): void {
    const crew = this.#crew();
    if (!crew) {
      this.#pool.assertRoom();
      return;
    }
    const load = this.waiting + this.#pool.load + crew.offers.count;
    const room = this.#pool.threads + crew.threads + this.#queueLimit;
    assertQueueRoom(load, room, this.#waitingBytes);
  }

  async scan(job: ScanJob, options: ScanOptions = {}): Promise<ScanReport> {
    if (!mayTravel(job)) return this.#pool.scan(job, options);
    if (!options.bypassLimit) this.assertRoom();
    return new Promise((resolve, reject) => {
      this.#laneOf(job).waiting.push({ job, options, resolve, reject, arrival: this.#arrivals++ });
      this.#waitingBytes += memoryOf(job);
      this.place();
    });
  }

  /** Starts all that can start. Call it whenever the crew may have changed. */
  place(): void {
    const crew = this.#crew();
    while (this.#placeOne(crew));
  }

  /** Workers come first, since the server's threads also have the payloads to scan. */
  #placeOne(crew: Crew | undefined): boolean {
    const heads = [this.#small, this.#large].flatMap(({ waiting }) => waiting[0] ?? []);
    heads.sort((a, b) => a.arrival - b.arrival);
    if (!crew) return heads[0] !== undefined && this.#scanHere(this.#take(heads[0]));
    const { offers, threads } = crew;
    const hasRoomHere = (job: ScanJob): boolean => this.#laneOf(job).here < this.#pool.threads;
    const travelling =
      offers.count < threads * OFFERS_PER_THREAD ? heads.find(({ job }) => offers.accepts(job)) : undefined;
    if (travelling && offers.count < threads) return this.#offer(this.#take(travelling), crew);
    if (offers.takeBack(hasRoomHere)) return true;
    const staying = heads.find(({ job }) => hasRoomHere(job));
    if (staying) return this.#scanHere(this.#take(staying));
    if (!travelling || isLarge(travelling.job)) return false;
    return this.#offer(this.#take(travelling), crew);
  }

  #laneOf(job: ScanJob): Lane {
    return isLarge(job) ? this.#large : this.#small;
  }

  #take(head: Waiting): Waiting {
    this.#laneOf(head.job).waiting.shift();
    this.#waitingBytes -= memoryOf(head.job);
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

  #offer(scan: Waiting, { offers, manifest }: Crew): true {
    const isWanted = (): boolean => this.#isWanted(scan);
    const end = (report?: ScanReport): void => {
      if (report) scan.resolve(report);
      else this.#scanHere(scan);
      queueMicrotask(() => this.place());
    };
    if (isWanted()) offers.add({ job: scan.job, isWanted, end }, manifest);
    return true;
  }

  #scanHere(scan: Waiting): true {
    if (!this.#isWanted(scan)) return true;
    const lane = this.#laneOf(scan.job);
    lane.here++;
    void this.#pool
      .scan(scan.job, { ...scan.options, bypassLimit: true })
      .then(scan.resolve, scan.reject)
      .finally(() => {
        lane.here--;
        this.place();
      });
    return true;
  }
}
