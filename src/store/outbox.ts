// How a lower area reaches a higher one: an event is a row, written in the commit that caused it.
import type { Clock } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { SECOND_MS } from '../base/units.js';
import type { Schema } from './migrations.js';
import type { Store } from './store.js';

const BATCH_SIZE = 200;
const RETRY_MS = SECOND_MS;

export const outboxSchema: Schema = {
  area: 'outbox',
  migrations: [
    `CREATE TABLE outbox (
       seq INTEGER PRIMARY KEY,
       consumer TEXT NOT NULL,
       account_id TEXT NOT NULL,
       topic TEXT NOT NULL,
       payload TEXT NOT NULL,
       created_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX outbox_by_lane ON outbox (consumer, account_id, seq);`,
  ],
};

export interface OutboxEvent {
  readonly seq: number;
  readonly accountId: string;
  readonly topic: string;
  /** JSON text. */
  readonly payload: string;
  readonly createdAt: number;
}

export interface Consumer {
  /** Stored with its events, so it must not change. */
  readonly name: string;
  /** Asked as the event is raised, so that one which nobody wants costs no row. */
  wants(topic: string, accountId: string): boolean;
  /**
   * Runs in the commit that deletes the event, so its writes happen exactly once. `later`, or a throw, keeps this event
   * and the account's later ones for another try; other accounts go on.
   */
  handle(event: OutboxEvent): 'done' | 'later';
}

export class Outbox {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #consumers: Consumer[] = [];
  /** The lanes, one a consumer and account, that are being drained or are waiting to retry. */
  readonly #busy = new Set<string>();
  /** For each lane that is waiting to retry, how to do so at once. */
  readonly #held = new Map<string, () => void>();
  #isStopped = false;

  constructor(store: Store, clock: Clock, log: Logger) {
    this.#store = store;
    this.#clock = clock;
    this.#log = log;
  }

  /** Also resumes the events that the consumer had not handled before a restart. */
  subscribe(consumer: Consumer): void {
    this.#consumers.push(consumer);
    const sql = 'SELECT DISTINCT account_id AS id FROM outbox WHERE consumer = ?';
    for (const { id } of this.#store.all<{ id: string }>(sql, consumer.name)) this.#wake(consumer, id);
  }

  /** Inside a write. `payload` gives JSON text, and is called only if a consumer wants the event. */
  emit(topic: string, accountId: string, payload: () => string): void {
    for (const consumer of this.#consumers) {
      if (!consumer.wants(topic, accountId)) continue;
      const sql = 'INSERT INTO outbox (consumer, account_id, topic, payload, created_at) VALUES (?, ?, ?, ?, ?)';
      this.#store.run(sql, consumer.name, accountId, topic, payload(), this.#clock());
      this.#store.afterCommit(() => this.#wake(consumer, accountId));
    }
  }

  /** Ends the wait after a `later`, for a consumer that knows it has room again. */
  retryNow(consumer: Consumer, accountId: string): void {
    this.#held.get(`${consumer.name} ${accountId}`)?.();
  }

  stop(): void {
    this.#isStopped = true;
  }

  #wake(consumer: Consumer, accountId: string): void {
    const lane = `${consumer.name} ${accountId}`;
    if (this.#busy.has(lane) || this.#isStopped) return;
    this.#busy.add(lane);
    let timer: NodeJS.Timeout | undefined;
    const resume = (): void => {
      clearTimeout(timer);
      this.#held.delete(lane);
      this.#busy.delete(lane);
      if (!this.#isStopped && this.#next(consumer, accountId, 1).length > 0) this.#wake(consumer, accountId);
    };
    void this.#drainBatch(consumer, accountId).then((isHeld) => {
      if (!isHeld) return resume();
      timer = setTimeout(resume, RETRY_MS).unref();
      this.#held.set(lane, resume);
    });
  }

  #next(consumer: Consumer, accountId: string, limit: number): OutboxEvent[] {
    const sql = `SELECT seq, account_id AS accountId, topic, payload, created_at AS createdAt FROM outbox
                 WHERE consumer = ? AND account_id = ? ORDER BY seq LIMIT ?`;
    return this.#store.all<OutboxEvent>(sql, consumer.name, accountId, limit);
  }

  /** Each event is a write of its own, so that one which throws undoes only itself. They still share a commit. */
  async #drainBatch(consumer: Consumer, accountId: string): Promise<boolean> {
    let isHeld = false;
    const handle = (event: OutboxEvent): void => {
      if (isHeld) return;
      isHeld = true;
      if (consumer.handle(event) === 'later') return;
      this.#store.run('DELETE FROM outbox WHERE seq = ?', event.seq);
      isHeld = false;
    };
    try {
      await Promise.all(
        this.#next(consumer, accountId, BATCH_SIZE).map((event) => this.#store.write(() => handle(event))),
      );
      return isHeld;
    } catch (error) {
      if (!this.#isStopped)
        this.#log.error({ consumer: consumer.name, reason: messageOf(error) }, 'an event was not handled');
      return true;
    }
  }
}
