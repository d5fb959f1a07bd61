import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs, { existsSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import Database from 'better-sqlite3';
import fc from 'fast-check';
import { afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { createBackup } from '../../src/app/backup/create.js';
import { UNENCRYPTED } from '../../src/app/backup/encryption.js';
import { ArchiveDigest, DIGEST_NAME, MANIFEST_NAME } from '../../src/app/backup/format.js';
import { restoreBackup } from '../../src/app/backup/restore.js';
import { Tree } from '../../src/app/backup/tree.js';
import { placesFrom } from '../../src/app/settings.js';
import { holdForBackup } from '../../src/base/backup-hold.js';
import { type Member, packMembers, readMembers, textMember } from '../../src/base/packed-files.js';
import { ContentCatalogue } from '../../src/content/content-catalogue.js';
import { type Client, eventually } from '../support/client.js';
import { gif } from '../support/clips.js';
import { commandIn, refusedFor, rule } from '../support/content.js';
import { reported } from '../support/drop-folder.js';
import { EICAR } from '../support/eicar.js';
import { bytesOf, dataOf, fetchAs, newDevice, publish, transfer } from '../support/fleet.js';
import { freePort } from '../support/ports.js';
import { latch, puppetDataDir } from '../support/puppet.js';
import { receiver } from '../support/receiver.js';
import { testServer } from '../support/server.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';
import { chain, ended, holdingReceiver, LOOPBACK, request, start, transform } from '../support/workflows.js';

const newPath = (name = 'backup') => join(temporaryFolder(), name);
const backUp = (dataDir: string, file = newPath()) =>
  createBackup(placesFrom({ dataDir }, {}), file, { encrypt: UNENCRYPTED }).then(() => file);
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => [name, statSync(join(folder, name)).isFile() && readFileSync(join(folder, name), 'latin1')]);

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

it('restores a working site from a backup of a running server', async () => {
  const dataDir = puppetDataDir({ 'config.json': '{"region": "north"}', 'trusted-keys/notes.txt': 'kept' });
  const options = { settings: { ...LOOPBACK, threads: 2 } };
  const { admin, stop } = await testServer({ dataDir, ...options });
  const [a, b] = [await newDevice(admin, 'a'), await newDevice(admin, 'b')];
  await admin.upload('/api/content', rule('site'), { name: 'site.yar' });
  await a.message(publish('waiting', { dest: 'b' }));
  const sent = await transfer(a, 'a harmless file', { dest: 'b' });
  const held = await transfer(a, EICAR, { dest: 'b' });
  const clip = await transfer(a, gif(2), { kind: 'clip' }, 'clip.gif');
  const hook = await holdingReceiver();
  const webhook = { url: `${hook.url}/hook`, authType: 'bearer', credential: 'sealed-secret' };
  const hooked = await admin.withProfile({ webhook });
  const runId = await start(admin, chain(request('call', hook.heldUrl), transform('last', '42')));
  await hook.nth(0);
  const scanLatch = latch();
  const { scanId } = (await hooked.scan(`${scanLatch.text}site-marker`, { query: 'defer=true' })).body;
  await scanLatch.entered();

  const file = newPath();
  const passphrase = { SALLYPORT_BACKUP_PASSPHRASE: 'correct horse' };
  expect(await commandIn(dataDir, passphrase)('backup', file)).toMatchObject({ code: 0, stderr: '' });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await commandIn(dataDir)('restore', '--replace', file)).toMatchObject(refusedFor('a server is using'));
  hook.open();
  await stop();
  scanLatch.open();

  const target = newPath('restored');
  expect((await commandIn(target, passphrase)('restore', '--check', file)).stdout).toContain('can be restored');
  expect((await commandIn(target, passphrase)('restore', file)).code).toBe(0);
  const modes = readdirSync(target, { recursive: true }).map((name) => statSync(join(target, String(name))).mode);
  expect(modes.filter((mode) => mode & 0o077)).toEqual([]);
  expect(readFileSync(join(target, 'trusted-keys/notes.txt'), 'utf8')).toBe('kept');
  const restored = await testServer({ dataDir: target, ...options });
  const again = ({ key }: Client) => restored.admin.as(key);
  expect(restored.firstLogin).toBeUndefined();
  expect(restored.appliance.settings.region).toBe('north');
  expect(dataOf((await again(b).get('/api/entities/check_messages')).body.messages)).toEqual(['waiting']);
  expect((await again(b).get(`/api/entities/files/download/${sent.id}`)).text).toBe('a harmless file');
  expect((await restored.admin.post(`/api/files/${held.id}/download`, { reason: 'a test' })).text).toBe(String(EICAR));
  expect(await bytesOf(await fetchAs(restored.admin, `/api/files/${clip.id}/raw`))).toEqual(gif(2));
  expect(await ended(restored.admin, runId)).toMatchObject({ status: 'succeeded', output: 42 });
  const { result } = await restored.admin.finished(scanId);
  expect([result.findings, result.safetyScore.enginesUsed]).toMatchObject([
    [{ rule: 'site' }],
    expect.arrayContaining(['puppet']),
  ]);
  await eventually(() => hook.received.some(({ headers }) => headers.authorization === 'Bearer sealed-secret'));
});

