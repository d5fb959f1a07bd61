import type { ServerResponse } from 'node:http';
import { beforeAll, expect, it } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../src/base/units.js';
import { type Client, eventually } from '../support/client.js';
import { freePort } from '../support/ports.js';
import { finding, puppetDataDir } from '../support/puppet.js';
import { type Received, receiver } from '../support/receiver.js';
import { serverProcess, testServer } from '../support/server.js';

const OPTIONS = { engines: [], settings: { outboundAllow: ['127.0.0.1'], webhookQueueLimit: 30 } };
const MALWARE = finding('malware', 'critical', 'definite');
type Hooked = Client & { profileId: string };

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer({ ...OPTIONS, dataDir: puppetDataDir() });
});

const hooked = async (url: string, more = {}) =>
  (await server.admin.newAccount()).withProfile({ webhook: { url, ...more } });
const deliveries = async (client: Hooked) =>
  (await client.get(`/api/profiles/${client.profileId}/deliveries?limit=100`)).body.deliveries;
const latest = (client: Hooked, test: (delivery: any) => unknown) =>
  eventually(async () => (await deliveries(client)).slice(0, 1).find(test));
const losses = async (client: Client) => (await client.get('/api/alerts?type=webhook_lost')).body.alerts;
const scanIdsOf = (received: Received[]) => received.map(({ body }) => JSON.parse(String(body)).scanId).sort();
async function scanMany(client: Client, count: number, text: string) {
  const ids: string[] = [];
  while (ids.length < count) ids.push((await client.scan(text)).body.scanId);
  return ids;
}

it('delivers a Block once when its receiver is back, though the server was killed meanwhile', async () => {
  const port = await freePort();
  const dataDir = puppetDataDir();
  const first = await serverProcess({ ...OPTIONS, dataDir });
  const client = await first.admin.withProfile({ webhook: { url: `http://127.0.0.1:${port}` } });
  const { scanId } = (await client.scan(MALWARE)).body;
  expect(await latest(client, ({ attempts }) => attempts)).toMatchObject({
    status: 'queued',
    error: expect.stringContaining('ECONNREFUSED'),
  });
  await first.kill();
  const { received } = await receiver(undefined, { port });
  const admin = Object.assign((await testServer({ ...OPTIONS, dataDir })).admin, { profileId: client.profileId });
  await latest(admin, ({ status }) => status === 'delivered');
  expect([scanIdsOf(received), await losses(admin)]).toEqual([[scanId], []]);
});

it('backs off from a second while it is turned away, obeys Retry-After, and logs each attempt', async () => {
  const answers = [[502], [503], [429, { 'retry-after': '120' }], [204]] as [number, object?][];
  const { url, received } = await receiver((response) => response.writeHead(...answers.shift()!).end());
  const client = await hooked(url);
  await client.scan('hello');
  const waiting = await latest(client, ({ attempts }) => attempts === 3);
  const [first, second, third] = waiting.failedAttempts.map(({ at }: any) => Date.parse(at));
  expect(second - first).toBeGreaterThanOrEqual(999);
  expect(third - second).toBeGreaterThanOrEqual(1999);
  expect(Math.round((Date.parse(waiting.nextAttemptAt) - third) / MINUTE_MS)).toBe(2);
  server.advance(2 * MINUTE_MS);
  expect(await latest(client, ({ status }) => status === 'delivered')).toMatchObject({
    attempts: 4,
    error: null,
    failedAttempts: [{ httpStatus: 502 }, { httpStatus: 503 }, { httpStatus: 429 }],
  });
  expect(new Set(received.map(({ body }) => String(body))).size).toBe(1);
});

it('loses nothing to a receiver that closes an idle connection just as it is used again', async () => {
  const used = new WeakSet();
  const { url } = await receiver((response) => {
    if (used.has(response.socket!)) return response.destroy();
    used.add(response.socket!);
    response.end();
  });
  const client = await hooked(url);
  for (let count = 0; count < 4; count++) {
    await client.scan(MALWARE);
    expect(await latest(client, ({ attempts }) => attempts)).toMatchObject({ status: 'delivered', attempts: 1 });
  }
});

it('waits for a receiver that is down behind a redirect', async () => {
  const port = await freePort();
  const front = await receiver((response) => response.writeHead(307, { location: `http://127.0.0.1:${port}` }).end());
  const client = await hooked(front.url);
  const { scanId } = (await client.scan('hello')).body;
  await latest(client, ({ attempts }) => attempts);
  expect(scanIdsOf([await (await receiver(undefined, { port })).nth(0)])).toEqual([scanId]);
});

it.each([
  ['a 500', (response: ServerResponse) => response.writeHead(500).end()],
  ['a broken connection', (response: ServerResponse) => response.destroy()],
])('after %s raises an alert, and tries again only if the profile asks', async (_what, fail) => {
  const once = await receiver(fail);
  const client = await hooked(once.url);
  const { scanId } = (await client.scan(MALWARE)).body;
  await latest(client, ({ status }) => status === 'failed');
  expect(await losses(client)).toMatchObject([{ count: 1, details: { scanId, reason: 'failed' } }]);

  const twice = await receiver((response) => (twice.received.length === 1 ? fail(response) : response.end()));
  const asking = await hooked(twice.url, { retryFailures: true });
  await asking.scan(MALWARE);
  await latest(asking, ({ status }) => status === 'delivered');
  expect([once.received.length, twice.received.length, await losses(asking)]).toEqual([1, 2, []]);
});

it('loses nothing behind a slow receiver, which delays no other profile', async () => {
  const held: ServerResponse[] = [];
  let isSlow = true;
  const { url, received, nth } = await receiver((response, { path }) =>
    isSlow && path === '/slow' ? held.push(response) : response.end(),
  );
  const ids = await scanMany(await hooked(`${url}/slow`), 20, 'hello');
  ids.push(...(await scanMany(await hooked(`${url}/fast`), 1, 'hello')));
  await eventually(() => received.some(({ path }) => path === '/fast'));
  isSlow = false;
  for (const response of held) response.end();
  await nth(20);
  expect(scanIdsOf(received)).toEqual(ids.sort());
});

it('drops Allow verdicts first when the queue is full, and delivers the rest', async () => {
  const port = await freePort();
  const client = await hooked(`http://127.0.0.1:${port}`);
  const blocked = await scanMany(client, 1, MALWARE);
  await scanMany(client, 3, 'hello');
  blocked.push(...(await scanMany(client, 29, MALWARE)));
  await client.scan('hello');
  expect(await losses(client)).toMatchObject([{ count: 4, details: { reason: 'queue_full' } }]);
  expect((await server.admin.get('/metrics')).text).toContain('sallyport_webhooks_lost_total{reason="queue_full"} 4');
  const { received, nth } = await receiver(undefined, { port });
  server.advance(MINUTE_MS);
  await nth(29);
  expect(scanIdsOf(received)).toEqual(blocked.sort());
});

it('gives up after a day, with an alert', async () => {
  const client = await hooked(`http://127.0.0.1:${await freePort()}`);
  await client.scan(MALWARE);
  server.advance(DAY_MS - 10 * MINUTE_MS);
  expect((await latest(client, ({ attempts }) => attempts >= 2)).status).toBe('queued');
  server.advance(10 * MINUTE_MS);
  await latest(client, ({ status }) => status === 'dropped');
  expect(await losses(client)).toMatchObject([{ details: { reason: 'expired' } }]);
});
