// An account's identity providers.

import { randomUUID } from 'node:crypto';
import { type Clock, toIso } from '../../base/clock.js';
import { conflict, invalid, notFound } from '../../base/errors.js';
import { describeIssues } from '../../base/validation.js';
import type { SecretBox } from '../../store/secret-box.js';
import type { Store } from '../../store/store.js';
import type { AuditLog } from '../audit.js';
import { changesBetween } from '../audit-changes.js';
import { writeKeepingAdmin } from '../last-admin.js';
import type { Principal } from '../principal.js';
import type { Roles } from '../roles.js';
import type { ProviderUsers } from './provider-users.js';
import {
  type Provider,
  type ProviderChanges,
  type ProviderInput,
  type ProviderView,
  providerInputSchema,
  recipientOf,
  redirectUriOf,
} from './settings.js';

const MAX_PROVIDERS = 10;
const SECRET_FIELDS = { oidc: 'clientSecret', ldap: 'bindPassword' } as const;

interface ProviderRow {
  readonly id: string;
  readonly account_id: string;
  readonly settings: string;
  readonly sealed_secret: Buffer | null;
  readonly created_at: number;
}

export interface IdentityProvidersParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly roles: Roles;
  readonly providerUsers: ProviderUsers;
  readonly secrets: SecretBox;
  readonly clock: Clock;
}

const secretOf = (settings: ProviderInput): string | null =>
  settings.type === 'oidc' ? settings.clientSecret : settings.bindDn && settings.bindPassword;
const ownerOf = (id: string): string => `identity provider ${id}`;

export class IdentityProviders {
  readonly #parts: IdentityProvidersParts;
  readonly #store: Store;

  constructor(parts: IdentityProvidersParts) {
    this.#parts = parts;
    this.#store = parts.store;
  }

  /** Of any account, for somebody who is not signed in yet. */
  findEnabled(id: string): Provider | undefined {
    const row = this.#store.get<ProviderRow>('SELECT * FROM identity_providers WHERE id = ?', id);
    const provider = row && this.#open(row);
    return provider?.enabled ? provider : undefined;
  }

  /** Of all accounts. */
  allEnabled(): Provider[] {
    const sql = "SELECT * FROM identity_providers WHERE settings ->> 'enabled' ORDER BY rowid";
    return this.#store.all<ProviderRow>(sql).map((row) => this.#open(row));
  }

  list(accountId: string): ProviderView[] {
    const sql = 'SELECT * FROM identity_providers WHERE account_id = ? ORDER BY rowid';
    return this.#store.all<ProviderRow>(sql, accountId).map((row) => this.#shape(row));
  }

  get(accountId: string, id: string): ProviderView {
    return this.#shape(this.#row(accountId, id));
  }

  /** Whoever can point a provider elsewhere can become any of its users, so they must hold all that it grants. */
  manageable(principal: Principal, id: string): Provider {
    const provider = this.#open(this.#row(principal.account.id, id));
    for (const { role } of provider.mappings) this.#parts.roles.grantable(principal, role);
    return provider;
  }

  create(principal: Principal, input: ProviderInput): Promise<ProviderView> {
    return this.#store.write(() => {
      const accountId = principal.account.id;
      if (this.list(accountId).length >= MAX_PROVIDERS) {
        throw conflict(`An account has at most ${MAX_PROVIDERS} identity providers.`);
      }
      const view = this.#save(principal, randomUUID(), input);
      const { id, name, createdAt: _createdAt, ca: _ca, ...details } = view;
      this.#parts.audit.record(principal, 'create', 'identity_provider', { id, name }, details);
      return view;
    });
  }

  update(principal: Principal, id: string, changes: ProviderChanges): Promise<ProviderView> {
    return writeKeepingAdmin(this.#store, principal, () => {
      const { id: _id, accountId, ...before } = this.manageable(principal, id);
      const { data: after, error } = providerInputSchema.safeParse({ ...before, ...changes });
      if (!after) throw invalid(describeIssues(error));
      const hasMoved = recipientOf(after) !== recipientOf(before);
      const secretField = SECRET_FIELDS[after.type];
      if (hasMoved && secretOf(after) && changes[secretField] === undefined) {
        throw invalid(`${secretField}: must be typed again, since it would go to another address or account`);
      }
      const earlier = this.get(accountId, id);
      const view = this.#save(principal, id, after);
      if (hasMoved || !after.enabled) {
        this.#store.run('DELETE FROM sessions WHERE user_id IN (SELECT id FROM users WHERE provider_id = ?)', id);
      }
      this.#parts.providerUsers.remap(this.#open(this.#row(accountId, id)));
      const details = changesBetween(earlier, view, {
        freeText: /^ca$/,
        secrets: { [secretField]: changes[secretField] },
      });
      this.#parts.audit.record(principal, 'update', 'identity_provider', view, details);
      return view;
    });
  }

  /** Its users go with it. */
  delete(principal: Principal, id: string): Promise<void> {
    return writeKeepingAdmin(this.#store, principal, () => {
      const { name } = this.manageable(principal, id);
      this.#store.run('DELETE FROM identity_providers WHERE id = ?', id);
      this.#parts.audit.record(principal, 'delete', 'identity_provider', { id, name });
    });
  }

  #save(principal: Principal, id: string, input: ProviderInput): ProviderView {
    const { roles, secrets, clock } = this.#parts;
    const mappings = input.mappings.map(({ group, role }) => ({ group, role: roles.grantable(principal, role).id }));
    const settings = JSON.stringify({ ...input, mappings, [SECRET_FIELDS[input.type]]: undefined });
    const secret = secretOf(input);
    this.#store.run(
      `INSERT INTO identity_providers (id, account_id, settings, sealed_secret, created_at) VALUES (?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET settings = excluded.settings, sealed_secret = excluded.sealed_secret`,
      ...[id, principal.account.id, settings, secret && secrets.seal(secret, ownerOf(id)), clock()],
    );
    return this.get(principal.account.id, id);
  }

  #row(accountId: string, id: string): ProviderRow {
    const sql = 'SELECT * FROM identity_providers WHERE id = ? AND account_id = ?';
    const row = this.#store.get<ProviderRow>(sql, id, accountId);
    if (!row) throw notFound('Identity provider');
    return row;
  }

  #open({ id, account_id: accountId, settings, sealed_secret: sealed }: ProviderRow): Provider {
    const stored = JSON.parse(settings) as ProviderInput;
    const secret = sealed && this.#parts.secrets.unseal(sealed, ownerOf(id));
    return { ...stored, [SECRET_FIELDS[stored.type]]: secret, id, accountId };
  }

  #shape({ id, account_id: accountId, settings, sealed_secret: sealed, created_at }: ProviderRow): ProviderView {
    const stored = JSON.parse(settings) as ProviderInput;
    const mappings = stored.mappings.map(({ group, role }) => ({
      group,
      role: this.#parts.roles.nameOf(accountId, role) ?? role,
    }));
    const added = { id, mappings, hasSecret: sealed !== null, createdAt: toIso(created_at) };
    if (stored.type === 'ldap') return { ...stored, ...added };
    return { ...stored, ...added, redirectUri: redirectUriOf({ ...stored, id, accountId }) };
  }
}
