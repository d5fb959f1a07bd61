import type { Stop } from './stop.js';

interface Lane {
  held: number;
  readonly waiting: Set<() => void>;
}

/**
 * A semaphore that is fair among accounts: a freed slot goes to the waiting account that holds fewest. An account that
 * holds none may go past the total, up to twice it, so that others' slow work does not shut it out.
 */
export class Slots {
  readonly #total: number;
  readonly #perAccount: number;
  readonly #lanes = new Map<string, Lane>();
  #held = 0;
  #whenEmpty: (() => void) | undefined;

  constructor(total: number, perAccount: number) {
    this.#total = total;
    this.#perAccount = perAccount;
  }

  isFree(accountId: string): boolean {
    const lane = this.#lanes.get(accountId);
    return !lane?.waiting.size && this.#admits(lane?.held ?? 0);
  }

  /** Returns a promise only when the caller has to wait. If that rejects, with the reason of `stop`, nothing is held. */
  acquire(accountId: string, stop: Stop): Promise<void> | undefined {
    stop.throwIfStopped();
    const isFree = this.isFree(accountId);
    const lane = this.#lanes.get(accountId) ?? { held: 0, waiting: new Set() };
    this.#lanes.set(accountId, lane);
    if (isFree) {
      lane.held++;
      this.#held++;
      return undefined;
    }
    return new Promise((resolve, reject) => {
      const grant = (): void => {
        ignoreStop();
        resolve();
      };
      const ignoreStop = stop.onStop((reason) => {
        lane.waiting.delete(grant);
        this.#dropIfIdle(accountId, lane);
        reject(reason);
      });
      lane.waiting.add(grant);
    });
  }

  release(accountId: string): void {
    const lane = this.#lanes.get(accountId) as Lane;
    lane.held--;
    this.#held--;
    this.#dropIfIdle(accountId, lane);
    this.#grantWaiting();
    if (this.#held === 0) this.#whenEmpty?.();
  }

  /** Grants no more, and resolves once none is held. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      this.#whenEmpty = resolve;
      if (this.#held === 0) resolve();
    });
  }

  #admits(held: number): boolean {
    return !this.#whenEmpty && held < this.#perAccount && this.#held < (held === 0 ? 2 : 1) * this.#total;
  }

  #dropIfIdle(accountId: string, lane: Lane): void {
    if (lane.held === 0 && lane.waiting.size === 0) this.#lanes.delete(accountId);
  }

  #grantWaiting(): void {
    for (;;) {
      let next: [string, Lane] | undefined;
      for (const entry of this.#lanes) {
        if (entry[1].waiting.size > 0 && entry[1].held < (next?.[1].held ?? Infinity)) next = entry;
      }
      if (!next || !this.#admits(next[1].held)) return;
      const [accountId, lane] = next;
      const grant = lane.waiting.values().next().value as () => void;
      lane.waiting.delete(grant);
      lane.held++;
      this.#held++;
      // To the back, so that accounts which hold equally many take turns.
      this.#lanes.delete(accountId);
      this.#lanes.set(accountId, lane);
      grant();
    }
  }
}
