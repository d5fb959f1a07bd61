// Delivery. A message is taken from an inbox inside a write, and writes run one at a time, so no two pollers get it.
import { z } from 'zod';
import { tooManyRequests } from '../accounts/rate-limiter.js';
import { type Clock, toIsoOrNull } from '../base/clock.js';
import { MB, SECOND_MS } from '../base/units.js';
import type { Store } from '../store/store.js';
import { requestNumberOf } from './answers.js';
import { type EntityLookup, type EntityRow, entityTail } from './entity-lookup.js';
import { parseMessageId } from './message-id.js';
import { type MessageRow, messageJson } from './stored-message.js';
import { Watchers } from './watchers.js';

export const MAX_CHECK_LIMIT = 1000;
const MAX_CHECK_CHARS = 8 * MB;
export const MAX_WAIT_SECONDS = 300;
const MAX_LEASE_SECONDS = 3600;
const MAX_WAITERS_PER_ENTITY = 64;
const EXPIRY_SLICE = 5000;

const capped = (max: number): z.ZodType<number, number> =>
  z
    .number()
    .transform((value) => Math.min(value, max))
    .describe(`Capped at ${max}.`);

export const checkQuerySchema = z.object({
  limit: z.coerce.number().int().min(1).default(1).pipe(capped(MAX_CHECK_LIMIT)),
  wait: z.coerce.number().min(0).default(0).describe('Seconds to wait for a message.').pipe(capped(MAX_WAIT_SECONDS)),
  lease: z.coerce.number().positive().max(MAX_LEASE_SECONDS).default(60).describe('With `ack`: seconds of the lease.'),
});

export interface Check extends z.infer<typeof checkQuerySchema> {
  readonly ack: boolean;
}

/** The request that is asking. */
export interface Poller {
  signal(): AbortSignal;
  isGone(): boolean;
  /** Throws if its key no longer allows it to poll. */
  assertAllowed(): void;
}

/** A message that waits in an inbox. */
export interface Waiting {
  readonly seq: number;
  /** What the device gives as `replyTo`. It fits a signed 32-bit integer. */
  readonly requestNumber: number;
  /** Compact JSON text. */
  readonly data: string;
  readonly expiresAt: number | null;
}

type DueRow = MessageRow & { readonly expires_at: number | null };

const PENDING = 'deliveries INDEXED BY pending_deliveries';
const IS_LIVE = "entity_no = @no AND status = 'pending' AND coalesce(expires_at, 1e18) > @now";
const IS_DUE = `${IS_LIVE} AND coalesce(leased_until, 0) <= @now`;
const DELIVER = `UPDATE deliveries SET status = 'delivered', delivered_at = @now
                 WHERE message_seq = @seq AND entity_no = @no AND status != 'delivered'`;

export class Inboxes {
  readonly #store: Store;
  readonly #entityLookup: EntityLookup;
  readonly #clock: Clock;
  readonly #polls = new Watchers();
  readonly #connections = new Watchers();
  #isClosing = false;

  constructor(store: Store, entityLookup: EntityLookup, clock: Clock) {
    this.#store = store;
    this.#entityLookup = entityLookup;
    this.#clock = clock;
  }

  get isClosing(): boolean {
    return this.#isClosing;
  }

