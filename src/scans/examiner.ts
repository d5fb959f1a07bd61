// Gets the engines' report on a job: from the cache, from the pool or a worker, or the reason why there is none.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Owner } from '../base/fairness/owner.js';
import { type ScanReport, unexaminedReport } from '../base/scan-report.js';
import { MB } from '../base/units.js';
import { type ScanJob, sentBy } from '../engines/job.js';
import type { ScanPool } from '../engines/pool/pool.js';
import { ScanFailure } from '../engines/pool/scan-failure.js';
import type { Culprits } from './culprits.js';
import type { Examination } from './result.js';

/** How long past a caller's deadline we wait for what the engines have found so far. */
const PARTIAL_REPORT_WAIT_MS = 25;
/** Objects take about this many bytes of heap for each character of their JSON. */
const HEAP_BYTES_PER_CHAR = 3;
const UNKNOWN_TYPE = { id: 'unknown', mime: 'application/octet-stream', extensions: [] };

export type HashedJob = ScanJob & { readonly sha256: string };

export type Abortable = Pick<AbortSignal, 'throwIfAborted'>;

export interface ExamineOptions {
  /** Default: the account, with no key. */
  readonly owner?: Owner;
  /** Withdraws the scan while it is still waiting for a thread. */
  readonly signal?: Abortable;
  readonly bypassLimit?: boolean;
}

export function failedExamination({ sha256, size }: Pick<HashedJob, 'sha256' | 'size'>, error: string): Examination {
  return { sha256, size, type: UNKNOWN_TYPE, error };
}

type ReportCache = LRUCache<string, ScanReport>;

export class Examiner {
  readonly #pool: ScanPool;
  /** Its reports are those of the pool's engines, wherever it has them made. */
  readonly #dispatcher: Pick<ScanPool, 'scan'>;
  readonly #culprits: Culprits;
  /** Raw reports: mutes, allowed hashes and scoring apply afterwards, so a change to those needs no flush. */
  readonly #cache: ReportCache | undefined;

  constructor(pool: ScanPool, dispatcher: Pick<ScanPool, 'scan'>, culprits: Culprits, cacheMb: number) {
    this.#pool = pool;
    this.#dispatcher = dispatcher;
    this.#culprits = culprits;
    const sizeCalculation = (report: ScanReport, key: string): number =>
      key.length + JSON.stringify(report).length * HEAP_BYTES_PER_CHAR;
    this.#cache = cacheMb > 0 ? new LRUCache({ maxSize: cacheMb * MB, sizeCalculation }) : undefined;
  }

  /** A host that cannot start is reported by the scan that needs it. */
  async enginesLoaded(): Promise<void> {
    await this.#pool.ready().catch(() => {});
  }

  examine(accountId: string, job: HashedJob, options: ExamineOptions = {}): Promise<Examination> {
    if (job.answerBy !== undefined) return this.#examineBy(job.answerBy, accountId, job, options);
    if (!this.#cache || job.request.scanType === 'payload') return this.#scan(accountId, job, options);
    return this.#examineWith(this.#cache, accountId, job, options);
  }

  async #examineWith(
    cache: ReportCache,
    accountId: string,
    job: HashedJob,
    options: ExamineOptions,
  ): Promise<Examination> {
    const { fingerprint } = this.#pool;
    const key = JSON.stringify([accountId, fingerprint, { ...job, source: undefined }]);
    const cached = cache.get(key);
    if (cached) return cached;
    const examination = await this.#scan(accountId, job, options);
    const isLasting = !('error' in examination) && examination.gaps.length === 0 && !examination.isVolatile;
    if (isLasting && fingerprint === this.#pool.fingerprint) cache.set(key, examination);
    return examination;
  }

  /** The scan is not waited for past the deadline. It runs on all the same, so that a culprit is still found out. */
  async #examineBy(deadline: number, accountId: string, job: HashedJob, options: ExamineOptions): Promise<Examination> {
    const ended = new AbortController();
    const throwIfAborted = (): void => {
      options.signal?.throwIfAborted();
      ended.signal.throwIfAborted();
    };
    const late = unexaminedReport(
      { ...job, type: UNKNOWN_TYPE },
      "the scan did not finish within the request's timeoutMs",
    );
    const waitMs = Math.max(0, deadline - Date.now()) + PARTIAL_REPORT_WAIT_MS;
    try {
      return await Promise.race([
        this.#scan(accountId, job, { ...options, signal: { throwIfAborted } }),
        sleep(waitMs, late, { signal: ended.signal }),
      ]);
    } finally {
      ended.abort();
    }
  }

  async #scan(accountId: string, job: HashedJob, options: ExamineOptions): Promise<Examination> {
    const { owner = { account: accountId }, signal, bypassLimit } = options;
    const beforeRun = (): void => {
      signal?.throwIfAborted();
      const reason = this.#culprits.errorOf(accountId, job, this.#pool.fingerprint);
      if (reason) throw new ScanFailure(reason);
    };
    try {
      beforeRun();
      const callerId = `${accountId} ${owner.key ?? ''}`;
      return await this.#dispatcher.scan(sentBy(callerId, job), { owner, beforeRun, bypassLimit });
    } catch (error) {
      if (!(error instanceof ScanFailure)) throw error;
      // Engines that were loaded meanwhile may be the mended ones.
      if (error.culpritUnder && error.culpritUnder === this.#pool.fingerprint) {
        await this.#culprits.remember(accountId, job, error.culpritUnder, error.reason);
      }
      return failedExamination(job, error.message);
    }
  }
}
