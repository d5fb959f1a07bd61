// Events wait in a table, written in the commit that caused them, until the receiver has them.
import { EventEmitter } from 'node:events';
import { MINUTE_MS } from '../base/units.js';
import type { Schema } from '../store/migrations.js';
import type { Store } from '../store/store.js';
import type { SyslogEvent } from './events.js';

/** What a receiver that hangs may have left unread in its socket's buffer. */
const RECENT_MS = MINUTE_MS;
const MAX_RECENT_EVENTS = 10_000;
/** Repeated events go in front, so `seq` may be negative. */
const NONE = Number.MIN_SAFE_INTEGER;

export const syslogSchema: Schema = {
  area: 'syslog',
  migrations: [
    `CREATE TABLE syslog_events (seq INTEGER PRIMARY KEY, event TEXT NOT NULL) STRICT;
     CREATE TABLE syslog_state (queue_limit INTEGER NOT NULL, dropped INTEGER NOT NULL) STRICT;
     INSERT INTO syslog_state VALUES (0, 0);`,
  ],
};

export class SyslogQueue extends EventEmitter<{ added: []; dropped: [count: number, isFirst: boolean] }> {
  readonly #store: Store;
  /** Zero is off. The last server's is stored, so that a command which runs while it is stopped queues events too. */
  #limit: number;
  /** Events up to this one are on their way. */
  #taken = NONE;
  /** The events that were last removed, oldest first. */
  #recent: { readonly event: string; readonly at: number }[] = [];
  #repeated = new Set<string>();

  constructor(store: Store) {
    super();
    this.#store = store;
    this.#limit = store.count('SELECT queue_limit FROM syslog_state');
  }

  get isEmpty(): boolean {
    return !this.#store.get('SELECT 1 FROM syslog_events LIMIT 1');
  }

  get length(): number {
    return this.#store.count('SELECT count(*) FROM syslog_events');
  }

  /** Since the receiver was last told of a loss. */
  get dropped(): number {
    return this.#store.count('SELECT dropped FROM syslog_state');
  }

  async setLimit(limit: number): Promise<void> {
    if (limit === this.#limit) return;
    this.#limit = limit;
    await this.#store.write(() => this.#store.run('UPDATE syslog_state SET queue_limit = ?', limit));
  }

  /** Inside a write. `eventOf` is called only while syslog is on. A full queue drops its oldest. */
  add(eventOf: () => SyslogEvent | undefined): void {
    const event = this.#limit > 0 && eventOf();
    if (!event) return;
    const store = this.#store;
    const seq = Number(store.run('INSERT INTO syslog_events VALUES (NULL, ?)', JSON.stringify(event)).lastInsertRowid);
    store.afterCommit(() => this.emit('added'));
    const { changes } = store.run(
      'DELETE FROM syslog_events WHERE seq > ? AND seq <= ?',
      this.#taken,
      seq - this.#limit,
    );
    if (changes === 0) return;
    const isFirst = store.count('UPDATE syslog_state SET dropped = dropped + ? RETURNING dropped', changes) === changes;
    store.afterCommit(() => this.emit('dropped', changes, isFirst));
  }

  /** The next events. They stay queued until `removeTaken`. */
  take(count: number): SyslogEvent[] {
    const sql = 'SELECT seq, event FROM syslog_events WHERE seq > ? ORDER BY seq LIMIT ?';
    const rows = this.#store.all<{ seq: number; event: string }>(sql, this.#taken, count);
    this.#taken = rows.at(-1)?.seq ?? this.#taken;
    return rows.map(({ event }) => JSON.parse(event) as SyslogEvent);
  }

  putBack(): void {
    this.#taken = NONE;
  }

  /** Queues the events of the last minute again. Only once, or a firewall that resets idle connections would loop them. */
  async repeatRecent(): Promise<void> {
    const events = this.#stillRecent().flatMap(({ event }) => (this.#repeated.has(event) ? [] : event));
    this.forgetRecent();
    if (events.length === 0) return;
    this.#repeated = new Set([...this.#repeated, ...events].slice(-MAX_RECENT_EVENTS));
    const sql = 'INSERT INTO syslog_events VALUES ((SELECT min(seq) - 1 FROM syslog_events), ?)';
    await this.#store.write(() => {
      for (const event of events.toReversed()) this.#store.run(sql, event);
    });
  }

  forgetRecent(): void {
    this.#recent = [];
  }

  #stillRecent(): { event: string; at: number }[] {
    const since = performance.now() - RECENT_MS;
    return this.#recent.slice(-MAX_RECENT_EVENTS).filter(({ at }) => at > since);
  }

  /** `lossEventOf` makes the event that tells of those which were dropped meanwhile. */
  removeTaken(lossEventOf: (count: number) => SyslogEvent): Promise<void> {
    return this.#store.write(() => {
      const sql = 'DELETE FROM syslog_events WHERE seq <= ? RETURNING event';
      const at = performance.now();
      const removed = this.#store.all<{ event: string }>(sql, this.#taken).map(({ event }) => ({ event, at }));
      this.#recent = [...this.#stillRecent(), ...removed];
      this.#taken = NONE;
      const { dropped } = this;
      if (dropped === 0) return;
      this.#store.run('UPDATE syslog_state SET dropped = 0');
      this.#store.run('INSERT INTO syslog_events VALUES (NULL, ?)', JSON.stringify(lossEventOf(dropped)));
    });
  }
}
