import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { verify } from '@octokit/webhooks-methods';
import { beforeAll, expect, it } from 'vitest';
import { type Client, eventually } from '../support/client.js';
import { finding, puppetDataDir } from '../support/puppet.js';
import { receiver } from '../support/receiver.js';
import { serverProcess, testServer } from '../support/server.js';

const OPTIONS = { engines: [], settings: { outboundAllow: ['127.0.0.1'] } };
const CREDENTIAL = 'the-shared-credential';

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer({ ...OPTIONS, dataDir: puppetDataDir() });
});

const deliveries = async (client: Client & { profileId: string }, query = '') =>
  (await client.get(`/api/profiles/${client.profileId}/deliveries${query}`)).body.deliveries;

const settled = (client: Client & { profileId: string }) =>
  eventually(async () => {
    const all = await deliveries(client);
    return all.every(({ status }: any) => status !== 'queued' && status !== 'sending') && all;
  });

it.each([
  ['API Key', { authorization: `Bearer ${CREDENTIAL}` }],
  ['Bearer Token', { authorization: `Bearer ${CREDENTIAL}` }],
  ['Custom Header', { 'x-token': CREDENTIAL }],
])('with %s sends the credential, and a signature over the bytes sent', async (authType, expected) => {
  const { url, nth } = await receiver();
  const webhook = {
    url,
    authType,
    credential: CREDENTIAL,
    headerName: 'X-Token',
    headers: { 'X-Site': 'north', 'X-Scanner-Signature': 'forged' },
  };
  const client = await server.admin.withProfile({ webhook });
  const { body: result } = await client.scan('hello', { name: 'naïve 😀.txt' });
  const { headers, body } = await nth(0);
  expect(headers).toMatchObject({
    ...expected,
    'x-site': 'north',
    'x-scanner-request-id': result.requestId,
    'content-type': 'application/json',
  });
  expect(await verify(CREDENTIAL, body.toString(), headers['x-scanner-signature'] as string)).toBe(true);
  expect(JSON.parse(body.toString())).toMatchObject({
    requestId: result.requestId,
    file: { name: 'naïve 😀.txt', size: 5, hash: result.hash, contentType: 'text/plain' },
    scanResult: { safetyScore: result.safetyScore },
    threatLevel: 'Clean',
    timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
    scanDuration: expect.stringMatching(/^\d+ms$/),
  });
  expect(await settled(client)).toMatchObject([{ status: 'delivered', httpStatus: 200, scanId: result.scanId }]);
});

it.each([{ authType: 'None', credential: CREDENTIAL }, { authType: 'Bearer Token' }])(
  'with %j sends no auth and no signature',
  async (auth) => {
    const { url, nth } = await receiver();
    await (await server.admin.withProfile({ webhook: { url, ...auth } })).scan('hello');
    expect(Object.keys((await nth(0)).headers).filter((name) => /^(authorization|x-scanner)/.test(name))).toEqual([]);
  },
);

it('fires for every kind of finished scan, with the flag of its verdict', async () => {
  const { url, nth } = await receiver();
  const client = await server.admin.withProfile({ webhook: { url }, allowedTypes: ['text'] });
  const scans = [
    [
      () => client.scan(finding('malware', 'critical', 'definite'), { query: 'defer=true' }),
      'Malicious',
      ['isMalicious'],
    ],
    [() => client.post('/api/scan/payload', { payload: finding('tool-call', 'high') }), 'Risky', ['isRisky']],
    [() => client.scan(finding('malware', 'medium')), 'Suspicious', ['isSuspicious']],
    [() => client.scan(Buffer.alloc(100, 1)), 'Rejected', []],
  ] as const;
  for (const [index, [scan, level, flags]] of scans.entries()) {
    await scan();
    const payload = JSON.parse((await nth(index)).body.toString());
    expect([payload.threatLevel, Object.keys(payload).filter((key) => payload[key] === true)]).toEqual([level, flags]);
  }
});

it('tries once, and logs a failure where the account can read it', async () => {
  const { url, received } = await receiver((response) => response.writeHead(500).end());
  const client = await server.admin.withProfile({ webhook: { url } });
  await client.scan('hello');
  expect(await settled(client)).toMatchObject([{ status: 'failed', httpStatus: 500 }]);
  expect((await client.post(`/api/profiles/${client.profileId}/test-webhook`)).body).toMatchObject({
    status: 'failed',
    scanId: null,
  });
  expect(received.map(({ body }) => JSON.parse(body.toString()).test)).toEqual([undefined, true]);
});