it('holds dropped and kept files in the quarantine, and what waits for syslog and for a webhook', async () => {
  let isBusy = true;
  const hook = await receiver((response) => response.writeHead(isBusy ? 503 : 200).end());
  const syslogPort = await freePort();
  const dropFolder = temporaryFolder({ 'in/dropped.txt': EICAR });
  const settings = { ...LOOPBACK, syslog: `tcp://127.0.0.1:${syslogPort}` };
  const { admin, dataDir, stop } = await testServer({ settings: { ...settings, dropFolder, dropSettleMs: 10 } });
  await reported(dropFolder, '', 1);
  const client = await admin.withProfile({ quarantineUploads: true, webhook: { url: hook.url } });
  const { scanId } = (await client.scan(EICAR, { name: 'kept.txt' })).body;
  const deliveries = `/api/profiles/${client.profileId}/deliveries`;
  await eventually(async () => (await admin.get(deliveries)).body.deliveries[0].attempts);
  await stop();
  const target = newPath();
  await restoreBackup(await backUp(dataDir), target);

  isBusy = false;
  let events = '';
  const siem = createServer((socket) => socket.on('data', (text) => (events += text)).on('error', () => {}));
  await once(siem.listen(syslogPort, '127.0.0.1').unref(), 'listening');
  const restored = (await testServer({ dataDir: target, settings })).admin;
  const { files } = (await restored.get('/api/files?status=held')).body;
  expect(files).toMatchObject([{ filename: 'kept.txt' }, { filename: 'dropped.txt' }]);
  for (const { id } of files)
    expect((await restored.post(`/api/files/${id}/download`, { reason: 'a test' })).text).toBe(String(EICAR));
  await eventually(async () => (await restored.get(deliveries)).body.deliveries[0].status === 'delivered');
  await eventually(() => events.includes(scanId));
  siem.close();
});

