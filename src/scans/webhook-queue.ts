// Webhook deliveries on disk. The queue and the log are the same table. Every change is made inside a write.
import { z } from 'zod';
import { type Clock, toIso, toIsoOrNull } from '../base/clock.js';
import type { Page, PageQuery } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';

/** Finished deliveries that a profile keeps. */
const LOG_LENGTH = 5000;
const TRIM_EVERY = 100;
const FAILED_ATTEMPTS_KEPT = 10;

const answerShape = { httpStatus: z.int().nullable(), error: z.string().nullable(), durationMs: z.int().nullable() };

export const deliverySchema = z
  .object({
    scanId: z.string().nullable().describe('Null for a test delivery.'),
    requestId: z.string(),
    status: z.enum(['queued', 'sending', 'delivered', 'failed', 'dropped']),
    ...answerShape,
    attempts: z.int(),
    failedAttempts: z
      .array(z.object({ at: z.string(), ...answerShape }))
      .describe(`The last ${FAILED_ATTEMPTS_KEPT}, oldest first.`),
    nextAttemptAt: z.string().nullable().describe('While it is queued, the earliest time of its next attempt.'),
    createdAt: z.string(),
  })
  .meta({ id: 'WebhookDelivery' });
export type Delivery = z.infer<typeof deliverySchema>;
export type Answer = Pick<Delivery, keyof typeof answerShape>;

/** A delivery that is queued or being sent. */
export interface Waiting {
  readonly seq: number;
  readonly profileId: string;
  readonly accountId: string;
  readonly scanId: string;
  readonly attempts: number;
  readonly nextAttemptAt: number;
  readonly createdAt: number;
}

interface NewDelivery extends Pick<Delivery, 'scanId' | 'requestId'> {
  readonly profileId: string;
  readonly isAllow: boolean;
}

interface Row extends Omit<Delivery, 'failedAttempts' | 'nextAttemptAt' | 'createdAt'> {
  readonly failedAttempts: string;
  readonly nextAttemptAt: number | null;
  readonly createdAt: number;
}

const COLUMNS = `scan_id AS scanId, request_id AS requestId, status, http_status AS httpStatus, error,
  duration_ms AS durationMs, attempts, failed_attempts AS failedAttempts,
  iif(status = 'queued', next_attempt_at, NULL) AS nextAttemptAt, created_at AS createdAt`;

const SELECT_WAITING = `SELECT seq, profile_id AS profileId, scan_id AS scanId, attempts, created_at AS createdAt,
  next_attempt_at AS nextAttemptAt, (SELECT account_id FROM profiles WHERE id = profile_id) AS accountId
  FROM webhook_deliveries`;

/** With the scan's id, since a row number may be given again once its profile is deleted. */
const STILL_WAITING = "seq = @seq AND scan_id IS @scanId AND status IN ('queued', 'sending')";
const IS_FINISHED = "status NOT IN ('queued', 'sending')";

const LIST_FIELDS: ListFields = {
  text: { status: 'status', scanId: 'scan_id', error: 'coalesce(error, http_status)' },
  values: { attempts: 'attempts', durationMs: 'duration_ms', createdAt: 'created_at' },
};

const deliveryOf = (row: Row): Delivery => ({
  ...row,
  failedAttempts: JSON.parse(row.failedAttempts) as Delivery['failedAttempts'],
  nextAttemptAt: toIsoOrNull(row.nextAttemptAt),
  createdAt: toIso(row.createdAt),
});

export class WebhookQueue {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #finishedSinceTrim = new Map<string, number>();

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  /** Returns undefined when the profile has been deleted meanwhile. */
  add({ isAllow, ...delivery }: NewDelivery): Waiting | undefined {
    const { changes, lastInsertRowid } = this.#store.run(
      `INSERT INTO webhook_deliveries (profile_id, scan_id, request_id, status, is_allow, created_at, next_attempt_at)
       SELECT id, @scanId, @requestId, 'queued', @isAllow, @now, @now FROM profiles WHERE id = @profileId`,
      { ...delivery, isAllow: Number(isAllow), now: this.#clock() },
    );
    return changes > 0 ? this.#store.get(`${SELECT_WAITING} WHERE seq = ?`, lastInsertRowid) : undefined;
  }

