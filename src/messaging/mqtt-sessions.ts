// What MQTT must remember across connections and restarts. Messages for a device wait in its inbox, not here.
import type { Clock } from '../base/clock.js';
import { SECOND_MS } from '../base/units.js';
import type { Schema } from '../store/migrations.js';
import type { Store } from '../store/store.js';

const MAX_SESSIONS_PER_ENTITY = 100;

// A session whose `expires_at` is null is connected, or was when the server ended.
export const mqttSchema: Schema = {
  area: 'mqtt',
  migrations: [
    `CREATE TABLE mqtt_sessions (
       entity_no INTEGER NOT NULL REFERENCES entities ON DELETE CASCADE,
       client_id TEXT NOT NULL,
       used_at INTEGER NOT NULL,
       expires_at INTEGER,
       state TEXT NOT NULL,
       PRIMARY KEY (entity_no, client_id)
     ) STRICT;
     CREATE TABLE mqtt_sent (
       message_seq INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
       entity_no INTEGER NOT NULL,
       PRIMARY KEY (message_seq, entity_no)
     ) STRICT, WITHOUT ROWID;`,
  ],
};

/** A client id means something only within its entity. */
export interface SessionKey {
  readonly no: number;
  readonly clientId: string;
}

export interface SessionState {
  readonly subscriptions: readonly (readonly [filter: string, qos: number])[];
  /** The packet ids of QoS 2 publishes that are stored, and that the client has yet to release. */
  readonly unreleased: readonly number[];
}

const IS_SESSION = 'entity_no = @no AND client_id = @clientId';

/** All of it is for use inside a write. */
export class MqttSessions {
  readonly #store: Store;
  readonly #clock: Clock;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  /** Removes the session, and returns it unless it has expired. */
  take(key: SessionKey): SessionState | undefined {
    const sql = `DELETE FROM mqtt_sessions WHERE ${IS_SESSION} RETURNING state, expires_at AS expiresAt`;
    const [row] = this.#store.all<{ state: string; expiresAt: number | null }>(sql, key);
    return row && (row.expiresAt ?? Infinity) > this.#clock() ? (JSON.parse(row.state) as SessionState) : undefined;
  }

  /** Firmware that makes up a client id at each start leaves sessions behind, so the least recently used go. */
  save(key: SessionKey, state: SessionState): void {
    const values = { ...key, now: this.#clock(), state: JSON.stringify(state) };
    const update = `UPDATE mqtt_sessions SET used_at = @now, state = @state WHERE ${IS_SESSION}`;
    if (this.#store.run(update, values).changes > 0) return;
    const surplus = `SELECT rowid FROM mqtt_sessions WHERE entity_no = ?
                     ORDER BY used_at DESC LIMIT -1 OFFSET ${MAX_SESSIONS_PER_ENTITY - 1}`;
    this.#store.run(`DELETE FROM mqtt_sessions WHERE rowid IN (${surplus})`, key.no);
    this.#store.run('INSERT INTO mqtt_sessions VALUES (@no, @clientId, @now, NULL, @state)', values);
  }

  expireAfter(key: SessionKey, seconds: number): void {
    const sql = `UPDATE mqtt_sessions SET used_at = @now, expires_at = @now + @ms WHERE ${IS_SESSION}`;
    this.#store.run(sql, { ...key, now: this.#clock(), ms: seconds * SECOND_MS });
  }

  /** Notes that a message of the inbox is being sent to the entity, and returns whether it has been before. */
  markSent({ no }: Pick<SessionKey, 'no'>, seq: number): boolean {
    return this.#store.run('INSERT OR IGNORE INTO mqtt_sent VALUES (?, ?)', seq, no).changes === 0;
  }
}
