import { z } from 'zod';
import type { AuditLog } from '../accounts/audit.js';
import type { Actor } from '../accounts/principal.js';
import { type Clock, toIso } from '../base/clock.js';
import { notFound } from '../base/errors.js';
import type { Page, PageQuery } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Queries } from '../store/queries.js';
import type { Store } from '../store/store.js';

export const allowedHashInputSchema = z.strictObject({
  hash: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[0-9a-f]{64}$/, 'must be a SHA-256 in hex'),
  reason: z.string().max(1000).nullable().default(null),
});

export const allowedHashSchema = z
  .object({
    id: z.string().describe('The hash.'),
    hash: z.string(),
    reason: z.string().nullable(),
    createdAt: z.string(),
  })
  .meta({ id: 'AllowedHash' });
export type AllowedHash = z.infer<typeof allowedHashSchema>;

interface Row {
  readonly hash: string;
  readonly reason: string | null;
  readonly created_at: number;
}

const viewOf = ({ hash, reason, created_at }: Row): AllowedHash => ({
  id: hash,
  hash,
  reason,
  createdAt: toIso(created_at),
});

const SELECT_ONE = 'SELECT * FROM allowed_hashes WHERE account_id = ? AND hash = ?';

export const isHashAllowed = (queries: Queries, accountId: string, hash: string): boolean =>
  queries.get(SELECT_ONE, accountId, hash) !== undefined;

const LIST_FIELDS: ListFields = { text: { reason: 'reason', hash: 'hash' }, values: { createdAt: 'created_at' } };

/** Content that an account vouches for, wherever in a scan it turns up. */
export class AllowedHashes {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #clock: Clock;

  constructor(store: Store, audit: AuditLog, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#clock = clock;
  }

  get(accountId: string, hash: string): AllowedHash {
    const row = this.#store.get<Row>(SELECT_ONE, accountId, hash.toLowerCase());
    if (!row) throw notFound('Allowed hash');
    return viewOf(row);
  }

  list(accountId: string, query: PageQuery): Promise<Page<AllowedHash>> {
    return this.#store.page(
      { from: 'allowed_hashes', where: { 'account_id = ?': accountId }, fields: LIST_FIELDS, orderBy: 'rowid DESC' },
      query,
      viewOf,
    );
  }

  /** Allowing a hash again replaces its reason. */
  create(actor: Actor, { hash, reason }: z.infer<typeof allowedHashInputSchema>): Promise<AllowedHash> {
    return this.#store.write(() => {
      this.#store.run(
        'INSERT OR REPLACE INTO allowed_hashes VALUES (?, ?, ?, ?)',
        actor.account.id,
        hash,
        reason,
        this.#clock(),
      );
      this.#audit.record(actor, 'create', 'allowed_hash', { id: hash }, { reason });
      return this.get(actor.account.id, hash);
    });
  }

  delete(actor: Actor, id: string): Promise<void> {
    return this.#store.write(() => {
      const { hash } = this.get(actor.account.id, id);
      this.#store.run('DELETE FROM allowed_hashes WHERE account_id = ? AND hash = ?', actor.account.id, hash);
      this.#audit.record(actor, 'delete', 'allowed_hash', { id: hash });
    });
  }
}
