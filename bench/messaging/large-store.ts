// Polling, history and export on a store with millions of messages.
import { statSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import Database from 'better-sqlite3';
import { MB, SECOND_MS } from '../../src/base/units.js';
import { databasePath } from '../../src/store/store.js';
import { type BenchServer, memoryMb } from '../appliance.js';
import { Connection } from '../connection.js';
import { exchange, getAs, load, PUBLISH, percentile, postAs, READING, rounded } from './load.js';
import { type Month, spreadMonth } from './series.js';

const SAMPLES = 1000;
const PAGE_SIZE = 10;
/** One stored message in this many was directed, and one in ten of those is still waiting. */
const DIRECTED_EVERY = 10;
const EXPORT_PUBLISHERS = 8;
const WARM_UP_PUBLISHES = 15_000;
const MEMORY_INTERVAL_MS = 20;
const LINE_FEED = 0x0a;

export interface Fleet {
  readonly server: BenchServer;
  /** Of `device-1` and on. */
  readonly keys: readonly string[];
}

/** Writes rows straight into a stopped server's file: publishing ten million would take minutes. */
export function fillStore(
  dataDir: string,
  messagesByAccount: Readonly<Record<string, number>>,
  chartedAccount: string,
): { megabytes: number; month: Month } {
  const db = new Database(databasePath(dataDir));
  db.exec('PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; PRAGMA threads = 2');
  const listIndexes =
    "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name IN ('messages', 'deliveries')";
  const indexes = db.prepare<[], { name: string; sql: string }>(listIndexes).all();
  for (const { name } of indexes) db.exec(`DROP INDEX ${name}`);
  let month: Month | undefined;
  for (const [accountId, count] of Object.entries(messagesByAccount)) {
    if (count === 0) continue;
    const span = 'SELECT min(no) AS first, count(*) AS entities FROM entities WHERE account_id = ?';
    const { first, entities } = db.prepare(span).get(accountId) as { first: number; entities: number };
    const before = db.prepare('SELECT coalesce(max(seq), 0) FROM messages').pluck().get() as number;
    const numbers = `WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + ? FROM n WHERE i + ? < ${count})`;
    const time = `${Date.now() - count} + i`;
    db.prepare(
      `${numbers} INSERT INTO messages SELECT NULL, ?, 'publish', ${first} + i % ${entities},
       'entity:device-' || (1 + i % ${entities}), NULL, ${time}, ${time}, NULL, 'skipped', '["telemetry"]', ? FROM n`,
    ).run(1n, 1n, accountId, JSON.stringify(READING));
    db.prepare(
      `${numbers} INSERT INTO deliveries (message_seq, entity_no, status, expires_at, leased_until)
       SELECT ${before} + 1 + i, ${first} + i / ${DIRECTED_EVERY} % ${entities},
       iif(i / ${DIRECTED_EVERY} % 10 = 9, 'pending', 'delivered'), NULL, NULL FROM n`,
    ).run(BigInt(DIRECTED_EVERY), BigInt(DIRECTED_EVERY));
    if (accountId === chartedAccount) month = spreadMonth(db, accountId, before + 1, count);
  }
  for (const { sql } of indexes) db.exec(sql);
  db.close();
  return { megabytes: statSync(databasePath(dataDir)).size / MB, month: month as Month };
}

/** The milliseconds of each kind of read, for one entity whose inbox is empty. */
async function timeReads(
  connection: Connection,
  { server, keys }: Fleet,
  index: number,
): Promise<Record<string, number>> {
  const key = keys[index] as string;
  const name = `device-${index + 1}`;
  const timed = async (request: Buffer, expected: number): Promise<number> => {
    const startedAt = performance.now();
    const body = await exchange(connection, request);
    const elapsed = performance.now() - startedAt;
    const found = (JSON.parse(String(body)) as { messages: unknown[] | null }).messages?.length ?? 0;
    if (found !== expected) throw new Error(`A read for ${name} gave ${found} messages, not ${expected}.`);
    return elapsed;
  };
  const poll = getAs(key, '/api/entities/check_messages');
  const page = [...Array(PAGE_SIZE - 1).fill(PUBLISH), { ...PUBLISH, dest: name }];
  await exchange(connection, postAs(key, '/api/entities/messages', page));
  return {
    'poll, one waiting': await timed(poll, 1),
    'poll, none waiting': await timed(poll, 0),
    'first page of history': await timed(getAs(server.key, '/api/entities/messages'), PAGE_SIZE),
    'the same for one entity': await timed(getAs(server.key, `/api/entities/messages?entity_name=${name}`), PAGE_SIZE),
  };
}

export async function compareReads(empty: Fleet, full: Fleet): Promise<void> {
  const sides = [empty, full].map((fleet) => ({
    fleet,
    connection: new Connection(fleet.server.port),
    samples: [] as Record<string, number>[],
  }));
  for (let sample = 0; sample < SAMPLES; sample++) {
    for (const { fleet, connection, samples } of sides) {
      // Every tenth entity, since those have nothing waiting.
      samples.push(await timeReads(connection, fleet, (sample * 10) % fleet.keys.length));
    }
  }
  const rows = Object.keys(sides[0]?.samples[0] ?? {}).map((kind) => {
    const times = sides.map(({ samples }) => samples.map((sample) => sample[kind] as number));
    const [emptyMs = 0, fullMs = 0] = times.map((values) => percentile(values, 0.5));
    return [kind, { 'empty, ms': rounded(emptyMs), 'full, ms': rounded(fullMs), times: rounded(fullMs / emptyMs) }];
  });
  for (const { connection } of sides) connection.close();
  console.log(`Median of ${SAMPLES} requests on one connection:`);
  console.table(Object.fromEntries(rows));
}

async function countLines(url: string, key: string): Promise<number> {
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    get(url, { headers: { authorization: `Bearer ${key}` } }, resolve).on('error', reject),
  );
  let lines = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    for (let at = chunk.indexOf(LINE_FEED); at >= 0; at = chunk.indexOf(LINE_FEED, at + 1)) lines++;
  }
  return lines;
}

