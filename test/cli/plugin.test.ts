import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { PUPPET_SOURCE } from '../support/puppet.js';
import { runCommand, testServer } from '../support/server.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';

it('takes an author from nothing to a finding in a served scan', async () => {
  const folder = join(temporaryFolder(), 'My Engine');
  expect((await runCommand(['plugin', 'new', folder])).code).toBe(0);
  expect(await runCommand(['plugin', 'test', folder])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 passed, 0 failed'),
  });
  expect(await runCommand(['plugin', 'new', folder])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not empty'),
  });

  const { admin, dataDir } = await testServer();
  const findings = async () => (await admin.scan('See SALLYPORT-EXAMPLE-MARKER')).body.findings;
  expect(await findings()).toEqual([]);
  cpSync(folder, join(dataDir, 'plugins/my-engine'), { recursive: true });
  expect((await runCommand(['plugin', 'reload', '--data-dir', dataDir])).stdout).toMatch(/my-engine +0.1.0 +ready/);
  expect(await findings()).toMatchObject([
    { engine: 'my-engine', rule: 'marker', start: 4, excerpt: expect.stringContaining('See') },
  ]);

  writeFiles(folder, { 'cases/ordinary/input.txt': 'SALLYPORT-EXAMPLE-MARKER', 'cases/marked/input.txt': 'gone' });
  expect(await runCommand(['plugin', 'test', folder])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/missing finding[\s\S]*unexpected finding[\s\S]*0 passed, 2 failed/),
  });
});

it.each([
  ['does not parse', '= = 1;', 2],
  ['throws', 'item.missing.length;', 1],
])('tells an author the line on which an engine %s', async (_name, statement, exitCode) => {
  const folder = temporaryFolder({
    'index.mjs': `export default { contract: 1, name: 'a', version: '1', description: 'A.', scan(item) {\n${statement}\n} };`,
    'cases/one/input.txt': 'text',
    'cases/one/expected.json': '{"findings": []}',
  });
  const { code, stdout, stderr } = await runCommand(['plugin', 'test', folder]);
  expect([code, stdout + stderr]).toEqual([exitCode, expect.stringContaining('index.mjs:2')]);
});

it('loads a package that the config names, with the options given there', async () => {
  const dataDir = temporaryFolder({
    'config.json': JSON.stringify({ plugins: ['@site/engine'], engines: { puppet: { options: { level: 4 } } } }),
    'node_modules/@site/engine/package.json': JSON.stringify({
      type: 'module',
      exports: { '.': { import: './lib/main.js' } },
    }),
    'node_modules/@site/engine/lib/main.js': PUPPET_SOURCE,
  });
  const { admin } = await testServer({ dataDir, engines: [] });
  expect((await admin.scan('!option')).body.safetyScore.coverageNote).toContain('level 4');
});
