// OpenID Connect's code flow, with PKCE, state and a nonce.
import { LRUCache } from 'lru-cache';
import * as client from 'openid-client';
import { MB, MINUTE_MS, SECOND_MS } from '../../base/units.js';
import type { OutboundClient } from '../../outbound/client.js';
import { type Claims, groupsIn, hasOverage, nameIn } from './claims.js';
import { Denied, type Identity, PROVIDER_TIMEOUT_MS } from './identity.js';
import { isProtected, type OidcProvider, redirectUriOf } from './settings.js';

const USUAL_SCOPES = ['profile', 'email', 'groups', 'offline_access'];
const DISCOVERY_LIFE_MS = 10 * MINUTE_MS;
const MAX_DISCOVERIES = 100;
const MAX_ANSWER_BYTES = MB;

/** What ties the provider's answer to the browser that asked. */
export interface Checks {
  readonly expectedState: string;
  readonly expectedNonce: string;
  readonly pkceCodeVerifier: string;
}

/** Not the shared client, since a provider has its own authorities, and no redirect may carry a secret elsewhere. */
function fetchFor({ ca }: OidcProvider, { policy, authorities }: OutboundClient): client.CustomFetch {
  return async (address, { method, headers, body, signal }) => {
    const url = new URL(address);
    if (!isProtected(url)) throw new Error(`${url.origin} does not use HTTPS`);
    policy.assertLiteralPermitted(url.hostname);
    const connect = { ca: ca ?? authorities, lookup: policy.lookup };
    const { Agent, request } = await import('undici');
    const dispatcher = new Agent({ connect, maxResponseSize: MAX_ANSWER_BYTES });
    try {
      const answer = await request(url, { dispatcher, method, headers, body: body?.toString(), signal });
      const given = Object.entries(answer.headers).map(([name, value]): [string, string] => [name, String(value)]);
      return new Response((await answer.body.text()) || null, { status: answer.statusCode, headers: given });
    } finally {
      await dispatcher.destroy();
    }
  };
}

function authenticationOf({ clientSecret, clientAuthentication }: OidcProvider): client.ClientAuth {
  if (!clientSecret) return client.None();
  const isBasic = clientAuthentication === 'client_secret_basic';
  return isBasic ? client.ClientSecretBasic(clientSecret) : client.ClientSecretPost(clientSecret);
}

function scopeOf({ scopes }: OidcProvider, config: client.Configuration): string {
  const offered = config.serverMetadata().scopes_supported ?? ['profile', 'email'];
  const wanted = scopes?.split(/[\s,]+/) ?? USUAL_SCOPES.filter((scope) => offered.includes(scope));
  return [...new Set(['openid', ...wanted])].join(' ').trim();
}

/** The library's own messages say little. This leaves out all that the provider sent but its error code. */
function explained(error: unknown): Error {
  if (error instanceof client.AuthorizationResponseError) return new Denied(`The provider answered ${error.error}.`);
  if (error instanceof client.ResponseBodyError) {
    const message = `The provider answered ${error.error}.`;
    return error.error === 'invalid_grant' ? new Denied(message) : new Error(message);
  }
  if (error instanceof client.WWWAuthenticateChallengeError) {
    return new Error(`The provider answered ${error.cause[0]?.parameters.error ?? error.status}.`);
  }
  const { cause, message } = error as Error;
  if (cause instanceof Response) return new Error(`${message} (HTTP ${cause.status})`);
  return cause instanceof Error && cause.message ? cause : (error as Error);
}

const explain = (error: unknown): never => {
  throw explained(error);
};

const subjectOf = (issuer: string, sub: string): string => JSON.stringify([issuer, sub]);

