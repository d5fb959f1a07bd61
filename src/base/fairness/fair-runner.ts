import { FairQueue } from './fair-queue.js';
import { Holdings } from './holdings.js';
import type { Owner } from './owner.js';

interface Task {
  readonly owner: Owner;
  readonly run: () => Promise<void>;
}

/** Runs a few tasks at a time. Owners take turns by the time that their tasks take. */
export class FairRunner {
  readonly #waiting = new FairQueue<Task>();
  readonly #running = new Set<Promise<void>>();
  readonly #places = new Holdings();
  readonly #reserve: number;
  #concurrency: number;

  /** `reserve` counts further places, for accounts that have none, so that another's long tasks do not hold them up. */
  constructor(concurrency: number, reserve = 0) {
    this.#concurrency = concurrency;
    this.#reserve = reserve;
  }

  setConcurrency(concurrency: number): void {
    this.#concurrency = concurrency;
    this.#startAll();
  }

  run<Result>(owner: Owner, work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const attempt = async (): Promise<Result> => work();
      this.#waiting.push({ owner, run: () => attempt().then(resolve, reject) });
      this.#startAll();
    });
  }

  /** Resolves once no task waits or runs. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  #startAll(): void {
    for (let task = this.#next(); task; task = this.#next()) this.#start(task);
  }

  #next(): Task | undefined {
    const places = this.#places;
    if (places.total < this.#concurrency) return this.#waiting.take();
    if (places.total >= this.#concurrency + this.#reserve) return undefined;
    return this.#waiting.take(({ owner }) => places.ofAccount(owner) === 0);
  }

  #start({ owner, run }: Task): void {
    const startedAt = performance.now();
    this.#places.add(owner, 1);
    const running = run().then(() => {
      this.#running.delete(running);
      this.#places.add(owner, -1);
      this.#waiting.charge(owner, performance.now() - startedAt);
      this.#startAll();
    });
    this.#running.add(running);
  }
}
