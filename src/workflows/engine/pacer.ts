/** A unit is roughly half a microsecond of work. */
const UNITS_PER_TURN = 20_000;
export const STEP_UNITS = 60;

/** Steps that need no I/O would follow one another without ever letting the event loop turn. This rations them. */
export class Pacer {
  #spent = 0;
  readonly #waiting = new Set<{ readonly units: number; readonly go: () => void }>();

  /** Returns a promise only when the caller has to wait. */
  spend(units: number): Promise<void> | undefined {
    if (this.#spent >= UNITS_PER_TURN) return new Promise((go) => this.#waiting.add({ units, go }));
    this.#charge(units);
    return undefined;
  }

  #charge(units: number): void {
    if (this.#spent === 0) setImmediate(() => this.#beginTurn());
    this.#spent += Math.max(1, units);
  }

  #beginTurn(): void {
    this.#spent = 0;
    for (const waiter of this.#waiting) {
      if (this.#spent >= UNITS_PER_TURN) return;
      this.#waiting.delete(waiter);
      this.#charge(waiter.units);
      waiter.go();
    }
  }
}
