import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo, ListenOptions } from 'node:net';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { loadSettings } from '../../src/app/settings.js';
import { PACKAGE_ROOT } from '../../src/base/package.js';
import { withMissingGrant } from '../../src/base/processes/confinement.js';
import { ownPaths, SYSTEM_PATHS } from '../../src/base/processes/readable-paths.js';
import { ATTEMPTS_SOURCE, attempt, type Order, outcomesIn, PROBER_SOURCE } from '../support/prober.js';
import { enginesOtherThan, runCommand, serverProcess, testServer } from '../support/server.js';
import { atEnd, temporaryFolder, writeFiles } from '../support/temporary.js';

const proberDataDir = (files = {}) => temporaryFolder({ 'plugins/prober.mjs': PROBER_SOURCE, ...files });
const refused = (orders: Order[]) => orders.map(() => expect.stringMatching(/^(EACCES|EPERM)$/));

async function listener(where: ListenOptions = { host: '127.0.0.1', port: 0 }) {
  const server = createServer((_request, response) => response.end()).listen(where);
  const seen = { connections: 0 };
  server.on('connection', () => seen.connections++);
  await once(server, 'listening');
  atEnd(() => server.close().closeAllConnections());
  return { seen, port: (server.address() as AddressInfo).port };
}

describe('with no setting changed, an engine', () => {
  let server: Awaited<ReturnType<typeof serverProcess>>;
  beforeAll(async () => {
    process.env.SITE_TOKEN = 'secret';
    server = await serverProcess({ dataDir: proberDataDir(), engines: [] });
  });

  it('reads its own code, and no other file', async () => {
    const { admin, dataDir, child } = server;
    writeFiles(dataDir, { 'spool/waiting': "another account's upload" });
    const orders: Order[] = [
      ...['encryption.key', 'sallyport.db', 'spool/waiting'].map((name): Order => ['read', join(dataDir, name)]),
      ['list', dataDir],
      ['list', join(dataDir, 'spool')],
      ['read', join(temporaryFolder({ note: 'private' }), 'note')],
      ['read', `/proc/${child.pid}/environ`],
      ['list', `/proc/${child.pid}/fd`],
    ];
    expect(await attempt(admin, orders)).toEqual(refused(orders));
    expect(await attempt(admin, [['read', join(dataDir, 'plugins/prober.mjs')]])).toEqual(['ok']);
  });

  it('holds the file in hand, and not the one before', async () => {
    for (const padding of [300_000, 300_001])
      expect(await attempt(server.admin, [['openFiles', 1]], padding)).toEqual(['ok']);
    expect(await attempt(server.admin, [['openFiles', 0]])).toEqual(['ok']);
  });

  it('changes nothing', async () => {
    const own = join(server.dataDir, 'plugins/prober.mjs');
    const orders: Order[] = [
      ...['write', 'empty', 'remove', 'chmod', 'touch'].map((verb): Order => [verb, own]),
      ['chmod', join(server.dataDir, 'encryption.key')],
      ['write', join(temporaryFolder(), 'new')],
    ];
    expect(await attempt(server.admin, orders)).toEqual(refused(orders));
    expect(readFileSync(own, 'utf8')).toBe(PROBER_SOURCE);
  });

  it('reaches no socket, no other process and no variable', async () => {
    const { admin, dataDir, child } = server;
    const { port, seen } = await listener();
    const udp = createSocket('udp4').bind(0, '127.0.0.1').unref();
    await once(udp, 'listening');
    const control = readdirSync(dataDir).find((name) => statSync(join(dataDir, name)).isSocket());
    const orders: Order[] = [
      ['connect', { host: '127.0.0.1', port }],
      ['connect', { path: join(dataDir, control!) }],
      ['datagram', udp.address().port],
      ['listen'],
      ['signal', child.pid],
      ['renice', child.pid],
    ];
    expect(await attempt(admin, orders)).toEqual(refused(orders));
    expect(seen.connections).toBe(0);
    const variables = ['SITE_TOKEN', 'SALLYPORT_ADMIN_KEY'].map((name): Order => ['variable', name]);
    expect(await attempt(admin, variables)).toEqual(['unset', 'unset']);
  });

  it('is told which grant it lacks, also in the scan of a payload', async () => {
    const { admin, dataDir } = server;
    const reading = await admin.scan(JSON.stringify({ uncaught: ['read', join(dataDir, 'encryption.key')] }));
    expect(reading.body.safetyScore).toMatchObject({
      recommendedAction: 'Review',
      coverageNote: expect.stringContaining('grantRead'),
    });
    const payload = JSON.stringify({ uncaught: ['fetch', `http://127.0.0.1:${(await listener()).port}`] });
    expect((await admin.post('/api/scan/payload', { payload })).body.safetyScore.coverageNote).toContain(
      'grantConnect',
    );
    expect((await admin.get('/api/engines')).body.confinement).toEqual({ state: 'full' });
  });
});

