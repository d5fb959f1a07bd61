// Tries every enabled provider now and then, so that a fault is known before somebody has to sign in.
import { Periodic } from '../../base/periodic.js';
import { MINUTE_MS } from '../../base/units.js';
import { type ProviderSignInParts, reasonOf } from './provider-sign-in.js';
import type { Provider } from './settings.js';

/** Seldom, since each try shows in the provider's own log. */
const INTERVAL_MS = 5 * MINUTE_MS;

export interface ProviderStatus {
  readonly name: string;
  readonly accountId: string;
  readonly problem?: string;
}

export class ProviderHealth {
  readonly periodic: Periodic;
  readonly #parts: ProviderSignInParts;
  #latest: readonly ProviderStatus[] = [];

  constructor(parts: ProviderSignInParts) {
    this.#parts = parts;
    this.periodic = new Periodic('provider health', INTERVAL_MS, parts.log, async () => void (await this.check()));
  }

  /** As of the latest check. */
  get failing(): number {
    return this.#latest.filter(({ problem }) => problem).length;
  }

  async check(): Promise<readonly ProviderStatus[]> {
    this.#latest = await Promise.all(this.#parts.identityProviders.allEnabled().map((it) => this.#statusOf(it)));
    return this.#latest;
  }

  async #statusOf(provider: Provider): Promise<ProviderStatus> {
    const { oidc, ldap, log } = this.#parts;
    const { id: providerId, name, accountId } = provider;
    try {
      await (provider.type === 'oidc' ? oidc.test(provider) : ldap.test(provider));
      return { name, accountId };
    } catch (error) {
      const reason = reasonOf(error);
      log.warn({ providerId, reason }, 'an identity provider failed');
      return { name, accountId, problem: reason };
    }
  }
}
