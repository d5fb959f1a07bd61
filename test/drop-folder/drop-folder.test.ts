import { execFileSync, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { DAY_MS, MB, MINUTE_MS } from '../../src/base/units.js';
import { Folder } from '../../src/drop-folder/folder.js';
import { numbered } from '../../src/drop-folder/names.js';
import { eventually } from '../support/client.js';
import { entriesIn, filesIn, reported, reportsIn } from '../support/drop-folder.js';
import { EICAR } from '../support/eicar.js';
import { enginesOtherThan, runCommand, testServer } from '../support/server.js';
import { atEnd, temporaryFolder, writeFiles } from '../support/temporary.js';

const root = join(temporaryFolder(), 'transfer');
const [inDir, outDir] = [join(root, 'in'), join(root, 'out')];
const server = await testServer({ settings: { dropFolder: root, dropSettleMs: 50 } });
const { admin, appliance } = server;
const drop = (files: Record<string, string | Uint8Array>) => writeFiles(inDir, files);
const delivered = (folder: string) => filesIn(join(outDir, folder));
const act = (action: string, id: string) => admin.post(`/api/files/${id}/${action}`, { reason: 'A test' });
const scansOf = async (name: string) => (await admin.get(`/api/account/history?search=${name}`)).body.scans;
const failing = (code: string) => Object.assign(new Error(code), { code });
const profile = `/api/profiles/${(await admin.get('/api/profiles')).body.profiles[0].id}`;
afterEach(() => void vi.restoreAllMocks());

it('delivers what is allowed, holds the rest for good, and reports both', async () => {
  const name = '<img src=x> & \u202eé.txt';
  drop({ [`a/deep/${name}`]: 'Hello', 'a/empty': '', 'a/virus.com': EICAR });
  const entries = await reported(root, 'a/', 3);
  expect([delivered('a'), filesIn(inDir)]).toEqual([{ [`deep/${name}`]: 'Hello', empty: '' }, {}]);
  expect(fs.statSync(join(outDir, 'a/empty')).mode & 0o777).toBe(0o660);
  const { quarantineId: id, ...held } = entries.find(({ path }) => path === 'a/virus.com');
  expect(held).toMatchObject({ outcome: 'held', threatLevel: 'Malicious', sha256: hash('sha256', EICAR) });
  expect(reportsIn(root)[0]).toMatchObject({ profile: 'Default', content: { generation: 0 } });
  const pages = Object.entries(filesIn(join(root, 'reports'))).flatMap(([it, text]) => (/html$/.test(it) ? text : []));
  expect(pages.join()).toContain('&lt;img src=x&gt; &amp; \\u202eé.txt');

  server.advance(30 * DAY_MS);
  await appliance.messaging.upkeep.run();
  const { files } = (await admin.get('/api/files?status=held')).body;
  expect(files).toMatchObject([{ id, kind: 'dropped', origin: 'drop-folder', expires_at: null }]);
  expect((await (await admin.newAccount()).get(`/api/files/${id}`)).status).toBe(404);
  writeFiles(outDir, { 'a/virus.com': 'Taken' });
  expect((await act('release', id)).body.status).toBe('delivered');
  expect(delivered('a')).toMatchObject({ 'virus.com': 'Taken', 'virus (2).com': EICAR.toString() });
  expect(await scansOf('virus.com')).toMatchObject([
    { origin: 'drop-folder', source: `${inDir}/a/virus.com`, destination: `${outDir}/a/virus (2).com` },
  ]);
  expect((await reported(root, 'a/virus', 2)).map(({ outcome }) => outcome).sort()).toEqual(['held', 'released']);
  expect(fs.readdirSync(join(server.dataDir, 'files'))).toEqual([]);
});

it('follows no link on either side, and leaves special files', async () => {
  const outside = temporaryFolder({ secret: 'Secret' });
  fs.mkdirSync(join(inDir, 'b'));
  fs.mkdirSync(join(outDir, 'b'));
  for (const side of [`${inDir}/b/folder`, `${outDir}/b/trap`]) fs.symlinkSync(outside, side);
  fs.symlinkSync(join(outside, 'secret'), join(inDir, 'b/link'));
  fs.symlinkSync(join(outside, 'new'), join(outDir, 'b/plain'));
  execFileSync('mkfifo', [join(inDir, 'b/fifo')]);
  drop({ 'b/trap/secret': 'Mine', 'b/plain': 'Plain' });
  fs.linkSync(join(inDir, 'b/plain'), join(inDir, 'b/twin'));
  const left = (await reported(root, 'b/', 6)).filter(({ outcome }) => outcome === 'left');
  expect(left.map(({ path }) => path).sort()).toEqual(['b/fifo', 'b/folder', 'b/link']);
  expect(delivered('b')).toEqual({ 'trap (2)/secret': 'Mine', 'plain (2)': 'Plain', twin: 'Plain' });
  expect(filesIn(outside)).toEqual({ secret: 'Secret' });
  await sleep(300);
  expect(entriesIn(root, 'b/')).toHaveLength(6);
  fs.rmSync(join(inDir, 'b'), { recursive: true });
});

it('keeps the bytes of a name that is not UTF-8, also through the quarantine', async () => {
  const named = (side: string) => Buffer.from(`${side}/caf\xe9`, 'latin1');
  fs.writeFileSync(named(inDir), EICAR);
  const [{ quarantineId }] = await reported(root, 'caf%E9', 1);
  await act('release', quarantineId);
  expect(fs.readFileSync(named(outDir))).toEqual(EICAR);
});

it('numbers a name of any length without breaking it', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: 'grapheme', minLength: 1, maxLength: 120, size: 'max' }),
      fc.nat(),
      (text, number) => {
        fc.pre(Buffer.byteLength(text) <= 251);
        const bytes = Buffer.from(numbered(Buffer.from(`${text}.pdf`).toString('latin1'), number + 2), 'latin1');
        expect(bytes.length).toBeLessThanOrEqual(255);
        expect(Buffer.from(bytes.toString())).toEqual(bytes);
        expect(bytes.toString()).toContain(` (${number + 2}).`);
      },
    ),
  );
});

