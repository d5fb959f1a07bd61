// Signing in through an identity provider, and an admin's test of one.
import { z } from 'zod';
import type { Clock } from '../../base/clock.js';
import { codeOf, invalid, messageOf, notFound, Refusal, unavailable } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import { MINUTE_MS } from '../../base/units.js';
import type { SecretBox } from '../../store/secret-box.js';
import type { Store } from '../../store/store.js';
import type { AuditLog } from '../audit.js';
import { passwordAttemptSchema } from '../local-sign-in.js';
import type { Principal } from '../principal.js';
import type { RateLimiter } from '../rate-limiter.js';
import type { Roles } from '../roles.js';
import { actorOf, type Sessions } from '../sessions.js';
import { passwordLimits } from '../sign-in-limits.js';
import { NO_ROLE } from '../users.js';
import { roleFor } from './groups.js';
import { Denied, type Identity } from './identity.js';
import type { IdentityProviders } from './identity-providers.js';
import { type Ldap, plainUsername } from './ldap.js';
import type { Checks, Oidc } from './oidc.js';
import { type ProviderUsers, printableName } from './provider-users.js';
import { type OidcProvider, type Provider, recipientOf } from './settings.js';

/** How long a user may take at the provider. */
export const OIDC_PATIENCE_MS = 15 * MINUTE_MS;
const MAX_WAITING_PER_PROVIDER = 50;
const REQUESTS_PER_MINUTE = 120;
const MAX_AUDITED_GROUPS = 50;
const MAX_REASON_CHARS = 300;

const usernameSchema = z.string().trim().min(1).max(256);
export const directorySignInSchema = z.strictObject({ username: usernameSchema, password: passwordAttemptSchema });
export const providerTestSchema = z.strictObject({
  username: usernameSchema.optional().describe('Of a directory user, to see their groups and role.'),
});
export const testOutcomeSchema = z.object({
  ok: z.boolean(),
  message: z.string(),
  groups: z.array(z.string()).readonly().optional(),
  role: z.string().nullable().optional(),
});
export type TestOutcome = z.infer<typeof testOutcomeSchema>;

/** What the browser holds, sealed, while its user is at the provider. */
interface Pending {
  readonly checks: Checks;
  readonly returnTo: string;
  readonly mayRetry: boolean;
  readonly expiresAt: number;
}

/** The browser goes to `url`, and must come back with `pending`. */
interface Departure {
  readonly url: string;
  readonly pending: string;
}

export interface ProviderSignInParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly roles: Roles;
  readonly sessions: Sessions;
  readonly identityProviders: IdentityProviders;
  readonly providerUsers: ProviderUsers;
  readonly oidc: Oidc;
  readonly ldap: Ldap;
  readonly secrets: SecretBox;
  readonly limiter: RateLimiter;
  readonly clock: Clock;
  readonly log: Logger;
}

/** Sealed for one recipient, a token or a verifier cannot be sent to the address that replaces it. */
export const ownerOf = (what: 'credential' | 'checks', provider: Provider): string =>
  `${what} ${provider.id} ${recipientOf(provider)}`;

export const reasonOf = (error: unknown): string =>
  (messageOf(error) || codeOf(error) || 'unknown').slice(0, MAX_REASON_CHARS);

const denied = ({ type, name }: Provider): Refusal =>
  type === 'ldap'
    ? new Refusal(401, 'unauthorized', 'The user name or the password is wrong.')
    : new Refusal(401, 'provider_denied', `${name} did not let you in.`);

const expired = (): Refusal => new Refusal(401, 'sign_in_expired', 'The sign-in took too long, or began elsewhere.');

export class ProviderSignIn {
  readonly #parts: ProviderSignInParts;
  /** Sign-ins that wait, by provider. */
  readonly #waiting = new Map<string, number>();

  constructor(parts: ProviderSignInParts) {
    this.#parts = parts;
  }

  /** Returns the new session's token. */
  async withPassword(id: string, login: z.infer<typeof directorySignInSchema>, address: string): Promise<string> {
    const { ldap, limiter } = this.#parts;
    const provider = this.#provider(id, 'ldap', address);
    const username = plainUsername(login.username);
    const limits = passwordLimits(id, username, address);
    limiter.take(...limits);
    const asking = this.#ask(provider, address, () => ldap.signIn(provider, username, login.password));
    const identity = await asking.catch((error: Refusal) => {
      if (error.status !== 401) limiter.giveBack(...limits);
      throw error;
    });
    limiter.giveBack(...limits);
    return this.#admit(provider, identity, address);
  }

  async beginOidc(
    id: string,
    { returnTo, origin }: { returnTo: string; origin: string | undefined },
    address: string,
  ): Promise<Departure> {
    const provider = this.#provider(id, 'oidc', address);
    // Its cookie would not come back to another host.
    if (origin && origin !== provider.dashboardUrl) {
      throw invalid(`To sign in with ${provider.name}, open Sallyport at ${provider.dashboardUrl}.`);
    }
    return this.#depart(provider, returnTo, address, false);
  }