/** Exports the account of `adminKey` while the fleet, which is another's, publishes. */
export async function measureExport({ server, keys }: Fleet, adminKey: string, rows: number): Promise<void> {
  const publishes = keys.slice(0, EXPORT_PUBLISHERS).map((key) => postAs(key, '/api/entities/message', PUBLISH));
  const atRest = memoryMb(server.pid);
  // Any steady work makes V8 grow its young generation, so the baseline is a server that is already publishing.
  let sent = 0;
  await load(server.port, publishes, () => sent++ < WARM_UP_PUBLISHES);
  const before = memoryMb(server.pid);
  console.log(`Resident: ${Math.round(atRest)} MB, and ${Math.round(before)} MB after ${WARM_UP_PUBLISHES} publishes.`);
  const table: Record<string, object> = {};
  for (const [format, framingLines] of Object.entries({ csv: 1, json: 2 })) {
    let peak = before;
    let isExporting = true;
    const watching = setInterval(() => (peak = Math.max(peak, memoryMb(server.pid))), MEMORY_INTERVAL_MS);
    const startedAt = performance.now();
    const exporting = countLines(`${server.url}/api/messages/export?format=${format}`, adminKey).finally(() => {
      isExporting = false;
      clearInterval(watching);
    });
    const [lines, latencies] = await Promise.all([exporting, load(server.port, publishes, () => isExporting)]);
    const seconds = (performance.now() - startedAt) / SECOND_MS;
    if (lines - framingLines !== rows) throw new Error(`The export has ${lines - framingLines} rows, not ${rows}.`);
    table[format] = {
      seconds: rounded(seconds),
      'MB added': rounded(peak - before),
      'publishes/s meanwhile': Math.round(latencies.length / seconds),
      'their p99 ms': rounded(percentile(latencies, 0.99)),
    };
  }
  console.log(`Export of ${rows} rows beside ${publishes.length} publishers:`);
  console.table(table);
}
