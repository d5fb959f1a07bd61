import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { AuditLog } from '../accounts/audit.js';
import { changesBetween } from '../accounts/audit-changes.js';
import { type Principal, requireFeature } from '../accounts/principal.js';
import { type Clock, toIso } from '../base/clock.js';
import { conflict, invalid, notFound } from '../base/errors.js';
import type { Page } from '../base/validation.js';
import type { EngineStatus } from '../engines/loader.js';
import { optionProblem } from '../engines/options.js';
import type { ListFields } from '../store/listing.js';
import type { SecretBox } from '../store/secret-box.js';
import type { Store } from '../store/store.js';
import { isHashAllowed } from './allowed-hashes.js';
import { PRESETS } from './presets.js';
import {
  DEFAULT_SETTINGS,
  type ProfileChanges,
  type ProfileInput,
  type ProfileQuery,
  type ProfileSettings,
  type ProfileView,
  type Webhook,
  type WebhookInput,
} from './profile-schema.js';
import { maskedUrl, unmaskedUrl } from './webhook-url.js';

const MAX_PROFILES = 1000;

export interface Profile extends ProfileSettings {
  readonly id: string;
  readonly hasWebhook: boolean;
  /** Never for a response or a log. */
  readonly archivePasswords: readonly string[] | undefined;
  readonly isHashAllowed: (sha256: string) => boolean;
}

export interface ProfileRow {
  readonly id: string;
  readonly account_id: string;
  readonly is_default: number;
  readonly settings: string;
  readonly sealed_webhook: Buffer | null;
  /** Absent from a database that has not been upgraded yet. */
  readonly sealed_passwords?: Buffer | null;
  readonly created_at: number;
  readonly updated_at: number;
}

export interface ProfilesParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly secrets: SecretBox;
  readonly clock: Clock;
  readonly engines: () => Promise<readonly EngineStatus[]>;
  readonly isLinkedToKey: (profileId: string) => boolean;
}

export const settingsOf = (row: ProfileRow): ProfileSettings => ({
  ...DEFAULT_SETTINGS,
  ...(JSON.parse(row.settings) as Partial<ProfileSettings>),
});

const passwordsOwner = (row: ProfileRow): string => `${row.id} archive passwords`;

export function archivePasswordsOf(row: ProfileRow, secrets: SecretBox): string[] | undefined {
  const { sealed_passwords: sealed } = row;
  return sealed ? (JSON.parse(secrets.unseal(Buffer.from(sealed), passwordsOwner(row))) as string[]) : undefined;
}

/** Secrets cannot be read back, so they outlast an edit; but they never follow the URL to another server. */
function mergeWebhook(current: Webhook | undefined, changes: WebhookInput, boundTo: 'origin' | 'href'): Webhook {
  const rest = { ...current, ...changes };
  const url = changes.url === undefined ? current?.url : unmaskedUrl(changes.url, current?.url);
  if (url === undefined) throw invalid('webhook.url: is required');
  const hasMoved = current !== undefined && new URL(current.url)[boundTo] !== new URL(url)[boundTo];
  const authType = rest.authType ?? (rest.credential ? (rest.headerName ? 'Custom Header' : 'Bearer Token') : 'None');
  const webhook = { ...rest, url, authType, credential: authType === 'None' ? undefined : rest.credential };
  const keepsCredential = webhook.credential && changes.credential === undefined;
  const keepsHeaders = Object.keys(webhook.headers ?? {}).length > 0 && changes.headers === undefined;
  if (hasMoved && (keepsCredential || keepsHeaders)) {
    const field = keepsCredential ? 'credential' : 'headers';
    throw invalid(`webhook.${field}: for another address, give its credential and headers again`);
  }
  if (authType === 'Custom Header' && webhook.credential && !webhook.headerName) {
    throw invalid('webhook.headerName: is required for the auth type Custom Header');
  }
  return webhook;
}

function withPreset({ preset, ...given }: ProfileInput): ProfileChanges {
  if (!preset) return given;
  const { settings } = PRESETS[preset];
  const engineOptions = { ...settings.engineOptions };
  for (const [engine, options] of Object.entries(given.engineOptions ?? {})) {
    engineOptions[engine] = { ...engineOptions[engine], ...options };
  }
  return { ...settings, ...given, engineOptions, agentPolicy: { ...settings.agentPolicy, ...given.agentPolicy } };
}

/** A misspelt engine would otherwise stay on, or stay visible, without a word. */
function checkAgainstEngines(changes: ProfileChanges, engines: readonly EngineStatus[]): void {
  const engineNamed = (field: string, name: string): EngineStatus => {
    const engine = engines.find((it) => it.name === name);
    if (engine) return engine;
    throw invalid(`${field}: there is no engine "${name}" (engines: ${engines.map((it) => it.name).join(', ')})`);
  };
  for (const field of ['hiddenEngines', 'disabledEngines'] as const) {
    for (const name of changes[field] ?? []) engineNamed(field, name);
  }
  for (const [name, values] of Object.entries(changes.engineOptions ?? {})) {
    const { options } = engineNamed('engineOptions', name);
    for (const [option, value] of Object.entries(values)) {
      const problem = options && optionProblem(options, option, value, 'profile');
      if (problem) throw invalid(`engineOptions.${name}.${option}: ${problem}`);
    }
  }
}

