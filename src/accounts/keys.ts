import { hash, randomBytes, randomUUID } from 'node:crypto';
import { z } from 'zod';
import { type Clock, toIso, toIsoOrNull } from '../base/clock.js';
import { conflict, forbidden, invalid, notFound } from '../base/errors.js';
import { nameSchema, type Page, type PageQuery } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';
import type { AuditLog } from './audit.js';
import { changesBetween } from './audit-changes.js';
import { confirmedRoleOf, ownerIdFor } from './key-owners.js';
import { writeKeepingAdmin } from './last-admin.js';
import { type Actor, chosenProfileId, type Principal, requireOperator } from './principal.js';
import type { Roles } from './roles.js';

const HINT_CHARS = 4;

export const keyChangesSchema = z
  .strictObject({
    name: nameSchema,
    role: nameSchema,
    profileId: z.string().nullable().describe("Null for the account's default."),
    profileLocked: z.boolean().describe('Refuses, with 403, a request that names another profile.'),
  })
  .partial();
export const keyInputSchema = keyChangesSchema.extend({
  name: nameSchema,
  role: nameSchema.default('scanner'),
  operator: z.boolean().optional().describe('Only the operator can make another operator key.'),
});

export const keySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    hint: z.string().describe("The key's last characters."),
    role: z.string(),
    profileId: z.string().nullable(),
    profileLocked: z.boolean(),
    entityId: z.string().nullable(),
    operator: z.boolean(),
    owner: z
      .object({ id: z.string(), email: z.string().nullable().describe('Null once deleted.'), confirmed: z.boolean() })
      .nullable()
      .describe("The provider's user who made or last rotated it. While they are not confirmed, it can only scan."),
    createdAt: z.string(),
    rotatedAt: z.string().nullable(),
  })
  .meta({ id: 'ApiKey' });
export const issuedKeySchema = keySchema.extend({ apiKey: z.string().describe('Shown only this once.') });
export type Key = z.infer<typeof keySchema>;
export type IssuedKey = z.infer<typeof issuedKeySchema>;

export interface KeyRow {
  readonly id: string;
  readonly account_id: string;
  readonly name: string;
  readonly hint: string;
  readonly role: string;
  readonly profile_id: string | null;
  readonly is_profile_locked: number;
  readonly entity_id: string | null;
  readonly owner_id: string | null;
  readonly is_operator: number;
  readonly created_at: number;
  readonly rotated_at: number | null;
}

export interface NewKey {
  readonly accountId: string;
  readonly name: string;
  readonly roleId: string;
  readonly profileId?: string | null;
  readonly profileLocked?: boolean;
  /** A key passes on its owner, and its lock to a profile. */
  readonly issuer?: Principal;
  readonly entityId?: string;
  readonly isOperator?: boolean;
  /** Default: a random one. */
  readonly token?: string;
}

/** What keys need to know of scan profiles, which belong to a higher area. */
export interface ProfileDirectory {
  /** The id of the account's default profile, or of the given one. Throws a 404 when the account has none such. */
  idOf(accountId: string, profileId?: string): string;
}

/** Tokens hold 256 random bits, so a fast hash is as good as a slow one. */
export const hashOf = (token: string): string => hash('sha256', token);
const newToken = (): string => `sp_${randomBytes(32).toString('base64url')}`;

/** A locked key must not come by another that is free of its lock. */
function assertWithinLock(principal: Principal, profileId: string | null, isLocked: boolean): void {
  chosenProfileId(principal, profileId);
  if (principal.isProfileLocked && !isLocked) {
    throw forbidden('This key is locked to its profile, so it can manage only keys that are locked to it too.');
  }
}

const LIST_FIELDS: ListFields = {
  text: { name: 'name', hint: 'hint', role: 'coalesce((SELECT name FROM roles WHERE roles.id = role), role)' },
  values: { createdAt: 'created_at', rotatedAt: 'rotated_at' },
};

export class Keys {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #roles: Roles;
  readonly #profiles: ProfileDirectory;
  readonly #clock: Clock;

