/** A unit is roughly half a microsecond of work. */
const UNITS_PER_TURN = 20_000;
export const STEP_UNITS = 60;
export const SUB_FLOW_UNITS = 1000;

interface Waiter {
  readonly units: number;
  readonly go: () => void;
}

/**
 * Steps that need no I/O would follow one another without ever letting the event loop turn. This rations them. Accounts
 * take turns, since steps that hold no slot can wait here in their thousands.
 */
export class Pacer {
  #spent = 0;
  readonly #lanes = new Map<string, Set<Waiter>>();

  /** Returns a promise only when the caller has to wait. */
  spend(accountId: string, units: number): Promise<void> | undefined {
    if (this.#spent < UNITS_PER_TURN) {
      this.#charge(units);
      return undefined;
    }
    const lane = this.#lanes.get(accountId) ?? new Set();
    this.#lanes.set(accountId, lane);
    return new Promise((go) => lane.add({ units, go }));
  }

  #charge(units: number): void {
    if (this.#spent === 0) setImmediate(() => this.#beginTurn());
    this.#spent += Math.max(1, units);
  }

  #beginTurn(): void {
    this.#spent = 0;
    // A lane that is put back comes round again in this same loop.
    for (const [accountId, lane] of this.#lanes) {
      if (this.#spent >= UNITS_PER_TURN) return;
      const waiter = lane.values().next().value as Waiter;
      lane.delete(waiter);
      this.#lanes.delete(accountId);
      if (lane.size > 0) this.#lanes.set(accountId, lane);
      this.#charge(waiter.units);
      waiter.go();
    }
  }
}
