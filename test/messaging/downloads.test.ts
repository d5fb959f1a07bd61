import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { KB, MB } from '../../src/base/units.js';
import { type Client, eventually } from '../support/client.js';
import { bytesOf, fetchAs, newDevice, newFleet, transfer } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const FILES = '/api/entities/files';
const pathOf = (id: string) => join(server.dataDir, 'files', id);
const isWaiting = async (device: Client) => (await device.get(FILES)).body.files.length > 0;

async function sent(size: number, fields: Record<string, string> = { dest: 'b' }) {
  const fleet = await newFleet(server.admin);
  await newDevice(fleet.admin, 'c');
  await fleet.admin.create('/api/fanouts', { name: 'all', entities: ['a', 'b', 'c'] });
  const content = Buffer.from(randomBytes(size / 2).toString('hex'));
  const { id } = await transfer(fleet.a, content, fields);
  const path = `${FILES}/download/${id}`;
  const get = (range: string, query = '', headers = {}) =>
    fetchAs(fleet.b, path + query, { headers: { range: `bytes=${range}`, ...headers } });
  return {
    ...fleet,
    id,
    content,
    get,
    part: async (range: string, query?: string) => bytesOf(await get(range, query)),
    progress: async () => (await fleet.admin.get(`/api/files/${id}/recipients`)).body.recipients,
    /** A download that nobody reads. */
    async stalled() {
      const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
      socket.write(`GET ${path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${fleet.b.key}\r\n\r\n`);
      await once(socket, 'readable');
      return socket;
    },
  };
}

it('serves any range, and keeps the file until every byte has gone', async () => {
  const size = 600 * KB;
  const { a, b, id, content, get, part } = await sent(size);
  const first = await get('5-36');
  expect([first.status, first.headers.get('content-range')]).toEqual([206, `bytes 5-36/${size}`]);
  expect(await bytesOf(first)).toEqual(content.subarray(5, 37));
  expect(await part('-10')).toEqual(content.subarray(-10));
  expect((await part('300001-')).equals(content.subarray(300_001))).toBe(true);
  expect((await part('17-300000')).equals(content.subarray(17, 300_001))).toBe(true);
  const outside = await get(`${size}-`);
  expect([outside.status, outside.headers.get('content-range')]).toEqual([416, `bytes */${size}`]);
  expect((await fetchAs(a, `${FILES}/download/${id}`, { headers: { range: `bytes=${size}-` } })).status).toBe(404);
  expect(await isWaiting(b)).toBe(true);
  expect(await part('0-4')).toEqual(content.subarray(0, 5));
  expect(await isWaiting(b)).toBe(false);
  await eventually(() => !existsSync(pathOf(id)));
});

it('sends the whole file for a range that it ignores, and with `ack` keeps it', async () => {
  const { b, content, get, part } = await sent(100);
  for (const [range, headers] of [['0-1,5-6'], ['x'], ['0-1', { 'if-range': '"other"' }]] as const) {
    const response = await get(range, '?ack=true', headers);
    expect([response.status, await bytesOf(response)]).toEqual([200, content]);
    expect((await get('0-1', '?ack=true', { 'if-range': response.headers.get('etag') })).status).toBe(206);
  }
  await part('0-9');
  expect(await isWaiting(b)).toBe(true);
});

it.each([64 * KB, 12 * MB])('resumes a broken download of %i bytes', async (size) => {
  const { b, content, part, progress, stalled } = await sent(size);
  (await stalled()).resetAndDestroy();
  await eventually(async () => (await progress())[0].status === 'interrupted');
  expect((await progress())[0].bytes).toBeLessThan(size);
  await part('-10');
  expect(await isWaiting(b)).toBe(true);
  expect((await part('1000-')).equals(content.subarray(1000))).toBe(true);
  expect(await progress()).toMatchObject([{ status: 'delivered', bytes: size }]);
});

it.each([64 * KB, 12 * MB])('resumes a download of %i bytes whose link died silently', async (size) => {
  const { b, id, content, part, stalled } = await sent(size);
  const socket = await stalled();
  expect(await part('1000-1999')).toEqual(content.subarray(1000, 2000));
  expect(await isWaiting(b)).toBe(true);
  expect((await part('2000-')).equals(content.subarray(2000))).toBe(true);
  socket.resetAndDestroy();
  await eventually(() => !existsSync(pathOf(id)));
});

it('withholds the last part of a file whose stored content has changed', async () => {
  const { id, part } = await sent(600 * KB);
  writeFileSync(pathOf(id), readFileSync(pathOf(id)).fill(0, 100, 200));
  expect(String(await part('-10'))).toContain('internal_error');
});

it("shows each device's progress with a file sent to a fleet", async () => {
  const { a, b, id, part, progress } = await sent(100, { fanout: 'all' });
  await a.delete(`${FILES}/${id}`);
  await part('0-39');
  expect(await progress()).toMatchObject([
    { entityName: 'b', status: 'downloading', bytes: 40, delivered_at: null },
    { entityName: 'c', status: 'queued', bytes: 0 },
    { entityName: 'a', status: 'dismissed', bytes: 0 },
  ]);
  await part('40-');
  expect((await progress())[2]).toMatchObject({ entityName: 'b', status: 'delivered', bytes: 100 });
  expect((await b.get(`/api/files/${id}/recipients`)).status).toBe(404);
  expect(existsSync(pathOf(id))).toBe(true);
});
