import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { addressMatcher, isAddressRange, plainAddress } from '../base/addresses.js';
import { type Clock, toIso, toIsoOrNull } from '../base/clock.js';
import { conflict, invalid, notFound, Refusal } from '../base/errors.js';
import { instantSchema, type Page, type PageQuery } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';
import type { AuditLog } from './audit.js';
import { changesBetween } from './audit-changes.js';
import type { Permission } from './permissions.js';
import { type Account, type Actor, type Principal, requireFeature } from './principal.js';

const MAX_BLOCKED_IPS = 10_000;
const YEAR_MINUTES = 366 * 24 * 60;

export const blockedIpChangesSchema = z
  .strictObject({ reason: z.string().max(1000).nullable(), expiresAt: instantSchema.nullable() })
  .partial();
export const blockedIpInputSchema = blockedIpChangesSchema.extend({
  ip: z.string().trim().refine(isAddressRange, 'must be an IP address or a CIDR range'),
});
type BlockedIpInput = z.infer<typeof blockedIpInputSchema>;

export const blockedIpSchema = z
  .object({
    id: z.string(),
    ip: z.string(),
    reason: z.string().nullable(),
    automatic: z.boolean(),
    expiresAt: z.string().nullable(),
    createdAt: z.string(),
  })
  .meta({ id: 'BlockedIp' });
export type BlockedIp = z.infer<typeof blockedIpSchema>;

export const autoBlockSchema = z.strictObject({
  enabled: z.boolean(),
  threshold: z.int().min(1).max(10_000).describe('Malicious verdicts from one address.'),
  windowMinutes: z.int().min(1).max(YEAR_MINUTES),
  blockMinutes: z.int().min(1).max(YEAR_MINUTES).nullable().describe('Null blocks until the entry is deleted.'),
});
export type AutoBlock = z.infer<typeof autoBlockSchema>;

/** Off, because an appliance is usually called by one gateway on behalf of everyone. */
const DEFAULT_AUTO_BLOCK: AutoBlock = { enabled: false, threshold: 5, windowMinutes: 60, blockMinutes: 24 * 60 };

interface Row {
  readonly id: string;
  readonly ip: string;
  readonly reason: string | null;
  readonly is_automatic: number;
  readonly expires_at: number | null;
  readonly created_at: number;
}

const viewOf = (row: Row): BlockedIp => ({
  id: row.id,
  ip: row.ip,
  reason: row.reason,
  automatic: row.is_automatic === 1,
  expiresAt: toIsoOrNull(row.expires_at),
  createdAt: toIso(row.created_at),
});

/** What a blocked address cannot do. The rest is management, which stays open so that a block can be lifted. */
export const BLOCKED_PERMISSIONS: ReadonlySet<string> = new Set<Permission>([
  'scan:Write',
  'scan:Read',
  'entity:WriteMessages',
  'entity:CheckMessages',
  'message:Write',
  'file:Write',
  'workflow:Run',
]);

const IN_FORCE = 'coalesce(expires_at, 1e18) > ?';

const LIST_FIELDS: ListFields = {
  text: { ip: 'ip', reason: 'reason' },
  values: { automatic: 'is_automatic', expiresAt: 'expires_at', createdAt: 'created_at' },
};

export class BlockedIps {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #clock: Clock;
  readonly #matchers = new Map<string, { matches: (address: string) => boolean; validUntil: number }>();

  constructor(store: Store, audit: AuditLog, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#clock = clock;
  }

