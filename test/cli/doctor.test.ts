import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { beforeAll, expect, it } from 'vitest';
import { loadSettings } from '../../src/app/settings.js';
import { DAY_MS, KB, MB } from '../../src/base/units.js';
import { checkDatabase, checkEncryptionKey, checkFiles } from '../../src/doctor/database.js';
import { checkDirectory, judgeDisk } from '../../src/doctor/directory.js';
import { checkCertificate, checkWorkers } from '../../src/doctor/network.js';
import { checkContent, checkEngines } from '../../src/doctor/scanning.js';
import { EICAR } from '../support/eicar.js';
import { newDevice, transfer } from '../support/fleet.js';
import { receiver } from '../support/receiver.js';
import { enginesOtherThan, runCommand, serverProcess } from '../support/server.js';
import { snapshotOf } from '../support/snapshot.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';

const disabledEngines = enginesOtherThan(['signatures']);

async function doctor(dataDir: string, args: string[] = [], more: Record<string, string> = {}) {
  const env = { SALLYPORT_DISABLED_ENGINES: disabledEngines.join(), SALLYPORT_PORT: '0', ...more };
  const { code, stdout } = await runCommand(['doctor', '--json', '--data-dir', dataDir, ...args], { env });
  const { status, checks } = JSON.parse(stdout);
  const of = (name: string) => checks.filter(({ check }: any) => check === name);
  return { code, status, of, failed: checks.filter((it: any) => it.status === 'failed') };
}

let used: Awaited<ReturnType<typeof serverProcess>>;
beforeAll(async () => {
  used = await serverProcess({ engines: ['signatures'] });
  await used.admin.upload('/api/content', 'rule Stripes { strings: $a = "zebra" condition: $a }', { name: 'own.yar' });
  await used.admin.create('/api/vault', { name: 'token', value: 'value-for-the-test' });
  await transfer(await newDevice(used.admin, 'pump'), EICAR, { dest: 'pump' });
});

/** A copy of the used directory, to be spoiled. */
function site(settings: object = {}) {
  const dataDir = temporaryFolder();
  cpSync(used.dataDir, dataDir, { recursive: true, filter: (path) => !path.endsWith('.sock') });
  return { dataDir, server: undefined, settings: loadSettings({ dataDir, disabledEngines, ...settings }, {}) };
}
const problem = (status: string, message: RegExp, fix: RegExp) =>
  expect.objectContaining({ status, message: expect.stringMatching(message), fix: expect.stringMatching(fix) });

it('passes a sound directory while it is served, after a crash and after a stop, and changes nothing', async () => {
  const served = await doctor(used.dataDir);
  expect([served.code, served.failed]).toEqual([0, []]);
  expect(served.of('port')[0].message).toContain(used.url);
  expect(served.of('key')[0].message).toContain('opens the 2 secrets and files');
  expect(served.of('engines')[1].message).toContain('blocks the EICAR');
  expect((await used.admin.get('/api/account/history')).body.total).toBe(1);

  // The index of the log is scratch space that every reader writes to.
  const state = () => ({
    ...snapshotOf(used.dataDir),
    'sallyport.db-shm': existsSync(join(used.dataDir, 'sallyport.db-shm')),
  });
  for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
    if (signal === 'SIGTERM') used = await serverProcess({ dataDir: used.dataDir, engines: [] });
    await used.kill(signal);
    const before = state();
    const stopped = await doctor(used.dataDir, ['--skip', 'engines']);
    expect([stopped.failed, stopped.of('database')[0].status, stopped.of('engines')[0].status]).toEqual([
      [],
      'ok',
      'skipped',
    ]);
    expect(state()).toEqual(before);
  }
});

it('creates no data directory, warns of starter rules, and with --strict exits 1 for that', async () => {
  const dataDir = join(temporaryFolder(), 'none');
  const { code, status, of } = await doctor(dataDir, ['--strict']);
  expect([code, status, existsSync(dataDir)]).toEqual([1, 'warning', false]);
  expect(of('content')).toContainEqual(problem('warning', /only the starter rules/, /Import/));
});

it('exits 1 on a bad setting, a busy port or a missing file, and 2 on a bad command line', async () => {
  const misspelt = await doctor(temporaryFolder({ 'config.json': '{"prot": 1}' }));
  expect([misspelt.code, misspelt.failed]).toEqual([1, [problem('failed', /config.json.*prot/, /settings.md/)]]);
  const busy = String((await receiver()).port);
  const args = ['--skip', 'engines', '--port', busy, '--clamd-port', busy, '--outbound-ca', '/no/such.pem'];
  const { failed } = await doctor(temporaryFolder(), args);
  expect(failed).toEqual([
    problem('failed', /in use.*--port/, /Stop/),
    problem('failed', /in use.*--clamd-port/, /Stop/),
    problem('failed', /such.pem/, /outboundCa/),
  ]);
  expect(await runCommand(['doctor', '--skip', 'nothing'])).toMatchObject({ code: 2, stdout: '' });
});

it('reports a native module that does not load, and skips what needs it', async () => {
  const hook = "process.dlopen = () => { throw new Error('built for another Node'); };";
  const env = { NODE_OPTIONS: `--require ${join(temporaryFolder({ 'hook.cjs': hook }), 'hook.cjs')}` };
  const { code, of } = await doctor(used.dataDir, [], env);
  expect(of('modules')).toContainEqual(problem('failed', /better-sqlite3.*built for another Node/, /Install/));
  expect([code, of('database')[0].status, of('key')[0].status]).toEqual([1, 'skipped', 'skipped']);
});

