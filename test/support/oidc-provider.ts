import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';
import type { Client } from './client.js';
import { Visitor } from './sign-in.js';
import { atEnd } from './temporary.js';

export const CLIENT_SECRET = 'a secret with + and & in it';
const SIGNING_KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });

/**
 * A real OpenID provider, added to the admin's account. It is `localhost` where Sallyport is 127.0.0.1, so a browser takes
 * the two for different sites. Its pages need no sign-in: whoever comes is `state.visitor`.
 */
export async function startOidcProvider(
  admin: Client,
  { settings = {}, claimsInIdToken = false, needsConsent = false, tls = undefined as ServerOptions | undefined } = {},
) {
  const people = new Map<string, object>();
  const state = { visitor: '', isDown: false };
  const server = (tls ? createSecureServer(tls) : createServer()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  atEnd(() => server.close().closeAllConnections());
  const issuer = `${tls ? 'https' : 'http'}://localhost:${(server.address() as AddressInfo).port}`;
  const { id, redirectUri } = await admin.create('/api/identity-providers', {
    type: 'oidc',
    name: 'Company',
    issuer,
    clientId: 'sallyport',
    clientSecret: CLIENT_SECRET,
    dashboardUrl: admin.url,
    mappings: [
      { group: 'Admins', role: 'admin' },
      { group: 'Staff', role: 'viewer' },
    ],
    ...settings,
  });
  const grant_types = ['authorization_code', 'refresh_token'];
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'sallyport', client_secret: CLIENT_SECRET, redirect_uris: [redirectUri], grant_types }],
    jwks: { keys: [SIGNING_KEY] },
    claims: { email: ['email', 'email_verified'], profile: ['preferred_username', 'realm_access'], groups: ['groups'] },
    conformIdTokenClaims: !claimsInIdToken,
    features: { devInteractions: { enabled: false }, userinfo: { enabled: !claimsInIdToken } },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    // By default it gives a refresh token only after `prompt=consent`.
    ...(!needsConsent && { issueRefreshToken: () => true, expiresWithSession: () => false }),
    findAccount: (_context: unknown, sub: string) =>
      people.has(sub) ? { accountId: sub, claims: () => ({ sub, ...people.get(sub) }) } : undefined,
  });
  const serve = provider.callback();
  server.on('request', async (request, response) => {
    if (state.isDown) return void response.writeHead(503).end();
    if (!request.url!.startsWith('/interaction/')) return serve(request, response);
    // A browser must come back from a page of this site, as it would after typing a password.
    if (!request.url!.endsWith('?agreed')) {
      return void response.writeHead(200, { 'content-type': 'text/html' }).end('<a href="?agreed">Continue</a>');
    }
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: state.visitor, clientId: 'sallyport' });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId: state.visitor }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, state.visitor ? result : { error: 'access_denied' });
  });

  /** Goes as far as the provider's redirect back, and returns that. */
  async function authorize(visitor: Visitor, sub: string, returnTo?: string) {
    state.visitor = sub;
    return visit((await visitor.send('POST', `/api/session/oidc/${id}`, { returnTo })).body.url);
  }

  async function visit(url: string) {
    const atProvider = new Visitor({ url: issuer });
    while (!url.startsWith(redirectUri)) {
      url = (await atProvider.send('GET', url)).headers.get('location') ?? `${url}?agreed`;
    }
    return url;
  }

  async function signIn(sub: string, returnTo?: string) {
    const visitor = new Visitor(admin);
    const comeBack = async (url: string) => (await visitor.send('GET', url)).headers.get('location')!;
    let landing = await comeBack(await authorize(visitor, sub, returnTo));
    if (landing.startsWith(issuer)) landing = await comeBack(await visit(landing));
    await visitor.send('GET', '/api/session');
    return Object.assign(visitor, { landing });
  }

  return { id: id as string, path: `/api/identity-providers/${id}`, issuer, people, state, authorize, signIn };
}