it('waits for a copy that pauses, and for a temporary name', async () => {
  drop({ 'c/big.iso.part': 'Half', 'c/big.iso': '', 'c/.notes.txt.Xa81Qz': 'Half' });
  const writer = spawn('sh', ['-c', 'exec >"$0"; printf first; read go; printf second', join(inDir, 'c/slow')]);
  atEnd(() => writer.kill());
  await eventually(() => fs.existsSync(join(inDir, 'c/slow')));
  drop({ 'c/quick': 'Quick' });
  await reported(root, 'c/', 1);
  await sleep(300);
  expect(delivered('c')).toEqual({ quick: 'Quick' });
  writer.stdin.end('\n');
  await reported(root, 'c/', 2);
  expect(delivered('c')).toEqual({ quick: 'Quick', slow: 'firstsecond' });
  server.advance(10 * MINUTE_MS);
  await reported(root, 'c/', 5);
});

/** The server does not look among its own process's files, so to it this writer is on another machine. */
async function pausedCopy(dropFolder: string, path: string) {
  writeFiles(join(dropFolder, 'in'), { [path]: '' });
  const fd = fs.openSync(join(dropFolder, 'in', path), 'w');
  fs.writeSync(fd, 'first');
  await reported(dropFolder, path, 1);
  return async () => {
    fs.writeSync(fd, 'second');
    fs.closeSync(fd);
    await reported(dropFolder, path, 2);
  };
}

