import { z } from 'zod';
import { dayOf } from '../base/clock.js';
import { DAY_MS } from '../base/units.js';
import type { Store } from '../store/store.js';
import { RUN_STATUSES, type RunStatus } from './run-records.js';

const daySchema = z.object({ date: z.string(), byStatus: z.record(z.enum(RUN_STATUSES), z.int()) });
type Day = z.infer<typeof daySchema>;

export const runCountsQuerySchema = z.object({ days: z.coerce.number().int().min(1).max(366).default(30) });
export const runCountsSchema = z
  .object({ days: z.array(daySchema).describe('Oldest first.') })
  .meta({ id: 'RunCounts' });

/** The runs that are still kept, over the last `days` UTC days, today included. */
export async function countRuns(store: Store, accountId: string, days: number, now: number): Promise<Day[]> {
  const firstDay = Math.floor(now / DAY_MS) - days + 1;
  const rows = await store.read<{ day: number; status: RunStatus; count: number }>(
    `SELECT created_at / ${DAY_MS} AS day, status, count(*) AS count FROM runs
     WHERE account_id = ? AND created_at >= ? GROUP BY 1, 2`,
    accountId,
    firstDay * DAY_MS,
  );
  const counts = new Map(rows.map(({ day, status, count }) => [`${day} ${status}`, count]));
  return Array.from({ length: days }, (_, index) => {
    const day = firstDay + index;
    const byStatus = RUN_STATUSES.map((status) => [status, counts.get(`${day} ${status}`) ?? 0]);
    return { date: dayOf(day * DAY_MS), byStatus: Object.fromEntries(byStatus) as Day['byStatus'] };
  });
}
