import { z } from 'zod';
import { dayOf } from '../base/clock.js';
import { DAY_MS } from '../base/units.js';
import { THREAT_LEVELS, type ThreatLevel } from '../scoring/verdict.js';
import type { Store } from '../store/store.js';

const TOP_COUNT = 10;

export const analyticsQuerySchema = z.object({ days: z.coerce.number().int().min(1).max(366).default(30) });

const levelCounts = z.record(z.enum(THREAT_LEVELS), z.int());
const ranking = z.array(z.object({ name: z.string(), count: z.int() }));

export const analyticsSchema = z
  .object({
    totalScans: z.int(),
    totalBytes: z.int(),
    averageScanTimeMs: z.int(),
    byThreatLevel: levelCounts,
    wouldStop: z.int().describe('Scans that only monitor mode let through.'),
    daily: z.array(z.object({ date: z.string(), byThreatLevel: levelCounts })),
    topThreats: ranking.describe('Of Malicious verdicts only.'),
    topContentTypes: ranking,
  })
  .meta({ id: 'Analytics' });
type Analytics = z.infer<typeof analyticsSchema>;

interface Bucket {
  readonly day: number;
  readonly level: ThreatLevel;
  readonly count: number;
  readonly bytes: number;
  readonly ms: number;
  readonly wouldStop: number;
}

const sum = (buckets: readonly Bucket[], field: 'count' | 'bytes' | 'ms' | 'wouldStop'): number =>
  buckets.reduce((total, bucket) => total + bucket[field], 0);

function countByLevel(buckets: readonly Bucket[]): Analytics['byThreatLevel'] {
  const counts = THREAT_LEVELS.map((level) => [
    level,
    sum(
      buckets.filter((it) => it.level === level),
      'count',
    ),
  ]);
  return Object.fromEntries(counts) as Analytics['byThreatLevel'];
}

/** The last `days` UTC days, today included. */
export async function scanAnalytics(store: Store, accountId: string, days: number, now: number): Promise<Analytics> {
  const firstDay = Math.floor(now / DAY_MS) - days + 1;
  const scope = 'FROM scans WHERE account_id = ? AND created_at >= ?';
  const read = <Row>(sql: string): Promise<Row[]> => store.read<Row>(sql, accountId, firstDay * DAY_MS);
  const top = (column: string, condition = '1'): Promise<Analytics['topThreats']> =>
    read(
      `SELECT ${column} AS name, count(*) AS count ${scope} AND ${condition} GROUP BY 1 ORDER BY 2 DESC LIMIT ${TOP_COUNT}`,
    );
  const [buckets, topThreats, topContentTypes] = await Promise.all([
    read<Bucket>(`SELECT created_at / ${DAY_MS} AS day, threat_level AS level, count(*) AS count, sum(size) AS bytes,
                  sum(scan_time_ms) AS ms, total(action_if_enforced <> 'Allow') AS wouldStop ${scope} GROUP BY 1, 2`),
    top('primary_threat', "threat_level = 'Malicious'"),
    top('content_type'),
  ]);
  const totalScans = sum(buckets, 'count');
  return {
    totalScans,
    totalBytes: sum(buckets, 'bytes'),
    averageScanTimeMs: Math.round(sum(buckets, 'ms') / Math.max(1, totalScans)),
    byThreatLevel: countByLevel(buckets),
    wouldStop: sum(buckets, 'wouldStop'),
    daily: Array.from({ length: days }, (_, index) => ({
      date: dayOf((firstDay + index) * DAY_MS),
      byThreatLevel: countByLevel(buckets.filter(({ day }) => day === firstDay + index)),
    })),
    topThreats,
    topContentTypes,
  };
}
