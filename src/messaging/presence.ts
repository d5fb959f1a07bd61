// Which entities are online, and the heartbeats that they have sent.

import { z } from 'zod';
import { type Clock, toIso, toIsoOrNull } from '../base/clock.js';
import { jsonWith } from '../base/json-text.js';
import { SECOND_MS } from '../base/units.js';
import { type Page, pageQuerySchema } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Outbox } from '../store/outbox.js';
import type { Store } from '../store/store.js';
import type { Alerts } from './alerts.js';
import type { EntityLookup, EntityRow } from './entity-lookup.js';
import { ENTITY_OFFLINE, ENTITY_ONLINE, type EntityOffline, type EntityOnline } from './events.js';
import type { Incoming } from './incoming.js';
import { heartbeatIdOf } from './message-id.js';
import { timeSchema } from './timestamps.js';

/** A busy device's row is not rewritten more often than this. */
const LAST_SEEN_STEP_MS = 250;
const OFFLINE_SLICE = 500;

export const heartbeatQuerySchema = pageQuerySchema.extend({ from: timeSchema.optional(), to: timeSchema.optional() });
export const heartbeatViewSchema = z
  .object({ id: z.string(), timestamp: z.string(), receivedAt: z.string(), data: z.record(z.string(), z.unknown()) })
  .meta({ id: 'Heartbeat' });

interface HeartbeatRow {
  readonly seq: number;
  readonly received_at: number;
  readonly given_timestamp: string | null;
  readonly data: string;
}

type SilentRow = EntityRow & { readonly account_id: string; readonly last_seen_at: number };

export interface PresenceParts {
  readonly store: Store;
  readonly outbox: Outbox;
  readonly entityLookup: EntityLookup;
  readonly alerts: Alerts;
  readonly clock: Clock;
  readonly offlineAfterSeconds: number;
}

function heartbeatJson({ seq, received_at, given_timestamp, data }: HeartbeatRow): string {
  const receivedAt = toIso(received_at);
  return jsonWith(
    { id: heartbeatIdOf(seq, received_at), timestamp: given_timestamp ?? receivedAt, receivedAt },
    { data },
  );
}

const LIST_FIELDS: ListFields = { text: { data: 'data' }, values: { receivedAt: 'received_at' } };

export class Presence {
  readonly #parts: PresenceParts;
  readonly #startedAt: number;
  /** SQL for how long an entity may be silent. */
  readonly #silenceMs: string;
  /** How many connections each entity has open. */
  readonly #connections = new Map<number, number>();

  constructor(parts: PresenceParts) {
    this.#parts = parts;
    this.#startedAt = parts.clock();
    this.#silenceMs = `coalesce(offline_after_seconds, ${parts.offlineAfterSeconds}) * ${SECOND_MS}`;
  }