  assertNotBlocked(account: Account, address: string): void {
    if (!this.#matcherFor(account.id)(address)) return;
    throw new Refusal(403, 'ip_blocked', `This account has blocked the address ${address}.`);
  }

  /** Blocks outlast a move to a plan without the feature, so the account can still see and lift those. */
  assertManageable(account: Account): void {
    const sql = `SELECT 1 FROM blocked_ips WHERE account_id = ? AND ${IN_FORCE}`;
    if (!this.#store.get(sql, account.id, this.#clock())) requireFeature(account, 'blockedIps');
  }

  get(accountId: string, id: string): BlockedIp {
    return viewOf(this.#row(accountId, id));
  }

  list(accountId: string, query: PageQuery): Promise<Page<BlockedIp>> {
    const where = { 'account_id = ?': accountId, [IN_FORCE]: this.#clock() };
    return this.#store.page({ from: 'blocked_ips', where, fields: LIST_FIELDS, orderBy: 'rowid DESC' }, query, viewOf);
  }

  create(actor: Principal, input: BlockedIpInput): Promise<BlockedIp> {
    return this.#store.write(() => {
      this.#assertAllowed(actor, input);
      const entry = this.insert(actor, input, false);
      if (!entry) throw conflict(`${input.ip} is blocked already, or the list has reached ${MAX_BLOCKED_IPS} entries.`);
      return entry;
    });
  }

  /** Inside a write. Returns undefined when the address is listed already or the list is full. */
  insert(
    actor: Actor,
    { ip, reason = null, expiresAt = null }: BlockedIpInput,
    isAutomatic: boolean,
  ): BlockedIp | undefined {
    const accountId = actor.account.id;
    const now = this.#clock();
    this.#store.run('DELETE FROM blocked_ips WHERE account_id = ? AND expires_at <= ?', accountId, now);
    if (this.#store.count('SELECT count(*) FROM blocked_ips WHERE account_id = ?', accountId) >= MAX_BLOCKED_IPS) {
      return undefined;
    }
    const id = randomUUID();
    const values = [id, accountId, plainAddress(ip).toLowerCase(), reason, Number(isAutomatic), expiresAt, now];
    if (this.#store.run('INSERT OR IGNORE INTO blocked_ips VALUES (?, ?, ?, ?, ?, ?, ?)', ...values).changes === 0) {
      return undefined;
    }
    this.#changed(actor, 'create', { id, ip }, { reason, automatic: isAutomatic });
    return this.get(accountId, id);
  }

  update(actor: Principal, id: string, changes: z.infer<typeof blockedIpChangesSchema>): Promise<BlockedIp> {
    return this.#store.write(() => {
      const row = this.#row(actor.account.id, id);
      this.#assertAllowed(actor, changes);
      const { reason = row.reason, expiresAt = row.expires_at } = changes;
      this.#store.run('UPDATE blocked_ips SET reason = ?, expires_at = ? WHERE id = ?', reason, expiresAt, id);
      const after = this.get(actor.account.id, id);
      this.#changed(actor, 'update', row, changesBetween(viewOf(row), after));
      return after;
    });
  }

  delete(actor: Actor, id: string): Promise<void> {
    return this.#store.write(() => {
      const row = this.#row(actor.account.id, id);
      this.#store.run('DELETE FROM blocked_ips WHERE id = ?', id);
      this.#changed(actor, 'delete', row);
    });
  }

  autoBlock(accountId: string): AutoBlock {
    const row = this.#store.get<{ auto_block: string | null }>(
      'SELECT auto_block FROM accounts WHERE id = ?',
      accountId,
    );
    return { ...DEFAULT_AUTO_BLOCK, ...(JSON.parse(row?.auto_block ?? '{}') as Partial<AutoBlock>) };
  }

  setAutoBlock(actor: Actor, changes: Partial<AutoBlock>): Promise<AutoBlock> {
    return this.#store.write(() => {
      const before = this.autoBlock(actor.account.id);
      const settings = { ...before, ...changes };
      this.#store.run('UPDATE accounts SET auto_block = ? WHERE id = ?', JSON.stringify(settings), actor.account.id);
      this.#audit.record(actor, 'update', 'auto_block', {}, changesBetween(before, settings));
      return settings;
    });
  }

  #assertAllowed({ account }: Principal, { expiresAt }: Pick<BlockedIpInput, 'expiresAt'>): void {
    requireFeature(account, 'blockedIps');
    if ((expiresAt ?? Infinity) <= this.#clock()) throw invalid('expiresAt: must lie in the future');
  }

  #changed(actor: Actor, action: string, { id, ip }: Pick<Row, 'id' | 'ip'>, details?: object): void {
    this.#audit.record(actor, action, 'blocked_ip', { id, name: ip }, details);
    this.#store.afterCommit(() => this.#matchers.delete(actor.account.id));
  }

  #row(accountId: string, id: string): Row {
    const row = this.#store.get<Row>('SELECT * FROM blocked_ips WHERE id = ? AND account_id = ?', id, accountId);
    if (!row) throw notFound('Blocked IP');
    return row;
  }

  #matcherFor(accountId: string): (address: string) => boolean {
    const now = this.#clock();
    const cached = this.#matchers.get(accountId);
    if (cached && now < cached.validUntil) return cached.matches;
    const rows = this.#store.all<Row>(`SELECT * FROM blocked_ips WHERE account_id = ? AND ${IN_FORCE}`, accountId, now);
    const matches = addressMatcher(rows.map((row) => row.ip));
    this.#matchers.set(accountId, { matches, validUntil: Math.min(...rows.map((row) => row.expires_at ?? Infinity)) });
    return matches;
  }
}
