import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { completeScanSchema } from '../../src/scans/history.js';
import { PNG } from '../support/carriers.js';
import { eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { latch, PUPPET_SOURCE, puppetDataDir } from '../support/puppet.js';
import { asReleased } from '../support/released.js';
import { serverProcess, testServer } from '../support/server.js';
import { writeFiles } from '../support/temporary.js';

const DEFER = { query: 'defer=true' };

it('answers 202, then pending, then the complete envelope', async () => {
  const { admin, dataDir } = await testServer({
    dataDir: puppetDataDir(),
    engines: [],
    settings: { deferredLimit: 1 },
  });
  const held = latch();
  const { status, body } = await admin.scan(held.text, {
    ...DEFER,
    name: 'slow.txt',
    headers: { 'x-request-id': 'mine' },
  });
  const { scanId } = body;
  expect([status, body]).toEqual([
    202,
    { scanId, requestId: 'mine', status: 'pending', message: expect.stringContaining(scanId) },
  ]);
  const pending = (await admin.get(`/api/scan/${scanId}`)).body;
  expect(pending).toEqual({
    scanId,
    requestId: 'mine',
    status: 'pending',
    filename: 'slow.txt',
    createdAt: expect.any(String),
  });
  expect((await admin.scan('one too many', DEFER)).status).toBe(503);
  held.open();
  expect(completeScanSchema.strict().parse(await admin.finished(scanId))).toMatchObject({
    ...pending,
    status: 'complete',
    safetyScore: 100,
    threatLevel: 'Clean',
    creditsUsed: 1,
    result: { scanId, requestId: 'mine', safetyScore: { score: 100 } },
  });
  await eventually(() => readdirSync(join(dataDir, 'pending')).length === 0);
});

it('defers a file above 25 MB on any plan, unless the caller waits', async () => {
  const { admin } = await testServer({ dataDir: puppetDataDir(), engines: [] });
  const starter = await admin.newAccount('starter');
  const large = Buffer.alloc(25 * MB + 1, 'a');
  expect((await starter.scan(large.subarray(1))).status).toBe(200);
  expect((await starter.scan(large, { query: 'wait=true' })).body.size).toBe(large.length);
  const { status, body } = await starter.scan(large);
  expect([status, (await starter.get(`/api/scan/${body.scanId}`)).status]).toEqual([202, 200]);
  expect(await starter.scan('small', DEFER)).toMatchObject({
    status: 403,
    body: { code: 'plan_required', feature: 'deferredScans', current_plan: 'starter', upgrade: true },
  });
});

it('finishes every accepted scan exactly once after kill -9, and clears what was never accepted', async () => {
  const options = { dataDir: puppetDataDir(), engines: ['signatures'] };
  const first = await serverProcess(options);
  const held = latch();
  const ids = [];
  for (const content of [held.text, EICAR, Buffer.alloc(MB, 'a')])
    ids.push((await first.admin.scan(content, DEFER)).body.scanId);
  await held.entered();
  await first.kill();
  writeFiles(options.dataDir, { 'spool/half-uploaded': 'x', 'pending/never-acknowledged': 'x' });
  held.open();

  const { admin } = await serverProcess(options);
  const scans = await Promise.all(ids.map((id) => admin.finished(id)));
  expect(scans.map((scan) => scan.threatLevel)).toEqual(['Clean', 'Malicious', 'Clean']);
  expect((await admin.get('/api/account/usage')).body.scans_used).toBe(3);
  await eventually(() => ['spool', 'pending'].every((name) => readdirSync(join(options.dataDir, name)).length === 0));
});

it("reads an upload as its part's type too, whether it is cached or deferred", async () => {
  const { admin } = await testServer({ engines: ['signatures', 'markup'] });
  const image = Buffer.concat([PNG, Buffer.from(`<a href="data:;base64,${btoa(EICAR)}">`)]);
  const levelOf = async (type: string) => (await admin.scan(image, { type })).body.safetyScore.threatLevel;
  expect([await levelOf('image/png'), await levelOf('text/html')]).toEqual(['Clean', 'Malicious']);
  const { scanId } = (await admin.scan(Buffer.concat([image, PNG]), { ...DEFER, type: 'text/html' })).body;
  expect((await admin.finished(scanId)).threatLevel).toBe('Malicious');
});

it('finishes a scan that was deferred before uploads had a declared type', async () => {
  const dataDir = puppetDataDir();
  const first = await serverProcess({ dataDir, engines: ['signatures'] });
  const held = latch();
  const { scanId } = (await first.admin.scan(held.text, DEFER)).body;
  await held.entered();
  await first.kill();
  held.open();
  asReleased(dataDir);
  const { admin } = await serverProcess({ dataDir, engines: ['signatures'] });
  expect((await admin.finished(scanId)).threatLevel).toBe('Clean');
});

it('counts no attempt against a file while the engines are still loading', async () => {
  const held = latch();
  const setup = `setup: () => orders.wait(${JSON.stringify(held.text.slice('!wait '.length).trim())}), scan(item`;
  const dataDir = puppetDataDir({ 'plugins/puppet.mjs': PUPPET_SOURCE.replace('scan(item', setup) });
  const { admin, appliance } = await testServer({ dataDir, engines: [] });
  const { scanId } = (await admin.scan('ordinary', DEFER)).body;
  await held.entered();
  expect(appliance.store.all('SELECT attempts FROM pending_scans')).toEqual([{ attempts: 0 }]);
  held.open();
  expect((await admin.finished(scanId)).threatLevel).toBe('Clean');
});

it('on SIGTERM answers the open request, keeps the deferred scan, and exits 0', async () => {
  const options = { dataDir: puppetDataDir(), engines: [], settings: { threads: 2 } };
  const first = await serverProcess(options);
  const [open, deferred] = [latch(), latch()];
  const answering = first.admin.scan(open.text);
  const { scanId } = (await first.admin.scan(deferred.text, DEFER)).body;
  await Promise.all([open.entered(), deferred.entered()]);
  const exited = first.kill('SIGTERM');
  await eventually(() => first.output.stderr.includes('shutting down'));
  open.open();
  expect([(await answering).status, await exited]).toEqual([200, 0]);
  deferred.open();
  expect((await (await serverProcess(options)).admin.finished(scanId)).threatLevel).toBe('Clean');
});