  /** Inside a write. */
  add(seq: number, recipients: ReadonlySet<number>, expiresAt: number | undefined): void {
    if (recipients.size === 0) return;
    for (const no of recipients) {
      this.#store.run("INSERT INTO deliveries VALUES (?, ?, 'pending', ?, NULL, NULL)", seq, no, expiresAt ?? null);
    }
    this.#store.afterCommit(() => {
      for (const no of recipients) this.#wake(no);
    });
  }

  /** Inside the write that deletes the entity. */
  close(no: number): void {
    this.#store.run(`UPDATE ${PENDING} SET status = 'dropped' WHERE entity_no = ? AND status = 'pending'`, no);
    this.#store.afterCommit(() => this.#wake(no));
  }

  /** Calls `changed` after each commit that adds to the inbox or deletes the entity. Returns how to stop. */
  watch({ no }: Pick<EntityRow, 'no'>, changed: () => void): () => void {
    return this.#connections.add(no, changed);
  }

  /** The oldest messages past `afterSeq`, leased ones too. They stay in the inbox until `markDelivered`. */
  peek({ no }: Pick<EntityRow, 'no'>, afterSeq: number, limit: number): Waiting[] {
    const sql = `SELECT seq, data, expires_at AS expiresAt FROM ${PENDING} JOIN messages ON seq = message_seq
                 WHERE ${IS_LIVE} AND message_seq > @afterSeq ORDER BY message_seq LIMIT @limit`;
    const parameters = { no, now: this.#clock(), afterSeq, limit };
    return this.#store
      .allUpTo<Omit<Waiting, 'requestNumber'>>(MAX_CHECK_CHARS, (row) => row.data.length, sql, parameters)
      .map((row) => ({ ...row, requestNumber: requestNumberOf(row.seq) }));
  }

  /** Inside a write. Takes a message out of the inbox. Repeating it is harmless. */
  markDelivered({ no }: Pick<EntityRow, 'no'>, seq: number): void {
    this.#store.run(DELIVER, { seq, no, now: this.#clock() });
  }

  /** The oldest messages that are due, each as JSON text. */
  async check(entity: EntityRow, check: Check, poller: Poller): Promise<string[]> {
    const deadline = performance.now() + check.wait * SECOND_MS;
    for (;;) {
      // Most polls find nothing, and those need no commit.
      if (this.#store.get(`SELECT 1 FROM ${PENDING} WHERE ${IS_DUE}`, { no: entity.no, now: this.#clock() })) {
        const taken = await this.#store.write(() => (poller.isGone() ? [] : this.#take(entity, check)));
        if (taken.length > 0 || poller.isGone()) return taken;
        continue;
      }
      const waitMs = deadline - performance.now();
      if (waitMs <= 0 || this.#isClosing) return [];
      await this.#nextChange(entity.no, Math.min(waitMs, this.#untilLeaseEnds(entity.no)), poller.signal());
      if (poller.isGone()) return [];
      poller.assertAllowed();
    }
  }

  /** Resolves to how many leases it ended. Repeating it is harmless. */
  acknowledge({ no }: EntityRow, ids: readonly string[]): Promise<number> {
    const sql = `${DELIVER} AND leased_until IS NOT NULL
                 AND (SELECT received_at FROM messages WHERE seq = @seq) = @receivedAt`;
    const now = this.#clock();
    const keys = ids.flatMap((id) => parseMessageId(id) ?? []);
    return this.#store.write(() =>
      keys.reduce((sum, key) => sum + this.#store.run(sql, { ...key, no, now }).changes, 0),
    );
  }

  /** Polls skip what has expired anyway; this keeps them from having to. */
  async expire(): Promise<void> {
    const stale = `SELECT message_seq, entity_no FROM deliveries WHERE status = 'pending' AND expires_at <= ? LIMIT ?`;
    const sql = `UPDATE deliveries SET status = 'expired' WHERE (message_seq, entity_no) IN (${stale})`;
    while (this.#store.get(stale, this.#clock(), 1)) {
      await this.#store.write(() => this.#store.run(sql, this.#clock(), EXPIRY_SLICE));
    }
  }

  /** At shutdown: the polls that wait are answered now, and no more wait. */
  endWaits(): void {
    this.#isClosing = true;
    this.#polls.notifyAll();
  }

  #take({ no, name }: EntityRow, { limit, ack, lease }: Check): string[] {
    const now = this.#clock();
    const sql = `SELECT messages.*, expires_at FROM ${PENDING} JOIN messages ON seq = message_seq
                 WHERE ${IS_DUE} ORDER BY message_seq LIMIT @limit`;
    const rows = this.#store.allUpTo<DueRow>(MAX_CHECK_CHARS, (row) => row.data.length, sql, { no, now, limit });
    const leasedUntil = now + Math.ceil(lease * SECOND_MS);
    const leaseOut = 'UPDATE deliveries SET leased_until = ? WHERE message_seq = ? AND entity_no = ?';
    return rows.map((row) => {
      if (ack) this.#store.run(leaseOut, leasedUntil, row.seq, no);
      else this.#store.run(DELIVER, { seq: row.seq, no, now });
      const expiry = { expires_at: toIsoOrNull(row.expires_at) ?? undefined };
      return messageJson(this.#entityLookup, { ...row, dest: entityTail(name) }, expiry);
    });
  }

  #untilLeaseEnds(no: number): number {
    const now = this.#clock();
    const endsAt = this.#store.count(`SELECT min(leased_until) FROM ${PENDING} WHERE ${IS_LIVE}`, { no, now });
    return endsAt === 0 ? Infinity : endsAt - now;
  }

  #wake(no: number): void {
    this.#polls.notify(no);
    this.#connections.notify(no);
  }

  #nextChange(no: number, timeoutMs: number, signal: AbortSignal): Promise<void> {
    if (this.#polls.count(no) >= MAX_WAITERS_PER_ENTITY) {
      throw tooManyRequests(
        'rate_limited',
        `An entity has at most ${MAX_WAITERS_PER_ENTITY} waiting polls.`,
        SECOND_MS,
      );
    }
    return this.#polls.next(no, timeoutMs, signal);
  }
}