it.each(['one file system', 'another file system'])(
  'replaces the first part of a paused copy, on %s',
  async (where) => {
    const rename = Folder.prototype.rename;
    vi.spyOn(Folder.prototype, 'rename').mockImplementation(async function (this: Folder, from, to, into) {
      if (where.startsWith('another') && into && !(await into.names()).includes(from)) throw failing('EXDEV');
      return rename.call(this, from, to, into);
    });
    const finish = await pausedCopy(root, `${where}/log.txt`);
    server.advance(30 * MINUTE_MS);
    await sleep(200);
    await finish();
    expect(delivered(where)).toEqual({ 'log.txt': 'firstsecond' });
    expect((await admin.get('/api/alerts?type=drop_folder')).text).toContain(`${where}/log.txt`);
    server.advance(60 * MINUTE_MS);
    const aside = () =>
      [join(inDir, where), join(root, '.sallyport-taken')].flatMap((folder) => fs.readdirSync(folder));
    await eventually(() => aside().length === 0);
  },
);

it('loses none of a copy that pauses across a restart, and leaves what the receiver has put in its place', async () => {
  const settings = { dropFolder: temporaryFolder(), dropSettleMs: 50 };
  const first = await testServer({ settings });
  const finish = await pausedCopy(settings.dropFolder, 'log.txt');
  await first.stop();
  writeFiles(settings.dropFolder, { 'out/log.txt': 'Their' });
  await testServer({ settings, dataDir: first.dataDir });
  await finish();
  expect(filesIn(join(settings.dropFolder, 'out'))).toEqual({ 'log.txt': 'Their', 'log (2).txt': 'firstsecond' });
});

it.each([
  ['rewritten', 'held', (path: string) => fs.writeFileSync(path, EICAR)],
  ['linked', 'left', (path: string) => [fs.rmSync(path), fs.symlinkSync(server.dataDir, path)]],
])('does not deliver a file that is %s during its scan', async (name, outcome, change) => {
  const scan = appliance.scanner.scan.bind(appliance.scanner);
  vi.spyOn(appliance.scanner, 'scan').mockImplementationOnce((...given) => {
    change(join(inDir, 'd', name));
    return scan(...given);
  });
  drop({ [`d/${name}`]: 'x'.repeat(EICAR.length) });
  expect(await reported(root, `d/${name}`, 1)).toMatchObject([{ outcome }]);
  expect(delivered('d')).toEqual({});
  fs.rmSync(join(inDir, 'd'), { recursive: true });
});

it('scans and delivers once when a file cannot be removed, or the disk is full', async () => {
  const rename = vi.spyOn(Folder.prototype, 'rename').mockRejectedValue(failing('EROFS'));
  const room = vi.spyOn(Folder.prototype, 'disk').mockResolvedValue({ freeBytes: 0 });
  drop({ 'e/stuck': 'Stuck' });
  expect(await reported(root, 'e/', 1)).toMatchObject([{ outcome: 'left', problem: expect.stringContaining('full') }]);
  expect(delivered('e')).toEqual({});
  room.mockRestore();
  const problem = expect.stringContaining('read-only');
  expect(await reported(root, 'e/', 2)).toContainEqual(expect.objectContaining({ outcome: 'delivered', problem }));
  expect((await admin.get('/api/alerts?type=drop_folder')).body.alerts[0].message).toContain('e/stuck');
  fs.chmodSync(join(inDir, 'e/stuck'), 0o666);
  rename.mockRestore();
  await eventually(() => fs.readdirSync(join(inDir, 'e')).length === 0);
  expect([delivered('e'), (await scansOf('stuck')).length]).toEqual([{ stuck: 'Stuck' }, 1]);
});

it('writes nothing to the mount point of a share that has gone', async () => {
  fs.renameSync(root, `${root}.away`);
  fs.mkdirSync(root);
  await eventually(() => appliance.dropFolder?.status().fault?.includes('mounted'));
  writeFiles(`${root}.away/in`, { 'f/later': 'Later' });
  fs.rmdirSync(root);
  fs.renameSync(`${root}.away`, root);
  await reported(root, 'f/', 1);
  expect(delivered('f')).toEqual({ later: 'Later' });
});

it('delivers everything in monitor mode, and says what it would have held', async () => {
  await admin.patch(profile, { mode: 'monitor' });
  drop({ 'g/seen': EICAR });
  expect(await reported(root, 'g/', 1)).toMatchObject([{ outcome: 'delivered', actionIfEnforced: 'Block' }]);
  await admin.patch(profile, { mode: 'enforce' });
});