  constructor(store: Store, audit: AuditLog, roles: Roles, profiles: ProfileDirectory, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#roles = roles;
    this.#profiles = profiles;
    this.#clock = clock;
  }

  findByHash(tokenHash: string): KeyRow | undefined {
    return this.#store.get<KeyRow>('SELECT * FROM api_keys WHERE token_hash = ?', tokenHash);
  }

  ofEntity(entityId: string): Key | undefined {
    const row = this.#store.get<KeyRow>('SELECT * FROM api_keys WHERE entity_id = ?', entityId);
    return row && this.#shape(row);
  }

  /** Inside a write, with no check of the caller and no audit entry. */
  updateOfEntity(entityId: string, name: string, roleId: string | undefined): void {
    const sql = 'UPDATE api_keys SET name = ?, role = coalesce(?, role) WHERE entity_id = ?';
    this.#store.run(sql, name, roleId ?? null, entityId);
  }

  /** Inside a write, with no check of the caller and no audit entry. */
  deleteOfEntity(entityId: string): void {
    this.#store.run('DELETE FROM api_keys WHERE entity_id = ?', entityId);
  }

  get(accountId: string, id: string): Key {
    return this.#shape(this.#row(accountId, id));
  }

  list(accountId: string, query: PageQuery): Promise<Page<Key>> {
    const request = {
      from: 'api_keys',
      where: { 'account_id = ?': accountId },
      fields: LIST_FIELDS,
      orderBy: 'rowid DESC',
    };
    return this.#store.page(request, query, (row: KeyRow) => this.#shape(row));
  }

  usesProfile(profileId: string): boolean {
    return this.#store.get('SELECT 1 FROM api_keys WHERE profile_id = ?', profileId) !== undefined;
  }

