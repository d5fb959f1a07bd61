import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import jpeg from 'jpeg-js';
import { describe, expect, it } from 'vitest';
import { DAY_MS, KB, MB } from '../../src/base/units.js';
import { zip } from '../support/archives.js';
import { type Client, eventually } from '../support/client.js';
import { burst, frame, gif } from '../support/clips.js';
import { EICAR } from '../support/eicar.js';
import { bytesOf, fetchAs, newDevice, newFleet, transfer, verdictOf } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const fleet = (plan?: string | object) => newFleet(server.admin, plan);
const FILES = '/api/entities/files';
const download = (device: Client, id: string, query = '') => fetchAs(device, `${FILES}/download/${id}${query}`);
const inbox = async (device: Client) => (await device.get(FILES)).body.files.map(({ transfer_id }: any) => transfer_id);
const isStored = (id: string) => readdirSync(join(server.dataDir, 'files')).includes(id);
const text = (bytes: number) => Buffer.from(randomBytes(bytes / 2).toString('hex'));

describe('a transfer', () => {
  it.each([0, 100, 600 * KB])('of %i bytes reaches only its receiver, once, under its name', async (size) => {
    const { admin, a, b } = await fleet();
    const content = text(size);
    const name = 'отчёт "é" 🙂 (1).txt';
    const { id, ...file } = await transfer(a, content, { dest: 'b' }, name);
    expect(file).toMatchObject({ status: 'available', filename: name, size, source: a.entity.resourcePath });
    expect((await admin.get(`/api/scan/${file.scan_id}`)).body.origin).toBe('transfer');
    expect([await inbox(a), await inbox(b)]).toEqual([[], [id]]);
    const stranger = await newDevice(admin, 'c');
    for (const path of [`${FILES}/download/${id}`, `${FILES}/${id}`, `/api/files/${id}`, `/api/files/${id}/raw`]) {
      expect((await stranger.get(path)).status).toBe(404);
    }
    expect((await stranger.get('/api/files')).body.total).toBe(0);
    expect((await server.admin.get(`/api/files/${id}`)).status).toBe(404);
    expect((await b.send('HEAD', `${FILES}/download/${id}`)).status).toBe(405);

    const response = await download(b, id);
    expect(decodeURIComponent(response.headers.get('content-disposition')!.split("UTF-8''")[1]!)).toBe(name);
    expect((await bytesOf(response)).equals(content)).toBe(true);
    expect((await download(b, id)).status).toBe(404);
    expect((await a.get(`${FILES}/sent`)).body.files).toMatchObject([{ status: 'delivered' }]);
    await eventually(() => !isStored(id));
  });

  it.each([64 * KB, 12 * MB])('of %i bytes can be downloaded again after a broken download', async (size) => {
    const { a, b } = await fleet();
    const content = text(size);
    const { id } = await transfer(a, content, { dest: 'b' });
    const socket = connect(Number(new URL(b.url).port), '127.0.0.1');
    socket.write(`GET ${FILES}/download/${id} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${b.key}\r\n\r\n`);
    await once(socket, 'readable');
    await sleep(100);
    socket.resetAndDestroy();
    await eventually(async () => (await inbox(b)).length === 1);
    expect((await bytesOf(await download(b, id))).equals(content)).toBe(true);
  });

  it.each([
    ['keep-alive', 2500, 64 * KB],
    // More than its kernel takes, and for longer than a link that works would need.
    ['keep-alive', 7000, 512 * KB],
    ['close', 300, 64 * KB],
  ])(
    'can be repeated when a reader with Connection: %s breaks off %i ms after all was sent',
    async (mode, delayMs, size) => {
      const { a, b } = await fleet();
      const content = text(size);
      const { id } = await transfer(a, content, { dest: 'b' });
      const socket = connect(Number(new URL(b.url).port), '127.0.0.1').pause();
      const headers = `Host: x\r\nConnection: ${mode}\r\nAuthorization: Bearer ${b.key}`;
      socket.write(`GET ${FILES}/download/${id} HTTP/1.1\r\n${headers}\r\n\r\n`);
      await eventually(async () => (await inbox(b)).length === 0);
      await sleep(delayMs);
      socket.resetAndDestroy();
      await eventually(async () => (await inbox(b)).length === 1);
      expect((await bytesOf(await download(b, id))).equals(content)).toBe(true);
    },
  );

  it('is deleted once a client that asked to close has read it', async () => {
    const { a, b } = await fleet();
    const { id } = await transfer(a, 'hello', { dest: 'b' });
    const socket = connect(Number(new URL(b.url).port), '127.0.0.1');
    socket.write(`GET ${FILES}/download/${id} HTTP/1.0\r\nAuthorization: Bearer ${b.key}\r\n\r\n`);
    expect(String(Buffer.concat(await socket.toArray()))).toMatch(/\r\n\r\nhello$/);
    await eventually(() => !isStored(id));
  });

  it('leaves the disk when the last entity that waits for it is deleted', async () => {
    const { admin, a, b } = await fleet();
    await admin.create('/api/fanouts', { name: 'all', entities: ['a', 'b'] });
    const [direct, halfTaken, shared, held] = [
      await transfer(a, 'direct', { dest: 'b' }),
      await transfer(a, 'half', { fanout: 'all' }),
      await transfer(a, 'shared', { fanout: 'all' }),
      await transfer(a, EICAR, { dest: 'b' }),
    ];
    await a.delete(`${FILES}/${halfTaken.id}`);
    await admin.delete(`/api/entities/${b.entity.id}`);
    await server.appliance.messaging.upkeep.run();
    expect([direct, halfTaken, shared, held].map(({ id }) => isStored(id))).toEqual([false, false, true, true]);
    expect([(await verdictOf(a, direct.id)).status, await inbox(a)]).toEqual(['expired', [shared.id]]);
    expect((await admin.post(`/api/files/${held.id}/release`, { reason: 'to nobody' })).status).toBe(409);
  });

  it('stays until it is acknowledged, if the receiver asks for that', async () => {
    const { a, b } = await fleet();
    const { id } = await transfer(a, 'hello', { dest: 'b' });
    for (const _time of [1, 2]) expect(await (await download(b, id, '?ack=true')).text()).toBe('hello');
    expect((await b.delete(`${FILES}/${id}`)).status).toBe(204);
    expect(await inbox(b)).toEqual([]);
    await eventually(() => !isStored(id));
  });

  it('to a fan-out is stored and scanned once, and kept until the last has it', async () => {
    const { admin, a, b } = await fleet();
    await admin.create('/api/fanouts', { name: 'all', entities: ['a', 'b'] });
    const { id } = (await admin.upload('/api/files', 'firmware', { fields: { fanout: 'all' } })).body;
    await eventually(async () => (await inbox(a)).length);
    expect(await (await download(a, id)).text()).toBe('firmware');
    expect([await inbox(a), await inbox(b)]).toEqual([[], [id]]);
    expect(await (await download(b, id)).text()).toBe('firmware');
    await eventually(() => !isStored(id));
    expect((await admin.get(`/api/files/${id}`)).body).toMatchObject({ status: 'delivered', downloads: 2 });
    expect((await admin.get('/api/account/usage')).body.scans_used).toBe(1);
  });

  it('is refused, leaving nothing, without a receiver or past a limit', async () => {
    const { admin, a } = await fleet({ maxFileSizeMb: 1, maxScans: 1 });
    const send = async (size: number, fields: Record<string, string>) =>
      (await a.upload(FILES, text(size), { fields })).status;
    for (const fields of [{}, { dest: 'z' }, { fanout: 'z' }, { dest: 'b', kind: 'z' }, { kind: 'clip' }]) {
      expect(await send(MB, fields as Record<string, string>)).toBe(400);
    }
    expect(await send(MB + 2, { dest: 'b' })).toBe(413);
    expect((await admin.get('/api/files')).body.total).toBe(0);
    expect((await transfer(a, text(MB), { dest: 'b' })).status).toBe('available');
    expect(await send(2, { dest: 'b' })).toBe(402);
    await eventually(() => readdirSync(join(server.dataDir, 'spool')).length === 0);
  });

  it('is never handed over whole when its stored content has changed', async () => {
    const { a, b } = await fleet();
    const { id } = await transfer(a, text(600 * KB), { dest: 'b' });
    const path = join(server.dataDir, 'files', id);
    writeFileSync(path, readFileSync(path).fill(0, 100, 200));
    await expect(download(b, id).then(bytesOf)).rejects.toThrow();
  });
});

