// The users that providers vouch for. They are found by subject and never by name, and their groups give their role.

import { randomUUID } from 'node:crypto';
import type { Clock } from '../../base/clock.js';
import type { Store } from '../../store/store.js';
import type { AuditLog } from '../audit.js';
import { changesBetween } from '../audit-changes.js';
import type { Roles } from '../roles.js';
import { NO_ROLE, type UserRow } from '../users.js';
import { roleFor } from './groups.js';
import type { Identity } from './identity.js';
import type { Provider } from './settings.js';

const MAX_NAME_CHARS = 254;

export const printableName = (name: string): string =>
  name.replace(/\p{C}/gu, '').trim().toLowerCase().slice(0, MAX_NAME_CHARS);

/** Every method runs inside a write. */
export class ProviderUsers {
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

  /** Records what the provider has just said. Nobody is added who would have no role. */
  update(provider: Provider, identity: Identity): UserRow | undefined {
    const { subject, groups } = identity;
    const user = this.#find(provider, subject) ?? this.#add(provider, identity);
    if (!user) return undefined;
    this.#store.run('UPDATE users SET provider_groups = ? WHERE id = ?', JSON.stringify(groups), user.id);
    this.#applyMappings(provider, user, groups);
    return this.#find(provider, subject);
  }

  /** Follows a change of name at the provider. */
  rename(provider: Provider, user: UserRow, name: string): UserRow {
    const email = this.#freeName(provider, user.id, name);
    if (email === user.email) return user;
    this.#store.run('UPDATE users SET email = ? WHERE id = ?', email, user.id);
    this.#record(provider, 'update', { id: user.id, email }, changesBetween({ email: user.email }, { email }));
    return { ...user, email };
  }

  /** After a change of the mappings, from the groups that were last seen. */
  remap(provider: Provider): void {
    for (const user of this.#store.all<UserRow>('SELECT * FROM users WHERE provider_id = ?', provider.id)) {
      this.#applyMappings(provider, user, JSON.parse(user.provider_groups) as string[]);
    }
  }

  #find({ id }: Provider, subject: string): UserRow | undefined {
    return this.#store.get<UserRow>('SELECT * FROM users WHERE provider_id = ? AND subject = ?', id, subject);
  }

  #add(provider: Provider, { subject, name, groups }: Identity): UserRow | undefined {
    const role = roleFor(provider.mappings, groups);
    if (!role) return undefined;
    const id = randomUUID();
    const email = this.#freeName(provider, id, name);
    this.#store.run(
      `INSERT INTO users (id, account_id, email, password_hash, role, is_operator, created_at, provider_id, subject)
       VALUES (?, ?, ?, '', ?, 0, ?, ?, ?)`,
      ...[id, provider.accountId, email, role, this.#clock(), provider.id, subject],
    );
    this.#record(provider, 'create', { id, email }, { role: this.#roles.nameOf(provider.accountId, role) });
    return this.#find(provider, subject);
  }

  /** The audit log knows a user by this name, so nobody gets another's. */
  #freeName(provider: Provider, userId: string, given: string): string {
    const name = printableName(given);
    const isFree = (email: string): boolean =>
      !this.#store.get('SELECT 1 FROM users WHERE email = ? AND id <> ?', email, userId);
    return [name, `${name} (${provider.name})`].find(isFree) ?? `${name} (${userId})`;
  }

  #applyMappings(provider: Provider, user: UserRow, groups: readonly string[]): void {
    const role = roleFor(provider.mappings, groups) ?? NO_ROLE;
    if (role === user.role) return;
    this.#store.run('UPDATE users SET role = ? WHERE id = ?', role, user.id);
    if (role === NO_ROLE) this.#store.run('DELETE FROM sessions WHERE user_id = ?', user.id);
    const [from, to] = [user.role, role].map((id) => this.#roles.nameOf(provider.accountId, id));
    this.#record(provider, 'update', user, changesBetween({ role: from }, { role: to }));
  }

  #record(provider: Provider, action: string, { id, email }: Pick<UserRow, 'id' | 'email'>, details: object): void {
    const actor = { account: { id: provider.accountId } };
    this.#audit.record(actor, action, 'user', { id, name: email }, { ...details, provider: provider.name });
  }
}
