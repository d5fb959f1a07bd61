// Message data by day, and the monthly limit on it.
import { z } from 'zod';
import type { Account } from '../accounts/principal.js';
import { tooManyRequests } from '../accounts/rate-limiter.js';
import { type Clock, dayOf, monthStart, toIso } from '../base/clock.js';
import { DAY_MS, MB } from '../base/units.js';
import type { Store } from '../store/store.js';
import type { Alerts } from './alerts.js';

const WARNING_PERCENT = 80;

export const dataUsageSchema = z
  .object({
    messages: z.int().describe('This month, heartbeats aside.'),
    bytes: z.int().describe('Their data.'),
    limitBytes: z.int().nullable(),
    percentUsed: z.number().nullable(),
    status: z.enum(['ok', 'warning', 'paused']),
    resetsAt: z.string(),
    days: z.array(z.object({ date: z.string(), messages: z.int(), bytes: z.int() })).describe('Oldest first.'),
  })
  .meta({ id: 'DataUsage' });
type UsageView = z.infer<typeof dataUsageSchema>;
type Totals = Pick<UsageView, 'messages' | 'bytes'>;

const limitOf = ({ plan }: Account): number | null =>
  plan.monthlyDataMb === null ? null : Math.floor(plan.monthlyDataMb * MB);

/** Counts the messages of one write, so that a batch costs one update. */
export interface Meter {
  /** Throws a 429 once the month's data is spent. */
  assertLeft(): void;
  add(bytes: number): void;
  /** Stores the count, and raises the warnings that have become due. */
  save(): void;
}

export class DataUsage {
  readonly #store: Store;
  readonly #alerts: Alerts;
  readonly #clock: Clock;
  #today = { number: 0, text: '' };

  constructor(store: Store, alerts: Alerts, clock: Clock) {
    this.#store = store;
    this.#alerts = alerts;
    this.#clock = clock;
  }

  /** Inside a write. */
  meter(account: Account, now: number): Meter {
    const limit = limitOf(account);
    const before = limit === null ? 0 : this.#month(account.id, now).bytes;
    let messages = 0;
    let bytes = 0;
    return {
      assertLeft: () => {
        if (limit === null || before + bytes < limit) return;
        const message = `The monthly data limit of ${account.plan.monthlyDataMb} MB is reached, so publishes are paused.`;
        throw tooManyRequests('data_limit_reached', message, monthStart(now, 1) - now);
      },
      add: (size) => {
        messages++;
        bytes += size;
      },
      save: () => {
        if (messages === 0) return;
        const sql = `INSERT INTO message_usage VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
                     SET messages = messages + excluded.messages, bytes = bytes + excluded.bytes`;
        this.#store.run(sql, account.id, this.#dayOf(now), messages, bytes);
        if (limit !== null) this.#warn(account, before, before + bytes, limit, now);
      },
    };
  }

  usage(account: Account, dayCount: number): UsageView {
    const now = this.#clock();
    const dates = Array.from({ length: dayCount }, (_, index) => dayOf(now - (dayCount - 1 - index) * DAY_MS));
    const sql = 'SELECT day, messages, bytes FROM message_usage WHERE account_id = ? AND day >= ?';
    const rows = this.#store.all<Totals & { day: string }>(sql, account.id, dates[0]);
    const stored = new Map(rows.map(({ day, ...totals }) => [day, totals]));
    const month = this.#month(account.id, now);
    const limitBytes = limitOf(account);
    const percent = limitBytes === 0 ? 100 : (100 * month.bytes) / (limitBytes ?? Infinity);
    const whileFlowing = percent >= WARNING_PERCENT ? 'warning' : 'ok';
    return {
      ...month,
      limitBytes,
      percentUsed: limitBytes === null ? null : Math.floor(percent * 10) / 10,
      status: percent >= 100 ? 'paused' : whileFlowing,
      resetsAt: toIso(monthStart(now, 1)),
      days: dates.map((date) => ({ date, messages: 0, bytes: 0, ...stored.get(date) })),
    };
  }

  /** Formatting a date costs as much as storing the count, so it is done once a day. */
  #dayOf(now: number): string {
    const number = Math.floor(now / DAY_MS);
    if (number !== this.#today.number) this.#today = { number, text: dayOf(now) };
    return this.#today.text;
  }

  #month(accountId: string, now: number): Totals {
    const sql = `SELECT coalesce(sum(messages), 0) AS messages, coalesce(sum(bytes), 0) AS bytes
                 FROM message_usage WHERE account_id = ? AND day >= ?`;
    return this.#store.get<Totals>(sql, accountId, dayOf(monthStart(now))) as Totals;
  }

  #warn(account: Account, before: number, after: number, limitBytes: number, now: number): void {
    for (const percent of [WARNING_PERCENT, 100]) {
      const threshold = (limitBytes * percent) / 100;
      if (before >= threshold || after < threshold) continue;
      const isPaused = percent === 100;
      const used = `${percent}% of the monthly data limit of ${account.plan.monthlyDataMb} MB is used.`;
      this.#alerts.raise(account.id, {
        type: 'data_limit',
        severity: isPaused ? 'critical' : 'warning',
        message: isPaused ? `${used} Publishes are paused until the month ends.` : used,
        subject: `${monthStart(now)} ${percent}`,
        details: { percent, bytes: after, limitBytes },
      });
    }
  }
}
