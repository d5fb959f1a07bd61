// What a result says about muted rules and unread text, and what a rollback says before it is done.
import { beforeAll, expect, it } from 'vitest';
import { EICAR } from '../support/eicar.js';
import { runCommand, testServer } from '../support/server.js';

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer({ engines: ['signatures', 'sensitive-data'] });
});

it('lists a muted finding apart, uncounted, unless its engine is hidden', async () => {
  const [finding] = (await server.admin.scan(EICAR)).body.findings;
  const mutedRules = [finding.rule];
  const { body } = await (await server.admin.withProfile({ mutedRules })).scan(EICAR);
  expect(body).toMatchObject({ findings: [], mutedFindings: [finding], safetyScore: { threatLevel: 'Clean' } });
  expect((await server.admin.finished(body.scanId)).result.mutedFindings).toEqual([finding]);
  const hiding = await server.admin.withProfile({ mutedRules, hiddenEngines: ['signatures'] });
  expect((await hiding.scan(EICAR)).text).not.toContain(finding.rule);
});

it("says whether a file's text was read", async () => {
  const reading = await server.admin.withProfile({ scanText: true });
  expect((await server.admin.scan('Some words')).body.textScan).toBe('off');
  expect((await reading.scan('Some words')).body.textScan).toBe('read');
  expect((await reading.scan(Buffer.from([0, 1, 2, 0xff, 0, 0xfe, 0, 0, 3]))).body.textScan).toBe('none');
});

it('shows what a rollback will undo, and refuses one that would undo something else', async () => {
  const { admin, dataDir } = server;
  const importRule = (name: string) =>
    admin.upload('/api/content', 'rule a { strings: $a = "marker" condition: $a }', { name });
  await importRule('first.yar');
  const seen = (await admin.get('/api/content')).body;
  expect(seen.rollback).toMatchObject({ restored: [], removed: [{ name: 'first.yar' }] });
  await admin.delete('/api/content/first.yar');
  const { stdout } = await runCommand(['content', 'rollback', '--dry-run', '--data-dir', dataDir]);
  expect(stdout).toContain('restore first.yar');
  expect((await admin.post(`/api/content/rollback?generation=${seen.generation}`)).status).toBe(409);
  const { generation, rollback, content } = (await admin.get('/api/content')).body;
  expect(content).toEqual([]);
  expect((await admin.post(`/api/content/rollback?generation=${generation}`)).body).toEqual(rollback);
});
