import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { BUILT_IN_ROLES, PERMISSIONS } from '../../src/accounts/permissions.js';
import { MINUTE_MS } from '../../src/base/units.js';
import type { Site } from '../../src/doctor/finding.js';
import { checkSignIn } from '../../src/doctor/sign-in.js';
import { newPair } from '../support/certificates.js';
import { CLIENT_SECRET, startOidcProvider } from '../support/oidc-provider.js';
import { testServer } from '../support/server.js';
import { newUser, Visitor } from '../support/sign-in.js';

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer({ settings: { outboundAllow: ['127.0.0.1/32'] } });
});

async function site(options?: Parameters<typeof startOidcProvider>[1]) {
  const admin = await server.admin.newAccount();
  const provider = await startOidcProvider(admin, options);
  provider.people.set('kim', { email: `kim@${provider.id}.test`, groups: ['staff', '/ADMINS'] });
  const lastEntry = async (action: string) => (await admin.get(`/api/audit-log?action=${action}`)).body.entries[0];
  return { admin, lastEntry, ...provider };
}

function after(minutes: number) {
  server.advance(minutes * MINUTE_MS);
  return server.appliance.signIn.sessionChecks.run();
}

it('signs in with groups from userinfo, follows a change of group, and ends the session of a removed user', async () => {
  const { people, signIn, lastEntry } = await site({ needsConsent: true });
  const kim = await signIn('kim', '/history?page=2');
  expect([kim.landing, await kim.role()]).toEqual(['/history?page=2', 'admin']);
  expect((await kim.send('GET', '/api/accounts')).status).toBe(403);
  expect((await lastEntry('sign_in')).details).toMatchObject({ provider: 'Company', renewable: true });

  for (let round = 0; round < 3; round++) await after(6);
  expect(await kim.role()).toBe('admin');
  people.set('kim', { groups: ['Staff'] });
  await after(6);
  expect(await kim.role()).toBe('viewer');
  people.delete('kim');
  await after(6);
  expect(await kim.role()).toBeUndefined();
  expect((await lastEntry('end_session')).details.reason).toContain('invalid_grant');
});

it('reads a nested claim from the ID token, and gives nothing to a user in no mapped group', async () => {
  const settings = { groupsClaim: 'realm_access.roles', clientAuthentication: 'client_secret_post' };
  const { admin, people, signIn, lastEntry } = await site({ claimsInIdToken: true, settings });
  people.set('lee', { preferred_username: 'Lee', realm_access: { roles: ['staff'] } });
  people.set('guest', { realm_access: { roles: ['guests'] } });
  const [lee, guest] = [await signIn('lee'), await signIn('guest')];
  expect([await lee.role(), await guest.role(), guest.landing]).toEqual([
    'viewer',
    undefined,
    '/?signInError=no_access',
  ]);
  expect((await lastEntry('sign_in_failed')).details.groups).toEqual(['guests']);
  expect((await admin.get('/api/users')).body.users).toMatchObject([{ email: 'lee' }]);
  people.set('lee', {});
  await after(6);
  expect(await lee.role()).toBeUndefined();
});

it('outlasts a short outage and not a long one, while a local admin still gets in', async () => {
  const { admin, state, signIn } = await site();
  const kim = await signIn('kim');
  state.isDown = true;
  await after(10);
  state.isDown = false;
  await after(1);
  state.isDown = true;
  await after(14);
  expect(await kim.role()).toBe('admin');
  server.advance(MINUTE_MS);
  expect(await kim.role()).toBeUndefined();
  expect(await (await newUser(admin)).role()).toBe('admin');
});

it('ends a session without a refresh token at the stated time', async () => {
  const { signIn } = await site({ needsConsent: true, settings: { scopes: 'email groups', revocationMinutes: 30 } });
  const kim = await signIn('kim');
  await after(29);
  expect(await kim.role()).toBe('admin');
  server.advance(MINUTE_MS);
  expect(await kim.role()).toBeUndefined();
});

