import { hash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { listenForCommands } from '../../src/app/control.js';
import { commandIn, refusedFor, rule } from '../support/content.js';
import { testServer } from '../support/server.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';

async function signer(files: Record<string, string>) {
  const folder = temporaryFolder(files);
  const at = (name: string) => join(folder, name);
  const run = commandIn(at('data'), { SALLYPORT_SIGNING_PASSPHRASE: 'open sesame' });
  await run('content', 'keygen', at('hq.key'));
  const bundle = (name: string, ...args: string[]) =>
    run('content', 'bundle', '--key', at('hq.key'), '-o', at(name), ...args);
  return { folder, at, run, bundle };
}

it('carries an update to a running server that takes only signed content, and rolls it back', async () => {
  const { at, folder, bundle } = await signer({
    'rules/a.yar': rule('first'),
    'bad.txt': `${hash('sha256', 'a bad file')}\n`,
    'good.txt': `${hash('sha256', 'second-marker, vouched for')}\n`,
  });
  expect([statSync(at('hq.key')).mode & 0o777, readFileSync(at('hq.key'), 'utf8')]).toEqual([
    0o600,
    expect.stringContaining('ENCRYPTED PRIVATE KEY'),
  ]);
  expect((await bundle('one', at('rules'), at('bad.txt'))).code).toBe(0);
  writeFiles(folder, { 'rules/a.yar': rule('second') });
  expect((await bundle('two', at('rules'), '--allow-list', at('good.txt'), '--remove', 'bad.txt')).code).toBe(0);

  const { admin, dataDir } = await testServer({ settings: { requireSignedContent: 'true' } });
  const run = commandIn(dataDir);
  const probes = ['first-marker', 'a bad file', 'second-marker', 'second-marker, vouched for'];
  const actions = () =>
    Promise.all(probes.map(async (it) => (await admin.scan(it)).body.safetyScore.recommendedAction));
  const upload = (name: string) => admin.upload('/api/content', readFileSync(at(name)), { name });
  expect(await upload('one')).toMatchObject({ status: 422, body: { code: 'bundle_untrusted' } });
  expect(await upload('bad.txt')).toMatchObject({ status: 422, body: { code: 'bundle_required' } });

  await run('content', 'trust', at('hq.key.pub'));
  expect((await run('import', at('one'))).stdout).toMatch(/Applied one, signed by hq.*\n.*rules, yara-rules: 1 entry/);
  expect(await actions()).toEqual(['Block', 'Block', 'Allow', 'Allow']);
  expect(await upload('two')).toMatchObject({ status: 201, body: { bundle: { removed: ['bad.txt'] } } });
  expect(await actions()).toEqual(['Allow', 'Allow', 'Block', 'Allow']);
  expect(await upload('one')).toMatchObject({ status: 422, body: { code: 'bundle_outdated' } });

  expect((await run('content', 'rollback')).stdout).toContain('restored bad.txt');
  expect(await actions()).toEqual(['Block', 'Block', 'Allow', 'Allow']);
  expect((await admin.post('/api/content/rollback')).body).toMatchObject({ restored: [], removed: [{}, {}] });
  expect((await admin.get('/api/content')).body).toMatchObject({ content: [], canRollBack: false });
  const { entries } = (await admin.get('/api/audit-log?resourceType=content')).body;
  expect(
    entries
      .map(({ action }: any) => action)
      .reverse()
      .join(' '),
  ).toBe('refuse refuse import import refuse rollback rollback');
});

it('signs nothing that would not load, and works with no server', async () => {
  const { at, folder, bundle } = await signer({ 'a.yar': rule('a'), 'broken.yar': 'rule broken { condition: and }' });
  expect(await bundle('out', at('a.yar'), at('broken.yar'))).toMatchObject(refusedFor('broken.yar:1'));
  expect(await bundle('broken.yar', at('a.yar'))).toMatchObject(refusedFor('is not a bundle'));
  expect(readdirSync(folder)).toEqual(['a.yar', 'broken.yar', 'hq.key', 'hq.key.pub']);
  await bundle('out', '--no-check', at('a.yar'));

  const run = commandIn(join(temporaryFolder(), 'new'));
  await run('content', 'trust', at('hq.key.pub'));
  const [{ fingerprint }] = JSON.parse((await run('content', 'keys', '--json')).stdout);
  expect((await run('import', at('out'))).code).toBe(0);
  expect((await run('content', 'distrust', fingerprint)).stdout).toMatch(/stays in use.*a\.yar/);
  expect((await run('content', 'rollback')).stdout).toContain('removed a.yar');
});

it('takes content back when the running server cannot load it', async () => {
  const plugin = `export default { contract: 1, name: 'frail', version: '1', description: 'Loads.', scan() {} };`;
  const { admin, dataDir } = await testServer({ dataDir: temporaryFolder({ 'plugins/frail.mjs': plugin }) });
  await admin.scan('so that the engines are running');
  writeFiles(dataDir, { 'plugins/frail.mjs': 'throw new Error("no longer")' });
  expect((await admin.upload('/api/content', rule('a'), { name: 'a.yar' })).status).toBe(409);
  expect((await admin.get('/api/content')).body).toMatchObject({ content: [], canRollBack: false });
});

it('says so when the running server cannot see a file that is there', async () => {
  const dataDir = temporaryFolder();
  const path = join(temporaryFolder({ update: '' }), 'update');
  // What a server with a /tmp of its own answers.
  const stop = await listenForCommands(dataDir, () => Promise.reject(new Error(`${path} does not exist.`)));
  onTestFinished(stop);
  for (const command of [['import'], ['content', 'trust']]) {
    expect(await commandIn(dataDir)(...command, path)).toMatchObject(refusedFor('server cannot see'));
  }
  rmSync(path);
  expect(await commandIn(dataDir)('import', path)).toMatchObject(refusedFor('does not exist'));
});