  /** Inside a write, with no check of the caller and no audit entry. */
  insert({ accountId, name, roleId, entityId, isOperator, token: chosen, issuer, ...link }: NewKey): IssuedKey {
    const lock = issuer?.isProfileLocked ? issuer.profileId : undefined;
    const { profileId: named = lock, profileLocked = lock !== undefined } = link;
    const profileId = this.#profiles.idOf(accountId, named ?? undefined);
    if (issuer) assertWithinLock(issuer, profileId, profileLocked);
    const id = randomUUID();
    const token = chosen ?? newToken();
    this.#store.run(
      `INSERT INTO api_keys
         (id, account_id, name, token_hash, hint, role, profile_id, is_profile_locked, entity_id, owner_id, is_operator,
          created_at)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      id,
      accountId,
      name,
      hashOf(token),
      // A chosen token may be short, so none of it is kept.
      chosen ? '' : token.slice(-HINT_CHARS),
      roleId,
      profileId,
      Number(profileLocked),
      entityId ?? null,
      ownerIdFor(issuer),
      Number(isOperator ?? false),
      this.#clock(),
    );
    return { ...this.get(accountId, id), apiKey: token };
  }

  create(principal: Principal, { name, role, operator, ...link }: z.infer<typeof keyInputSchema>): Promise<IssuedKey> {
    return this.#store.write(() => {
      if (operator) requireOperator(principal);
      if (operator && role !== 'admin') throw invalid("An operator's key must have the role admin.");
      const roleId = this.#roles.grantable(principal, role).id;
      const accountId = principal.account.id;
      const key = this.insert({ ...link, accountId, name, roleId, isOperator: operator, issuer: principal });
      const { profileId, profileLocked } = key;
      this.#audit.record(principal, 'create', 'api_key', key, { role, profileId, profileLocked, operator });
      return key;
    });
  }

  update(principal: Principal, id: string, changes: z.infer<typeof keyChangesSchema>): Promise<Key> {
    return writeKeepingAdmin(this.#store, principal, () => {
      const row = this.#manageable(principal, id);
      const role = this.#roles.grantable(principal, changes.role ?? row.role).id;
      if (row.is_operator && role !== 'admin') throw invalid("An operator's key must have the role admin.");
      const before = this.#shape(row);
      const { name, profileLocked, ...changed } = { ...before, ...changes };
      const profileId = this.#profiles.idOf(row.account_id, changed.profileId ?? undefined);
      assertWithinLock(principal, profileId, profileLocked);
      const sql = 'UPDATE api_keys SET name = ?, role = ?, profile_id = ?, is_profile_locked = ? WHERE id = ?';
      this.#store.run(sql, name, role, profileId, Number(profileLocked), id);
      const after = this.get(row.account_id, id);
      this.#audit.record(principal, 'update', 'api_key', after, changesBetween(before, after));
      return after;
    });
  }

  /** The old token stops working at once. */
  rotate(principal: Principal, id: string): Promise<IssuedKey> {
    return this.#store.write(() => this.rotateInWrite(principal, id));
  }

  rotateInWrite(principal: Principal, id: string): IssuedKey {
    const row = this.#manageable(principal, id);
    assertWithinLock(principal, row.profile_id, row.is_profile_locked === 1);
    return this.#replaceToken(principal, row, ownerIdFor(principal));
  }

  /** The way back in for an operator who has lost the key. Only the console reaches it. */
  resetOperatorKey(): Promise<IssuedKey> {
    return this.#store.write(() => {
      const row = this.#store.get<KeyRow>('SELECT * FROM api_keys WHERE is_operator ORDER BY rowid');
      if (!row) throw conflict('This data directory has no operator yet. Run `sallyport serve` first.');
      return this.#replaceToken({ account: { id: row.account_id } }, row, null);
    });
  }

  /** Even an account's last admin key, which may have leaked: the operator can issue another. */
  revoke(principal: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const row = this.#manageable(principal, id);
      if (row.is_operator && this.#store.count('SELECT count(*) FROM api_keys WHERE is_operator') === 1) {
        throw conflict("The operator's last key cannot be revoked. Rotate it instead.");
      }
      this.#store.run('DELETE FROM api_keys WHERE id = ?', id);
      this.#audit.record(principal, 'delete', 'api_key', row);
    });
  }

  #replaceToken(actor: Actor, row: KeyRow, ownerId: string | null): IssuedKey {
    const token = newToken();
    const sql = 'UPDATE api_keys SET token_hash = ?, hint = ?, rotated_at = ?, owner_id = ? WHERE id = ?';
    this.#store.run(sql, hashOf(token), token.slice(-HINT_CHARS), this.#clock(), ownerId, row.id);
    this.#audit.record(actor, 'rotate', 'api_key', row);
    return { ...this.get(row.account_id, row.id), apiKey: token };
  }

  #row(accountId: string, id: string): KeyRow {
    const row = this.#store.get<KeyRow>('SELECT * FROM api_keys WHERE id = ? AND account_id = ?', id, accountId);
    if (!row) throw notFound('API key');
    return row;
  }

  /** Whoever can rotate a key can become it, so the caller must already be all that the key is. */
  #manageable(principal: Principal, id: string): KeyRow {
    const row = this.#row(principal.account.id, id);
    if (row.is_operator) requireOperator(principal);
    this.#roles.grantable(principal, row.role);
    return row;
  }

  #owner(id: string): Key['owner'] {
    const email = this.#store.get<{ email: string }>('SELECT email FROM users WHERE id = ?', id)?.email ?? null;
    return { id, email, confirmed: confirmedRoleOf(this.#store, id, this.#clock()) !== undefined };
  }

  #shape(row: KeyRow): Key {
    return {
      id: row.id,
      name: row.name,
      hint: row.hint,
      role: this.#roles.find(row.account_id, row.role)?.name ?? row.role,
      profileId: row.profile_id,
      profileLocked: row.is_profile_locked === 1,
      entityId: row.entity_id,
      operator: row.is_operator === 1,
      owner: row.owner_id === null ? null : this.#owner(row.owner_id),
      createdAt: toIso(row.created_at),
      rotatedAt: toIsoOrNull(row.rotated_at),
    };
  }
}