describe('the quarantine', () => {
  it('holds a detected file encrypted, and tells the sender why', async () => {
    const { admin, a, b } = await fleet();
    const { transfer_id: id, status } = (await a.upload(FILES, EICAR, { fields: { dest: 'b' } })).body;
    expect([status, (await download(b, id)).status]).toEqual(['pending', 404]);
    expect(await verdictOf(a, id)).toMatchObject({
      status: 'held',
      reason: expect.stringMatching(/^Malicious: .*EICAR/i),
    });
    expect([await inbox(b), (await download(b, id)).status]).toEqual([[], 404]);
    expect(readFileSync(join(server.dataDir, 'files', id)).includes(EICAR.subarray(0, 16))).toBe(false);
    expect((await admin.get('/api/files?status=held')).body.files).toMatchObject([{ id }]);
    expect((await admin.get('/api/alerts')).body.alerts).toMatchObject([{ type: 'file_held', entityName: 'a' }]);
    expect((await a.post(`/api/files/${id}/release`, { reason: 'mine' })).status).toBe(403);
    expect((await server.admin.post(`/api/files/${id}/release`, { reason: 'not mine' })).status).toBe(404);
  });

  it('shows in history who sent a file, and where it went once it was let through', async () => {
    const { admin, a } = await fleet();
    const [allowed, held] = [await transfer(a, 'hello', { dest: 'b' }), await transfer(a, EICAR, { dest: 'b' })];
    const scanOf = async ({ scan_id }: any) => (await admin.get(`/api/scan/${scan_id}`)).body;
    const sent = { address: '127.0.0.1', source: 'entity:a' };
    expect(await scanOf(allowed)).toMatchObject({ ...sent, destination: 'entity:b' });
    expect(await scanOf(held)).toMatchObject({ ...sent, destination: null });
    await admin.post(`/api/files/${held.id}/release`, { reason: 'a test file' });
    expect(await scanOf(held)).toMatchObject({ ...sent, destination: 'entity:b' });
  });

  it('holds what could not be examined', async () => {
    const { a } = await fleet();
    const cutShort = zip({ 'a.txt': text(4 * KB) }).subarray(0, 500);
    expect((await transfer(a, cutShort, { dest: 'b' }, 'a.zip')).status).toBe('held');
  });

  it('lets a user download, rescan, release and delete, each with a reason', async () => {
    const { admin, a, b } = await fleet();
    const held = () => transfer(a, EICAR, { dest: 'b' });
    const [first, second, third] = [await held(), await held(), await held()];
    const act = (id: string, action: string) => admin.post(`/api/files/${id}/${action}`, { reason: `to ${action}` });
    expect((await admin.post(`/api/files/${first.id}/release`, {})).status).toBe(400);
    expect((await admin.delete(`/api/files/${first.id}`)).status).toBe(400);
    expect((await act(first.id, 'download')).text).toBe(String(EICAR));
    await act(first.id, 'rescan');
    expect((await verdictOf(a, first.id)).status).toBe('held');
    await act(first.id, 'release');
    expect((await act(first.id, 'release')).status).toBe(409);
    expect((await admin.delete(`/api/files/${second.id}?reason=to+delete`)).status).toBe(204);
    expect([(await verdictOf(a, second.id)).status, isStored(second.id)]).toEqual(['deleted', false]);
    await admin.create('/api/allowed-hashes', { hash: third.sha256 });
    await act(third.id, 'rescan');
    await verdictOf(a, third.id);
    expect(await inbox(b)).toEqual([first.id, third.id]);
    const { entries } = (await admin.get('/api/audit-log?resourceType=file')).body;
    const actions = ['rescan', 'delete', 'release', 'rescan', 'download'];
    expect(entries).toMatchObject(actions.map((action) => ({ action, details: { reason: `to ${action}` } })));
  });
});

