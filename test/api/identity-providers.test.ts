// What needs no provider to answer. test/system has the sign-ins.
import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { hashOf } from '../../src/accounts/keys.js';
import { hashPassword } from '../../src/accounts/passwords.js';
import { groupsIn, hasOverage, nameIn } from '../../src/accounts/providers/claims.js';
import { keyOf, nameBelow, roleFor } from '../../src/accounts/providers/groups.js';
import { isDisabled } from '../../src/accounts/providers/ldap.js';
import { accountsSchema } from '../../src/accounts/schema.js';
import { SecretBox } from '../../src/store/secret-box.js';
import { Store } from '../../src/store/store.js';
import { testServer } from '../support/server.js';
import { newUser, PASSWORD, Visitor } from '../support/sign-in.js';
import { temporaryFolder } from '../support/temporary.js';

const PATH = '/api/identity-providers';
const SECRET = 'the secret of the provider';
const mappings = [{ group: 'cn=Staff,dc=example', role: 'viewer' }];
const OIDC = {
  type: 'oidc',
  name: 'Company',
  issuer: 'https://provider.invalid',
  clientId: 'sallyport',
  clientSecret: SECRET,
  dashboardUrl: 'https://sallyport.invalid',
  mappings,
};
const LDAP = {
  type: 'ldap',
  name: 'Directory',
  url: 'ldaps://directory.invalid',
  bindDn: 'cn=service',
  bindPassword: SECRET,
  baseDn: 'dc=example',
  mappings,
};

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer();
});

it.each([
  [OIDC, { issuer: 'https://other.invalid' }, 'clientSecret'],
  [LDAP, { url: 'ldap://other.invalid' }, 'bindPassword'],
  [LDAP, { bindDn: 'cn=other' }, 'bindPassword'],
])('never shows a secret, or sends it to a new address: %#', async (settings, move, field) => {
  const admin = await server.admin.newAccount();
  const created = await admin.create(PATH, settings);
  const path = `${PATH}/${created.id}`;
  expect((await admin.patch(path, move)).body.message).toMatch(`${field}: must be typed again`);
  expect((await admin.patch(path, { name: 'Renamed' })).body).toEqual({ ...created, name: 'Renamed', hasSecret: true });
  const moved = await admin.patch(path, { ...move, [field]: SECRET });
  expect(moved.body).toMatchObject(move);
  expect(moved.text + server.appliance.store.db.serialize().toString('latin1')).not.toContain(SECRET);
});

it.each([
  [{ ...OIDC, issuer: 'http://provider.invalid' }, 'issuer: must begin with https://'],
  [{ ...OIDC, issuer: 'provider.invalid' }, 'issuer: must be an http or https URL'],
  [{ ...OIDC, mappings: [{ group: 'x', role: 'operator' }] }, 'There is no role "operator"'],
  [{ ...LDAP, bindPassword: null }, 'bindPassword: is required'],
  [{ ...LDAP, userFilter: '(uid={username}' }, 'userFilter: must be an LDAP filter'],
  [{ ...LDAP, ca: '/etc/ca.pem' }, 'ca: must be certificates'],
  [{ ...LDAP, baseDn: 'example.com' }, 'baseDn: must be a distinguished name'],
  [{ ...LDAP, mappings: [{ group: 'Staff', role: 'viewer' }] }, 'must be the full DN'],
])('names what is wrong with the settings: %#', async (settings, message) => {
  expect((await server.admin.post(PATH, settings)).body.message).toContain(message);
});

it('lets nobody map, or take over, more than they hold', async () => {
  const admin = await server.admin.newAccount();
  const role = await admin.create('/api/roles', { name: 'Clerk', permissions: ['user:Write'] });
  const clerk = admin.as((await admin.create('/api/keys', { name: 'Clerk', role: 'Clerk' })).apiKey);
  const own = await clerk.create(PATH, { ...OIDC, mappings: [{ group: 'x', role: 'Clerk' }] });
  const stronger = `${PATH}/${(await admin.create(PATH, OIDC)).id}`;
  const attempts = [
    await clerk.post(PATH, OIDC),
    await clerk.patch(`${PATH}/${own.id}`, { mappings }),
    await clerk.patch(stronger, { issuer: 'https://other.invalid', clientSecret: 'x' }),
    await clerk.delete(stronger),
    await clerk.put('/api/account/sign-in-policy', { requireTotp: false }),
  ];
  expect(attempts.map(({ status }) => status)).toEqual(attempts.map(() => 403));
  await admin.delete(`/api/keys/${(await clerk.get('/api/account')).body.key.id}`);
  expect((await admin.delete(`/api/roles/${role.id}`)).body.message).toContain('identity provider');
});