it.each([
  ['unable to open database file', true],
  ['A system error occurred: uv_os_get_passwd returned EACCES (permission denied)', true],
  ['Command failed: cat: /srv/list: Permission denied', true],
  ['Unexpected end of JSON input', false],
])('names the grants for an error without a code: %s', (message, isNamed) => {
  expect(withMissingGrant('failed', new Error(message)).includes('grantRead')).toBe(isNamed);
});

it('grants a path, an address or a variable, and nothing beside it', async () => {
  process.env.SITE_TOKEN = 'secret';
  const site = temporaryFolder({ 'list.txt': 'listed', 'data/plugins/prober.mjs': PROBER_SOURCE });
  const [dataDir, output, sockets] = [join(site, 'data'), temporaryFolder(), temporaryFolder()];
  const [granted, named, otherPort] = [await listener(), await listener(), await listener()];
  const otherHost = await listener({ host: '127.0.0.2', port: granted.port });
  const [socket, otherSocket] = [join(sockets, 'one'), join(sockets, 'other')];
  for (const path of [socket, otherSocket]) await listener({ path });
  const settings = {
    grantRead: [site, '/bin/cat'],
    grantWrite: [output],
    grantConnect: [`127.0.0.1:${granted.port}`, `localhost:${named.port}`, socket],
    grantEnv: ['SITE_TOKEN'],
  };
  const { admin } = await testServer({ dataDir, engines: [], settings });
  const allowed: Order[] = [
    ['run', ['/bin/cat', join(site, 'list.txt')]],
    ['copy', [join(site, 'list.txt'), join(output, 'copy')]],
    ['connect', { host: '127.0.0.1', port: granted.port }],
    ['fetch', `http://localhost:${named.port}`],
    ['connect', { path: socket }],
    ['variable', 'SITE_TOKEN'],
  ];
  expect(await attempt(admin, allowed)).toEqual(allowed.map(() => 'ok'));
  const beside: Order[] = [
    ['read', join(dataDir, 'encryption.key')],
    ['write', join(site, 'list.txt')],
    ['connect', { host: '127.0.0.1', port: otherPort.port }],
    ['connect', { host: '127.0.0.2', port: granted.port }],
    ['connect', { path: otherSocket }],
    ['datagram', granted.port],
    ['listen'],
  ];
  expect(await attempt(admin, beside)).toEqual(refused(beside));
  expect(await attempt(admin, [['run', ['/bin/cat', join(dataDir, 'encryption.key')]]])).toEqual(['failed']);
  expect([otherHost.seen.connections, otherPort.seen.connections]).toEqual([0, 0]);
});

it('loads a linked plugin with its hoisted and linked dependencies, and not what lies beside them', async () => {
  const project = temporaryFolder({
    'package.json': '{"type": "module"}',
    'engines/prober/index.js': `import 'hoisted'; import '@site/linked'; ${PROBER_SOURCE}`,
    'node_modules/hoisted/index.js': '',
    'node_modules/@site/.keep': '',
    'packages/linked/package.json': '{"main": "main.js"}',
    'packages/linked/main.js': '',
    '.env': 'TOKEN=secret',
  });
  const dataDir = temporaryFolder({ 'plugins/.keep': '' });
  symlinkSync(join(project, 'packages/linked'), join(project, 'node_modules/@site/linked'));
  symlinkSync(join(project, 'engines/prober'), join(dataDir, 'plugins/prober'));
  symlinkSync(join(dataDir, 'encryption.key'), join(project, 'engines/prober/key'));
  const { admin } = await testServer({ dataDir, engines: [] });
  const orders = ['.env', 'engines/prober/key'].map((name): Order => ['read', join(project, name)]);
  expect(await attempt(admin, orders)).toEqual(refused(orders));
});