  isOnline(row: { last_seen_at: number | null; offline_after_seconds: number | null }): boolean {
    const silenceMs = (row.offline_after_seconds ?? this.#parts.offlineAfterSeconds) * SECOND_MS;
    return row.last_seen_at !== null && row.last_seen_at + silenceMs > this.#parts.clock();
  }

  /** The same test, as `whereClause` takes it. */
  condition(status: 'online' | 'offline'): Record<string, number> {
    const comparison = status === 'online' ? '>' : '<=';
    return { [`coalesce(last_seen_at + ${this.#silenceMs}, 0) ${comparison} ?`]: this.#parts.clock() };
  }

  /** Inside a write. */
  markSeen({ no, last_seen_at, is_watched }: EntityRow, now: number): void {
    if (is_watched && Math.abs(now - (last_seen_at ?? 0)) < LAST_SEEN_STEP_MS) return;
    const { changes } = this.#parts.store.run(
      'UPDATE entities SET last_seen_at = ? WHERE no = ? AND is_watched',
      now,
      no,
    );
    if (changes === 0) this.#reportOnline(no, now);
  }

  /** Counts a connection as a sign of life, until the returned function is called. */
  hold({ no }: EntityRow): () => void {
    let isHeld = true;
    this.#connections.set(no, (this.#connections.get(no) ?? 0) + 1);
    return () => {
      if (!isHeld) return;
      isHeld = false;
      const left = (this.#connections.get(no) ?? 0) - 1;
      if (left > 0) this.#connections.set(no, left);
      else this.#connections.delete(no);
    };
  }

  /** Marks connected entities as seen, well before their silence would count. */
  async renewConnected(): Promise<void> {
    const { store, clock } = this.#parts;
    if (this.#connections.size === 0) return;
    const sql = `SELECT no FROM entities WHERE is_watched AND last_seen_at + ${this.#silenceMs} / 3 <= ?`;
    const due = store.all<{ no: number }>(sql, clock()).filter(({ no }) => this.#connections.has(no));
    if (due.length === 0) return;
    await store.write(() => {
      for (const { no } of due) store.run('UPDATE entities SET last_seen_at = ? WHERE no = ?', clock(), no);
    });
  }

  /** Inside a write. Returns the heartbeat's id. */
  recordHeartbeat({ no }: EntityRow, { timestamp, data }: Incoming, now: number): string {
    const sql = 'INSERT INTO heartbeats VALUES (NULL, ?, ?, ?, ?)';
    return heartbeatIdOf(
      Number(this.#parts.store.run(sql, no, now, timestamp?.text ?? null, data).lastInsertRowid),
      now,
    );
  }

  /** Newest first, each as JSON text. */
  heartbeats({ no }: EntityRow, query: z.infer<typeof heartbeatQuerySchema>): Promise<Page<string>> {
    const where = { 'entity_no = ?': no, 'received_at >= ?': query.from, 'received_at < ?': query.to };
    return this.#parts.store.page(
      { from: 'heartbeats', where, fields: LIST_FIELDS, orderBy: 'seq DESC' },
      query,
      heartbeatJson,
    );
  }

  /** Raises one alert and one event for each entity that has fallen silent. */
  async reportSilent(): Promise<void> {
    const { store } = this.#parts;
    await this.renewConnected();
    while (this.#silent(1).length > 0) {
      await store.write(() => {
        for (const row of this.#silent(OFFLINE_SLICE)) this.#reportOffline(row);
      });
    }
  }

  /** The time that the server was down is not held against a device. */
  #silent(limit: number): SilentRow[] {
    const sql = `SELECT * FROM entities WHERE is_watched AND max(last_seen_at, ?) + ${this.#silenceMs} <= ? LIMIT ?`;
    return this.#parts.store.all<SilentRow>(sql, this.#startedAt, this.#parts.clock(), limit);
  }

  #reportOnline(no: number, now: number): void {
    const { store, alerts, outbox, entityLookup } = this.#parts;
    const row = store.get<EntityRow & { account_id: string }>('SELECT * FROM entities WHERE no = ?', no);
    if (!row) return;
    store.run('UPDATE entities SET last_seen_at = ?, is_watched = 1 WHERE no = ?', now, no);
    alerts.clearOpen(row.account_id, { type: 'entity_offline', entity: row });
    outbox.emit(ENTITY_ONLINE, row.account_id, () => {
      const entity = entityLookup.refOf(row.account_id, row);
      const event: EntityOnline = { entity, onlineAt: toIso(now), lastSeenAt: toIsoOrNull(row.last_seen_at) };
      return JSON.stringify(event);
    });
  }

  #reportOffline(row: SilentRow): void {
    const { store, alerts, outbox, entityLookup } = this.#parts;
    const lastSeenAt = toIso(row.last_seen_at);
    store.run('UPDATE entities SET is_watched = 0 WHERE no = ?', row.no);
    alerts.raise(row.account_id, {
      type: 'entity_offline',
      severity: 'warning',
      message: `${row.name} is offline. It was last heard from at ${lastSeenAt}.`,
      entity: row,
      details: { lastSeenAt },
    });
    outbox.emit(ENTITY_OFFLINE, row.account_id, () =>
      JSON.stringify({ entity: entityLookup.refOf(row.account_id, row), lastSeenAt } satisfies EntityOffline),
    );
  }
}
