// Delivery. A message is taken from an inbox inside a write, and writes run one at a time, so no two pollers get it.
import { z } from 'zod';
import { tooManyRequests } from '../accounts/rate-limiter.js';
import { type Clock, toIsoOrNull } from '../base/clock.js';
import { MB, SECOND_MS } from '../base/units.js';
import type { Store } from '../store/store.js';
import { type EntityLookup, type EntityRow, entityTail } from './entity-lookup.js';
import { parseMessageId } from './message-id.js';
import { type MessageRow, messageJson } from './stored-message.js';

export const MAX_CHECK_LIMIT = 1000;
const MAX_CHECK_CHARS = 8 * MB;
const MAX_WAIT_SECONDS = 300;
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

type DueRow = MessageRow & { readonly expires_at: number | null };

const PENDING = 'deliveries INDEXED BY pending_deliveries';
const IS_LIVE = "entity_no = @no AND status = 'pending' AND coalesce(expires_at, 1e18) > @now";
const IS_DUE = `${IS_LIVE} AND coalesce(leased_until, 0) <= @now`;

export class Inboxes {
  readonly #store: Store;
  readonly #entityLookup: EntityLookup;
  readonly #clock: Clock;
  /** How to wake the polls that wait, by entity. */
  readonly #waiters = new Map<number, Set<() => void>>();
  #isClosing = false;

  constructor(store: Store, entityLookup: EntityLookup, clock: Clock) {
    this.#store = store;
    this.#entityLookup = entityLookup;
    this.#clock = clock;
  }

  /** Inside a write. */
  add(seq: number, recipients: ReadonlySet<number>, expiresAt: number | undefined): void {
    if (recipients.size === 0) return;
    for (const no of recipients) {
      this.#store.run("INSERT INTO deliveries VALUES (?, ?, 'pending', ?, NULL)", seq, no, expiresAt ?? null);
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
    const sql = `UPDATE deliveries SET status = 'delivered'
                 WHERE message_seq = @seq AND entity_no = @no AND status != 'delivered' AND leased_until IS NOT NULL
                   AND (SELECT received_at FROM messages WHERE seq = @seq) = @receivedAt`;
    const keys = ids.flatMap((id) => parseMessageId(id) ?? []);
    return this.#store.write(() => keys.reduce((sum, key) => sum + this.#store.run(sql, { ...key, no }).changes, 0));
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
    for (const no of this.#waiters.keys()) this.#wake(no);
  }

  #take({ no, name }: EntityRow, { limit, ack, lease }: Check): string[] {
    const now = this.#clock();
    const sql = `SELECT messages.*, expires_at FROM ${PENDING} JOIN messages ON seq = message_seq
                 WHERE ${IS_DUE} ORDER BY message_seq LIMIT @limit`;
    const rows = this.#store.allUpTo<DueRow>(MAX_CHECK_CHARS, (row) => row.data.length, sql, { no, now, limit });
    const leasedUntil = ack ? now + Math.ceil(lease * SECOND_MS) : null;
    const update = 'UPDATE deliveries SET status = ?, leased_until = ? WHERE message_seq = ? AND entity_no = ?';
    return rows.map((row) => {
      this.#store.run(update, ack ? 'pending' : 'delivered', leasedUntil, row.seq, no);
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
    for (const wake of this.#waiters.get(no) ?? []) wake();
  }

  #nextChange(no: number, timeoutMs: number, signal: AbortSignal): Promise<void> {
    const waiters = this.#waiters.get(no) ?? new Set();
    if (waiters.size >= MAX_WAITERS_PER_ENTITY) {
      throw tooManyRequests(
        'rate_limited',
        `An entity has at most ${MAX_WAITERS_PER_ENTITY} waiting polls.`,
        SECOND_MS,
      );
    }
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        waiters.delete(wake);
        if (waiters.size === 0) this.#waiters.delete(no);
        resolve();
      };
      const timer = setTimeout(wake, Math.ceil(timeoutMs));
      signal.addEventListener('abort', wake);
      this.#waiters.set(no, waiters.add(wake));
    });
  }
}