it("limits a user's keys to what the provider confirms, while gateways and devices go on", async () => {
  const { admin, people, state, signIn } = await site();
  const kim = await signIn('kim');
  const make = async (path: string, body: object) => (await kim.send('POST', path, body)).body;
  const made = await make('/api/keys', { name: 'Script', role: 'admin' });
  const script = admin.as(made.apiKey);
  const gateway = admin.as((await make('/api/keys', { name: 'Gateway' })).apiKey);
  const device = admin.as((await make('/api/entities', { name: 'sensor' })).apiKey);
  const child = admin.as((await script.create('/api/keys', { name: 'Child', role: 'admin' })).apiKey);
  const older = await admin.create('/api/keys', { name: 'Older', role: 'admin' });
  const rotated = admin.as((await make(`/api/keys/${older.id}/rotate`, {})).apiKey);
  const held = () =>
    Promise.all([script, child, rotated].map(async (key) => (await key.get('/api/account')).body.permissions));
  const expectAll = async (permissions: readonly string[]) =>
    expect((await held()).map((list) => new Set(list))).toEqual(Array(3).fill(new Set(permissions)));

  await kim.send('DELETE', '/api/session');
  for (const minutes of [6, 6, 13 * 60]) await after(minutes);
  await expectAll(PERMISSIONS);
  state.isDown = true;
  await after(16);
  await expectAll(['scan:Write']);
  state.isDown = false;
  await after(1);
  await expectAll(PERMISSIONS);
  const again = await signIn('kim');
  await after(16);
  expect(await again.role()).toBeUndefined();
  await expectAll(PERMISSIONS);
  people.set('kim', { groups: ['Staff'] });
  await after(6);
  await expectAll([...BUILT_IN_ROLES.viewer!, 'scan:Write']);
  people.delete('kim');
  await after(6);
  await expectAll(['scan:Write']);

  expect((await gateway.get('/api/account/history')).body.message).toContain('no longer confirms');
  const { scanId } = (await gateway.scan('Hello', { query: 'defer=true' })).body;
  expect((await gateway.get(`/api/scan/${scanId}`)).status).toBe(200);
  expect((await device.get('/api/account')).body.permissions).toContain('entity:WriteMessages');
  const { owner } = (await admin.get(`/api/keys/${made.id}`)).body;
  expect(owner).toMatchObject({ email: expect.stringContaining('kim@'), confirmed: false });
  await admin.delete(`/api/users/${owner.id}`);
  await expectAll(['scan:Write']);
  const taken = (await admin.post(`/api/keys/${made.id}/rotate`)).body;
  expect([taken.owner, (await admin.as(taken.apiKey).get('/api/users')).status]).toEqual([null, 200]);
});

it('tells doctor and the metrics of a provider that is down', async () => {
  const { admin, dataDir } = await testServer({ settings: { outboundAllow: ['127.0.0.1/32'] } });
  const { state } = await startOidcProvider(admin);
  const site = { settings: { dataDir }, server: {} } as Site;
  expect(await checkSignIn(site)).toMatchObject([{ status: 'ok' }]);
  state.isDown = true;
  expect(await checkSignIn(site)).toMatchObject([
    { status: 'warning', message: expect.stringMatching(/Company.*503/) },
  ]);
  expect((await admin.get('/metrics')).text).toContain('sallyport_identity_providers_down 1');
});

it('knows a user by subject, so that an address takes over nobody', async () => {
  const { people, signIn } = await site();
  const operator = server.firstLogin!;
  people.set('double', { email: operator.email, email_verified: true, groups: ['Staff'] });
  const first = (await (await signIn('double')).send('GET', '/api/account')).body;
  expect(first).toMatchObject({ role: 'viewer', operator: false, user: { email: `${operator.email} (Company)` } });
  people.set('double', { email: 'renamed@example.test', groups: ['Staff'] });
  const renamed = await signIn('double');
  expect((await renamed.send('GET', '/api/account')).body.user).toMatchObject({
    id: first.user.id,
    email: 'renamed@example.test',
  });
  const login = { email: 'renamed@example.test', password: '' };
  expect((await new Visitor(server).send('POST', '/api/session', login)).status).toBe(401);
  expect((await renamed.send('POST', '/api/session/totp', { password: '' })).status).toBe(403);
});

it('takes an answer only once, in time, and from the browser that asked this provider', async () => {
  const { id, authorize, signIn } = await site();
  const other = await site();
  const landingOf = async (visitor: Visitor, url: string) => (await visitor.send('GET', url)).headers.get('location');
  const [asker, bystander] = [new Visitor(server), new Visitor(server)];
  const expired = '/?signInError=sign_in_expired';
  const answer = await authorize(asker, 'kim');
  expect(await landingOf(bystander, answer)).toBe(expired);
  await authorize(bystander, 'kim');
  expect(await landingOf(bystander, answer)).toBe(expired);
  expect(await landingOf(bystander, (await authorize(bystander, 'kim')).replace(id, other.id))).toBe(expired);

  for (const [name, value] of asker.cookies) bystander.cookies.set(name, value);
  expect(await landingOf(asker, answer)).toBe('/');
  expect(await landingOf(bystander, answer)).toBe('/?signInError=provider_denied');
  const late = await authorize(bystander, 'kim');
  server.advance(15 * MINUTE_MS);
  expect(await landingOf(bystander, late)).toBe(expired);
  expect(await bystander.role()).toBeUndefined();

  expect((await signIn('')).landing).toBe('/?signInError=provider_denied');
  for (const elsewhere of ['//example.test', '/\\example.test', 'https://example.test', '/\t/example.test']) {
    expect((await signIn('kim', elsewhere)).landing).toBe('/');
  }
});

