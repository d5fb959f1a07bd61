import { MAX_LIVE, MAX_LIVE_PER_ACCOUNT } from '../limits.js';
import type { RunRecord } from '../run-records.js';
import type { Stop } from '../stop.js';

/** A run in memory, as others see it: they may stop it, and wait for its end. */
export interface LiveRun {
  readonly record: RunRecord;
  readonly stop: Stop;
  /** Resolves once the run has ended on disk or has been suspended. */
  readonly ended: Promise<void> | undefined;
}

interface Load {
  runs: number;
  bytes: number;
}

const isBelow = (load: Load, limit: Load): boolean => load.runs < limit.runs && load.bytes < limit.bytes;

/** The runs that are in memory, and how much they hold. */
export class LiveRuns {
  readonly #runs = new Map<string, LiveRun>();
  readonly #total: Load = { runs: 0, bytes: 0 };
  readonly #byAccount = new Map<string, Load>();

  get(runId: string): LiveRun | undefined {
    return this.#runs.get(runId);
  }

  all(): LiveRun[] {
    return [...this.#runs.values()];
  }

  hasRoom(accountId: string): boolean {
    const load = this.#byAccount.get(accountId);
    return !load || (isBelow(load, MAX_LIVE_PER_ACCOUNT) && isBelow(this.#total, MAX_LIVE));
  }

  add(run: LiveRun): void {
    this.#runs.set(run.record.id, run);
    this.#change(run, 1, 0);
  }

  grow(run: LiveRun, bytes: number): void {
    this.#change(run, 0, bytes);
  }

  /** `bytes` is the sum of its growth. */
  remove(run: LiveRun, bytes: number): void {
    this.#runs.delete(run.record.id);
    this.#change(run, -1, -bytes);
  }

  #change({ record: { accountId } }: LiveRun, runs: number, bytes: number): void {
    const own = this.#byAccount.get(accountId) ?? { runs: 0, bytes: 0 };
    for (const load of [own, this.#total]) {
      load.runs += runs;
      load.bytes += bytes;
    }
    if (own.runs > 0) this.#byAccount.set(accountId, own);
    else this.#byAccount.delete(accountId);
  }
}
