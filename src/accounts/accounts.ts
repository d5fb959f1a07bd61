import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { type Clock, toIso } from '../base/clock.js';
import { conflict, invalid, notFound } from '../base/errors.js';
import { nameSchema, type Page, type PageQuery } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';
import type { AuditLog } from './audit.js';
import { changesBetween } from './audit-changes.js';
import { confirmedRoleOf, limitedTo } from './key-owners.js';
import { hashOf, type IssuedKey, type Keys } from './keys.js';
import { hashPassword, randomPassword } from './passwords.js';
import { DEVICE_PERMISSIONS } from './permissions.js';
import type { Plans } from './plans.js';
import type { Account, Principal } from './principal.js';
import type { Roles } from './roles.js';
import type { Users } from './users.js';

const OPERATOR_EMAIL = 'operator@localhost';
const MAX_CACHED_PRINCIPALS = 20_000;

export const accountChangesSchema = z.strictObject({ name: nameSchema, plan: nameSchema, test: z.boolean() }).partial();
export const accountInputSchema = accountChangesSchema.extend({
  name: nameSchema,
  plan: nameSchema.default('appliance'),
});
type AccountInput = z.infer<typeof accountInputSchema>;

export const accountSchema = z
  .object({ id: z.string(), name: z.string(), plan: z.string(), test: z.boolean(), createdAt: z.string() })
  .meta({ id: 'Account' });
export const newAccountSchema = accountSchema.extend({
  apiKey: z.string().describe("The account's admin key, shown only this once."),
  apiKeyId: z.string(),
  profileId: z.string().nullable(),
});
export const signInPolicySchema = z.strictObject({
  requireTotp: z.boolean().describe('Local users without TOTP must enrol before anything else, also in open sessions.'),
});
export type SignInPolicy = z.infer<typeof signInPolicySchema>;
export type AccountView = z.infer<typeof accountSchema>;
type NewAccount = z.infer<typeof newAccountSchema>;

interface AccountRow {
  readonly id: string;
  readonly name: string;
  readonly plan: string;
  readonly is_test: number;
  readonly created_at: number;
}

/** Shown once, at the first start. */
export interface FirstLogin {
  readonly apiKey: string;
  readonly email: string;
  readonly password: string;
}

export interface AccountsParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly plans: Plans;
  readonly roles: Roles;
  readonly keys: Keys;
  readonly users: Users;
  readonly clock: Clock;
  /** Runs in the write that creates an account, for what every account starts with. */
  readonly furnish: (accountId: string) => void;
}

const viewOf = ({ id, name, plan, is_test, created_at }: AccountRow): AccountView => ({
  id,
  name,
  plan,
  test: is_test === 1,
  createdAt: toIso(created_at),
});

const withKey = (account: AccountView, { id, apiKey, profileId }: IssuedKey): NewAccount => ({
  ...account,
  apiKey,
  apiKeyId: id,
  profileId,
});

const LIST_FIELDS: ListFields = { text: { name: 'name', plan: 'plan', id: 'id' }, values: { createdAt: 'created_at' } };

export class Accounts {
  readonly #parts: AccountsParts;
  readonly #store: Store;
  /** By token hash. */
  readonly #principals = new LRUCache<string, Principal>({ max: MAX_CACHED_PRINCIPALS });

  constructor(parts: AccountsParts) {
    this.#parts = parts;
    this.#store = parts.store;
    const forget = (): void => {
      if (this.#principals.size > 0) this.#principals.clear();
    };
    // The database itself reports these, so that no way of changing a key, a role or a plan can leave a stale grant.
    this.#store.watch(['api_keys', 'accounts', 'roles', 'plans'], ['UPDATE', 'DELETE'], forget);
    this.#store.watch(['plans'], ['INSERT'], forget);
  }

  find(id: string): Account | undefined {
    const row = this.#store.get<AccountRow>('SELECT * FROM accounts WHERE id = ?', id);
    return row && { id, name: row.name, plan: this.#parts.plans.get(row.plan), test: row.is_test === 1 };
  }

  authenticate(token: string): Principal | undefined {
    return this.authenticateHash(hashOf(token));
  }

  /** For a connection that stays open, and so need not keep its key. */
  authenticateHash(tokenHash: string): Principal | undefined {
    const key = this.#cachedPrincipalOf(tokenHash);
    if (!key?.ownerId) return key;
    // Not cached, since a confirmation runs out with no write.
    const role = confirmedRoleOf(this.#store, key.ownerId, this.#parts.clock());
    const ofOwner = role ? this.#parts.roles.find(key.account.id, role)?.permissions : undefined;
    return limitedTo(key, ofOwner ?? []);
  }

  #cachedPrincipalOf(tokenHash: string): Principal | undefined {
    const cached = this.#principals.get(tokenHash);
    if (cached) return cached;
    const principal = this.#principalOf(tokenHash);
    if (principal && !this.#store.db.inTransaction) this.#principals.set(tokenHash, principal);
    return principal;
  }

  #principalOf(tokenHash: string): Principal | undefined {
    const key = this.#parts.keys.findByHash(tokenHash);
    const grant = key && this.grantOf(key);
    if (!key || !grant) return undefined;
    const links = {
      profileId: key.profile_id ?? undefined,
      isProfileLocked: key.is_profile_locked === 1,
      entityId: key.entity_id ?? undefined,
      ownerId: key.owner_id ?? undefined,
    };
    const permissions = key.entity_id
      ? new Set(DEVICE_PERMISSIONS.filter((permission) => grant.permissions.has(permission)))
      : grant.permissions;
    return { ...grant, ...links, permissions, key: { id: key.id, name: key.name } };
  }

  /** What a key or a user may do, as of now. */
  grantOf(holder: { account_id: string; role: string; is_operator: number }): Principal | undefined {
    const account = this.find(holder.account_id);
    const role = this.#parts.roles.find(holder.account_id, holder.role);
    if (!account || !role) return undefined;
    return { account, role: role.name, permissions: new Set(role.permissions), isOperator: holder.is_operator === 1 };
  }

  /** The account that the operator belongs to. Undefined before the first start. */
  operatorAccountId(): string | undefined {
    return this.#store.get<{ id: string }>('SELECT id FROM accounts ORDER BY rowid')?.id;
  }

  get(id: string): AccountView {
    const row = this.#store.get<AccountRow>('SELECT * FROM accounts WHERE id = ?', id);
    if (!row) throw notFound('Account');
    return viewOf(row);
  }

  list(query: PageQuery): Promise<Page<AccountView>> {
    return this.#store.page({ from: 'accounts', where: {}, fields: LIST_FIELDS, orderBy: 'rowid' }, query, viewOf);
  }

  /** Creates the operator and the first account, unless they exist. */
  async bootstrap(adminKey?: string): Promise<FirstLogin | undefined> {
    if (this.operatorAccountId()) return undefined;
    const password = randomPassword();
    const passwordHash = await hashPassword(password);
    return this.#store.write(() => {
      const { id } = this.#insert({ name: 'Default', plan: 'appliance' });
      const { keys, users, audit } = this.#parts;
      const { apiKey } = keys.insert({
        accountId: id,
        name: 'Operator',
        roleId: 'admin',
        isOperator: true,
        token: adminKey,
      });
      users.insert(id, OPERATOR_EMAIL, passwordHash, 'admin', true);
      audit.record({ account: { id } }, 'create', 'account', this.get(id));
      return { apiKey, email: OPERATOR_EMAIL, password };
    });
  }