it('uses the stated address behind a proxy, with cookies that need HTTPS', async () => {
  const origin = 'https://sallyport.example.test';
  const { id } = await site({ settings: { dashboardUrl: `${origin}/` } });
  const begin = (headers: object) =>
    server.admin
      .as(undefined)
      .send('POST', `/api/session/oidc/${id}`, {}, { 'content-type': 'application/json', ...headers });
  const { body, headers } = await begin({ origin });
  const query = Object.fromEntries(new URL(body.url).searchParams);
  expect(query).toMatchObject({ redirect_uri: `${origin}/api/session/oidc/${id}`, code_challenge_method: 'S256' });
  expect(Object.keys(query)).toEqual(expect.arrayContaining(['state', 'nonce']));
  expect(headers.get('set-cookie')).toMatch(/^__Host-.*; HttpOnly; Secure; SameSite=Lax$/);
  expect((await begin({ origin: server.url })).body.message).toContain(`open Sallyport at ${origin}`);
  expect((await begin({ 'sec-fetch-site': 'cross-site' })).status).toBe(403);
});

it("applies an admin's changes at once, and lets no provider's user remove the last local admin", async () => {
  const { admin, path, signIn } = await site();
  const [local, kim] = [await newUser(admin), await signIn('kim')];
  expect((await kim.send('DELETE', local.path)).body.code).toBe('last_admin');
  await admin.patch(path, { mappings: [{ group: 'staff', role: 'scanner' }] });
  const { role, user } = (await kim.send('GET', '/api/account')).body;
  expect(role).toBe('scanner');
  expect((await admin.patch(`/api/users/${user.id}`, { role: 'admin' })).status).toBe(409);
  await admin.patch(`/api/users/${user.id}`, { disabled: true });
  expect([await kim.role(), await (await signIn('kim')).role()]).toEqual([undefined, undefined]);
  await admin.patch(`/api/users/${user.id}`, { disabled: false });
  const again = await signIn('kim');
  expect(await again.role()).toBe('scanner');
  await admin.patch(path, { enabled: false });
  expect(await again.role()).toBeUndefined();
  await admin.delete(path);
  expect((await admin.get('/api/users')).body.total).toBe(1);
});

it('tests the settings, and names what is wrong', async () => {
  const { admin, path, issuer } = await site();
  const outcome = async (changes: object) => {
    await admin.patch(path, changes);
    return (await admin.post(`${path}/test`)).body;
  };
  expect(await outcome({})).toEqual({ ok: true, message: expect.stringContaining('groups offline_access') });
  expect(await outcome({ clientSecret: 'wrong' })).toEqual({
    ok: false,
    message: expect.stringContaining('invalid_client'),
  });
  const moved = { issuer: issuer.replace('localhost', '127.0.0.1'), clientSecret: CLIENT_SECRET };
  expect((await outcome(moved)).message).toContain('issuer does not match');
  expect((await outcome({ ...moved, issuer: `${issuer}/realm` })).message).toContain('HTTP 404');
  expect((await outcome({ ...moved, issuer: `${issuer}/.well-known/openid-configuration` })).ok).toBe(true);
  expect(server.logs.join()).not.toContain(CLIENT_SECRET);
});

it("trusts a site's own authority, and no certificate without it", async () => {
  const { files, ca } = newPair({ names: 'DNS:localhost' });
  const { admin, path } = await site({ tls: { cert: ca, key: readFileSync(files.tlsKey) } });
  expect((await admin.post(`${path}/test`)).body).toEqual({ ok: false, message: expect.stringMatching(/certificate/) });
  await admin.patch(path, { ca: ca.toString(), clientSecret: CLIENT_SECRET });
  expect((await admin.post(`${path}/test`)).body.ok).toBe(true);
});

it('calls no provider at an address that the outbound policy refuses', async () => {
  const { admin } = await testServer();
  const { id, path } = await startOidcProvider(admin);
  expect((await admin.post(`${path}/test`)).body.message).toContain('SALLYPORT_OUTBOUND_ALLOW');
  expect((await new Visitor(admin).send('POST', `/api/session/oidc/${id}`, {})).body.code).toBe('provider_failed');
});
