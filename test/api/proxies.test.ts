import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { TrustedProxies } from '../../src/server/forwarded.js';
import { EICAR } from '../support/eicar.js';
import { testServer } from '../support/server.js';

const proxies = new TrustedProxies(['10.0.0.0/8', 'fd00::/8']);
const callerOf = (remoteAddress: string, forwarded?: string) =>
  proxies.callerOf({
    socket: { remoteAddress },
    headers: { 'x-forwarded-for': forwarded },
  } as unknown as IncomingMessage);

it.each([
  ['10.0.0.1', undefined, '10.0.0.1'],
  ['::ffff:10.0.0.1', '192.0.2.7', '192.0.2.7'],
  ['192.0.2.9', '192.0.2.7', '192.0.2.9'],
  ['10.0.0.1', '198.51.100.1, 192.0.2.7,10.0.0.2', '192.0.2.7'],
  ['10.0.0.1', '10.0.0.3, 10.0.0.2', '10.0.0.3'],
  ['10.0.0.1', '192.0.2.7:51000', '192.0.2.7'],
  ['fd00::1', '[2001:DB8:0::1]:51000', '2001:db8::1'],
  ['fd00::1', '::FFFF:c000:207', '192.0.2.7'],
  ['10.0.0.1', '192.0.2.7, unknown', '10.0.0.1'],
  ['10.0.0.1', '', '10.0.0.1'],
])('from %s, forwarded for %s, the caller is %s', (peer, forwarded, caller) => {
  expect(callerOf(peer, forwarded)).toBe(caller);
});

it('gives an address whatever the header holds, and a caller cannot choose it', () => {
  const entry = fc.oneof(
    fc.string(),
    fc.ipV4Extended(),
    fc.ipV6(),
    fc.ipV6().map((address) => `[${address}%eth0]:1`),
  );
  fc.assert(
    fc.property(fc.array(entry), (claimed) => {
      expect(isIP(callerOf('10.0.0.1', claimed.join()))).not.toBe(0);
      expect(callerOf('10.0.0.1', [...claimed, '192.0.2.7'].join())).toBe('192.0.2.7');
    }),
  );
});

describe.each([
  { name: 'a trusted proxy', trustedProxies: ['127.0.0.1'], isBelieved: true },
  { name: 'anybody else', trustedProxies: ['10.0.0.0/8'], isBelieved: false },
])('forwarded headers from $name', ({ trustedProxies, isBelieved }) => {
  let server: Awaited<ReturnType<typeof testServer>>;
  beforeAll(async () => {
    server = await testServer({ engines: ['signatures'], settings: { trustedProxies } });
  });
  const from = (address: string) => ({ 'x-forwarded-for': address });
  const signIn = (headers: Record<string, string>, password = server.firstLogin!.password) =>
    server.admin
      .as(undefined)
      .send(
        'POST',
        '/api/session',
        { email: server.firstLogin!.email, password },
        { 'content-type': 'application/json', ...headers },
      );

  it('in blocked addresses and automatic blocks', async () => {
    const admin = await server.admin.newAccount();
    await admin.create('/api/blocked-ips', { ip: '192.0.2.7' });
    expect((await admin.scan('text', { headers: from('192.0.2.7') })).status).toBe(isBelieved ? 403 : 200);
    await admin.put('/api/account/auto-block', { enabled: true, threshold: 1 });
    await admin.scan(EICAR, { headers: from('192.0.2.8') });
    const { text } = await admin.get('/api/blocked-ips');
    expect([text.includes('192.0.2.8'), text.includes('127.0.0.1')]).toEqual([isBelieved, !isBelieved]);
  });

  it('in the cookie, the check of the origin and the audit log', async () => {
    const answer = await signIn({ 'x-forwarded-proto': 'https', ...from('192.0.2.7') });
    expect(answer.headers.get('set-cookie')!.includes('; Secure')).toBe(isBelieved);
    const { entries } = (await server.admin.get('/api/audit-log?action=sign_in')).body;
    expect(entries[0].details.address).toBe(isBelieved ? '192.0.2.7' : '127.0.0.1');
    const renamed = { 'x-forwarded-host': 'gate.example', origin: 'http://gate.example' };
    expect((await signIn(renamed)).status).toBe(isBelieved ? 201 : 403);
    expect((await signIn({ ...renamed, origin: 'http://other.example' })).body.code).toBe('csrf');
    expect((await signIn({ origin: server.url })).status).toBe(201);
  });

  it('in the limit on wrong passwords', async () => {
    await Promise.all(Array.from({ length: 10 }, () => signIn(from('192.0.2.66'), 'wrong')));
    expect((await signIn(from('192.0.2.66'))).status).toBe(429);
    expect((await signIn(from('192.0.2.67'))).status).toBe(isBelieved ? 201 : 429);
  });
});
