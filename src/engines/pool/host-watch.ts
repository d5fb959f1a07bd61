// The supervisor's own deadlines for a scan host, which hold whatever state the host is in.
import { CHECK_INTERVAL_MS } from '../../base/processes/child.js';
import { MINUTE_MS, SECOND_MS } from '../../base/units.js';

/** A host that waits for a core or a disk is only slow, and a new one would be slower. */
const MAX_SILENCE_MS = { asleep: 15 * SECOND_MS, busy: 2 * MINUTE_MS };
const DOUBTFUL_SILENCE_MS = 5 * SECOND_MS;
/** The oldest scan may wait for a thread, and then run. The host answers a late one itself, long before this. */
const TIMES_ALLOWED = 3;
const SPARE_MS = 30 * SECOND_MS;

export class HostWatch {
  #silentMs = 0;
  #asleepMs = 0;
  #oldest: { id: number | undefined; waitedMs: number; allowedMs: number } = {
    id: undefined,
    waitedMs: 0,
    allowedMs: 0,
  };

  get isSilent(): boolean {
    return this.#silentMs >= DOUBTFUL_SILENCE_MS;
  }

  heard(): void {
    this.#silentMs = 0;
    this.#asleepMs = 0;
  }

  /** A scan with priority has passed the oldest one, whose wait is then no sign of a fault. */
  overtaken(): void {
    this.#oldest.waitedMs = 0;
  }

  /** Counts one check, and says whether to give the host up. `scans` are those in flight by id, the oldest first. */
  isLost(activity: 'asleep' | 'busy', scans: ReadonlyMap<number, { readonly allowedMs: number }>): boolean {
    this.#silentMs += CHECK_INTERVAL_MS;
    this.#asleepMs = activity === 'asleep' ? this.#asleepMs + CHECK_INTERVAL_MS : 0;
    if (this.#asleepMs >= MAX_SILENCE_MS.asleep || this.#silentMs >= MAX_SILENCE_MS.busy) return true;

    const [id] = scans.keys();
    if (id === undefined || id !== this.#oldest.id) this.#oldest = { id, waitedMs: 0, allowedMs: 0 };
    const oldest = this.#oldest;
    oldest.waitedMs += CHECK_INTERVAL_MS;
    for (const { allowedMs } of scans.values()) oldest.allowedMs = Math.max(oldest.allowedMs, allowedMs);
    return oldest.waitedMs > TIMES_ALLOWED * oldest.allowedMs + SPARE_MS;
  }
}