it('loads onnxruntime through our own binding', async () => {
  const hook = `const { dlopen } = process;
    process.dlopen = (...given) => { if (given[1].endsWith('/onnx.node')) throw new Error('no binding'); dlopen(...given); };`;
  const env = { NODE_OPTIONS: `--require ${join(temporaryFolder({ 'hook.cjs': hook }), 'hook.cjs')}` };
  const { of } = await doctor(used.dataDir, [], env);
  expect(of('modules')).toEqual([problem('failed', /onnxruntime-node.*no binding/, /Install/)]);
});

it('finds a database that is damaged, no database at all, or from a newer release', () => {
  const [torn, replaced, newer] = [site(), site(), site()];
  const path = join(torn.dataDir, 'sallyport.db');
  writeFileSync(path, readFileSync(path).fill(0xff, 40 * KB, 48 * KB));
  writeFiles(replaced.dataDir, { 'sallyport.db': 'text'.repeat(KB) });
  new Database(join(newer.dataDir, 'sallyport.db')).exec('UPDATE schema_versions SET version = 999').close();
  expect([torn, replaced, newer].flatMap(checkDatabase)).toEqual([
    problem('failed', /integrity|malformed/, /Restore/),
    problem('failed', /not a database/, /Restore/),
    problem('failed', /newer release/, /Install/),
  ]);
});

it('finds a key that is wrong or gone, and a stored file that is missing', async () => {
  const spoiled = site();
  const { dataDir } = spoiled;
  writeFiles(dataDir, { 'encryption.key': 'ab'.repeat(32) });
  expect(await checkEncryptionKey(spoiled)).toEqual([problem('failed', /is not the key/, /Put back/)]);
  new Database(join(dataDir, 'sallyport.db')).exec('DELETE FROM key_check').close();
  expect(await checkEncryptionKey(spoiled)).toEqual([problem('failed', /does not open 2 of the 2/, /Put back/)]);
  rmSync(join(dataDir, 'encryption.key'));
  expect(await checkEncryptionKey(spoiled)).toEqual([problem('failed', /is missing/, /Put back/)]);
  rmSync(join(dataDir, 'files'), { recursive: true });
  expect(checkFiles(spoiled)).toEqual([problem('failed', /1 of 1 stored files/, /Restore/)]);
  expect(readdirSync(dataDir).filter((name) => name === 'files' || name === 'encryption.key')).toEqual([]);
});

it('finds open modes, a shared folder and a poor disk', () => {
  const open = site();
  chmodSync(join(open.dataDir, 'content/current.json'), 0o644);
  symlinkSync('loop', join(open.dataDir, 'content/loop'));
  expect(checkDirectory(open)).toEqual([problem('warning', /current.json/, /^chmod -R go-rwx/)]);
  mkdirSync(join(open.dataDir, 'photos'));
  chmodSync(open.dataDir, 0o777);
  expect(checkDirectory(open)).toContainEqual(problem('failed', /other users can write/, /of its own/));
  mkdirSync(join(open.dataDir, 'restore.old'));
  expect(checkDirectory(open)).toEqual([problem('failed', /did not finish/, /--replace/)]);

  const disk = (freeMb: number, more = {}) =>
    judgeDisk({ type: 0xef53, bsize: MB, bavail: freeMb, files: 9, ffree: 9, ...more }).at(-1)!.status;
  expect([disk(9000), disk(1000), disk(100)]).toEqual(['ok', 'warning', 'failed']);
  expect([disk(9000, { ffree: 0 }), disk(9000, { type: 0x6969 })]).toEqual(['failed', 'failed']);
  expect(checkCertificate(site({ host: '0.0.0.0' }))).toEqual([problem('warning', /Plain HTTP/, /tlsCert/)]);
});

it('passes on what a running server knows of its broker and workers', () => {
  const check = (connected: boolean, ...workers: object[]) =>
    checkWorkers({ ...site(), server: { cluster: { broker: { connected, reason: 'refused' }, workers } } as any });
  expect(check(false)).toEqual([problem('warning', /out of reach.*refused/, /Start the broker/)]);
  expect(check(true)).toEqual([problem('warning', /No worker is ready/, /sallyport worker/)]);
  const [ready, unfit] = [{ state: 'ready' }, { name: 'second', state: 'mismatched', reason: 'another release' }];
  expect(check(true, ready, unfit)).toEqual([problem('warning', /second.*another release/, /log/)]);
  expect(check(true, ready)).toEqual([{ status: 'ok', message: '1 of 1 are ready.' }]);
});

it('finds old or lost content, an engine that does not load, and a scanner that finds nothing', async () => {
  const spoiled = site();
  expect(checkContent(spoiled)[0]!.status).toBe('ok');
  expect(checkContent(spoiled, Date.now() + 40 * DAY_MS)[0]).toEqual(problem('warning', /40 days ago/, /newer/));
  writeFiles(spoiled.dataDir, { 'plugins/broken.mjs': "throw new Error('no licence file');" });
  expect(await checkEngines(spoiled)).toEqual([problem('failed', /broken.*no licence file/, /disabledEngines/)]);
  rmSync(join(spoiled.dataDir, 'content/sets'), { recursive: true });
  expect(checkContent(spoiled)).toContainEqual(problem('failed', /own.yar are missing/, /Import it again/));
  const blind = site({ disabledEngines: enginesOtherThan(['archives']) });
  expect(await checkEngines(blind)).toContainEqual(problem('failed', /EICAR.*not Block/, /signatures/));
});