const MAX_CACHED_PROFILES = 1000;

const NAME_SQL = `coalesce(settings ->> 'name', '${DEFAULT_SETTINGS.name}')`;

const LIST_FIELDS: ListFields = {
  text: {
    name: NAME_SQL,
    mode: "coalesce(settings ->> 'mode', 'enforce')",
  },
  values: {
    onIncomplete: "coalesce(settings ->> 'onIncomplete', 'review')",
    mutedRules: "coalesce(json_array_length(settings, '$.mutedRules'), 0)",
    createdAt: 'created_at',
  },
};

const cacheKey = (accountId: string, id?: string): string => (id === undefined ? accountId : `${accountId} ${id}`);

export class Profiles {
  readonly #parts: ProfilesParts;
  readonly #store: Store;
  readonly #resolved = new LRUCache<string, Profile>({ max: MAX_CACHED_PROFILES });
  readonly #pinned = new Map<string, string>();
  /** Set by the workflows. Throws if one refers to a profile by one of `spellings`, which are about to go. */
  assertUnreferenced?: (accountId: string, spellings: readonly string[]) => void;

  constructor(parts: ProfilesParts) {
    this.#parts = parts;
    this.#store = parts.store;
    parts.store.watch(['profiles'], ['UPDATE', 'DELETE'], () => this.#resolved.clear());
  }

  /** Keeps a profile from being deleted while an entrance is set to use it. */
  pin(id: string, entrance: string): void {
    this.#pinned.set(id, entrance);
  }

  idOf(accountId: string, id?: string): string {
    return (this.#resolved.get(cacheKey(accountId, id)) ?? this.#row(accountId, id)).id;
  }

  /** Those with that id or name. */
  matching(accountId: string, idOrName: string): { id: string; name: string }[] {
    const sql = `SELECT id, ${NAME_SQL} AS name FROM profiles WHERE account_id = ? AND ? IN (id, name)`;
    return this.#store.all(sql, accountId, idOrName);
  }

  /** The profile as a scan uses it; the account's default when no id is given. */
  resolve(accountId: string, id?: string): Profile {
    const cached = this.#resolved.get(cacheKey(accountId, id));
    if (cached) return cached;
    const row = this.#row(accountId, id);
    const profile: Profile = {
      ...settingsOf(row),
      id: row.id,
      hasWebhook: row.sealed_webhook !== null,
      archivePasswords: archivePasswordsOf(row, this.#parts.secrets),
      isHashAllowed: (hash) => isHashAllowed(this.#store, accountId, hash),
    };
    if (!this.#store.db.inTransaction) this.#resolved.set(cacheKey(accountId, id), profile);
    return profile;
  }

  /** With its secrets: never for a response or a log. */
  webhookOf(profileId: string): Webhook | undefined {
    const row = this.#store.get<ProfileRow>('SELECT * FROM profiles WHERE id = ?', profileId);
    return row && this.#unseal(row);
  }

  /** The webhook as `changes` would leave it. A test leaves no audit entry, so it takes no saved secret to another URL. */
  webhookToTest(profileId: string, changes: WebhookInput = {}): Webhook {
    const saved = this.webhookOf(profileId);
    if (!saved && changes.url === undefined) throw conflict('This profile has no webhook.');
    return mergeWebhook(saved, changes, 'href');
  }

  get(accountId: string, id: string): ProfileView {
    return this.#viewOf(this.#row(accountId, id));
  }

  list(accountId: string, query: ProfileQuery): Promise<Page<ProfileView>> {
    const where = { 'account_id = ?': accountId, "coalesce(settings ->> 'mode', 'enforce') = ?": query.mode };
    const request = { from: 'profiles', where, fields: LIST_FIELDS, orderBy: 'rowid' };
    return this.#store.page(request, query, (row: ProfileRow) => this.#viewOf(row));
  }

  /** Inside a write. */
  insert(accountId: string, isDefault: boolean): string {
    const id = randomUUID();
    const now = this.#parts.clock();
    this.#store.run(
      "INSERT INTO profiles VALUES (?, ?, ?, '{}', NULL, ?, ?, NULL)",
      id,
      accountId,
      Number(isDefault),
      now,
      now,
    );
    return id;
  }

  create(principal: Principal, input: ProfileInput): Promise<ProfileView> {
    return this.#save(principal, 'create', withPreset(input), () => {
      const count = this.#store.count('SELECT count(*) FROM profiles WHERE account_id = ?', principal.account.id);
      if (count >= MAX_PROFILES) throw conflict(`An account has at most ${MAX_PROFILES} profiles.`);
      return this.insert(principal.account.id, false);
    });
  }

  update(principal: Principal, id: string, changes: ProfileChanges): Promise<ProfileView> {
    return this.#save(principal, 'update', changes, () => id);
  }

  delete(principal: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const row = this.#row(principal.account.id, id);
      if (row.is_default) throw conflict("An account's default profile cannot be deleted.");
      if (this.#pinned.has(id)) throw conflict(`${this.#pinned.get(id)} uses this profile. Give it another first.`);
      if (this.#parts.isLinkedToKey(id)) throw conflict('A key is linked to this profile. Move or revoke it first.');
      if (this.#store.get('SELECT 1 FROM pending_scans WHERE profile_id = ?', id)) {
        throw conflict('Deferred scans are still waiting to use this profile.');
      }
      this.assertUnreferenced?.(row.account_id, [...this.#ownNames(row), id]);
      this.#store.run('DELETE FROM profiles WHERE id = ?', id);
      this.#parts.audit.record(principal, 'delete', 'profile', { id, name: settingsOf(row).name });
    });
  }

  async #save(
    principal: Principal,
    action: string,
    changes: ProfileChanges,
    locate: () => string,
  ): Promise<ProfileView> {
    const { webhook: webhookChanges, archivePasswords, ...given } = changes;
    if (webhookChanges) requireFeature(principal.account, 'webhooks');
    if (given.hiddenEngines || given.disabledEngines || given.engineOptions) {
      checkAgainstEngines(given, await this.#parts.engines());
    }
    return this.#store.write(() => {
      const row = this.#row(principal.account.id, locate());
      const before = this.#viewOf(row);
      const settings = { ...settingsOf(row), ...given };
      if (action === 'update' && settings.name !== before.name) {
        this.assertUnreferenced?.(row.account_id, this.#ownNames(row));
      }
      let sealed = webhookChanges === null ? null : row.sealed_webhook;
      if (webhookChanges) {
        sealed = this.#parts.secrets.seal(
          JSON.stringify(mergeWebhook(this.#unseal(row), webhookChanges, 'origin')),
          row.id,
        );
      }
      const sql = 'UPDATE profiles SET settings = ?, sealed_webhook = ?, updated_at = ? WHERE id = ?';
      this.#store.run(sql, JSON.stringify(settings), sealed, this.#parts.clock(), row.id);
      if (archivePasswords) this.#savePasswords(row, archivePasswords);
      const after = this.get(row.account_id, row.id);
      const secrets = {
        // A new token may not show in the masked URL.
        'webhook.url': webhookChanges?.url === before.webhook?.url ? undefined : webhookChanges?.url,
        'webhook.credential': webhookChanges?.credential,
        'webhook.headers': webhookChanges?.headers,
        archivePasswords,
      };
      const audit = (what: string, details?: object): void =>
        this.#parts.audit.record(principal, what, 'profile', { id: row.id, name: settings.name }, details);
      // A new profile starts from the default settings, but never had their name.
      const earlier = action === 'update' ? before : { ...before, name: null };
      audit(action, changesBetween(earlier, after, { freeText: /^engineOptions\./, secrets }));
      // The switch has an entry of its own, so that the log can be filtered for it.
      if (settings.mode !== settingsOf(row).mode) audit(settings.mode);
      return after;
    });
  }

  /** A name that several share refers to none of them. */
  #ownNames(row: ProfileRow): string[] {
    const { name } = settingsOf(row);
    return this.matching(row.account_id, name).length === 1 ? [name] : [];
  }

  #savePasswords(row: ProfileRow, passwords: readonly string[]): void {
    const sealed =
      passwords.length > 0 ? this.#parts.secrets.seal(JSON.stringify(passwords), passwordsOwner(row)) : null;
    this.#store.run('UPDATE profiles SET sealed_passwords = ? WHERE id = ?', sealed, row.id);
  }

  #row(accountId: string, id?: string): ProfileRow {
    const row =
      id === undefined
        ? this.#store.get<ProfileRow>('SELECT * FROM profiles WHERE account_id = ? AND is_default = 1', accountId)
        : this.#store.get<ProfileRow>('SELECT * FROM profiles WHERE account_id = ? AND id = ?', accountId, id);
    if (!row) throw notFound('Profile');
    return row;
  }

  #unseal({ id, sealed_webhook: sealed }: ProfileRow): Webhook | undefined {
    return sealed ? (JSON.parse(this.#parts.secrets.unseal(Buffer.from(sealed), id)) as Webhook) : undefined;
  }

  #viewOf(row: ProfileRow): ProfileView {
    const webhook = this.#unseal(row);
    return {
      id: row.id,
      isDefault: row.is_default === 1,
      ...settingsOf(row),
      archivePasswordCount: archivePasswordsOf(row, this.#parts.secrets)?.length ?? 0,
      webhook: webhook
        ? {
            url: maskedUrl(webhook.url),
            authType: webhook.authType,
            hasCredential: Boolean(webhook.credential),
            headerName: webhook.headerName,
            headerNames: Object.keys(webhook.headers ?? {}),
            retryFailures: webhook.retryFailures,
          }
        : null,
      createdAt: toIso(row.created_at),
      updatedAt: toIso(row.updated_at),
    };
  }
}