it("offers a stranger only the enabled providers of the operator's account, or of the one named", async () => {
  const admin = await server.admin.newAccount();
  const { id } = await admin.create(PATH, LDAP);
  await admin.create(PATH, { ...OIDC, enabled: false });
  const offered = async (query: string) =>
    (await admin.as(undefined).get(`/api/session/providers${query}`)).body.providers;
  expect(await offered('')).toEqual([]);
  expect(await offered(`?account=${admin.accountId}`)).toEqual([{ id, name: 'Directory', type: 'ldap' }]);
});

it("refuses even a read from a tab that holds another session's token", async () => {
  const [tab, next] = [await newUser(server.admin), await newUser(await server.admin.newAccount())];
  for (const [name, value] of next.cookies) tab.cookies.set(name, value);
  expect((await tab.send('GET', '/api/keys')).body.code).toBe('csrf');
});

it('keeps the users and sessions of the first release', async () => {
  const dataDir = temporaryFolder();
  await SecretBox.open(dataDir, true);
  const store = new Store(dataDir, [{ ...accountsSchema, migrations: accountsSchema.migrations.slice(0, 1) }]);
  store.run("INSERT INTO accounts VALUES ('a', 'Default', 'appliance', 0, NULL, 0)");
  store.run("INSERT INTO users VALUES ('u', 'a', 'kim@example.com', ?, 'admin', 1, 0)", await hashPassword(PASSWORD));
  store.run("INSERT INTO sessions VALUES (?, 'u', ?)", hashOf('token'), Date.now() + 3_600_000);
  await store.close();
  const upgraded = await testServer({ dataDir });
  await upgraded.appliance.signIn.sessionChecks.run();
  const kim = new Visitor(upgraded);
  kim.cookies.set('sallyport_session', 'token');
  expect(await kim.role()).toBe('admin');
  expect((await kim.send('POST', '/api/session', { email: 'kim@example.com', password: PASSWORD })).status).toBe(201);
});

it('reads the claims of Keycloak, ADFS and Entra ID', () => {
  const uri = 'http://schemas.microsoft.com/ws/2008/06/identity/claims/role';
  expect(groupsIn({ resource_access: { 'my.app': { roles: ['a'] } } }, 'resource_access.my.app.roles')).toEqual(['a']);
  expect(groupsIn({ [uri]: 'EXAMPLE\\Domain Admins' }, uri)).toEqual(['EXAMPLE\\Domain Admins']);
  expect(groupsIn({}, 'constructor')).toBeUndefined();
  expect(hasOverage({ _claim_names: { groups: 'src1' } }, 'groups')).toBe(true);
  expect(nameIn({ email: 'chief@example.com', email_verified: false, preferred_username: 'kim' })).toBe('kim');
});

it('tells groups apart that only look alike', () => {
  const admins = [{ group: 'admins', role: 'admin' }];
  for (const other of ['/guests/admins', 'ａdmins', 'cn=admins,dc=example'])
    expect(roleFor(admins, [other])).toBeUndefined();
  expect(nameBelow('cn=admins,ou=x\\,ou=groups,dc=example', 'ou=groups,dc=example')).toBeUndefined();
  expect(nameBelow('cn=cn\\=admins\\,dc\\=example,dc=example', 'dc=example')).toBeUndefined();
});

it('gives a DN one key however its value is escaped', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme', minLength: 1 }), (value) => {
      const inHex = Buffer.from(value).toString('hex').replace(/../g, '\\$&');
      expect(keyOf(`CN=${inHex}, DC=Example`)).toBe(keyOf(`cn=${value.replace(/[\\,+"<>;=]/g, '\\$&')},dc=example`));
    }),
  );
});

it.each([
  [{ userAccountControl: '66050' }, true],
  [{ userAccountControl: '66048', accountExpires: '9223372036854775807' }, false],
  [{ accountExpires: '0', shadowExpire: '-1' }, false],
  [{ accountExpires: '132223104000000000' }, true],
  [{ shadowExpire: '18000' }, true],
  [{ nsaccountlock: 'TRUE' }, true],
  [{ pwdAccountLockedTime: '000001010000Z' }, true],
])('knows whether %o is disabled', (attributes, expected) => {
  expect(isDisabled({ dn: 'cn=kim', ...attributes }, Date.UTC(2026, 0))).toBe(expected);
});
