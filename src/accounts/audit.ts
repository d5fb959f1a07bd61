import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { type Clock, toIso } from '../base/clock.js';
import { instantSchema, type Page, pageQuerySchema, searchSchema } from '../base/validation.js';
import { type ListFields, searchIn } from '../store/listing.js';
import type { Prunable } from '../store/prune.js';
import { whereClause } from '../store/queries.js';
import type { Store } from '../store/store.js';
import type { Actor } from './principal.js';

export const auditEntrySchema = z
  .object({
    id: z.string(),
    action: z.string(),
    resourceType: z.string(),
    resourceId: z.string().nullable(),
    resourceName: z.string().nullable(),
    userEmail: z.string().nullable(),
    timestamp: z.string(),
    details: z
      .record(z.string(), z.unknown())
      .describe(
        '`keyName` is the key that acted. `changes` has each changed field as `{from, to}`, or as `{hidden: true}`.',
      ),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof auditEntrySchema>;

export const auditFilterSchema = z.object({
  search: searchSchema,
  action: z.string().trim().toLowerCase().max(200).optional(),
  resourceType: z.string().trim().toLowerCase().max(200).optional(),
  from: instantSchema.optional(),
  to: instantSchema.optional(),
});
export const auditQuerySchema = pageQuerySchema.extend(auditFilterSchema.shape);
type AuditFilter = z.infer<typeof auditFilterSchema>;

const LIST_FIELDS: ListFields = {
  text: {
    who: "coalesce(user_email, details ->> 'keyName')",
    action: 'action',
    resourceType: 'resource_type',
    resourceName: 'coalesce(resource_name, resource_id)',
    details: "json_remove(details, '$.keyId', '$.keyName')",
  },
  values: { timestamp: 'created_at' },
};

const matching = (accountId: string, filter: AuditFilter): Record<string, unknown> => ({
  'account_id = ?': accountId,
  'action = ?': filter.action || undefined,
  'resource_type = ?': filter.resourceType || undefined,
  'created_at >= ?': filter.from,
  'created_at < ?': filter.to,
  ...searchIn(LIST_FIELDS, filter.search),
});

export const PRUNABLE_AUDIT_LOG: Prunable = { table: 'audit_log', timeColumn: 'created_at' };

export interface AuditRow {
  readonly seq: number;
  readonly id: string;
  readonly action: string;
  readonly resource_type: string;
  readonly resource_id: string | null;
  readonly resource_name: string | null;
  readonly user_email: string | null;
  readonly details: string;
  readonly created_at: number;
}

export const auditEntryOf = (row: AuditRow): AuditEntry => ({
  id: row.id,
  action: row.action,
  resourceType: row.resource_type,
  resourceId: row.resource_id,
  resourceName: row.resource_name,
  userEmail: row.user_email,
  timestamp: toIso(row.created_at),
  details: JSON.parse(row.details) as AuditEntry['details'],
});

/** Entries are written on every plan; the plan decides only whether the account can read them. */
export class AuditLog {
  readonly #store: Store;
  readonly #clock: Clock;
  #listener: ((accountId: string, entry: AuditEntry) => void) | undefined;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  /** `listener` runs inside the write. */
  onRecord(listener: (accountId: string, entry: AuditEntry) => void): void {
    this.#listener = listener;
  }

  /** Inside the write that it describes. `details` must hold no secret; for an edit, they come from `changesBetween`. */
  record(
    { account, key, user }: Actor,
    action: string,
    resourceType: string,
    resource: { readonly id?: string; readonly name?: string } = {},
    details: object = {},
  ): void {
    const row = this.#store.get<AuditRow>(
      `INSERT INTO audit_log (id, account_id, action, resource_type, resource_id, resource_name, user_email, details, created_at)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
      randomUUID(),
      account.id,
      action,
      resourceType,
      resource.id ?? null,
      resource.name ?? null,
      user?.email ?? null,
      JSON.stringify({ ...details, keyId: key?.id, keyName: key?.name }),
      this.#clock(),
    );
    this.#listener?.(account.id, auditEntryOf(row as AuditRow));
  }

  /** Every entry that is stored now, newest first, a page at a time. */
  async *pages(accountId: string, filter: AuditFilter, size: number): AsyncGenerator<AuditRow[]> {
    for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before !== undefined; ) {
      const { where, parameters } = whereClause({ ...matching(accountId, filter), 'seq < ?': before });
      const sql = `SELECT * FROM audit_log WHERE ${where} ORDER BY seq DESC LIMIT ?`;
      const rows: AuditRow[] = await this.#store.read<AuditRow>(sql, ...parameters, size);
      before = rows.at(-1)?.seq;
      if (rows.length > 0) yield rows;
    }
  }

  list(accountId: string, query: z.infer<typeof auditQuerySchema>): Promise<Page<AuditEntry>> {
    const where = matching(accountId, query);
    return this.#store.page(
      { from: 'audit_log', where, fields: LIST_FIELDS, orderBy: 'seq DESC' },
      query,
      auditEntryOf,
    );
  }
}
