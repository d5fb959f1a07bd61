// What a data directory holds, read with no help from the server.
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import Database from 'better-sqlite3';
import { HAS_CONTENT } from '../src/messaging/files/file-records.js';
import { messageIdOf } from '../src/messaging/message-id.js';
import { Queries } from '../src/store/queries.js';
import { databasePath } from '../src/store/store.js';

export interface StoredScan {
  readonly id: string;
  readonly name: string;
  readonly origin: string;
  readonly sha256: string;
  readonly threatLevel: string;
  readonly action: string;
  /** Why it did not examine everything. */
  readonly gap: string | null;
}

export interface StoredMessage {
  readonly id: string;
  readonly data: string;
  readonly dest: string | null;
  readonly tags: string;
  readonly receivedAt: number;
  /** The `data` of its receiver's answer. */
  readonly answer: string | null;
}

export interface StoredTransfer {
  readonly id: string;
  readonly name: string;
  readonly sha256: string;
  readonly status: string;
  readonly reason: string | null;
}

export interface StoredRun {
  readonly id: string;
  readonly workflow: string;
  readonly status: string;
  readonly error: string | null;
  /** From the input of a job; for a run that a scan or an alarm started, the id of that. */
  readonly token: string | null;
  readonly output: string | null;
}

export interface Snapshot {
  readonly scans: StoredScan[];
  /** Oldest first. */
  readonly messages: StoredMessage[];
  readonly stateValue: number | null;
  readonly transfers: StoredTransfer[];
  readonly runs: StoredRun[];
  /** The service's answer that each calling step went on with. */
  readonly callSteps: { readonly runId: string; readonly step: string; readonly answer: number }[];
  /** Oldest first. */
  readonly alarms: { readonly id: string; readonly clearedAt: number | null }[];
  readonly alertIds: string[];
  readonly auditIds: string[];
  /** Pairs of numbers that must agree. */
  readonly tallies: { readonly what: string; readonly counted: number; readonly actual: number }[];
  readonly culprits: string[];
  readonly leftovers: string[];
  /** What SQLite's checks of integrity and foreign keys object to. */
  readonly damage: string[];
}

const UNFINISHED = {
  'deferred scans': 'pending_scans',
  'transfers without a verdict': "files WHERE status = 'pending'",
  'transfers in an inbox': "files WHERE status = 'available'",
  'messages in an inbox': "deliveries WHERE status = 'pending'",
  runs: "runs WHERE status IN ('queued', 'running')",
  steps: "run_steps WHERE status = 'running'",
  events: 'outbox',
  'syslog events': 'syslog_events',
  'dropped files without a report': 'drop_entries',
  webhooks: "webhook_deliveries WHERE status IN ('queued', 'sending')",
};

const TALLIES = {
  'scan credits': ['sum(credits) FROM scan_usage', 'sum(credits) FROM scans'],
  'messages in the usage': ['sum(messages) FROM message_usage', 'count(*) FROM messages'],
  'runs in the usage': ['sum(runs) FROM workflow_usage', "count(*) FROM runs WHERE trigger IN ('http', 'scan')"],
  'alerts from workflows': [
    "sum(count) FROM alerts WHERE type = 'workflow'",
    "count(*) FROM runs WHERE trigger = 'scan'",
  ],
};

const LASTING_FILE = /^(sallyport\.db(-wal|-shm)?|encryption\.key|lock)$/;

function reading<Result>(dataDir: string, read: (db: Queries) => Result): Result {
  const db = new Database(databasePath(dataDir), { readonly: true });
  try {
    return db.transaction(read)(new Queries(db));
  } finally {
    db.close();
  }
}

const idsOf = (db: Queries, rows: string): string[] =>
  db.all<{ id: string }>(`SELECT id FROM ${rows}`).map(({ id }) => id);

function leftoversIn(dataDir: string, db: Queries): string[] {
  const counts = Object.entries(UNFINISHED).map(([what, rows]) => ({
    what,
    count: db.count(`SELECT count(*) FROM ${rows}`),
  }));
  const needed = new Set(idsOf(db, `files WHERE ${HAS_CONTENT}`).map((id) => `files/${id}`));
  const strays = readdirSync(dataDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(dataDir, join(entry.parentPath, entry.name)))
    .filter((path) => !LASTING_FILE.test(path) && !needed.has(path));
  return [
    ...counts.filter(({ count }) => count > 0).map(({ what, count }) => `${count} ${what}`),
    ...strays.map((path) => `the file ${path}`),
  ];
}

/** Work that has not ended, and files that no record needs. */
export const leftoversOf = (dataDir: string): string[] => reading(dataDir, (db) => leftoversIn(dataDir, db));

export const heldTransfersOf = (dataDir: string): string[] =>
  reading(dataDir, (db) => idsOf(db, "files WHERE status = 'held'"));

export function snapshotOf(dataDir: string): Snapshot {
  return reading(dataDir, (db) => ({
    scans: db.all(
      `SELECT id, name, origin, hash AS sha256, threat_level AS threatLevel, action,
              coalesce(result ->> 'error', result ->> 'incomplete') AS gap FROM scans`,
    ),
    messages: db
      .all<Omit<StoredMessage, 'id'> & { seq: number }>(
        `SELECT seq, data, replace(dest, 'entity:', '') AS dest, tags, received_at AS receivedAt,
                (SELECT data FROM answers WHERE message_seq = seq) AS answer FROM messages
         WHERE type = 'publish' ORDER BY seq`,
      )
      .map(({ seq, ...message }) => ({ ...message, id: messageIdOf(seq, message.receivedAt) })),
    stateValue: db.get<{ value: number }>("SELECT state ->> 'value' AS value FROM entity_states")?.value ?? null,
    transfers: db.all('SELECT id, name, sha256, status, reason FROM files'),
    runs: db.all(
      `SELECT id, (SELECT name FROM workflows WHERE workflows.id = workflow_id) AS workflow, status, error, output,
              coalesce(input ->> '$.data.token', input ->> 'scanId', input ->> 'alarmId') AS token FROM runs`,
    ),
    callSteps: db.all(
      "SELECT run_id AS runId, node_id AS step, output ->> 'body' AS answer FROM run_steps WHERE type = 'http.request'",
    ),
    alarms: db.all('SELECT id, cleared_at AS clearedAt FROM alarms ORDER BY seq'),
    alertIds: idsOf(db, 'alerts'),
    auditIds: idsOf(db, 'audit_log'),
    tallies: Object.entries(TALLIES).map(([what, [counted, actual]]) => ({
      what,
      counted: db.count(`SELECT ${counted}`),
      actual: db.count(`SELECT ${actual}`),
    })),
    culprits: db.all<{ error: string }>('SELECT error FROM culprits').map(({ error }) => error),
    leftovers: leftoversIn(dataDir, db),
    damage: [...db.all<object>('PRAGMA integrity_check'), ...db.all<object>('PRAGMA foreign_key_check')]
      .map((row) => Object.values(row).join(' '))
      .filter((line) => line !== 'ok'),
  }));
}