it('judges a file above the size limit by its hashes', async () => {
  const [bad, good, unknown] = ['b', 'g', 'u'].map((letter) => letter.repeat(MB + 1)) as [string, string, string];
  const lists = temporaryFolder({ 'bad.txt': hash('md5', bad), 'good.txt': hash('sha1', good) });
  await runCommand(['import', '--data-dir', server.dataDir, `${lists}/bad.txt`]);
  await runCommand(['import', '--data-dir', server.dataDir, '--as', 'allow-list', `${lists}/good.txt`]);
  const { name: _, ...plan } = (await admin.get('/api/plans/appliance')).body;
  expect((await admin.put('/api/plans/appliance', { ...plan, maxFileSizeMb: 1 })).status).toBe(200);
  await admin.patch(profile, { onIncomplete: 'allow', quarantineUploads: true });
  drop({ 'h/bad': bad, 'h/good': good, 'h/unknown': unknown });
  const entries = (await reported(root, 'h/', 3)).sort((a, b) => a.path.localeCompare(b.path));
  expect(entries).toMatchObject([
    { outcome: 'held', threatLevel: 'Malicious', size: MB + 1 },
    { outcome: 'delivered', sha256: hash('sha256', good) },
    { outcome: 'held', recommendedAction: 'Review', reason: expect.stringContaining('larger than the limit of 1 MB') },
  ]);
  expect(reportsIn(root).map(({ content }) => content.sets.length)).toContain(2);
  await expect.poll(() => scansOf(hash('md5', good))).toMatchObject([{ destination: `${outDir}/h/good` }]);
  await admin.create('/api/allowed-hashes', { hash: hash('sha256', unknown) });
  await act('rescan', entries[2].quarantineId);
  await reported(root, 'h/', 4);
  expect(delivered('h')).toEqual({ good, unknown });
  expect((await admin.get('/api/files?kind=upload')).body.total).toBe(0);
});

it('scans with the named profile, and keeps that from being deleted', async () => {
  const first = await testServer();
  const { id } = await first.admin.create('/api/profiles', { name: 'Station', deniedTypes: ['sh'] });
  await first.stop();
  const dropFolder = temporaryFolder({ 'in/notes.txt': '#!/bin/sh\n' });
  const settings = { dropFolder, dropProfile: 'station', dropSettleMs: 10 };
  const second = await testServer({ dataDir: first.dataDir, settings });
  expect(await reported(dropFolder, '', 1)).toMatchObject([{ outcome: 'held', threatLevel: 'Rejected' }]);
  expect((await second.admin.delete(`/api/profiles/${id}`)).status).toBe(409);
});

it('refuses to start on a folder whose in is a link', async () => {
  const dropFolder = temporaryFolder();
  fs.symlinkSync(temporaryFolder(), join(dropFolder, 'in'));
  await expect(testServer({ settings: { dropFolder } })).rejects.toThrow('links are not followed');
});

it('writes the same report for `scan --report`, and replaces nothing else', async () => {
  const stick = temporaryFolder({ 'a.txt': 'Hello', 'b/virus.com': EICAR });
  fs.symlinkSync('a.txt', join(stick, 'link'));
  const folder = temporaryFolder({ 'notes.html': 'Mine' });
  const flags = ['--data-dir', server.dataDir, '--disabled-engines', enginesOtherThan().join()];
  const scan = (name: string) => runCommand(['scan', ...flags, stick, '--report', join(folder, name)]);
  expect(await scan('notes.json')).toMatchObject({ code: 2, stderr: expect.stringContaining('not a scan report') });
  expect((await scan('stick.html')).code).toBe(1);
  const { 'stick.json': json, 'stick.html': page } = filesIn(folder);
  expect(JSON.parse(json!).summary).toEqual({ files: 3, Allow: 1, Review: 0, Block: 1, notScanned: 1 });
  expect(Object.keys(JSON.parse(json!))).toEqual(Object.keys(reportsIn(root)[0]));
  expect(page).toContain(hash('sha256', EICAR));
});
