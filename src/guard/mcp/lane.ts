const MAX_WAITING = 64;

/** Messages in one direction are scanned side by side, and leave in the order in which they came. */
export class Lane {
  readonly #waiting: Promise<void>[] = [];

  /** Calls `deliver` once the scan and all earlier ones are done. Neither may reject. */
  add<Outcome>(scan: Outcome | Promise<Outcome>, deliver: (outcome: Outcome) => void): void {
    const turn = Promise.all([scan, this.#waiting.at(-1)]).then(([outcome]) => {
      void this.#waiting.shift();
      deliver(outcome);
    });
    this.#waiting.push(turn);
  }

  /** Resolves when more may be added. */
  async room(): Promise<void> {
    await this.#waiting.at(-MAX_WAITING);
  }

  async drained(): Promise<void> {
    await this.#waiting.at(-1);
  }
}
