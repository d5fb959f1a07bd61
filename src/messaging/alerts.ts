import { hash, randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { AuditLog } from '../accounts/audit.js';
import type { Principal } from '../accounts/principal.js';
import { type Clock, toIso, toIsoOrNull } from '../base/clock.js';
import { notFound, tooLarge } from '../base/errors.js';
import { KB } from '../base/units.js';
import { type Page, pageQuerySchema, searchSchema } from '../base/validation.js';
import { type ListFields, rankOf, searchIn } from '../store/listing.js';
import { whereClause } from '../store/queries.js';
import type { Store } from '../store/store.js';
import { SEVERITIES, type Severity } from './events.js';

const ALERT_TYPES = [
  'alarm',
  'validation_failed',
  'entity_offline',
  'file_held',
  'file_not_held',
  'allowed_file_listed',
  'content_stale',
  'webhook_lost',
  'syslog_overflow',
  'quarantine_full',
  'drop_folder',
  'data_limit',
  'message_refused',
  'workflow',
] as const;
const MAX_MESSAGE_CHARS = 1000;
const MAX_DETAILS_BYTES = 16 * KB;

export const alertSchema = z
  .object({
    id: z.string(),
    type: z.enum(ALERT_TYPES),
    severity: z.enum(SEVERITIES),
    message: z.string(),
    entityId: z.string().nullable(),
    entityName: z.string().nullable(),
    details: z.record(z.string(), z.unknown()),
    count: z.int().describe('How often it has happened. The message and details are those of the last time.'),
    createdAt: z.string(),
    lastAt: z.string(),
    acknowledgedAt: z.string().nullable(),
    acknowledgedBy: z.string().nullable(),
    clearedAt: z.string().nullable().describe('When its cause was over, as when an alarm clears.'),
  })
  .meta({ id: 'Alert' });
export type Alert = z.infer<typeof alertSchema>;

export const alertFilterSchema = z.object({
  search: searchSchema,
  status: z.enum(['open', 'acknowledged', 'cleared']).optional().describe('Open is neither acknowledged nor cleared.'),
  type: z.enum(ALERT_TYPES).optional(),
  severity: z.enum(SEVERITIES).optional(),
  entityId: z.string().optional(),
});
export const alertQuerySchema = pageQuerySchema.extend(alertFilterSchema.shape);
type AlertFilter = z.infer<typeof alertFilterSchema>;

export interface NewAlert {
  readonly type: Alert['type'];
  readonly severity: Severity;
  readonly message: string;
  readonly entity?: { readonly id: string; readonly name: string };
  /** An open alert of the same type, entity and subject counts up, so that one broken device cannot flood the list. */
  readonly subject?: string;
  readonly details: object;
}

type Cause = Pick<NewAlert, 'type' | 'entity' | 'subject'>;

const repeatKeyOf = ({ type, entity, subject }: Cause): string =>
  hash('sha256', JSON.stringify([type, entity?.id, subject]), 'base64url');

export const IS_OPEN_ALERT = 'acknowledged_at IS NULL AND cleared_at IS NULL';
const STATUS_TESTS = {
  open: IS_OPEN_ALERT,
  acknowledged: 'acknowledged_at IS NOT NULL',
  cleared: 'cleared_at IS NOT NULL',
};

const COLUMNS = `id, type, severity, message, entity_id AS entityId, entity_name AS entityName, details, count,
  created_at AS createdAt, last_at AS lastAt, acknowledged_at AS acknowledgedAt, acknowledged_by AS acknowledgedBy,
  cleared_at AS clearedAt`;

interface Row extends Omit<Alert, 'details' | 'createdAt' | 'lastAt' | 'acknowledgedAt' | 'clearedAt'> {
  readonly details: string;
  readonly createdAt: number;
  readonly lastAt: number;
  readonly acknowledgedAt: number | null;
  readonly clearedAt: number | null;
}

const alertOf = (row: Row): Alert => ({
  ...row,
  details: JSON.parse(row.details) as Alert['details'],
  createdAt: toIso(row.createdAt),
  lastAt: toIso(row.lastAt),
  acknowledgedAt: toIsoOrNull(row.acknowledgedAt),
  clearedAt: toIsoOrNull(row.clearedAt),
});

export const SEVERITY_RANK = rankOf('severity', SEVERITIES);

const LIST_FIELDS: ListFields = {
  text: { message: 'message', entityName: 'entity_name', type: 'type' },
  values: {
    severity: SEVERITY_RANK,
    count: 'count',
    lastAt: 'last_at',
    acknowledgedAt: 'acknowledged_at',
    createdAt: 'created_at',
  },
};

const matching = (accountId: string, filter: AlertFilter): Record<string, unknown> => ({
  'account_id = ?': accountId,
  ...(filter.status && { [`(${STATUS_TESTS[filter.status]}) = ?`]: 1 }),
  'type = ?': filter.type,
  'severity = ?': filter.severity,
  'entity_id = ?': filter.entityId,
  ...searchIn(LIST_FIELDS, filter.search),
});

export class Alerts {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #clock: Clock;
  #listener: ((accountId: string, id: string) => void) | undefined;
  #clearListener: ((accountId: string, id: string, message: string) => void) | undefined;

  constructor(store: Store, audit: AuditLog, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#clock = clock;
  }

  /** `listener` runs inside the write, also when an alert counts up. */
  onRaise(listener: (accountId: string, id: string) => void): void {
    this.#listener = listener;
  }

  /** `listener` runs inside the write. */
  onClear(listener: (accountId: string, id: string, message: string) => void): void {
    this.#clearListener = listener;
  }

  /** Inside a write. Returns the alert's id. */
  raise(accountId: string, { type, severity, message, entity, subject, details }: NewAlert): string {
    const json = JSON.stringify(details);
    if (Buffer.byteLength(json) > MAX_DETAILS_BYTES) {
      throw tooLarge(`An alert's details hold at most ${MAX_DETAILS_BYTES / KB} KB.`);
    }
    const sql = `INSERT INTO alerts
                   (id, account_id, type, severity, message, entity_id, entity_name, details, repeat_key, created_at, last_at)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                 ON CONFLICT (account_id, repeat_key) WHERE acknowledged_at IS NULL DO UPDATE
                 SET count = count + 1, message = excluded.message, details = excluded.details, last_at = excluded.last_at,
                     severity = excluded.severity, cleared_at = NULL
                 RETURNING id`;
    const repeatKey = repeatKeyOf({ type, entity, subject });
    const now = this.#clock();
    const rows = this.#store.all<{ id: string }>(
      sql,
      ...[randomUUID(), accountId, type, severity, message.slice(0, MAX_MESSAGE_CHARS)],
      ...[entity?.id ?? null, entity?.name ?? null, json, repeatKey, now, now],
    );
    const id = String(rows[0]?.id);
    this.#listener?.(accountId, id);
    return id;
  }

  /** Inside a write: what it told of is over. */
  clear(id: string, message: string): void {
    const sql = 'UPDATE alerts SET cleared_at = ? WHERE id = ? RETURNING account_id AS accountId';
    const [row] = this.#store.all<{ accountId: string }>(sql, this.#clock(), id);
    if (row) this.#clearListener?.(row.accountId, id, message);
  }

  /** As `clear`, for the open alert of a cause, if there is one. */
  clearOpen(accountId: string, cause: Cause): void {
    const sql = `UPDATE alerts SET cleared_at = ? WHERE account_id = ? AND repeat_key = ? AND ${IS_OPEN_ALERT}`;
    this.#store.run(sql, this.#clock(), accountId, repeatKeyOf(cause));
  }

  get(accountId: string, id: string): Alert {
    const row = this.#store.get<Row>(`SELECT ${COLUMNS} FROM alerts WHERE id = ? AND account_id = ?`, id, accountId);
    if (!row) throw notFound('Alert');
    return alertOf(row);
  }

  list(accountId: string, query: z.infer<typeof alertQuerySchema>): Promise<Page<Alert>> {
    const where = matching(accountId, query);
    const request = { columns: COLUMNS, from: 'alerts', where, fields: LIST_FIELDS, orderBy: 'last_at DESC, seq DESC' };
    return this.#store.page(request, query, alertOf);
  }

  acknowledge(principal: Principal, id: string): Promise<Alert> {
    return this.#store.write(() => {
      const { type } = this.get(principal.account.id, id);
      if (this.#acknowledge(principal, { 'id = ?': id }) > 0) {
        this.#audit.record(principal, 'acknowledge', 'alert', { id }, { type });
      }
      return this.get(principal.account.id, id);
    });
  }

  /** Resolves to how many of those that match were unacknowledged. */
  acknowledgeAll(principal: Principal, filter: AlertFilter): Promise<number> {
    return this.#store.write(() => {
      const count = this.#acknowledge(principal, matching(principal.account.id, filter));
      this.#audit.record(principal, 'acknowledge', 'alert', {}, { count, ...filter });
      return count;
    });
  }

  delete(principal: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const { type } = this.get(principal.account.id, id);
      this.#store.run('DELETE FROM alerts WHERE id = ?', id);
      this.#audit.record(principal, 'delete', 'alert', { id }, { type });
    });
  }

  #acknowledge({ user, key }: Principal, tests: Record<string, unknown>): number {
    const { where, parameters } = whereClause(tests);
    const sql = `UPDATE alerts SET acknowledged_at = ?, acknowledged_by = ? WHERE ${where} AND acknowledged_at IS NULL`;
    return this.#store.run(sql, this.#clock(), user?.email ?? key?.name ?? null, ...parameters).changes;
  }
}
