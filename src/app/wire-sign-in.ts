// Creates the parts that sign users in.
import { LocalSignIn, type LocalSignInParts } from '../accounts/local-sign-in.js';
import { IdentityProviders } from '../accounts/providers/identity-providers.js';
import { Ldap } from '../accounts/providers/ldap.js';
import { Oidc } from '../accounts/providers/oidc.js';
import { ProviderHealth } from '../accounts/providers/provider-health.js';
import { ProviderSignIn, type ProviderSignInParts } from '../accounts/providers/provider-sign-in.js';
import { ProviderUsers } from '../accounts/providers/provider-users.js';
import { SessionChecks } from '../accounts/providers/session-checks.js';
import { SecondFactors } from '../accounts/second-factors.js';
import type { OutboundClient } from '../outbound/client.js';
import type { Metrics } from './metrics.js';

type Parts = Omit<
  LocalSignInParts & ProviderSignInParts & { readonly outbound: OutboundClient; readonly metrics: Metrics },
  'secondFactors' | 'identityProviders' | 'providerUsers' | 'oidc' | 'ldap'
>;

export interface SignIn {
  readonly local: LocalSignIn;
  readonly identityProviders: IdentityProviders;
  readonly viaProvider: ProviderSignIn;
  readonly sessionChecks: SessionChecks;
  readonly health: ProviderHealth;
}

export function wireSignIn(parts: Parts): SignIn {
  const { store, audit, roles, outbound, metrics, clock } = parts;
  const providerUsers = new ProviderUsers(store, audit, roles, clock);
  const identityProviders = new IdentityProviders({ ...parts, providerUsers });
  const all = { ...parts, providerUsers, identityProviders, oidc: new Oidc(outbound), ldap: new Ldap(outbound, clock) };
  const health = new ProviderHealth(all);
  metrics.gauge('sallyport_identity_providers_down', 'Those that failed their latest test.', () => health.failing);
  return {
    local: new LocalSignIn({ ...parts, secondFactors: new SecondFactors(parts) }),
    identityProviders,
    viaProvider: new ProviderSignIn(all),
    sessionChecks: new SessionChecks(all),
    health,
  };
}
