// Steps that need no I/O would follow one another without ever letting the event loop turn, so they are rationed.
import { Pacer } from '../../base/fairness/pacer.js';

/** A unit is roughly half a microsecond of work. */
const UNITS_PER_TURN = 20_000;
export const STEP_UNITS = 60;
export const SUB_FLOW_UNITS = 1000;

export class StepPacer {
  readonly #pacer = new Pacer(() => UNITS_PER_TURN);

  /** Returns a promise only when the caller has to wait. */
  spend(account: string, units: number): Promise<void> | undefined {
    return this.#pacer.spend({ account }, Math.max(1, units));
  }
}
