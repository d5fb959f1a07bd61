import { messageOf } from './errors.js';
import type { Logger } from './log.js';

/** Background work that repeats. Runs never overlap, and one that fails is logged and tried again next time. */
export class Periodic {
  readonly #name: string;
  readonly #intervalMs: number;
  readonly #work: () => Promise<void>;
  readonly #log: Logger;
  #timer: NodeJS.Timeout | undefined;
  #latest: Promise<void> = Promise.resolve();
  #isStopped = false;

  constructor(name: string, intervalMs: number, log: Logger, work: () => Promise<void>) {
    this.#name = name;
    this.#intervalMs = intervalMs;
    this.#log = log;
    this.#work = work;
  }

  start(firstDelayMs = this.#intervalMs): void {
    if (this.#isStopped) return;
    this.#timer = setTimeout(() => void this.run().then(() => this.start()), firstDelayMs).unref();
  }

  /** Runs the work once more, after any run that is under way. */
  run(): Promise<void> {
    this.#latest = this.#latest
      .then(() => (this.#isStopped ? undefined : this.#work()))
      .catch((error: unknown) => {
        if (!this.#isStopped) this.#log.error({ task: this.#name, reason: messageOf(error) }, 'upkeep failed');
      });
    return this.#latest;
  }

  /** A run that is under way ends at its next write, which a closed store refuses. */
  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }
}
