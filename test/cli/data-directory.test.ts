import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it, vi } from 'vitest';
import { prepareForCommand } from '../../src/app/data-directory.js';
import { MB } from '../../src/base/units.js';
import { zip } from '../support/archives.js';
import { eventually } from '../support/client.js';
import { burst, frame } from '../support/clips.js';
import { EICAR } from '../support/eicar.js';
import { newDevice, transfer } from '../support/fleet.js';
import { latch, puppetDataDir } from '../support/puppet.js';
import { ADMIN_KEY, enginesOtherThan, runCommand, serverProcess, testServer } from '../support/server.js';
import { snapshotOf } from '../support/snapshot.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';
import { openWire, uploadFrame } from '../support/wire.js';

const RULE = 'rule Stripes { strings: $a = "zebra crossing" condition: $a }';
const rules = join(temporaryFolder({ 'rules.zip': zip({ 'deep/er/rule.yar': RULE }) }), 'rules.zip');
const env = { SALLYPORT_DISABLED_ENGINES: enginesOtherThan(['signatures']).join() };

const modeOf = (path: string) => statSync(path).mode & 0o7777;
const openToOthers = (folder: string) =>
  ['.', ...readdirSync(folder, { recursive: true, encoding: 'utf8' })].filter(
    (name) => modeOf(join(folder, name)) & 0o077,
  );

/** For the processes that `start` spawns at once. */
function underUmask<Result>(mask: number, start: () => Result) {
  const before = process.umask(mask);
  try {
    return start();
  } finally {
    process.umask(before);
  }
}

async function stoppedServer() {
  const { dataDir, stop } = await testServer({ engines: [] });
  await stop();
  return dataDir;
}

it('keeps every kind of file that a server writes private, under a umask of 0', async () => {
  const dataDir = puppetDataDir();
  chmodSync(dataDir, 0o777);
  const { admin, url } = await underUmask(0, () => serverProcess({ dataDir, engines: ['signatures', 'archives'] }));
  await admin.upload('/api/content', readFileSync(rules), { name: 'rules.zip' });
  await admin.patch('/api/engines/puppet', { options: { level: 2 } });
  const camera = await newDevice(admin, 'camera');
  await transfer(camera, EICAR, { dest: 'camera' });
  const clip = await transfer(camera, burst([frame(90)]), { kind: 'clip' });
  expect((await admin.get(`/api/files/${clip.id}/poster`)).status).toBe(200);
  const held = latch();
  await admin.scan(held.text, { query: 'defer=true' });
  (await openWire(url)).socket.write(uploadFrame('/api/scan', ADMIN_KEY, 2 * MB).before + 'x'.repeat(MB));
  const folders = ['content/sets', 'files', 'previews', 'pending', 'spool'];
  await eventually(() => folders.every((name) => readdirSync(join(dataDir, name)).length > 0));
  expect(readdirSync(dataDir)).toEqual(expect.arrayContaining(['config.json', 'control.sock', 'sallyport.db-wal']));
  // The test itself put that there.
  expect(openToOthers(dataDir).filter((name) => name !== 'plugins/puppet.mjs')).toEqual([]);
  held.open();
});

it.each([0, 0o277])('keeps what commands write private and usable, under a umask of %d', async (mask) => {
  const dataDir = join(temporaryFolder(), 'new/data');
  const run = (...args: string[]) => underUmask(mask, () => runCommand([...args, '--data-dir', dataDir], { env }));
  expect(await run('import', rules)).toMatchObject({ code: 0 });
  const paths = readdirSync(dataDir, { recursive: true, encoding: 'utf8' }).map((name) => join(dataDir, name));
  expect(new Set([dataDir, ...paths].map(modeOf))).toEqual(new Set([0o600, 0o700]));
  expect(await run('content', 'remove', 'rules.zip')).toMatchObject({ code: 0 });
  expect(openToOthers(dataDir)).toEqual([]);
});

it("leaves a scaffold to the user's umask", async () => {
  const folder = join(temporaryFolder(), 'my-engine');
  await underUmask(0o022, () => runCommand(['plugin', 'new', folder, '--data-dir', temporaryFolder()]));
  expect(modeOf(join(folder, 'index.js'))).toBe(0o644);
});

it('closes a directory that a copy left open, at a start and in a command', async () => {
  const dataDir = await stoppedServer();
  for (const use of [
    async () => (await testServer({ dataDir })).stop(),
    () => runCommand(['reset-key', '--data-dir', dataDir]),
  ]) {
    for (const name of ['.', ...readdirSync(dataDir)])
      chmodSync(join(dataDir, name), modeOf(join(dataDir, name)) | 0o055);
    await use();
    expect(openToOthers(dataDir)).toEqual([]);
  }
});

