import { request as httpRequest, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, it, vi } from 'vitest';
import { KB, MB } from '../../src/base/units.js';
import { Lanes } from '../../src/engines/pool/lanes.js';
import { type Answer, type Client, eventually } from '../support/client.js';
import { latch, puppetDataDir } from '../support/puppet.js';
import { testServer } from '../support/server.js';
import { atEnd, writeFiles } from '../support/temporary.js';

const PAYLOAD = '/api/scan/payload';
const levelOf = ({ body }: Answer) => body.safetyScore?.threatLevel ?? body.code;
const payload = (client: Client, text: string, size = 0) => client.post(PAYLOAD, { payload: text.padEnd(size) });

async function site(settings: object) {
  const server = await testServer({ dataDir: puppetDataDir(), engines: [], settings });
  const [a, b] = [await server.admin.newAccount(), await server.admin.newAccount()];
  const held = latch();
  const loadIs = (load: number) => eventually(() => server.appliance.pool.load === load);
  return { a, b, otherKeyOfA: await a.withProfile({}), held, loadIs };
}

/** Sends the head of a request, and leaves the body to the caller. */
function begin({ url, key }: Client, headers: Record<string, string | number> = {}) {
  const request = httpRequest(url + PAYLOAD, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, ...headers },
  });
  request.on('error', () => {}).flushHeaders();
  const status = new Promise((resolve) =>
    request.once('response', ({ statusCode }: IncomingMessage) => resolve(statusCode)),
  );
  atEnd(() => request.destroy());
  return { request, status };
}

it('shares a thread by the time that scans take, and not by their count or size', async () => {
  const lanes = new Lanes({ threads: 1, reservedThreads: 0, scansPerThread: 3 });
  const order: string[] = [];
  const add = (account: string, ms: number) =>
    lanes.add({ account }, { size: 2 * MB, request: {} } as never, async () => {
      order.push(account);
      return { work: { ms } };
    });
  await Promise.all([
    ...Array.from({ length: 4 }, () => add('a', 999)),
    ...Array.from({ length: 40 }, () => add('b', 99)),
  ]);
  expect(order.join('')).toMatch(/^a(b{10}a){3}b{10}$/);
});

it("scans another account's and another key's payload while long scans hold every thread", async () => {
  const { a, b, otherKeyOfA, held, loadIs } = await site({ threads: 2, reservedThreads: 1 });
  const backlog = Array.from({ length: 5 }, () => payload(a, held.text, 2 * MB));
  await Promise.all([held.entered(2), loadIs(5)]);
  expect(levelOf(await payload(b, 'ordinary', 100 * KB))).toBe('Clean');
  expect(levelOf(await payload(otherKeyOfA, 'ordinary', 100 * KB))).toBe('Clean');
  expect(held.entries()).toBe(2);
  held.open();
  expect(new Set((await Promise.all(backlog)).map(levelOf))).toEqual(new Set(['Clean']));
});

it("keeps the reserve from an account's slow small scans once another account has needed it", async () => {
  const { a, b, held, loadIs } = await site({ threads: 1, reservedThreads: 1 });
  const backlog = [a.scan(`${held.text}1`)];
  await held.entered();
  expect(levelOf(await b.scan('ordinary'))).toBe('Clean');
  backlog.push(a.scan(`${held.text}2`));
  await loadIs(2);
  await setTimeout(500);
  expect(levelOf(await b.scan('more'))).toBe('Clean');
  expect(held.entries()).toBe(1);
  held.open();
  await Promise.all(backlog);
});

it('starts a spare thread for an account that finds the reserve held too, also for a deferred scan', async () => {
  const { a, b, held } = await site({ threads: 1, reservedThreads: 1 });
  const backlog = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => a.scan(held.text + n, { query: 'defer=true' })));
  const waited = a.scan(held.text);
  await held.entered(2);
  expect(levelOf(await b.scan('ordinary'))).toBe('Clean');
  await b.finished((await b.scan('deferred', { query: 'defer=true' })).body.scanId);
  expect(held.entries()).toBe(2);
  held.open();
  await Promise.all([waited, ...backlog.map(({ body }) => a.finished(body.scanId))]);
});

