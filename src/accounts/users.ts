import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { type Clock, toIso } from '../base/clock.js';
import { conflict, invalid, notFound } from '../base/errors.js';
import { nameSchema, type Page, type PageQuery } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';
import type { AuditLog } from './audit.js';
import { changesBetween } from './audit-changes.js';
import { writeKeepingAdmin } from './last-admin.js';
import { hashPassword } from './passwords.js';
import { type Actor, type Principal, requireOperator } from './principal.js';
import type { Roles } from './roles.js';

export const emailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(/^[^\s@\p{Cc}]+@[^\s@\p{Cc}]+$/u, 'must be an email address');
export const passwordSchema = z.string().min(10).max(1024);

export const userChangesSchema = z
  .strictObject({ email: emailSchema, password: passwordSchema, role: nameSchema, disabled: z.boolean() })
  .partial();
export const userInputSchema = z.strictObject({
  email: emailSchema,
  password: passwordSchema,
  role: nameSchema.default('viewer'),
});

export const userSchema = z
  .object({
    id: z.string(),
    email: z.string(),
    role: z.string().nullable().describe("Null once none of a provider's user's groups has a role."),
    operator: z.boolean(),
    disabled: z.boolean(),
    totp: z.boolean(),
    providerId: z.string().nullable().describe('Null for a local user.'),
    createdAt: z.string(),
  })
  .meta({ id: 'User' });
export type User = z.infer<typeof userSchema>;

export interface UserRow {
  readonly id: string;
  readonly account_id: string;
  readonly email: string;
  readonly password_hash: string;
  readonly role: string;
  readonly is_operator: number;
  readonly created_at: number;
  readonly is_disabled: number;
  readonly sealed_totp: Buffer | null;
  readonly sealed_pending_totp: Buffer | null;
  /** The time step of the last code that was accepted. */
  readonly totp_step: number;
  readonly recovery_hashes: string;
  readonly provider_id: string | null;
  readonly provider_groups: string;
}

/** No role has this id or name, so it grants nothing. */
export const NO_ROLE = '';

export const recoveryHashesOf = (user: UserRow): string[] => JSON.parse(user.recovery_hashes) as string[];

const LIST_FIELDS: ListFields = {
  text: { email: 'email', role: 'coalesce((SELECT name FROM roles WHERE roles.id = role), role)' },
  values: { createdAt: 'created_at' },
};

export class Users {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #roles: Roles;
  readonly #clock: Clock;

  constructor(store: Store, audit: AuditLog, roles: Roles, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#roles = roles;
    this.#clock = clock;
  }

  get(accountId: string, id: string): User {
    return this.#shape(this.#row(accountId, id));
  }

  list(accountId: string, query: PageQuery): Promise<Page<User>> {
    const request = { from: 'users', where: { 'account_id = ?': accountId }, fields: LIST_FIELDS, orderBy: 'email' };
    return this.#store.page(request, query, (row: UserRow) => this.#shape(row));
  }

  /** Inside a write, with no check of the caller and no audit entry. */
  insert(accountId: string, email: string, passwordHash: string, roleId: string, isOperator = false): User {
    this.#assertEmailFree(email);
    const id = randomUUID();
    const values = [id, accountId, email, passwordHash, roleId, Number(isOperator), this.#clock()];
    this.#store.run(
      'INSERT INTO users (id, account_id, email, password_hash, role, is_operator, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)',
      ...values,
    );
    return this.get(accountId, id);
  }

  async create(principal: Principal, { email, password, role }: z.infer<typeof userInputSchema>): Promise<User> {
    const passwordHash = await hashPassword(password);
    return this.#store.write(() => {
      const user = this.insert(principal.account.id, email, passwordHash, this.#roles.grantable(principal, role).id);
      this.#audit.record(principal, 'create', 'user', { id: user.id, name: email }, { role });
      return user;
    });
  }

  async update(principal: Principal, id: string, changes: z.infer<typeof userChangesSchema>): Promise<User> {
    const newHash = changes.password === undefined ? undefined : await hashPassword(changes.password);
    return writeKeepingAdmin(this.#store, principal, () => {
      const row = this.#manageable(principal, id);
      if (row.provider_id && Object.keys(changes).some((field) => field !== 'disabled')) {
        throw conflict("This user's name, password and role come from their identity provider.");
      }
      const before = this.#shape(row);
      const email = changes.email ?? row.email;
      if (email !== row.email) this.#assertEmailFree(email);
      const role = changes.role ? this.#roles.grantable(principal, changes.role).id : row.role;
      if (row.is_operator && role !== 'admin') throw invalid('The operator must have the role admin.');
      if (row.is_operator && changes.disabled) throw conflict('The operator cannot be disabled.');
      const sql = 'UPDATE users SET email = ?, password_hash = ?, role = ?, is_disabled = ? WHERE id = ?';
      this.#store.run(sql, email, newHash ?? row.password_hash, role, Number(changes.disabled ?? row.is_disabled), id);
      if (changes.disabled) this.#store.run('DELETE FROM sessions WHERE user_id = ?', id);
      const after = this.get(row.account_id, id);
      const details = changesBetween(before, after, { secrets: { password: newHash } });
      this.#audit.record(principal, 'update', 'user', { id, name: email }, details);
      return after;
    });
  }

  delete(principal: Principal, id: string): Promise<void> {
    return writeKeepingAdmin(this.#store, principal, () => {
      const row = this.#manageable(principal, id);
      if (row.is_operator) throw conflict('The operator cannot be deleted.');
      this.#store.run('DELETE FROM users WHERE id = ?', id);
      this.#audit.record(principal, 'delete', 'user', { id, name: row.email });
    });
  }

  /** For a user who has lost the app and the recovery codes. Whoever has them now is signed out. */
  resetTotp(principal: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const row = this.#manageable(principal, id);
      if (id === principal.user?.id)
        throw conflict('To turn off your own second factor, give your password and a code.');
      this.clearTotp(principal, row);
      this.#store.run('DELETE FROM sessions WHERE user_id = ?', id);
    });
  }

  /** Inside a write, with no check of the caller. */
  clearTotp(actor: Actor, { id, email, sealed_totp }: UserRow): void {
    const sql = "UPDATE users SET sealed_totp = NULL, sealed_pending_totp = NULL, recovery_hashes = '[]' WHERE id = ?";
    this.#store.run(sql, id);
    if (sealed_totp) this.#audit.record(actor, 'disable_totp', 'user', { id, name: email });
  }

  #assertEmailFree(email: string): void {
    if (this.#store.get('SELECT 1 FROM users WHERE email = ?', email)) throw conflict('That email address is in use.');
  }

  #row(accountId: string, id: string): UserRow {
    const row = this.#store.get<UserRow>('SELECT * FROM users WHERE id = ? AND account_id = ?', id, accountId);
    if (!row) throw notFound('User');
    return row;
  }

  /** Whoever can set a user's password can become them, so the caller must already be all that the user is. */
  #manageable(principal: Principal, id: string): UserRow {
    const row = this.#row(principal.account.id, id);
    if (row.is_operator) requireOperator(principal);
    if (row.role !== NO_ROLE) this.#roles.grantable(principal, row.role);
    return row;
  }

  #shape(row: UserRow): User {
    return {
      id: row.id,
      email: row.email,
      role: this.#roles.nameOf(row.account_id, row.role),
      operator: row.is_operator === 1,
      disabled: row.is_disabled === 1,
      totp: row.sealed_totp !== null,
      providerId: row.provider_id,
      createdAt: toIso(row.created_at),
    };
  }
}
