import { hash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { ContentCatalogue } from '../../src/content/content-catalogue.js';
import { gather } from '../../src/content/gather.js';
import { tar, zip } from '../support/archives.js';
import { database, hashLine } from '../support/clamav.js';
import { commandIn, rule } from '../support/content.js';
import { testServer } from '../support/server.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';

it('tells content apart, and a running server uses it at once and drops it on removal', async () => {
  const { admin, dataDir } = await testServer();
  const run = commandIn(dataDir);
  const found = async (text: string) => (await admin.scan(text)).body.findings.map(({ engine }: any) => engine);
  expect(await found('site-marker')).toEqual([]);
  const bundle = gzipSync(
    tar({ one: rule('site'), two: `${hash('sha256', 'a bad file')}\n`, LICENSE: 'Free to use.' }),
  );
  const { code, stdout } = await run('import', join(temporaryFolder({ 'update.tgz': bundle }), 'update.tgz'));
  expect([code, stdout]).toEqual([0, expect.stringMatching(/yara-rules: 1 entry[\s\S]*ignored: \S*LICENSE/)]);
  expect([await found('site-marker'), await found('a bad file')]).toEqual([['signatures'], ['threat-feeds']]);
  expect((await run('content', 'list')).stdout).toMatch(/update.tgz +yara-rules +1/);

  expect((await run('content', 'remove', 'update.tgz')).code).toBe(0);
  expect([await found('site-marker'), await found('a bad file')]).toEqual([[], []]);
  const { entries } = (await admin.get('/api/audit-log?resourceType=content')).body;
  expect(entries).toMatchObject([{ action: 'delete' }, { action: 'import', resourceName: 'update.tgz' }]);
});

it('changes nothing when any path is bad', async () => {
  const dataDir = temporaryFolder();
  const folder = temporaryFolder({
    'good.yar': rule('good'),
    'broken.yar': 'rule broken {\n condition: and }',
    'prose.txt': 'Nothing to import here.',
    'cut.gz': gzipSync(rule('cut').repeat(100)).subarray(0, 40),
  });
  for (const [bad, cause] of [
    ['broken.yar', 'broken.yar:2'],
    ['prose.txt', 'nothing of a known kind'],
    ['cut.gz', 'cannot be unpacked'],
    ['missing', 'does not exist'],
  ]) {
    const outcome = await commandIn(dataDir)('import', join(folder, 'good.yar'), join(folder, bad!));
    expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining(cause!) });
  }
  expect([new ContentCatalogue(dataDir).current().generation, readdirSync(join(dataDir, 'content/sets'))]).toEqual([
    0,
    [],
  ]);
});

it('replaces what the same path gave before, and keeps a namesake from elsewhere', async () => {
  const dataDir = temporaryFolder();
  const folder = temporaryFolder({ 'a/rules.yar': rule('a'), 'b/rules.yar': rule('b') });
  await commandIn(dataDir)('import', join(folder, 'a/rules.yar'), join(folder, 'b/rules.yar'));
  writeFiles(folder, { 'a/rules.yar': rule('a') + rule('c') });
  expect((await commandIn(dataDir)('import', join(folder, 'a/rules.yar'))).stdout).toContain('Replaced rules.yar');
  expect(new ContentCatalogue(dataDir).current().sets).toMatchObject([
    { name: 'rules.yar-2', entries: 1 },
    { name: 'rules.yar', entries: 2 },
  ]);
});

it('takes an upload from the operator', async () => {
  const { admin } = await testServer();
  const { status, body } = await admin.upload('/api/content', zip({ 'x.yar': rule('sent') }), { name: 'rules.zip' });
  expect([status, body]).toMatchObject([201, { name: 'rules.zip', sets: [{ kind: 'yara-rules', entries: 1 }] }]);
  expect((await admin.scan('sent-marker')).body.findings).toMatchObject([{ rule: 'sent' }]);
  expect((await admin.upload('/api/content', 'Nothing to import here.')).status).toBe(400);
  expect((await admin.delete(`/api/content/${body.sets[0].id}`)).status).toBe(204);
  expect((await admin.get('/api/content')).body.content).toEqual([]);
});

it("unpacks no member outside the import's own folder", async () => {
  const folder = temporaryFolder({ 'in.tar': tar({ '../../escaped': 'x', '/absolute': 'x' }) });
  const files = await gather(join(folder, 'in.tar'), 'in.tar', join(folder, 'scratch'));
  expect(files.map(({ name }) => name)).toEqual(['in.tar/escaped', 'in.tar/absolute']);
  expect(readdirSync(folder)).toEqual(['in.tar', 'scratch']);
});

it('reports a database that holds only bytecode among others, and refuses it alone', async () => {
  const run = commandIn(temporaryFolder());
  const folder = temporaryFolder({
    'bytecode.cvd': database('cvd', 1, { '1.cbc': 'ClamBC\n' }),
    'daily.cvd': database('cvd', 1, { 'daily.hdb': hashLine('Win.Test-1', 'a bad file') }),
  });
  const [bytecode, daily] = [join(folder, 'bytecode.cvd'), join(folder, 'daily.cvd')];
  expect(await run('import', bytecode)).toMatchObject({ code: 2, stderr: expect.stringMatching(/skipped 1 bytecode/) });
  expect(await run('import', bytecode, daily)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/skipped 1: bytecode[\s\S]*1 entry/),
  });
});
