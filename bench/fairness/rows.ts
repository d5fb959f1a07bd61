// What account A does, and what B asks for meanwhile.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { PACKAGE_ROOT } from '../../src/base/package.js';
import { KB, MB } from '../../src/base/units.js';
import { databasePath } from '../../src/store/store.js';
import type { BenchServer } from '../appliance.js';
import { call, getAs, PUBLISH, postAs, register } from '../messaging/load.js';
import { uploadOf } from '../scan/setting.js';
import type { FloodPlan } from './flood.js';

const HISTORY_SCANS = 200_000;

export interface Site {
  readonly dataDir: string;
  /** The server, with each account's admin key. */
  readonly a: BenchServer;
  readonly b: BenchServer;
}

interface Requests extends Omit<FloodPlan, 'port'> {
  readonly probe: Buffer;
}

export interface Row {
  readonly whileA: string;
  readonly forB: string;
  readonly planOfA: string;
  prepare(site: Site): Promise<Requests>;
}

/** Of the manual's prose. */
export function payloadOf({ key }: BenchServer, bytes: number): Buffer {
  const folder = join(PACKAGE_ROOT, 'docs');
  const pages = readdirSync(folder).filter((name) => name.endsWith('.md'));
  const prose = pages.map((name) => readFileSync(join(folder, name), 'utf8').replace(/[^ -~\n]/g, ' ')).join('\n');
  return postAs(key, '/api/scan/payload', { payload: Buffer.alloc(bytes, prose).toString() });
}

const tinyUpload = (server: BenchServer): Buffer => uploadOf(server, { name: 'a.txt', bytes: Buffer.from('Hello.') });

/** Copies the one scan in history, since making so many would take minutes. */
function fillHistory(dataDir: string): void {
  const db = new Database(databasePath(dataDir));
  const varied: Record<string, string> = {
    seq: 'seq + n',
    id: 'lower(hex(randomblob(16)))',
    request_id: 'lower(hex(randomblob(16)))',
    hash: 'lower(hex(randomblob(32)))',
    name: "'invoice-' || n || '.txt'",
  };
  const columns = (db.pragma('table_info(scans)') as { name: string }[]).map(({ name }) => varied[name] ?? name);
  db.exec(`WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${HISTORY_SCANS - 1})
           INSERT INTO scans SELECT ${columns.join(', ')} FROM (SELECT * FROM scans LIMIT 1), copies`);
  db.close();
}

export const ROWS: Readonly<Record<string, Row>> = {
  large: {
    whileA: 'sends 30 payloads of 10 MB',
    forB: '100 KB payload',
    planOfA: 'starter',
    prepare: async ({ a, b }) => ({
      request: payloadOf(a, 10 * MB),
      connections: 30,
      repeats: false,
      probe: payloadOf(b, 100 * KB),
    }),
  },
  many: {
    whileA: 'sends 2 KB payloads on 1,500 connections',
    forB: 'tiny upload',
    planOfA: 'appliance',
    prepare: async ({ a, b }) => ({
      request: payloadOf(a, 2 * KB),
      connections: 1500,
      repeats: true,
      probe: tinyUpload(b),
    }),
  },
  search: {
    whileA: 'searches 200,000 scans on 16 connections',
    forB: 'list of entities',
    planOfA: 'appliance',
    async prepare({ dataDir, a, b }): Promise<Requests> {
      await call(a.port, tinyUpload(a));
      await register(b, 20);
      fillHistory(dataDir);
      // Every scan matches, which is the most that a search can cost. The first waits for the index.
      const request = getAs(a.key, '/api/account/history?search=invoice');
      await call(a.port, request);
      return { request, connections: 16, repeats: true, probe: getAs(b.key, '/api/entities') };
    },
  },
  batches: {
    whileA: 'sends batches of 1,000 on 32 connections',
    forB: 'publish',
    planOfA: 'appliance',
    async prepare({ a, b }): Promise<Requests> {
      const [[keyOfA = ''], [keyOfB = '']] = [await register(a, 1), await register(b, 1)];
      const request = postAs(keyOfA, '/api/entities/messages', Array(1000).fill(PUBLISH));
      return { request, connections: 32, repeats: true, probe: postAs(keyOfB, '/api/entities/message', PUBLISH) };
    },
  },
};
