import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { builtPath } from '../../src/base/package.js';
import { scanResultSchema } from '../../src/scans/result-schema.js';
import { tar, zip } from '../support/archives.js';
import { EICAR } from '../support/eicar.js';
import { puppetDataDir } from '../support/puppet.js';
import { enginesOtherThan, runCommand, testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const absentDataDir = join(temporaryFolder(), 'never-made');
const env = {
  SALLYPORT_DISABLED_ENGINES: enginesOtherThan().join(),
  SALLYPORT_DATA_DIR: absentDataDir,
  SALLYPORT_THREADS: '1',
};
const scan = (args: string[], input?: string) => runCommand(['scan', ...args], { env, input });
const results = (stdout: string) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

it('with every engine, blocks EICAR bare and three archives deep, prints a result a line, and writes nothing', async () => {
  const deep = zip({ 'a.tar.gz': gzipSync(tar({ 'b.zip': zip({ 'test.com': EICAR }) })) });
  const folder = temporaryFolder({ 'a.com': EICAR, 'b.txt': 'Plain words.', 'sub/c.zip': deep });
  symlinkSync(folder, join(folder, 'loop'));
  const { code, stdout } = await runCommand(['scan', '--json', '--data-dir', absentDataDir, folder]);
  const verdicts = results(stdout).map((result) => [
    scanResultSchema.parse(result).name,
    result.safetyScore.threatLevel,
  ]);
  expect(verdicts).toEqual([
    ['a.com', 'Malicious'],
    ['b.txt', 'Clean'],
    ['c.zip', 'Malicious'],
  ]);
  expect([code, existsSync(absentDataDir)]).toEqual([1, false]);
});

it('exits 0 when all is allowed, and reads a payload from standard input', async () => {
  const { code, stdout } = await scan(['--json', '--payload', '-'], 'Plain words.');
  expect([code, results(stdout)]).toMatchObject([0, [{ scanType: 'payload', name: '', size: 12 }]]);
});

it('takes the kind and the context of a payload', async () => {
  const folder = temporaryFolder({ 'turns.json': '[{"speaker": "Ada"}]' });
  const { stdout } = await scan(['--json', '--kind', 'answer', '--context', join(folder, 'turns.json'), '-'], 'Hello.');
  expect(results(stdout)).toMatchObject([
    { scanType: 'payload', safetyScore: { coverageNote: expect.stringContaining('entry 1') } },
  ]);
  expect(await scan(['--kind', 'reply', '-'])).toMatchObject({ code: 2, stderr: expect.stringContaining('answer') });
  const missing = await scan(['--context', join(folder, 'missing'), '-']);
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('no such file') });
});

it('prints a redacted payload alone on standard output, and nothing when there is none', async () => {
  const engine = [
    '--disabled-engines',
    enginesOtherThan()
      .filter((name) => name !== 'sensitive-data')
      .join(),
  ];
  expect(await scan(['--redact', ...engine, '-'], 'Ask ada@example.org\n')).toMatchObject({
    code: 0,
    stdout: 'Ask <EMAIL_1>\n',
    stderr: expect.stringContaining('sensitive-data:email'),
  });
  expect(await scan(['--redact', '-'], 'Ask ada@example.org\n')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('not redacted'),
  });
  const folder = temporaryFolder({ a: 'a', b: 'b' });
  expect(await scan(['--redact', folder])).toMatchObject({ code: 2, stderr: expect.stringContaining('--json') });
});

it('exits 2 on a missing path, scans the rest, and lets no name steer the terminal', async () => {
  const folder = temporaryFolder({ 'evil\u001b[2J.com': EICAR });
  const { code, stdout, stderr } = await scan([join(folder, 'missing'), folder]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('missing: no such file')]);
  expect(stdout).toMatch(/Block +Malicious.*evil\\u001b\[2J\.com\n.*EICAR[\s\S]*0 Allow, 0 Review, 1 Block, 1 error/);
});

it.runIf(process.platform === 'linux')('scans files and folders whose names are not UTF-8', async () => {
  const folder = temporaryFolder({ 'é.com': EICAR });
  const legacy = (path: string) => Buffer.concat([Buffer.from(folder), Buffer.from(path, 'latin1')]);
  mkdirSync(legacy('/Büro'));
  writeFileSync(legacy('/Büro/café.com'), EICAR);
  const { code, stdout } = await scan(['--json', folder]);
  const verdicts = results(stdout).map(({ name, safetyScore }) => `${name} ${safetyScore.threatLevel}`);
  expect([code, verdicts]).toEqual([1, ['caf\ufffd.com Malicious', 'é.com Malicious']]);
});

it('scans the file that a path means to its caller', () => {
  const folder = temporaryFolder({ 'a.com': 'Plain words.', 'far/a.com': EICAR, 'far/away/b': '' });
  symlinkSync(join(folder, 'far/away'), join(folder, 'link'));
  const input = openSync(join(folder, 'far/a.com'), 'r');
  const args = [builtPath('cli/main.js'), 'scan', '--json', '/dev/stdin', `${folder}/link/../a.com`];
  const { stdout } = spawnSync(process.execPath, args, { env, stdio: [input, 'pipe', 'inherit'], encoding: 'utf8' });
  closeSync(input);
  expect(results(stdout).map(({ safetyScore }) => safetyScore.threatLevel)).toEqual(['Malicious', 'Malicious']);
});

it('exits 2 on a usage error, and on a scan that could not run', async () => {
  expect((await scan(['--no-such-flag', '-'])).code).toBe(2);
  expect(await scan(['-', '-'])).toMatchObject({ code: 2, stderr: expect.stringContaining('only once') });
  const { code, stdout } = await scan(['--json', '--data-dir', puppetDataDir(), '-'], '!abort');
  expect([code, results(stdout)[0].safetyScore.threatLevel]).toEqual([2, 'Error']);
});

it('uses a stored profile, with or without its server', async () => {
  const { admin, dataDir, stop } = await testServer();
  await admin.create('/api/profiles', { name: 'Only PDF', allowedTypes: ['pdf'] });
  const level = async () =>
    results((await scan(['--json', '--data-dir', dataDir, '--profile', 'only pdf', '-'], 'text')).stdout)[0].safetyScore
      .threatLevel;
  expect(await level()).toBe('Rejected');
  await stop();
  const before = readdirSync(dataDir);
  expect([await level(), readdirSync(dataDir)]).toEqual(['Rejected', before]);
  expect(await scan(['--data-dir', dataDir, '--profile', 'other', '-'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Only PDF'),
  });
});

it('loses only the culprits among many files when an engine loops on one and aborts on another', async () => {
  const texts = Array.from({ length: 150 }, (_, n) => ({ 20: '!loop', 140: '!abort' })[n] ?? `file ${n}`);
  const folder = temporaryFolder(Object.fromEntries(texts.map((text, n) => [String(1000 + n), text])));
  const flags = ['--json', '--data-dir', puppetDataDir(), '--threads', '1', '--scan-timeout-ms', '2000'];
  const { stdout } = await scan([...flags, folder]);
  expect(results(stdout).map(({ safetyScore }) => safetyScore.threatLevel)).toEqual(
    texts.map((text) => (text.startsWith('!') ? 'Error' : 'Clean')),
  );
});
