import type { Clock } from '../../base/clock.js';
import type { Stop } from '../stop.js';

interface Timer {
  readonly dueAt: number;
  readonly fire: () => void;
}

/** Timers by the clock. Node's own count running time, which stands still while the machine is suspended. */
export class Timers {
  readonly #clock: Clock;
  readonly #pending = new Set<Timer>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns how to cancel it. */
  at(dueAt: number, action: () => void): () => void {
    const cancel = (): void => {
      clearTimeout(handle);
      this.#pending.delete(timer);
    };
    const fire = (): void => {
      if (!this.#pending.has(timer)) return;
      cancel();
      action();
    };
    const timer = { dueAt, fire };
    // Node may fire a millisecond early.
    const handle = setTimeout(fire, Math.max(0, dueAt - this.#clock()) + 1);
    this.#pending.add(timer);
    return cancel;
  }

  async sleepUntil(dueAt: number, stop: Stop): Promise<void> {
    if (dueAt <= this.#clock()) return;
    let cancel: (() => void) | undefined;
    try {
      await stop.race(new Promise<void>((resolve) => (cancel = this.at(dueAt, resolve))));
    } finally {
      cancel?.();
    }
  }

  /** Fires those that the clock has jumped past, in order, each with time for its consequences. */
  async catchUp(): Promise<void> {
    const now = this.#clock();
    const due = [...this.#pending].filter(({ dueAt }) => dueAt <= now).sort((a, b) => a.dueAt - b.dueAt);
    for (const { fire } of due) {
      fire();
      await new Promise(setImmediate);
    }
  }
}