  async finishOidc(
    id: string,
    { answer, pending = '' }: { answer: URLSearchParams; pending: string | undefined },
    address: string,
  ): Promise<{ token: string; url: string } | Departure> {
    const provider = this.#provider(id, 'oidc', address);
    const { checks, returnTo, mayRetry, expiresAt } = this.#unseal(provider, pending);
    if (expiresAt <= this.#parts.clock() || answer.get('state') !== checks.expectedState) throw expired();
    const identity = await this.#ask(provider, address, () => this.#parts.oidc.finish(provider, answer, checks));
    if (mayRetry && !identity.credential) return this.#depart(provider, returnTo, address, true);
    return { token: await this.#admit(provider, identity, address), url: returnTo };
  }

  /** Works on a provider that is not enabled too, and opens no session. */
  async test(principal: Principal, id: string, { username }: z.infer<typeof providerTestSchema>): Promise<TestOutcome> {
    const { identityProviders, oidc, ldap, roles } = this.#parts;
    const provider = identityProviders.manageable(principal, id);
    try {
      if (provider.type === 'oidc') return { ok: true, message: await oidc.test(provider) };
      if (!username) return { ok: true, message: await ldap.test(provider) };
      const { name, groups } = await ldap.lookUp(provider, plainUsername(username));
      const role = roles.nameOf(provider.accountId, roleFor(provider.mappings, groups) ?? NO_ROLE);
      const message = role ? `${name} would get the role ${role}.` : `${name} is in no group that has a role.`;
      return { ok: role !== null, message, groups, role };
    } catch (error) {
      return { ok: false, message: reasonOf(error) };
    }
  }

  #provider<Type extends Provider['type']>(id: string, type: Type, address: string): Extract<Provider, { type: Type }> {
    const provider = this.#parts.identityProviders.findEnabled(id);
    if (provider?.type !== type) throw notFound('Identity provider');
    const what = 'sign-in requests a minute';
    this.#parts.limiter.take({
      key: `provider ${id} ${address}`,
      limit: REQUESTS_PER_MINUTE,
      windowMs: MINUTE_MS,
      what,
    });
    return provider as Extract<Provider, { type: Type }>;
  }

  async #depart(provider: OidcProvider, returnTo: string, address: string, asksConsent: boolean): Promise<Departure> {
    const { oidc, secrets, clock } = this.#parts;
    const { url, ...begun } = await this.#ask(provider, address, () => oidc.begin(provider, asksConsent));
    const pending: Pending = { ...begun, returnTo, expiresAt: clock() + OIDC_PATIENCE_MS };
    return { url, pending: secrets.seal(JSON.stringify(pending), ownerOf('checks', provider)).toString('base64url') };
  }

  #unseal(provider: Provider, pending: string): Pending {
    try {
      const text = this.#parts.secrets.unseal(Buffer.from(pending, 'base64url'), ownerOf('checks', provider));
      return JSON.parse(text) as Pending;
    } catch {
      throw expired();
    }
  }

  /** A stranger learns only that it failed. The audit log has the reason. */
  async #ask<Answer>(provider: Provider, address: string, question: () => Promise<Answer>): Promise<Answer> {
    const waiting = (): number => this.#waiting.get(provider.id) ?? 0;
    if (waiting() >= MAX_WAITING_PER_PROVIDER) {
      throw unavailable('busy', 'Too many sign-ins are waiting.', 5);
    }
    this.#waiting.set(provider.id, waiting() + 1);
    try {
      return await question();
    } catch (error) {
      const reason = reasonOf(error);
      const name = error instanceof Denied ? error.username : undefined;
      await this.#parts.store.write(() => this.#recordFailure(provider, name, { address, reason }));
      if (error instanceof Denied) throw denied(provider);
      this.#parts.log.warn({ providerId: provider.id, reason }, 'an identity provider failed');
      throw new Refusal(424, 'provider_failed', `${provider.name} cannot be used now. A local user can still sign in.`);
    } finally {
      this.#waiting.set(provider.id, waiting() - 1);
    }
  }

  async #admit(asked: Provider, identity: Identity, address: string): Promise<string> {
    const { store, audit, identityProviders, providerUsers, sessions, secrets } = this.#parts;
    const token = await store.write(() => {
      // Its settings may have changed while it was being asked.
      const provider = identityProviders.findEnabled(asked.id);
      if (!provider || recipientOf(provider) !== recipientOf(asked)) throw expired();
      const { name, groups, credential } = identity;
      const known = providerUsers.update(provider, identity);
      if (!known || known.role === NO_ROLE || known.is_disabled) {
        const reason = known?.is_disabled ? 'disabled' : 'The user is in no group that has a role.';
        this.#recordFailure(provider, name, { address, reason, groups: groups.slice(0, MAX_AUDITED_GROUPS) });
        return undefined;
      }
      const user = providerUsers.rename(provider, known, name);
      const details = { address, provider: provider.name, renewable: credential !== undefined };
      audit.record(actorOf(user), 'sign_in', 'user', { id: user.id, name: user.email }, details);
      return sessions.open(user.id, credential ? secrets.seal(credential, ownerOf('credential', provider)) : undefined);
    });
    if (token) return token;
    throw new Refusal(403, 'no_access', 'You have not been given access to Sallyport. Ask an administrator.');
  }

  #recordFailure({ accountId, name: provider }: Provider, name: string | undefined, details: object): void {
    const resource = { name: name && printableName(name) };
    this.#parts.audit.record({ account: { id: accountId } }, 'sign_in_failed', 'user', resource, {
      ...details,
      provider,
    });
  }
}
