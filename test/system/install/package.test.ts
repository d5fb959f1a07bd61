import { cpSync, existsSync, lstatSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { PACKAGE_ROOT, VERSION } from '../../../src/base/package.js';
import { Client } from '../../support/client.js';
import { EICAR } from '../../support/eicar.js';
import { deadLinks } from '../../support/links.js';
import { ADMIN_KEY } from '../../support/server.js';
import { temporaryFolder, writeFiles } from '../../support/temporary.js';
import { expectWorkingAppliance, QUICK_COMPILER, run, serve, userEnvironment } from './installed.js';

const INSTALL_TIMEOUT_MS = 1_500_000;

const env = {
  ...userEnvironment(),
  ...QUICK_COMPILER,
  // onnxruntime's script stops at a download that it does not know, so an install that would run it fails anywhere.
  ONNXRUNTIME_NODE_INSTALL: 'must-not-run',
  // And a build that would download Node's headers finds none.
  npm_config_nodedir: temporaryFolder(),
};

const npm = (cwd: string, ...args: string[]) => run('npm', [...args, '--prefer-offline'], { cwd, env });

/** The working tree as a new repository: what a clone would hold once it is committed. */
async function freshRepository() {
  const folder = temporaryFolder();
  const git = (cwd: string, ...args: string[]) => run('git', args, { cwd, env });
  const { stdout } = await git(PACKAGE_ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(PACKAGE_ROOT, name)))) {
    cpSync(join(PACKAGE_ROOT, file), join(folder, file));
  }
  await git(folder, 'init');
  await git(folder, '-c', 'core.compression=0', 'add', '--all');
  await git(folder, '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Test');
  return folder;
}

async function expectScanCommand(command: string) {
  const cwd = temporaryFolder({ 'eicar.txt': EICAR });
  const scanned = await run(command, ['scan', '--json', '--data-dir', 'data', 'eicar.txt'], { cwd, env }).catch(
    (error) => error,
  );
  expect([scanned.code, scanned.stderr]).toEqual([1, '']);
  expect(JSON.parse(scanned.stdout).safetyScore.recommendedAction).toBe('Block');
}

async function expectServer(command: string) {
  const { url, child, exited, output } = await serve([command], env);
  await expectWorkingAppliance(new Client(url, ADMIN_KEY));
  child.kill('SIGTERM');
  expect(await exited).toBe(0);
  expect(output.stderr.split('\n').filter((line) => line && !line.startsWith('{'))).toEqual([]);
}

// This runs first and alone, so that the later installs find SQLite in ccache.
describe('a package packed in a fresh clone', { timeout: INSTALL_TIMEOUT_MS }, () => {
  const project = temporaryFolder({ 'package.json': '{"type": "module"}' });
  const installed = join(project, 'node_modules/sallyport');
  const command = join(project, 'node_modules/.bin/sallyport');

  beforeAll(async () => {
    const clone = await freshRepository();
    await npm(clone, 'pack');
    const archive = join(clone, `sallyport-${VERSION}.tgz`);
    await run('npm', ['install', '--offline', '--cache', temporaryFolder(), archive], {
      cwd: project,
      env,
    });
  }, INSTALL_TIMEOUT_MS);

  it('installs with no registry, and serves', () => expectServer(command));

  it('scans from the command line', () => expectScanCommand(command));

  it('holds no sources, tests or training code', () => {
    expect(readdirSync(installed)).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/^(src|test|web|bench)$/)]),
    );
    expect(readdirSync(join(installed, 'models'))).not.toContain('training');
  });

  it('has a manual with no dead link', () => {
    expect(deadLinks(installed, readdirSync(installed, { recursive: true, encoding: 'utf8' }))).toEqual([]);
  });

  it('scaffolds an engine whose cases pass', async () => {
    await run(command, ['plugin', 'new', 'my-engine'], { cwd: project, env });
    await expect(run(command, ['plugin', 'test', 'my-engine'], { cwd: project, env })).resolves.toBeDefined();
  });

  it('gives TypeScript the types of its entries', async () => {
    const typeRoots = [join(PACKAGE_ROOT, 'node_modules/@types')];
    const compilerOptions = { module: 'nodenext', strict: true, noEmit: true, types: ['node'], typeRoots };
    writeFiles(project, {
      'tsconfig.json': JSON.stringify({ compilerOptions, files: ['engine.ts'] }),
      'engine.ts': `
        import { SallyportClient } from 'sallyport/client';
        import { decodeText } from 'sallyport/formats';
        import { defineEngine } from 'sallyport/plugin';
        // @ts-expect-error: there is no such kind
        void new SallyportClient().check('Typed.', { kind: 'poem' });
        export default defineEngine({
          contract: 1, name: 'typed', version: '1', description: decodeText(Buffer.from('Typed.')),
          // @ts-expect-error: the text is no number
          scan: (item) => void item.text.toFixed(),
        });`,
    });
    const checked = await run(join(PACKAGE_ROOT, 'node_modules/.bin/tsc'), [], { cwd: project }).catch(
      (error) => error,
    );
    expect([checked.stdout, checked.code]).toEqual(['', undefined]);
  });

  it('compiles SQLite when the one that it carries does not load', async () => {
    writeFileSync(
      join(installed, 'dist/node_modules/better-sqlite3/build/Release/better_sqlite3.node'),
      'For another Node.',
    );
    await npm(project, 'rebuild', 'sallyport');
    const { url } = await serve([command], env);
    expect((await new Client(url, ADMIN_KEY).get('/api/profiles')).status).toBe(200);
  });
});

describe.concurrent('an install from a git URL', { timeout: INSTALL_TIMEOUT_MS }, () => {
  let url: string;
  beforeAll(async () => {
    url = `git+file://${await freshRepository()}`;
  });

  it('serves from a project', async () => {
    const project = temporaryFolder({ 'package.json': '{}' });
    await npm(project, 'install', url);
    await expectServer(join(project, 'node_modules/.bin/sallyport'));
  });

  it('scans from a global prefix', async () => {
    const prefix = temporaryFolder();
    await npm(prefix, 'install', '--global', '--prefix', prefix, url);
    expect(lstatSync(join(prefix, 'lib/node_modules/sallyport')).isDirectory()).toBe(true);
    await expectScanCommand(join(prefix, 'bin/sallyport'));
  });
});
