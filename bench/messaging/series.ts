// A month of ten-second readings, spread through a large store, beside SQLite's own aggregation of the same messages.
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { DAY_MS, SECOND_MS } from '../../src/base/units.js';
import { BLOCK_WEIGHT, MESSAGE_WEIGHT } from '../../src/messaging/series/blocks.js';
import type { Point } from '../../src/messaging/series/series.js';
import { databasePath } from '../../src/store/store.js';
import type { BenchServer } from '../appliance.js';
import { call, getAs, percentile, READING, rounded } from './load.js';

const MONTH_MS = 30 * DAY_MS;
const INTERVAL_MS = 10 * SECOND_MS;
const PEER_STEP_SECONDS = 1800;
const SAMPLES = 5;
const POLL_MS = 500;

export interface Month {
  readonly id: string;
  readonly no: number;
  readonly from: number;
  readonly readings: number;
}

/** Turns evenly spaced messages of the account into its last entity's month. Inside `fillStore`, which drops the indexes. */
export function spreadMonth(db: Database.Database, accountId: string, firstSeq: number, messages: number): Month {
  const last = 'SELECT id, no, name FROM entities WHERE account_id = ? ORDER BY no DESC';
  const { id, no, name } = db.prepare(last).get(accountId) as { id: string; no: number; name: string };
  const readings = Math.min(messages, MONTH_MS / INTERVAL_MS);
  const from = Date.now() - MONTH_MS - DAY_MS;
  const update = db.prepare('UPDATE messages SET source_no = ?, source = ?, sent_at = ?, data = ? WHERE seq = ?');
  db.transaction(() => {
    for (let n = 0; n < readings; n++) {
      const data = JSON.stringify({ ...READING, motor: { temp: rounded(60 + 20 * Math.sin(n / 500)) } });
      update.run(no, `entity:${name}`, from + n * INTERVAL_MS, data, firstSeq + Math.floor((n * messages) / readings));
    }
  })();
  return { id, no, from, readings };
}

async function medianMs(read: () => Promise<void> | void, samples = SAMPLES): Promise<{ ms: number }> {
  const times: number[] = [];
  while (times.length < samples) {
    const startedAt = performance.now();
    await read();
    times.push(performance.now() - startedAt);
  }
  return { ms: Math.round(percentile(times, 0.5)) };
}

/** The server must have just started: it finds the month unpacked, as after an upgrade. */
export async function measureSeries(server: BenchServer, dataDir: string, month: Month): Promise<void> {
  const { id, no, from, readings } = month;
  const to = from + MONTH_MS;
  const check = (points: readonly Pick<Point, 'count'>[]): void => {
    const count = points.reduce((sum, point) => sum + point.count, 0);
    if (count !== readings) throw new Error(`The series has ${count} readings, not ${readings}.`);
  };
  const ask = (step: number | '') => async (): Promise<void> => {
    const path = `/api/entities/${id}/series?field=motor.temp&from=${from}&to=${to}&step=${step}`;
    check((await call<{ points: Point[] }>(server.port, getAs(server.key, path))).points);
  };
  const db = new Database(databasePath(dataDir), { readonly: true });
  const ofEntity = `FROM messages WHERE source_no = ${no} AND type = 'publish'`;
  // Of every entity, so that no packing goes on beside this or a later measurement.
  const unpacked = db.prepare(
    `SELECT 1 FROM entities WHERE EXISTS (SELECT 1 FROM messages WHERE source_no = no AND type = 'publish'
     AND seq > (SELECT coalesce(max(last_seq), 0) FROM series_blocks WHERE entity_no = no)
     LIMIT 1 OFFSET ${Math.ceil(BLOCK_WEIGHT / MESSAGE_WEIGHT)})`,
  );
  const peer = db.prepare<[], Pick<Point, 'count'>>(
    `SELECT min(value), max(value), avg(value), count(value) AS count
     FROM (SELECT sent_at, data ->> '$.motor.temp' AS value ${ofEntity} AND sent_at BETWEEN ${from} AND ${to})
     GROUP BY (sent_at - ${from}) / ${PEER_STEP_SECONDS * SECOND_MS}`,
  );
  const startedAt = performance.now();
  const first = await medianMs(ask(''), 1);
  while (unpacked.get()) await sleep(POLL_MS);
  const packingSeconds = rounded((performance.now() - startedAt) / SECOND_MS);
  console.log(`A series of ${readings} readings, packed ${packingSeconds} s after the start. Median of ${SAMPLES}:`);
  console.table({
    'SQLite over the messages': await medianMs(() => check(peer.all())),
    'default step (1,440 points)': await medianMs(ask('')),
    'a step of a minute (43,200 points)': await medianMs(ask(60)),
    'a step of ten seconds (259,200 points)': await medianMs(ask(10)),
    'default step, once, before packing': first,
  });
  db.close();
}
