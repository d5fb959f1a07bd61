import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, it } from 'vitest';
import { KB, MB } from '../../src/base/units.js';
import { eventually } from '../support/client.js';
import { newDevice, publish, transfer } from '../support/fleet.js';
import { latch, puppetDataDir } from '../support/puppet.js';
import { ADMIN_KEY, testServer } from '../support/server.js';
import { openWire, requestHead, scrape, trickle, uploadFrame } from '../support/wire.js';

const LIMIT_MS = 600;
/** More than the network's buffers hold. */
const LARGE_BYTES = 24 * MB;

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  const limits = { bodyTimeoutMs: LIMIT_MS, sendTimeoutMs: LIMIT_MS, minBodyBytesPerSecond: 1000 };
  server = await testServer({ dataDir: puppetDataDir(), engines: [], settings: limits });
});

const spooled = () => readdirSync(join(server.dataDir, 'spool'));
const dropped = async (reason: string, { admin } = server) =>
  (await scrape(admin))[`sallyport_connections_dropped_total{reason="${reason}"}`]!;

it('closes a connection that is silent, or never finishes its headers', async () => {
  const { url } = await testServer({ engines: [], settings: { headersTimeoutMs: LIMIT_MS } });
  const [silent, endless] = [await openWire(url), await openWire(url)];
  endless.socket.write('GET /healthz HTTP/1.1\r\nX-Long: ');
  trickle(endless.socket);
  expect(await silent.closed).toMatch(/^HTTP\/1.1 408/);
  expect(await endless.closed).not.toContain('200');
});

it('answers 408 to an upload that stalls, drops one that trickles, and keeps nothing of either', async () => {
  const [stalled, trickling] = [await openWire(server.url), await openWire(server.url)];
  for (const { socket } of [stalled, trickling]) {
    socket.write(uploadFrame('/api/scan', ADMIN_KEY, 10 * MB).before + 'x'.repeat(MB));
  }
  trickle(trickling.socket);
  await eventually(() => spooled().length > 0);
  expect(await stalled.closed).toMatch(/^HTTP\/1.1 408.*"code":"request_timeout"/s);
  await trickling.closed;
  await eventually(() => spooled().length === 0);
  expect(await dropped('slow_body')).toBe(2);
  expect((await server.admin.get('/api/account/usage')).body).toMatchObject({ scans_used: 0 });
  expect(server.logs.filter((line) => line.includes('a connection was dropped'))).toHaveLength(1);
  expect(server.logs.join()).not.toContain('a request failed');
});

it('treats a JSON body alike, also on a connection that has served before and on a route that reads none', async () => {
  for (const line of ['POST /api/profiles', 'GET /healthz']) {
    const { socket, heard, closed } = await openWire(server.url);
    socket.write(requestHead('GET /healthz'));
    await heard('"ok"');
    socket.write(`${requestHead(line, ADMIN_KEY, 'Transfer-Encoding: chunked')}1\r\n{\r\n`);
    expect((await closed).includes(' 408 ')).toBe(line.startsWith('POST'));
  }
});

it('lets a steady upload, a long poll, a slow scan and an idle connection outlast every limit', async () => {
  const device = await newDevice(server.admin, 'patient');
  const held = latch();
  const poll = device.check('wait=30');
  const scan = server.admin.scan(held.text, { query: 'wait=true' });
  const idle = await openWire(server.url);
  idle.socket.write(requestHead('GET /healthz'));
  await held.entered();

  const steps = 100;
  const { socket, heard } = await openWire(server.url);
  const { before, after } = uploadFrame('/api/scan', ADMIN_KEY, steps * 4 * KB);
  socket.write(before);
  for (let step = 0; step < steps; step++) {
    socket.write('x'.repeat(4 * KB));
    await sleep((4 * LIMIT_MS) / steps);
  }
  socket.write(after);
  held.open();
  await server.admin.post('/api/messages', { dest: 'patient', data: 1 });
  idle.socket.write(requestHead('GET /api/session'));

  expect(await heard('scanId')).toMatch(/^HTTP\/1.1 200/);
  expect([(await scan).status, (await poll).length]).toEqual([200, 1]);
  await idle.heard('csrfToken');
});

it('drops a reader that stops, and its file stays in the inbox; one that keeps reading gets all', async () => {
  const device = await newDevice(server.admin, 'reader');
  const { id } = await transfer(device, Buffer.alloc(LARGE_BYTES, 'text\n'), { dest: 'reader' }, 'large.txt');
  const download = requestHead(`GET /api/entities/files/download/${id}`, device.key, 'Connection: close');
  const stopped = await openWire(server.url);
  stopped.socket.pause().write(download);
  await eventually(async () => (await dropped('slow_reader')) === 1);
  stopped.socket.resume();
  expect((await stopped.closed).length).toBeLessThan(LARGE_BYTES);
  expect((await device.get('/api/entities/files')).body.files).toHaveLength(1);

  const steady = await openWire(server.url);
  let chunks = 0;
  steady.socket.write(download);
  steady.socket.on('data', () => {
    if (++chunks % 4 !== 0) return;
    steady.socket.pause();
    setTimeout(() => steady.socket.resume(), 10);
  });
  expect((await steady.closed).length).toBeGreaterThan(LARGE_BYTES);
  expect(await dropped('slow_reader')).toBe(1);
});

it('drops a reader that stops in an export', async () => {
  const device = await newDevice(server.admin, 'talker');
  for (let batch = 0; batch < 25; batch++) await device.batch(Array(15).fill(publish('x'.repeat(60 * KB))));
  const before = await dropped('slow_reader');
  const { socket } = await openWire(server.url);
  socket.pause().write(requestHead('GET /api/messages/export', ADMIN_KEY));
  await eventually(async () => (await dropped('slow_reader')) > before);
  await eventually(() => server.logs.some((line) => /messages\/export.*"abandoned"/.test(line)));
});

it('bounds connections in all and from one address, a trusted proxy aside, and takes more once one ends', async () => {
  const settings = { maxConnections: 4, maxConnectionsPerAddress: 1, trustedProxies: ['127.0.0.9'] };
  const { url, listener } = await testServer({ engines: [], settings });
  const ask = async (localAddress: string) => {
    const { socket, closed } = await openWire(url, { localAddress });
    socket.write(requestHead('GET /healthz'));
    const answered = new Promise((resolve) => socket.once('data', () => resolve(true)));
    return { socket, isServed: await Promise.race([answered, closed.then(() => false)]) };
  };
  const callers = [];
  for (const last of [2, 2, 9, 9, 3, 4]) callers.push(await ask(`127.0.0.${last}`));
  expect(callers.map(({ isServed }) => isServed)).toEqual([true, false, true, true, true, false]);
  callers[0]!.socket.destroy();
  await eventually(() => listener.connections === 3);
  expect((await ask('127.0.0.2')).isServed).toBe(true);
});