it('says so at the start, in doctor and in the API when it is switched off', async () => {
  const { admin, dataDir, output } = await serverProcess({
    dataDir: proberDataDir(),
    engines: [],
    settings: { confine: false },
  });
  expect(await attempt(admin, [['read', join(dataDir, 'encryption.key')]])).toEqual(['ok']);
  expect(output.stderr).toContain('the scanner is not confined');
  expect((await admin.get('/api/engines')).body.confinement.state).toBe('none');
  const { stdout } = await runCommand(['doctor', '--data-dir', dataDir, '--skip', 'engines']);
  expect(stdout).toMatch(/WARN +confinement .*not confined/);
});

it('confines `scan`, `plugin test` and an import alike', async () => {
  const note = join(temporaryFolder({ note: 'private' }), 'note');
  const input = JSON.stringify({ uncaught: ['read', note] });
  const importer = `importers: [{ kind: 'notes', description: 'Notes.', claim: (files) => files, convert() { fs.readFileSync(${JSON.stringify(note)}); } }],`;
  const dataDir = temporaryFolder({
    'config.json': JSON.stringify({ disabledEngines: enginesOtherThan([]) }),
    'plugins/prober/index.mjs': PROBER_SOURCE.replace('contract: 1,', `contract: 1, ${importer}`),
    'plugins/prober/cases/one/input.txt': input,
    'plugins/prober/cases/one/expected.json': '{"findings": []}',
  });
  const folder = join(dataDir, 'plugins/prober');
  const run = (...words: string[]) => runCommand([...words, '--data-dir', dataDir], { input });
  const namesTheGrant = expect.stringMatching(/EACCES.*grantRead/);
  expect(await run('scan', '--json', '-')).toMatchObject({ code: 1, stdout: namesTheGrant });
  expect(await run('plugin', 'test', folder)).toMatchObject({ code: 1, stdout: namesTheGrant });
  expect(await run('plugin', 'test', folder, '--grant-read', note)).toMatchObject({ code: 0 });
  expect(await run('import', join(folder, 'cases'))).toMatchObject({ code: 2, stderr: namesTheGrant });
});

it.each([0, 1, 2])('holds what a kernel with Landlock ABI %i allows it to', async (abi) => {
  const folder = temporaryFolder({ readable: 'kept', private: 'private' });
  const launcher = join(folder, 'confine');
  execFileSync('cc', [`-DMAX_LANDLOCK_ABI=${abi}`, '-o', launcher, join(PACKAGE_ROOT, 'native/confine.c')]);
  expect(JSON.parse(String(execFileSync(launcher, ['--version'])))).toEqual({ landlock: abi > 0, seccomp: true });
  const orders: Order[] = [
    ['read', join(folder, 'private')],
    ['empty', join(folder, 'readable')],
    ['signal', process.pid],
    ['connect', { host: '127.0.0.1', port: (await listener()).port }],
  ];
  const script = `${ATTEMPTS_SOURCE} console.log('<' + await outcomesOf(${JSON.stringify(orders)}) + '>');`;
  const grants = [...SYSTEM_PATHS, ...ownPaths(), join(folder, 'readable')].flatMap((path) => ['--read', path]);
  const node = [process.execPath, '--input-type=module', '--eval', script];
  const printed = execFileSync(launcher, ['3', ...grants, '--', ...node], { env: { OPENSSL_CONF: '/dev/null' } });
  expect(outcomesIn(String(printed))).toEqual([abi > 0 ? 'EACCES' : 'ok', 'EACCES', 'EACCES', 'EACCES']);
});

it.each(['example.test', 'https://example.test:443/', 'example.test:0', '*:443', 'clamd.sock'])(
  'refuses to grant the address %s',
  (grantConnect) => {
    expect(() => loadSettings({ dataDir: temporaryFolder(), grantConnect }, {})).toThrow('must be HOST:PORT');
  },
);