it('keeps the files and content that the server deletes while the backup runs', async () => {
  const { admin, dataDir } = await testServer({ dataDir: puppetDataDir() });
  const [a, b] = [await newDevice(admin, 'a'), await newDevice(admin, 'b')];
  await admin.upload('/api/content', rule('early'), { name: 'site.yar' });
  const sent = await transfer(a, 'a harmless file', { dest: 'b' });
  const scanLatch = latch();
  const { scanId } = (await admin.scan(`${scanLatch.text}early-marker`, { query: 'defer=true' })).body;
  await scanLatch.entered();

  // Each runs once, when the backup has chosen what to read in that folder and has not yet opened it.
  const meanwhile = new Map<string, () => Promise<void>>(
    Object.entries({
      async files() {
        scanLatch.open();
        await admin.finished(scanId);
        expect((await admin.delete(`/api/files/${sent.id}`)).status).toBe(204);
      },
      async content() {
        expect((await admin.upload('/api/content', rule('late'), { name: 'site.yar' })).status).toBe(201);
        for (let more = 0; more < 4; more++) await new ContentCatalogue(dataDir).update(async ({ sets }) => ({ sets }));
      },
    }),
  );
  const { members } = Tree.prototype;
  vi.spyOn(Tree.prototype, 'members').mockImplementation(async function* (this: Tree, ...args) {
    const folder = args[0].split('/')[0]!;
    await meanwhile.get(folder)?.();
    meanwhile.delete(folder);
    yield* members.apply(this, args);
  });
  const file = await backUp(dataDir);
  expect(meanwhile.size).toBe(0);
  await eventually(() => ['files', 'pending'].every((name) => readdirSync(join(dataDir, name)).length === 0));

  const target = newPath();
  await restoreBackup(file, target);
  const restored = (await testServer({ dataDir: target })).admin;
  expect((await restored.as(b.key).get(`/api/entities/files/download/${sent.id}`)).text).toBe('a harmless file');
  expect((await restored.finished(scanId)).result.findings).toMatchObject([{ rule: 'early' }]);
});

it('runs one backup at a time, and deletes again after one that was killed', async () => {
  const { admin, dataDir } = await testServer();
  const sender = await newDevice(admin, 'a');
  const { id } = await transfer(sender, 'a harmless file', { dest: 'a' });
  const release = holdForBackup(dataDir);
  await expect(backUp(dataDir)).rejects.toThrow('Another backup');
  release();
  writeFiles(dataDir, { 'backup.running': '' });
  await admin.delete(`/api/files/${id}`);
  await eventually(() => readdirSync(join(dataDir, 'files')).length === 0);
  expect(existsSync(join(dataDir, 'backup.running'))).toBe(false);
});