export class Oidc {
  readonly #outbound: OutboundClient;
  /** By all of a provider's settings, so that a change takes effect at once. */
  readonly #discoveries = new LRUCache<string, Promise<client.Configuration>>({
    max: MAX_DISCOVERIES,
    ttl: DISCOVERY_LIFE_MS,
  });

  constructor(outbound: OutboundClient) {
    this.#outbound = outbound;
  }

  /**
   * Where to send the browser. The standard lets a provider ignore `offline_access` without `prompt=consent`, but with it
   * Entra ID turns away users who may not consent. So the prompt is for a second try, if the first gave no refresh token.
   */
  async begin(
    provider: OidcProvider,
    asksConsent: boolean,
  ): Promise<{ url: string; checks: Checks; mayRetry: boolean }> {
    const config = await this.#configOf(provider);
    const scope = scopeOf(provider, config);
    const checks = {
      expectedState: client.randomState(),
      expectedNonce: client.randomNonce(),
      pkceCodeVerifier: client.randomPKCECodeVerifier(),
    };
    const url = client.buildAuthorizationUrl(config, {
      redirect_uri: redirectUriOf(provider),
      scope,
      state: checks.expectedState,
      nonce: checks.expectedNonce,
      code_challenge: await client.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
      code_challenge_method: 'S256',
      ...(asksConsent && { prompt: 'consent' }),
    });
    if (!isProtected(url)) throw new Error(`${url.origin} does not use HTTPS`);
    return { url: url.href, checks, mayRetry: !asksConsent && scope.split(' ').includes('offline_access') };
  }

  /** `answer` is the query with which the browser came back. */
  async finish(provider: OidcProvider, answer: URLSearchParams, checks: Checks): Promise<Identity> {
    const config = await this.#configOf(provider);
    const url = new URL(`${redirectUriOf(provider)}?${answer}`);
    const tokens = await client.authorizationCodeGrant(config, url, checks).catch(explain);
    return this.#identityOf(provider, config, tokens, tokens.claims() as client.IDToken);
  }

  /** A refresh token may work only once, so `keep` gets the next before anything else can fail. */
  async refresh(
    provider: OidcProvider,
    known: { readonly subject: string; readonly credential: string },
    keep: (credential: string) => Promise<void>,
  ): Promise<Identity> {
    const config = await this.#configOf(provider);
    const tokens = await client.refreshTokenGrant(config, known.credential).catch(explain);
    if (tokens.refresh_token) await keep(tokens.refresh_token);
    const [iss, sub] = JSON.parse(known.subject) as [string, string];
    return this.#identityOf(provider, config, tokens, tokens.claims() ?? { iss, sub });
  }

  /** A provider checks the client before the code, so a made-up code shows whether it knows the client. */
  async test(provider: OidcProvider): Promise<string> {
    const config = await this.#discover(provider);
    const madeUp = {
      code: client.randomState(),
      code_verifier: client.randomPKCECodeVerifier(),
      redirect_uri: redirectUriOf(provider),
    };
    await client.genericGrantRequest(config, 'authorization_code', madeUp).catch((error: unknown) => {
      const fault = explained(error);
      if (!(fault instanceof Denied)) throw new Error(`The client ID or its secret was not accepted. ${fault.message}`);
    });
    return `The provider answers, and raises no objection to the client. Sign-ins ask for: ${scopeOf(provider, config)}.`;
  }

  async #identityOf(
    { groupsClaim }: OidcProvider,
    config: client.Configuration,
    tokens: client.TokenEndpointResponse,
    idToken: Claims & { iss: string; sub: string },
  ): Promise<Identity> {
    if (hasOverage(idToken, groupsClaim)) {
      throw new Denied(
        'The user has more groups than the provider puts in a token. Send only assigned groups, or roles.',
      );
    }
    const groups = groupsIn(idToken, groupsClaim);
    const name = nameIn(idToken);
    let userInfo: Claims = {};
    if (!(groups && name) && config.serverMetadata().userinfo_endpoint) {
      const asking = client.fetchUserInfo(config, tokens.access_token, idToken.sub);
      // A name is not worth failing for.
      userInfo = await asking.catch(groups ? () => ({}) : explain);
    }
    return {
      subject: subjectOf(idToken.iss, idToken.sub),
      name: name ?? nameIn(userInfo) ?? idToken.sub,
      groups: groups ?? groupsIn(userInfo, groupsClaim) ?? [],
      credential: tokens.refresh_token,
    };
  }

  #configOf(provider: OidcProvider): Promise<client.Configuration> {
    const key = JSON.stringify(provider);
    const known = this.#discoveries.get(key);
    if (known) return known;
    const discovery = this.#discover(provider);
    this.#discoveries.set(key, discovery);
    discovery.catch(() => this.#discoveries.delete(key));
    return discovery;
  }

  #discover(provider: OidcProvider): Promise<client.Configuration> {
    const options = {
      [client.customFetch]: fetchFor(provider, this.#outbound),
      timeout: PROVIDER_TIMEOUT_MS / SECOND_MS,
      // The first leaves the demand for HTTPS to `isProtected`. The second verifies the ID token's signature.
      execute: [client.allowInsecureRequests, client.enableNonRepudiationChecks],
    };
    const { issuer, clientId } = provider;
    return client.discovery(new URL(issuer), clientId, undefined, authenticationOf(provider), options).catch(explain);
  }
}