  lengthOf(profileId: string): number {
    return this.#store.count('SELECT total(length) FROM webhook_queues WHERE profile_id = ?', profileId);
  }

  busyProfiles(): string[] {
    const sql = 'SELECT profile_id AS id FROM webhook_queues WHERE length > 0';
    return this.#store.all<{ id: string }>(sql).map(({ id }) => id);
  }

  /** In the order in which they are due. */
  next(profileId: string, count: number): Waiting[] {
    const sql = `${SELECT_WAITING} WHERE profile_id = ? AND status = 'queued' ORDER BY next_attempt_at, seq LIMIT ?`;
    return this.#store.all(sql, profileId, count);
  }

  /** The oldest Allow, or else the oldest. */
  leastNeeded(profileId: string): Waiting | undefined {
    const sql = `${SELECT_WAITING} WHERE profile_id = ? AND status = 'queued' ORDER BY is_allow DESC, seq LIMIT 1`;
    return this.#store.get(sql, profileId);
  }

  beingSent(): Waiting[] {
    return this.#store.all(`${SELECT_WAITING} WHERE status = 'sending'`);
  }

  /** Whether it was still waiting, as for the methods below. */
  markSending({ seq, scanId }: Waiting): boolean {
    const sql = `UPDATE webhook_deliveries SET status = 'sending' WHERE ${STILL_WAITING}`;
    return this.#store.run(sql, { seq, scanId }).changes > 0;
  }

  /** Logs an attempt, and queues the delivery again until `finish` says otherwise. */
  noteAttempt({ seq, scanId }: Waiting, { httpStatus, error, durationMs }: Answer, nextAttemptAt = 0): boolean {
    const failure = error && JSON.stringify({ at: toIso(this.#clock()), httpStatus, error, durationMs });
    const sql = `UPDATE webhook_deliveries SET status = 'queued', next_attempt_at = @nextAttemptAt,
      http_status = @httpStatus, error = @error, duration_ms = @durationMs, attempts = attempts + 1,
      failed_attempts = iif(@failure IS NULL, failed_attempts,
        json_remove(json_insert(failed_attempts, '$[#]', json(@failure)), '$[#-${FAILED_ATTEMPTS_KEPT + 1}]'))
      WHERE ${STILL_WAITING}`;
    return this.#store.run(sql, { seq, scanId, httpStatus, error, durationMs, failure, nextAttemptAt }).changes > 0;
  }

  finish({ seq, scanId, profileId }: Waiting, status: Delivery['status'], error: string | null): boolean {
    const sql = `UPDATE webhook_deliveries SET status = @status, error = @error WHERE ${STILL_WAITING}`;
    this.#trim(profileId);
    return this.#store.run(sql, { seq, scanId, status, error }).changes > 0;
  }

  get({ seq }: Waiting): Delivery {
    return deliveryOf(this.#store.get(`SELECT ${COLUMNS} FROM webhook_deliveries WHERE seq = ?`, seq) as Row);
  }

  list(profileId: string, query: PageQuery): Promise<Page<Delivery>> {
    const request = { columns: COLUMNS, from: 'webhook_deliveries', fields: LIST_FIELDS, orderBy: 'seq DESC' };
    return this.#store.page({ ...request, where: { 'profile_id = ?': profileId } }, query, deliveryOf);
  }

  #trim(profileId: string): void {
    const finished = ((this.#finishedSinceTrim.get(profileId) ?? 0) + 1) % TRIM_EVERY;
    this.#finishedSinceTrim.set(profileId, finished);
    if (finished > 0) return;
    this.#store.run(
      `DELETE FROM webhook_deliveries WHERE seq IN (SELECT seq FROM webhook_deliveries
       WHERE profile_id = ? AND ${IS_FINISHED} ORDER BY seq DESC LIMIT -1 OFFSET ${LOG_LENGTH})`,
      profileId,
    );
  }
}
