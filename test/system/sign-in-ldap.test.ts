import { beforeAll, describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../src/base/units.js';
import { newPair } from '../support/certificates.js';
import { testServer } from '../support/server.js';
import { newUser, PASSWORD, Visitor } from '../support/sign-in.js';
import { BIND_PASSWORD, SUFFIX, startSlapd } from '../support/slapd.js';

type Slapd = Awaited<ReturnType<typeof startSlapd>>;

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer({ settings: { outboundAllow: ['127.0.0.1/32'] } });
});

async function site(slapd: Slapd, mappings: Record<string, string>, settings: object = {}, operator = server.admin) {
  const admin = await operator.newAccount();
  const { id } = await admin.create('/api/identity-providers', {
    ...slapd.settings,
    mappings: Object.entries(mappings).map(([group, role]) => ({ group, role })),
    ...settings,
  });
  async function signIn(username: string, password = PASSWORD) {
    const visitor = new Visitor(admin);
    const { status } = await visitor.send('POST', `/api/session/ldap/${id}`, { username, password });
    return Object.assign(visitor, { status });
  }
  const test = async (body = {}) => (await admin.post(`/api/identity-providers/${id}/test`, body)).body;
  return { admin, signIn, test, roleOf: async (username: string) => (await signIn(username)).role() };
}

function after(minutes: number) {
  server.advance(minutes * MINUTE_MS);
  return server.appliance.signIn.sessionChecks.run();
}

describe.each([
  { memberOf: true, startTls: false },
  { memberOf: false, startTls: true },
])('%o', ({ memberOf, startTls }) => {
  let slapd: Slapd;
  beforeAll(async () => {
    slapd = await startSlapd({ memberOf });
    if (startTls) slapd.settings.url = slapd.plainUrl;
  });

  it('takes every form of a name, and follows nested groups round a loop', async () => {
    const dn = await slapd.addUser('Müller\\, Kim (IT)', {
      sAMAccountName: 'KMüller',
      userPrincipalName: 'Kim@Example.test',
    });
    const team = await slapd.addGroup('Team\\, North', [dn]);
    const admins = await slapd.addGroup('Admins', [await slapd.addGroup('Department', [team])]);
    await slapd.set(team, 'member', [dn, admins]);
    const { admin, roleOf, test } = await site(slapd, { 'CN=ADMINS, OU=groups, DC=Example, DC=test': 'admin' });
    for (const name of ['kmüller', ' EXAMPLE\\KMÜLLER ', 'kim@example.TEST']) expect(await roleOf(name)).toBe('admin');
    expect((await admin.get('/api/users')).body.total).toBe(1);
    expect(await test({ username: 'kmüller' })).toMatchObject({ ok: true, role: 'admin', groups: { length: 3 } });
    expect(await (await site(slapd, { [team]: 'viewer' })).roleOf('kmüller')).toBe('viewer');
  });

  it('follows a change of group, a disabled account, a removal and a namesake', async () => {
    const names = ['moved', 'disabled', 'removed', 'replaced', 'staying'];
    const dns = [];
    for (const name of names) dns.push(await slapd.addUser(name));
    const chiefs = await slapd.addGroup('Chiefs', dns);
    const { signIn, roleOf } = await site(slapd, { [chiefs]: 'admin', [await slapd.addGroup('All', dns)]: 'viewer' });
    const visitors = await Promise.all(names.map((name) => signIn(name)));
    await slapd.set(chiefs, 'member', dns.slice(1));
    await slapd.set(dns[1]!, 'userAccountControl', ['514']);
    await slapd.root.del(dns[2]!);
    await slapd.root.del(dns[3]!);
    await slapd.addUser('replaced');
    await after(6);
    const roles = await Promise.all(visitors.map((visitor) => visitor.role()));
    expect(roles).toEqual(['viewer', undefined, undefined, undefined, 'admin']);
    expect(await roleOf('disabled')).toBeUndefined();
  });
});

describe('with one directory', () => {
  let slapd: Slapd;
  let mappings: Record<string, string>;
  beforeAll(async () => {
    slapd = await startSlapd();
    mappings = { [await slapd.addGroup('Staff', [await slapd.addUser('lee')])]: 'viewer' };
  });

  it('refuses an empty password, filter syntax in a name, and too many guesses', async () => {
    const { admin, signIn } = await site(slapd, mappings, { userFilter: '(uid={username})' });
    for (const name of ['*', 'le*', 'lee)(uid=*', 'x\\\\6cee', "$'", 'nobody', 'DOMAIN\\'])
      expect((await signIn(name)).status).toBe(401);
    expect((await signIn('lee', '')).status).toBe(401);
    expect((await signIn('lee')).status).toBe(201);
    for (let guess = 1; guess < 10; guess++) expect((await signIn(`${guess}\\LEE`, 'wrong')).status).toBe(401);
    expect((await signIn('lee')).status).toBe(429);
    const { entries } = (await admin.get('/api/audit-log?action=sign_in_failed')).body;
    expect(new Set(entries.map(({ resourceName }: any) => resourceName))).toEqual(new Set(['lee', null]));
  });

  it('maps a name only below the group base, for POSIX groups too', async () => {
    await slapd.addGroup('Root', [await slapd.addUser('guest')], 'Guests');
    await slapd.addUser('posix');
    const attributes = { objectClass: 'posixGroup', gidNumber: '1', memberUid: 'posix' };
    await slapd.root.add(`cn=Root,ou=Groups,${SUFFIX}`, attributes);
    const anonymous = { groupBaseDn: `ou=groups,${SUFFIX}`, bindDn: null, bindPassword: null };
    const { signIn, roleOf } = await site(slapd, { ROOT: 'admin' }, anonymous);
    expect([await roleOf('posix'), (await signIn('guest')).status]).toEqual(['admin', 403]);
  });

  it('never goes without verified TLS, and names what is wrong', async () => {
    const messageWith = async (settings: object) => (await (await site(slapd, mappings, settings)).test()).message;
    expect(await messageWith({})).toContain('answers over TLS');
    for (const url of [slapd.settings.url, slapd.plainUrl]) {
      for (const ca of [null, newPair().ca.toString()]) expect(await messageWith({ url, ca })).toMatch(/certificate/);
      expect(await messageWith({ url: url.replace('127.0.0.1', 'localhost') })).toContain('does not match');
      const strict = await site(slapd, mappings, { url }, (await testServer()).admin);
      expect((await strict.test()).message).toContain('SALLYPORT_OUTBOUND_ALLOW');
    }
    expect(await messageWith({ url: (await startSlapd({ tls: false })).plainUrl })).toContain('StartTLS');
    expect(await messageWith({ bindPassword: 'wrong' })).toContain('refused the bind DN');
    expect(await messageWith({ baseDn: `ou=Nowhere,${SUFFIX}` })).toContain('does not exist');
    for (const secret of [BIND_PASSWORD, PASSWORD]) expect(server.logs.join()).not.toContain(secret);
  });

  it('lets a local admin in while the directory hangs, and ends its sessions in time', async () => {
    const { admin, signIn } = await site(slapd, mappings, { url: slapd.plainUrl });
    const lee = await signIn('lee');
    slapd.child.kill('SIGSTOP');
    const order: unknown[] = [];
    await Promise.all([
      ...[1, 2, 3].map(async () => order.push((await signIn('lee')).status)),
      newUser(admin).then(async (local) => order.push(await local.role())),
      after(14),
    ]);
    expect(order).toEqual(['admin', 424, 424, 424]);
    expect(await lee.role()).toBe('viewer');
    server.advance(MINUTE_MS);
    expect(await lee.role()).toBeUndefined();
  });
});