it('gives no scan to a spare thread that could not load an engine', async () => {
  const [dataDir, held] = [puppetDataDir(), latch()];
  const source = `import { existsSync } from 'node:fs';
    export default { contract: 1, name: 'late', version: '1', description: 'Needs a file.', scan() {},
      setup() { if (existsSync(new URL('gone', import.meta.url))) { console.error('late: gone'); throw new Error('gone'); } } };`;
  writeFiles(join(dataDir, 'plugins'), { 'late.mjs': source });
  const settings = { threads: 1, reservedThreads: 1 };
  const { admin, appliance } = await testServer({ dataDir, engines: [], settings });
  await appliance.pool.ready();
  const [a, b] = [await admin.newAccount(), await admin.newAccount()];
  writeFiles(join(dataDir, 'plugins'), { gone: '' });
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {});
  const backlog = [1, 2].map((n) => a.scan(held.text + n));
  await held.entered(2);
  const waiting = b.scan('ordinary');
  await eventually(() => printed.mock.calls.flat().includes('late: gone'));
  printed.mockRestore();
  // Time for the spare to take the scan, if it would.
  await Promise.race([waiting, setTimeout(1000)]);
  held.open();
  expect((await Promise.all([waiting, ...backlog])).map(levelOf)).toEqual(['Clean', 'Clean', 'Clean']);
});

it('refuses only the key that fills the queue, and before its body', async () => {
  const { a, b, otherKeyOfA, held, loadIs } = await site({ queueLimit: 7 });
  const waiting = Array.from({ length: 8 }, () => payload(a, held.text));
  await loadIs(8);
  expect(await begin(a, { 'content-length': 100 }).status).toBe(503);
  expect(levelOf(await a.scan('one too many'))).toBe('queue_full');
  waiting.push(payload(otherKeyOfA, 'ordinary'));
  await loadIs(9);
  waiting.push(b.scan('ordinary'), payload(b, 'ordinary'));
  await loadIs(11);
  held.open();
  expect(new Set((await Promise.all(waiting)).map(levelOf))).toEqual(new Set(['Clean']));
});

it("keeps memory for another account's bodies, however the first one's are sent", async () => {
  const { a, b } = await site({});
  const open = Array.from({ length: 5 }, () => begin(a, { 'content-length': 64 * MB }));
  expect(await Promise.race(open.map(({ status }) => status))).toBe(503);
  const text = JSON.stringify({ payload: 'ordinary'.padEnd(2 * MB) });
  for (const [client, expected] of [
    [a, 503],
    [b, 200],
  ] as const) {
    const chunked = begin(client);
    chunked.request.end(text);
    expect(await chunked.status).toBe(expected);
    expect((await client.send('POST', PAYLOAD, gzipSync(text), { 'content-encoding': 'gzip' })).status).toBe(expected);
    expect((await client.post(PAYLOAD, text)).status).toBe(expected);
  }
  expect(levelOf(await payload(a, 'small'))).toBe('Clean');
  for (const { request } of open) request.destroy();
  await eventually(async () => (await a.post(PAYLOAD, text)).status === 200);
});

it('answers a large request, which another thread parses, as it does a small one', async () => {
  const { a } = await site({});
  const facts = ({ status, body }: Answer) => [status, body.code, body.message, body.hash, body.name, body.size];
  const bodies = [
    { payload: 'é😀\n'.repeat(5000), label: 'a.txt', context: [{ role: 'user', content: 'Hello' }] },
    { payload: '' },
    { payload: `data:;base64,${'QUJD\n'.repeat(9000)}`, encoding: 'base64' },
    { payload: '!', encoding: 'base64' },
    { payload: 'x', profile_id: 'unknown' },
    { payload: 1 },
  ];
  for (const text of [...bodies.map((body) => JSON.stringify(body)), '{"payload": nonsense']) {
    for (const encode of [(it: string) => Buffer.from(it), (it: string) => Buffer.from(`\ufeff${it}`, 'utf16le')]) {
      const [small, large] = [await a.post(PAYLOAD, encode(text)), await a.post(PAYLOAD, encode(text.padEnd(MB + 1)))];
      expect(facts(large)).toEqual(facts(small));
    }
  }
});
