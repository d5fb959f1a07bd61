import { FairQueue } from './fair-queue.js';
import type { Owner } from './owner.js';

interface Waiter {
  readonly owner: Owner;
  readonly cost: number;
  readonly go: () => void;
}

/** Rations work on this thread, so that the event loop keeps turning. What does not fit in a turn waits for its own. */
export class Pacer {
  readonly #waiting = new FairQueue<Waiter>();
  readonly #costPerTurn: () => number;
  #spent = 0;

  constructor(costPerTurn: () => number) {
    this.#costPerTurn = costPerTurn;
  }

  /** `cost` is above 0. Returns a promise only when the caller has to wait. */
  spend(owner: Owner, cost: number): Promise<void> | undefined {
    if (this.#waiting.size > 0 || !this.#fits(cost)) {
      return new Promise((go) => this.#waiting.push({ owner, cost, go }));
    }
    this.#count(cost);
    return undefined;
  }

  /** What is too much for any turn gets one to itself. */
  #fits(cost: number): boolean {
    return this.#spent === 0 || this.#spent + cost <= this.#costPerTurn();
  }

  #count(cost: number): void {
    if (this.#spent === 0) setImmediate(() => this.#beginTurn());
    this.#spent += cost;
  }

  #beginTurn(): void {
    this.#spent = 0;
    for (let next = this.#waiting.peek(); next && this.#fits(next.cost); next = this.#waiting.peek()) {
      this.#waiting.take();
      this.#waiting.charge(next.owner, next.cost);
      this.#count(next.cost);
      next.go();
    }
  }
}