it('changes neither the mode nor the files of a folder that has other uses', async () => {
  const home = temporaryFolder({ 'photos/cat.jpg': 'cat' });
  chmodSync(home, 0o755);
  await (await testServer({ dataDir: home })).stop();
  expect([modeOf(home), modeOf(join(home, 'sallyport.db'))]).toEqual([0o755, 0o600]);

  const mailHost = temporaryFolder({ 'spool/mail/ada': 'A letter' });
  const before = snapshotOf(mailHost);
  await expect(testServer({ dataDir: mailHost })).rejects.toThrow('a folder "spool" that Sallyport would empty');
  expect(snapshotOf(mailHost)).toEqual(before);
  await expect(testServer({ dataDir: join(mailHost, 'spool/mail/ada') })).rejects.toThrow('not a directory');
});

it('refuses a second server, also once the lock file is deleted, and does the first no harm', async () => {
  const { dataDir, url } = await serverProcess({ engines: [] });
  const { socket, heard } = await openWire(url);
  const { before, after } = uploadFrame('/api/scan', ADMIN_KEY, MB);
  socket.write(before + 'x'.repeat(MB));
  await eventually(() => readdirSync(join(dataDir, 'spool')).length > 0);
  await expect(testServer({ dataDir })).rejects.toThrow(`Another Sallyport server is using ${dataDir}`);
  rmSync(join(dataDir, 'lock'));
  await expect(testServer({ dataDir })).rejects.toThrow('Another Sallyport server');
  socket.write(after);
  expect(await heard('scanId')).toContain(`"size":${MB}`);
  expect(existsSync(join(dataDir, 'control.sock'))).toBe(true);
});

it.each([
  [
    'a later migration',
    (dataDir: string) => alter(dataDir, "UPDATE schema_versions SET version = 999 WHERE area = 'scans'"),
  ],
  ['a new area', (dataDir: string) => alter(dataDir, "INSERT INTO schema_versions VALUES ('future', 1)")],
  ['a later content format', (dataDir: string) => writeFiles(dataDir, { 'content/current.json': '{"format": 999}' })],
])('refuses a directory with %s, in the server and in commands, and leaves it as it is', async (_name, makeNewer) => {
  const dataDir = await stoppedServer();
  makeNewer(dataDir);
  mkdirSync(join(dataDir, 'spool/kept'));
  const contents = () => Object.entries(snapshotOf(dataDir)).map(([name, { sha256 }]) => [name, sha256]);
  const before = contents();
  for (const args of [
    ['serve', '--port', '0'],
    ['import', rules],
  ]) {
    const { code, stderr } = await runCommand([...args, '--data-dir', dataDir], { env });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/newer release of Sallyport.*Upgrade to open it/)]);
  }
  expect(contents()).toEqual(before);
});

it("refuses another database's key, in the server and in a backup, and changes nothing", async () => {
  const dataDir = await stoppedServer();
  const ownKey = readFileSync(join(dataDir, 'encryption.key'));
  writeFiles(dataDir, { 'encryption.key': 'ab'.repeat(32), 'spool/kept': 'kept' });
  const contents = () => Object.entries(snapshotOf(dataDir)).map(([name, { sha256 }]) => [name, sha256]);
  const before = contents();
  const refusal = [2, expect.stringContaining('encryption.key is not the key of this database')];
  const served = await runCommand(['serve', '--port', '0', '--data-dir', dataDir], { env });
  expect([served.code, served.stderr]).toEqual(refusal);
  expect(contents()).toEqual(before);
  const saved = await runCommand(
    ['backup', '--unencrypted', join(temporaryFolder(), 'backup'), '--data-dir', dataDir],
    { env },
  );
  expect([saved.code, saved.stderr]).toEqual(refusal);

  writeFiles(dataDir, { 'encryption.key': ownKey });
  await (await testServer({ dataDir })).stop();
  // What the docs advise for a key that is lost for good.
  writeFiles(dataDir, { 'encryption.key': 'ab'.repeat(32) });
  alter(dataDir, 'DELETE FROM key_check');
  await (await testServer({ dataDir })).stop();
  writeFiles(dataDir, { 'encryption.key': ownKey });
  await expect(testServer({ dataDir })).rejects.toThrow('is not the key');
});

it('keeps the stored files of a database that is gone or cut to nothing', async () => {
  const dataDir = await stoppedServer();
  writeFiles(dataDir, { 'files/held': 'sealed' });
  rmSync(join(dataDir, 'sallyport.db'));
  await expect(testServer({ dataDir })).rejects.toThrow(/sallyport.db is missing or empty.*"files"/);
  writeFiles(dataDir, { 'sallyport.db': '' });
  await expect(testServer({ dataDir })).rejects.toThrow('is missing or empty');
  expect(readdirSync(join(dataDir, 'files'))).toEqual(['held']);
});

function alter(dataDir: string, sql: string) {
  new Database(join(dataDir, 'sallyport.db')).exec(sql).close();
}

it("keeps root from writing files that the directory's owner could not read", async () => {
  const dataDir = await stoppedServer();
  // Root gives the database away; anybody else pretends to be root.
  if (process.geteuid!() === 0) chownSync(join(dataDir, 'sallyport.db'), 4242, 4242);
  const asRoot = vi.spyOn(process, 'geteuid').mockReturnValue(0);
  expect(() => prepareForCommand(dataDir)).toThrow(/belongs to the user \d+.*sudo -u/);
  asRoot.mockRestore();
});