describe('with the server stopped', () => {
  let dataDir: string;
  let file: string;
  const oldData = () =>
    temporaryFolder({ 'sallyport.db': 'old', 'sallyport.db-wal': 'old', 'files/x': 'old', mine: 'x' });

  beforeAll(async () => {
    const outside = temporaryFolder({ 'notes.txt': 'outside' });
    dataDir = temporaryFolder({ 'node_modules/.store/tool/größe': randomBytes(600_000) });
    symlinkSync('.store/tool', join(dataDir, 'node_modules/tool'));
    symlinkSync(outside, join(dataDir, 'node_modules/linked'));
    symlinkSync(dataDir, join(outside, 'back'));
    await (await testServer({ dataDir, engines: [] })).stop();
    file = await backUp(dataDir);
  });

  /** The backup with other members, and a digest that fits them. */
  async function rewritten(change: (members: Member[]) => Member[], keepsDigest = false) {
    const members: Member[] = [];
    for await (const it of readMembers([readFileSync(file)]))
      members.push({ ...it, content: [await buffer(it.content as any)] });
    const digest = new ArchiveDigest();
    function* signed() {
      for (const member of change(members.slice(0, -1))) yield digest.pass(member);
      yield keepsDigest ? members.at(-1)! : textMember(DIGEST_NAME, digest.finish());
    }
    const path = newPath();
    await packMembers(signed(), async (packed) => writeFileSync(path, await buffer(packed)));
    return path;
  }
  const adding = (...added: Partial<Member>[]) =>
    rewritten((members) => [...members, ...added.map((it) => ({ ...textMember('', ''), ...it }))]);
  const replacing = (name: string, bytes: Buffer, keepsDigest?: boolean) =>
    rewritten(
      (all) => all.map((it) => (it.name === name ? { ...it, size: bytes.length, content: [bytes] } : it)),
      keepsDigest,
    );
  const saved = (bytes: Uint8Array | string) => join(temporaryFolder({ backup: bytes }), 'backup');

  it('replaces data only when told to, and leaves what is not its own', async () => {
    const target = oldData();
    writeFiles(target, { 'config.json': 'not JSON' });
    expect(await commandIn(target)('restore', file)).toMatchObject(refusedFor('--replace'));
    expect((await commandIn(target)('restore', '--replace', file)).code).toBe(0);
    expect(readdirSync(target)).toEqual([
      'backup.lock',
      'encryption.key',
      'lock',
      'mine',
      'node_modules',
      'plugins',
      'sallyport.db',
    ]);
    expect(readlinkSync(join(target, 'node_modules/tool'))).toBe('.store/tool');
    expect(filesIn(join(target, 'node_modules/.store'))).toEqual(filesIn(join(dataDir, 'node_modules/.store')));
    expect(readdirSync(join(target, 'node_modules/linked'))).toEqual(['notes.txt']);
  });

  it('names what is wrong with a backup, and leaves the directory as it was', async () => {
    const whole = readFileSync(file);
    const newer = new Database(saved(readFileSync(join(dataDir, 'sallyport.db'))));
    newer.exec('UPDATE schema_versions SET version = 999').close();
    const manifest = (fields: object) =>
      replacing(MANIFEST_NAME, Buffer.from(JSON.stringify({ format: 1, release: '0.0.1', ...fields })));
    const cases: [string, string][] = [
      [saved(''), 'cut short'],
      [saved('some text'), 'not a Sallyport backup'],
      [saved(whole.subarray(0, whole.length / 2)), 'cut short'],
      [saved(whole.subarray(0, -1)), 'cut short'],
      [await replacing('data/encryption.key', Buffer.from('0'.repeat(64)), true), 'checksum'],
      [await replacing('data/sallyport.db', randomBytes(8192)), 'damaged'],
      [await rewritten((all) => all.filter(({ name }) => name !== 'data/encryption.key')), 'no encryption.key'],
      [await manifest({ format: 2 }), 'newer release'],
      [await manifest({ release: '10.0.0' }), 'newer release'],
      [await replacing('data/sallyport.db', readFileSync(newer.name)), 'newer release'],
      [await adding({ name: 'data/../../escaped' }), 'unsafe path'],
      [await adding({ name: newPath('escaped') }), 'unsafe path'],
      [await adding({ name: 'data/sallyport.db-wal' }), 'unsafe path'],
      [await adding({ name: 'data/up', type: 'symlink', target: '..' }), 'unsafe path'],
      [await adding({ name: 'data/in', type: 'symlink', target: 'plugins' }, { name: 'data/in/x' }), 'collides'],
      [await adding({ name: 'data/pipe', type: 'fifo' }), 'neither a file nor a folder'],
      [await adding({ name: 'data/encryption.key' }), 'collides'],
    ];
    const target = oldData();
    const before = filesIn(target);
    for (const [path, cause] of cases) {
      await expect(restoreBackup(path, target, { replace: true })).rejects.toThrow(cause);
      expect(filesIn(target)).toEqual(before);
    }
  });

  it('restores nothing from a backup that is changed or cut anywhere', async () => {
    const whole = readFileSync(await rewritten((all) => all.filter(({ name }) => !name.includes('größe'))));
    const target = newPath();
    // The gzip header's time and flags say nothing about the content.
    const position = fc.integer({ min: 10, max: whole.length - 1 });
    const damaged = fc.oneof(
      position.map((at) => whole.subarray(0, at)),
      position.map((at) => Buffer.concat([whole.subarray(0, at), randomBytes(64), whole.subarray(at + 64)])),
    );
    await fc.assert(
      fc.asyncProperty(damaged, async (bytes) => {
        await expect(restoreBackup(saved(bytes), target)).rejects.toThrow('Nothing was changed');
        expect(existsSync(target)).toBe(false);
      }),
    );
  });

  it('takes its moves back when one fails, and no server opens a half-restored directory', async () => {
    const target = oldData();
    const before = filesIn(target);
    const { renameSync } = fs;
    let isFailing = (to: string) => to === join(target, 'plugins');
    vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
      if (isFailing(String(to))) throw new Error('the disk failed');
      renameSync(from, to);
    });
    syncBuiltinESMExports();
    await expect(restoreBackup(file, target, { replace: true })).rejects.toThrow('Nothing was changed');
    expect(filesIn(target)).toEqual(before);

    isFailing = (to) => to === join(target, 'sallyport.db');
    await expect(restoreBackup(file, target, { replace: true })).rejects.toThrow('partly restored');
    await expect(testServer({ dataDir: target })).rejects.toThrow('did not finish');
    isFailing = () => false;
    await restoreBackup(file, target, { replace: true });
    expect((await (await testServer({ dataDir: target })).admin.get('/api/keys')).status).toBe(200);
  });

  it('writes to no link, folder or standard output', async () => {
    const folder = temporaryFolder({ earlier: readFileSync(file) });
    symlinkSync('earlier', join(folder, 'latest'));
    await expect(backUp(dataDir, join(folder, 'latest'))).rejects.toThrow('is a link');
    await expect(backUp(dataDir, folder)).rejects.toThrow('is a folder');
    expect(await commandIn(dataDir)('backup', '--unencrypted', `${folder}/new/`)).toMatchObject(
      refusedFor('names a folder'),
    );
    expect(await commandIn(dataDir)('backup', '--unencrypted', '-')).toMatchObject(refusedFor('standard output'));
    expect(readdirSync(folder)).toEqual(['earlier', 'latest']);
  });

  it('does not discard the backup that it restores', async () => {
    const target = oldData();
    // The backup has a folder of the one name, and the other is always replaced.
    for (const name of ['node_modules/backup', 'content/backup']) {
      writeFiles(target, { [name]: readFileSync(file) });
      await expect(restoreBackup(join(target, name), target, { replace: true })).rejects.toThrow('move it out');
    }
    writeFiles(target, { backup: readFileSync(file) });
    await restoreBackup(join(target, 'backup'), target, { replace: true });
    expect(readdirSync(target)).toContain('backup');
  });

  it("neither takes nor replaces a worker's files", async () => {
    writeFiles(dataDir, { 'workers/1/spool/upload': 'being scanned' });
    const target = temporaryFolder({ 'workers/2/lock': '' });
    await restoreBackup(await backUp(dataDir), target, { replace: true });
    expect(readdirSync(join(target, 'workers'))).toEqual(['2']);
  });

  it('is not taken for content, since its key would pass for a hash', async () => {
    const run = commandIn(temporaryFolder());
    for (const path of [file, dataDir]) expect(await run('import', path)).toMatchObject(refusedFor('encryption key'));
  });

  it('replaces only a backup, and only with a whole one', async () => {
    const folder = temporaryFolder({ precious: 'not a backup', earlier: readFileSync(file) });
    await expect(backUp(dataDir, join(folder, 'precious'))).rejects.toThrow('is not a backup');
    await expect(backUp(dataDir, join(dataDir, 'inside'))).rejects.toThrow('into the data directory');
    await expect(backUp(temporaryFolder())).rejects.toThrow('no database');
    const before = filesIn(folder);
    const damaged = temporaryFolder({ 'sallyport.db': randomBytes(8192), 'encryption.key': '0'.repeat(64) });
    await expect(backUp(damaged, join(folder, 'earlier'))).rejects.toThrow('its database');
    expect(filesIn(folder)).toEqual(before);
    await backUp(dataDir, join(folder, 'earlier'));
    expect(filesIn(folder)).not.toEqual(before);
  });
});
