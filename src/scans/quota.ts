import { z } from 'zod';
import type { Account } from '../accounts/principal.js';
import { type Clock, dayOf, monthStart, toIso } from '../base/clock.js';
import { Refusal } from '../base/errors.js';
import { DAY_MS } from '../base/units.js';
import type { Store } from '../store/store.js';

export const usageSchema = z
  .object({
    scans_used: z.int(),
    max_scans: z.int(),
    scans_remaining: z.int(),
    max_file_size_mb: z.int(),
    plan_tier: z.string(),
    reset_at: z.string(),
    daily_volume: z.object({ dates: z.array(z.string()), counts: z.array(z.int()) }),
  })
  .meta({ id: 'Usage' });

/** The monthly scan quota. A scan holds a credit from admission until it is charged, so that races cannot overspend. */
export class Quota {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #held = new Map<string, number>();
  /** By account: the sum of its rows for one month, kept in step by `charge`. */
  readonly #months = new Map<string, { readonly from: number; readonly until: number; used: number }>();
  #day = { number: Number.NaN, text: '' };

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  assertLeft({ id, plan }: Account): void {
    const now = this.#clock();
    if (this.#usedIn(id, now) + (this.#held.get(id) ?? 0) < plan.maxScans) return;
    throw new Refusal(402, 'quota_exhausted', `The monthly limit of ${plan.maxScans} scans is used up.`, {
      fields: { current_plan: plan.name, max_scans: plan.maxScans, reset_at: toIso(monthStart(now, 1)) },
    });
  }

  /** Each hold is paired with one `release`. */
  hold(accountId: string): void {
    this.#held.set(accountId, (this.#held.get(accountId) ?? 0) + 1);
  }

  release(accountId: string): void {
    const left = (this.#held.get(accountId) ?? 0) - 1;
    if (left > 0) this.#held.set(accountId, left);
    else this.#held.delete(accountId);
  }

  /** Inside the write that records the scan. */
  charge(accountId: string): void {
    const sql = 'INSERT INTO scan_usage VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET credits = credits + 1';
    const now = this.#clock();
    const number = Math.floor(now / DAY_MS);
    if (number !== this.#day.number) this.#day = { number, text: dayOf(now) };
    this.#store.run(sql, accountId, this.#day.text);
    const month = this.#months.get(accountId);
    if (month && now >= month.from) month.used++;
    this.#store.afterRollback(() => this.#months.delete(accountId));
  }

  usage({ id, plan }: Account): z.infer<typeof usageSchema> {
    const now = this.#clock();
    const sql = 'SELECT day, credits FROM scan_usage WHERE account_id = ? AND day >= ?';
    const rows = this.#store.all<{ day: string; credits: number }>(sql, id, dayOf(monthStart(now)));
    const dates: string[] = [];
    for (let day = monthStart(now); day <= now; day += DAY_MS) dates.push(dayOf(day));
    const used = rows.reduce((sum, { credits }) => sum + credits, 0);
    return {
      scans_used: used,
      max_scans: plan.maxScans,
      scans_remaining: Math.max(0, plan.maxScans - used),
      max_file_size_mb: plan.maxFileSizeMb,
      plan_tier: plan.name,
      reset_at: toIso(monthStart(now, 1)),
      daily_volume: { dates, counts: dates.map((date) => rows.find(({ day }) => day === date)?.credits ?? 0) },
    };
  }

  #usedIn(accountId: string, now: number): number {
    const month = this.#months.get(accountId);
    if (month && now >= month.from && now < month.until) return month.used;
    const from = monthStart(now);
    const sql = 'SELECT sum(credits) FROM scan_usage WHERE account_id = ? AND day >= ?';
    const used = this.#store.count(sql, accountId, dayOf(from));
    this.#months.set(accountId, { from, until: monthStart(now, 1), used });
    return used;
  }
}
