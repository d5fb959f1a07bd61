import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { type Clock, toIso } from '../base/clock.js';
import { conflict, invalid, notFound } from '../base/errors.js';
import { nameSchema, type Page, type PageQuery } from '../base/validation.js';
import type { Store } from '../store/store.js';
import type { AuditLog } from './audit.js';
import { writeKeepingAdmin } from './last-admin.js';
import { hashPassword } from './passwords.js';
import { type Principal, requireOperator } from './principal.js';
import type { Roles } from './roles.js';

export const emailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(/^[^\s@\p{Cc}]+@[^\s@\p{Cc}]+$/u, 'must be an email address');
export const passwordSchema = z.string().min(10).max(1024);

export const userChangesSchema = z
  .strictObject({ email: emailSchema, password: passwordSchema, role: nameSchema })
  .partial();
export const userInputSchema = z.strictObject({
  email: emailSchema,
  password: passwordSchema,
  role: nameSchema.default('viewer'),
});

export const userSchema = z
  .object({ id: z.string(), email: z.string(), role: z.string(), operator: z.boolean(), createdAt: z.string() })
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
}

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
    const request = { from: 'users', where: { 'account_id = ?': accountId }, orderBy: 'email' };
    return this.#store.page(request, query, (row: UserRow) => this.#shape(row));
  }

  /** Inside a write, with no check of the caller and no audit entry. */
  insert(accountId: string, email: string, passwordHash: string, roleId: string, isOperator = false): User {
    this.#assertEmailFree(email);
    const id = randomUUID();
    const values = [id, accountId, email, passwordHash, roleId, Number(isOperator), this.#clock()];
    this.#store.run('INSERT INTO users VALUES (?, ?, ?, ?, ?, ?, ?)', ...values);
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
      const email = changes.email ?? row.email;
      if (email !== row.email) this.#assertEmailFree(email);
      const role = this.#roles.grantable(principal, changes.role ?? row.role).id;
      if (row.is_operator && role !== 'admin') throw invalid('The operator must have the role admin.');
      const sql = 'UPDATE users SET email = ?, password_hash = ?, role = ? WHERE id = ?';
      this.#store.run(sql, email, newHash ?? row.password_hash, role, id);
      this.#audit.record(
        principal,
        'update',
        'user',
        { id, name: email },
        { changed: Object.keys(changes), role: changes.role },
      );
      return this.get(row.account_id, id);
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
    this.#roles.grantable(principal, row.role);
    return row;
  }

  #shape(row: UserRow): User {
    const role = this.#roles.find(row.account_id, row.role)?.name ?? row.role;
    return { id: row.id, email: row.email, role, operator: row.is_operator === 1, createdAt: toIso(row.created_at) };
  }
}