it('does not call loopback unless the operator lists it', async () => {
  const { url, received } = await receiver();
  const { admin } = await testServer({ engines: [], dataDir: puppetDataDir() });
  const client = await admin.withProfile({ webhook: { url } });
  await client.scan('hello');
  expect(await eventually(async () => (await deliveries(client))[0].error)).toContain('SALLYPORT_OUTBOUND_ALLOW');
  expect(received).toEqual([]);
});

it('never shows or stores a secret in the clear, keeps it through an edit, and does not move it to another server', async () => {
  const { url, nth } = await receiver();
  const webhook = { url, authType: 'bearer', credential: CREDENTIAL, headers: { 'X-Extra': 'the-header-value' } };
  const client = await server.admin.withProfile({ webhook });
  const path = `/api/profiles/${client.profileId}`;
  const edited = await client.patch(path, { webhook: { url: `${url}/v2` } });
  expect(edited.body.webhook).toEqual({
    url: `${url}/v2`,
    authType: 'Bearer Token',
    hasCredential: true,
    headerNames: ['X-Extra'],
  });
  expect((await client.patch(path, { webhook: { url: 'https://elsewhere.test/' } })).status).toBe(400);
  await client.scan('hello');
  expect(await nth(0)).toMatchObject({ path: '/v2', headers: { authorization: `Bearer ${CREDENTIAL}` } });
  const stored = ['sallyport.db', 'sallyport.db-wal'].map((name) => readFileSync(join(server.dataDir, name), 'latin1'));
  const shown = [(await client.get('/api/profiles')).text, (await client.get('/api/audit-log')).text, ...server.logs];
  expect([...stored, ...shown].some((text) => /the-shared-credential|the-header-value/.test(text))).toBe(false);
  expect((await client.patch(path, { webhook: null })).body.webhook).toBeNull();
});

it.each([
  ['/services/T0/B0/tOk3n', '/services/***/***/***'],
  ['/api/webhooks/token/', '/api/webhooks/***/'],
  ['/hook?code=token&site=north', '/hook?***'],
  ['/?token', '/?***'],
  ['/hook;token', '/***'],
])('treats a token in the URL %s as a credential, and keeps it when the URL is sent back', async (secret, masked) => {
  const { url, nth } = await receiver((response) => response.writeHead(500).end());
  const client = await server.admin.withProfile({ webhook: { url: url + secret } });
  const path = `/api/profiles/${client.profileId}`;
  const read = (await client.get(path)).body.webhook.url;
  expect(read).toBe(url + masked);
  expect((await client.patch(path, { webhook: { url: read } })).status).toBe(200);
  for (const edited of [`${read}/more`, `https://elsewhere.test${masked}`])
    expect((await client.patch(path, { webhook: { url: edited } })).text).toContain('give the whole URL');
  await client.scan('hello');
  expect((await nth(0)).path).toBe(secret);
  await settled(client);

  const places = [path, '/api/profiles', `${path}/deliveries`, '/api/audit-log', '/api/alerts'];
  const shown = await Promise.all(places.map(async (place) => (await client.get(place)).text));
  const stored = ['sallyport.db', 'sallyport.db-wal'].map((name) => readFileSync(join(server.dataDir, name), 'latin1'));
  expect([...shown, ...stored, ...server.logs].filter((text) => text.includes(secret))).toEqual([]);
});

it.each([
  { url: 'file:///etc/passwd' },
  { url: 'https://user:password@receiver.test/' },
  { url: 'https://receiver.test/', headers: { 'X-A': 'one\r\nX-B: two' } },
  { url: 'https://receiver.test/', headers: { Host: 'elsewhere.test' } },
  { url: 'https://receiver.test/', authType: 'Custom Header', credential: 'x' },
  { authType: 'None' },
])('refuses the settings %j', async (webhook) => {
  expect((await server.admin.post('/api/profiles', { name: 'Bad', webhook })).status).toBe(400);
});

it('after kill -9 sends what was queued, and does not repeat what was in flight', async () => {
  const held: ServerResponse[] = [];
  const { url, received, nth } = await receiver((response) => (held.length < 8 ? held.push(response) : response.end()));
  const dataDir = puppetDataDir();
  const first = await serverProcess({ ...OPTIONS, dataDir });
  const client = await first.admin.withProfile({ webhook: { url } });
  await client.scan('loads the engines', {
    fields: { profile_id: (await client.get('/api/profiles')).body.profiles[0].id },
  });
  await Promise.all(Array.from({ length: 10 }, (_, n) => client.scan(`file ${n}`)));
  await nth(7);
  await first.kill();
  const { admin } = await serverProcess({ ...OPTIONS, dataDir });
  const statuses = (await settled(Object.assign(admin, { profileId: client.profileId }))).map(
    ({ status }: any) => status,
  );
  expect(statuses).toEqual([...Array(2).fill('delivered'), ...Array(8).fill('failed')]);
  expect(received).toHaveLength(10);
});