  create(operator: Principal, input: AccountInput): Promise<NewAccount> {
    return this.#store.write(() => {
      const account = this.#insert(input);
      this.#parts.audit.record(operator, 'create', 'account', account, { plan: account.plan });
      return withKey(account, this.#parts.keys.insert({ accountId: account.id, name: 'Admin', roleId: 'admin' }));
    });
  }

  /** The way back in for an account that has lost its keys. Both audit logs show it. */
  issueAdminKey(operator: Principal, id: string): Promise<NewAccount> {
    return this.#store.write(() => {
      const account = this.get(id);
      const key = this.#parts.keys.insert({ accountId: id, name: 'Admin', roleId: 'admin' });
      this.#parts.audit.record(operator, 'issue_key', 'account', account);
      this.#parts.audit.record({ account }, 'create', 'api_key', key, { role: 'admin', issuedBy: 'operator' });
      return withKey(account, key);
    });
  }

  update(operator: Principal, id: string, changes: z.infer<typeof accountChangesSchema>): Promise<AccountView> {
    return this.#store.write(() => {
      const before = this.get(id);
      const account = { ...before, ...changes };
      const sql = 'UPDATE accounts SET name = ?, plan = ?, is_test = ? WHERE id = ?';
      this.#store.run(sql, account.name, this.#planNamed(account.plan), Number(account.test), id);
      this.#parts.audit.record(operator, 'update', 'account', account, changesBetween(before, this.get(id)));
      return this.get(id);
    });
  }

  signInPolicy(id: string): SignInPolicy {
    return { requireTotp: this.#store.count('SELECT count(*) FROM accounts WHERE id = ? AND requires_totp', id) > 0 };
  }

  /** It protects the admins too, so only one of them may set it. */
  setSignInPolicy(principal: Principal, policy: SignInPolicy): Promise<SignInPolicy> {
    return this.#store.write(() => {
      this.#parts.roles.grantable(principal, 'admin');
      const { id, name } = principal.account;
      const details = changesBetween(this.signInPolicy(id), policy);
      this.#store.run('UPDATE accounts SET requires_totp = ? WHERE id = ?', Number(policy.requireTotp), id);
      this.#parts.audit.record(principal, 'update', 'sign_in_policy', { id, name }, details);
      return policy;
    });
  }

  /** Everything of the account goes with it. */
  delete(operator: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const account = this.get(id);
      if (id === this.operatorAccountId()) throw conflict("The operator's own account cannot be deleted.");
      this.#store.run('DELETE FROM accounts WHERE id = ?', id);
      this.#parts.audit.record(operator, 'delete', 'account', account);
    });
  }

  #planNamed(name: string): string {
    const { plans } = this.#parts;
    const plan = plans.find(name.toLowerCase());
    if (plan) return plan.name;
    throw invalid(
      `There is no plan "${name}". The plans are ${plans
        .list()
        .map((known) => known.name)
        .join(', ')}.`,
    );
  }

  #insert({ name, plan, test = false }: AccountInput): AccountView {
    const id = randomUUID();
    const sql = 'INSERT INTO accounts (id, name, plan, is_test, created_at) VALUES (?, ?, ?, ?, ?)';
    this.#store.run(sql, id, name, this.#planNamed(plan), Number(test), this.#parts.clock());
    this.#parts.furnish(id);
    return this.get(id);
  }
}