describe('a clip', () => {
  it('has a place in the gallery, a poster, its raw file and a video with ranges', async () => {
    const { admin, a, b } = await fleet();
    const frames = Array.from({ length: 11 }, (_, n) => frame(20 * n, 1001, 75));
    const raw = burst(frames, { '__MACOSX/._frame1.jpg': Buffer.from('x'), 'notes.txt': Buffer.from('x') });
    const { id } = await transfer(a, raw, { kind: 'clip', fps: '5', dest: 'b' }, 'door.zip');
    await bytesOf(await download(b, id));
    expect((await admin.get('/api/files?kind=clip')).body.files).toMatchObject([
      { id, clip_type: 'jpeg_burst', frames: 11, fps: 5 },
    ]);
    const get = (part: string, range?: string) =>
      fetchAs(admin, `/api/files/${id}/${part}`, { headers: range ? { range } : {} });
    expect((await bytesOf(await get('raw'))).equals(raw)).toBe(true);
    const poster = jpeg.decode(await bytesOf(await get('poster')));
    expect([poster.width, poster.data[0]! < 10]).toEqual([480, true]);

    const [whole, part] = await Promise.all([get('video'), get('video', 'bytes=4-7')]);
    expect([whole.headers.get('content-type'), whole.headers.get('accept-ranges')]).toEqual(['video/mp4', 'bytes']);
    const video = await bytesOf(whole);
    expect(video.includes('avc1')).toBe(true);
    expect([part.status, await part.text()]).toEqual([206, 'ftyp']);
    const beyond = await get('video', 'bytes=99999999-');
    expect([beyond.status, beyond.headers.get('content-range')]).toEqual([416, `bytes */${video.length}`]);
    expect([(await a.get(`/api/files/${id}/poster`)).status, (await b.get(`/api/files/${id}/poster`)).status]).toEqual([
      200, 404,
    ]);
    await admin.delete(`/api/files/${id}`);
    expect((await get('video')).status).toBe(404);
    await eventually(() => !readdirSync(join(server.dataDir, 'previews')).join().includes(id));
  });

  it('may be a GIF', async () => {
    const { admin, a } = await fleet();
    const { id } = await transfer(a, gif(3), { kind: 'clip' }, 'old.gif');
    expect((await admin.get(`/api/files/${id}/raw`)).headers.get('content-type')).toBe('image/gif');
    expect(jpeg.decode(await bytesOf(await fetchAs(admin, `/api/files/${id}/poster`))).width).toBe(32);
  });

  it('is not shown when it is held, and says so when it cannot be rendered', async () => {
    const { admin, a } = await fleet();
    const held = await transfer(a, burst([frame(0)], { 'x.com': EICAR }), { kind: 'clip' });
    expect((await admin.get('/api/files?kind=clip')).body.files).toEqual([]);
    for (const part of ['raw', 'poster', 'video'])
      expect((await admin.get(`/api/files/${held.id}/${part}`)).status).toBe(404);
    const { id } = await transfer(a, burst([Buffer.from('no picture')]), { kind: 'clip' });
    expect((await admin.get(`/api/files/${id}/video`)).body.code).toBe('unrenderable');
  });
});

it('expires unclaimed and held files after a week, keeps clips, and sweeps a deleted account', async () => {
  const { admin, a, b } = await fleet();
  const files = [await transfer(a, 'x', { dest: 'b' }), await transfer(a, EICAR, { dest: 'b' })];
  const clip = await transfer(a, gif(1), { kind: 'clip' });
  server.advance(7 * DAY_MS);
  expect([await inbox(b), (await download(b, files[0].id)).status]).toEqual([[], 404]);
  await server.appliance.messaging.upkeep.run();
  for (const { id } of files) expect([(await verdictOf(a, id)).status, isStored(id)]).toEqual(['expired', false]);
  expect(isStored(clip.id)).toBe(true);
  await server.admin.delete(`/api/accounts/${admin.accountId}`);
  await server.appliance.messaging.upkeep.run();
  expect(isStored(clip.id)).toBe(false);
});
