// A month's runs and compute units. They are counted in memory, so that concurrent runs cannot overspend them, and
// saved in the commit of the work that they count.
import { z } from 'zod';
import type { Account } from '../accounts/principal.js';
import { type Clock, monthStart, toIso } from '../base/clock.js';
import type { Store } from '../store/store.js';
import { assertUnderPlanLimit } from './refusals.js';

const meter = z.object({ used: z.int(), limit: z.int().nullable() });
export const workflowUsageSchema = z
  .object({ runs: meter, computeUnits: meter, resetsAt: z.string() })
  .meta({ id: 'WorkflowUsage' });

interface Month {
  readonly startsAt: number;
  readonly endsAt: number;
  runs: number;
  units: number;
  isSaved: boolean;
}

export class Usage {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #months = new Map<string, Month>();

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  /** Throws a 403 unless another run may start. */
  assertLeft({ id, plan }: Account, isBilled: boolean): void {
    const month = this.#monthOf(id);
    if (isBilled) assertUnderPlanLimit('Monthly run', month.runs, plan.monthlyRuns, plan);
    assertUnderPlanLimit('Monthly compute unit', month.units, plan.monthlyComputeUnits, plan);
  }

  /** A negative count gives back a run that could not be stored. */
  countRuns(accountId: string, count: number): void {
    const month = this.#monthOf(accountId);
    month.runs += count;
    month.isSaved = false;
  }

  /** Throws a 403 when none is left. */
  takeUnit({ id, plan }: Account): void {
    const month = this.#monthOf(id);
    assertUnderPlanLimit('Monthly compute unit', month.units, plan.monthlyComputeUnits, plan);
    month.units++;
    month.isSaved = false;
  }

  /** Inside a write. */
  save(accountId: string): void {
    const month = this.#months.get(accountId);
    if (!month || month.isSaved) return;
    const sql = 'INSERT OR REPLACE INTO workflow_usage VALUES (?, ?, ?, ?)';
    this.#store.run(sql, accountId, month.startsAt, month.runs, month.units);
    month.isSaved = true;
    this.#store.afterRollback(() => {
      month.isSaved = false;
    });
  }

  of({ id, plan }: Account): z.infer<typeof workflowUsageSchema> {
    const { runs, units, endsAt } = this.#monthOf(id);
    return {
      runs: { used: runs, limit: plan.monthlyRuns },
      computeUnits: { used: units, limit: plan.monthlyComputeUnits },
      resetsAt: toIso(endsAt),
    };
  }

  #monthOf(accountId: string): Month {
    const now = this.#clock();
    const known = this.#months.get(accountId);
    if (known && now >= known.startsAt && now < known.endsAt) return known;
    const startsAt = monthStart(now);
    const sql = 'SELECT runs, compute_units AS units FROM workflow_usage WHERE account_id = ? AND month = ?';
    const stored = this.#store.get<Pick<Month, 'runs' | 'units'>>(sql, accountId, startsAt);
    const month = { runs: 0, units: 0, ...stored, startsAt, endsAt: monthStart(now, 1), isSaved: true };
    this.#months.set(accountId, month);
    return month;
  }
}
