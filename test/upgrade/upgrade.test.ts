// Opens what release 0.1.0 really wrote. `write-fixture.js` says what is in it.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../src/base/units.js';
import { Client, eventually } from '../support/client.js';
import { commandIn } from '../support/content.js';
import { bytesOf, dataOf, fetchAs, verdictOf } from '../support/fleet.js';
import { receiver } from '../support/receiver.js';
import { testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';
import { ended, run } from '../support/workflows.js';

const folder = temporaryFolder();
execFileSync('tar', ['-xzf', join(import.meta.dirname, '0.1.0.tar.gz'), '--no-same-owner', '-C', folder]);
const { writtenAt, settled, busy, ...site } = JSON.parse(readFileSync(join(folder, 'site.json'), 'utf8'));
// Another run of this file may have the address for a moment.
const { received } = await eventually(() => receiver(undefined, site.receiver).catch(() => undefined));
const requestsTo = (path: string) => received.filter((request) => request.path === path);

async function restored() {
  const dataDir = temporaryFolder();
  expect(await commandIn(dataDir)('restore', join(folder, 'backup'))).toMatchObject({ code: 0, stderr: '' });
  return dataDir;
}

describe.each([
  ['data directory', async () => join(folder, 'data')],
  ['backup', restored],
])("release 0.1.0's %s", (_what, open) => {
  let server: Awaited<ReturnType<typeof testServer>>;
  const as = (key?: string) => new Client(server.url, key);

  beforeAll(async () => {
    received.length = 0;
    const engines = ['signatures', 'clamav', 'threat-feeds', 'vulnerabilities'];
    const settings = { adminKey: undefined };
    server = await testServer({ dataDir: await open(), engines, settings, startsLaterMs: writtenAt - Date.now() });
  });
  afterAll(() => server.stop());

  it('answers all that the release answered', async () => {
    for (const [path, answer] of Object.entries(settled.answers)) {
      const expected = JSON.parse(JSON.stringify(answer).replaceAll('/t0ken', '/***'));
      expect.soft((await as(settled.admin).get(`/api/${path}`)).body, path).toMatchObject(expected);
    }
  });

  it('keeps who may come in, and the settings', async () => {
    expect((await as(site.operator).get('/api/accounts')).body.total).toBe(3);
    expect((await as().send('POST', '/api/session', site.login, { 'content-type': 'application/json' })).status).toBe(
      201,
    );
    expect((await as(settled.revoked).get('/api/account')).status).toBe(401);
    expect(server.appliance.settings.region).toBe('north');
    expect((await commandIn(server.dataDir)('content', 'keys')).stdout).toContain('signer');
  });

  it('finds old scans by name', async () => {
    await server.appliance.indexing.run();
    const { body } = await as(settled.admin).get(`/api/account/history?search=${encodeURI('résumé rule')}`);
    expect(body.scans).toHaveLength(1);
  });

  it('scans with its content and plugin, and posts to the sealed webhook', async () => {
    const found = async (text: string, name?: string) =>
      (await as(settled.hooked.key).scan(text, { name })).body.findings.map(({ engine }: any) => engine);
    const lock = { lockfileVersion: 3, packages: { 'node_modules/made-up': { version: '1.0.0' } } };
    expect(await found('new rule-marker')).toEqual(['signatures']);
    expect(await found('listed by a feed')).toEqual(['threat-feeds']);
    expect(await found('listed by ClamAV')).toEqual(['threat-feeds']);
    expect(await found(JSON.stringify(lock), 'package-lock.json')).toEqual(['vulnerabilities']);
    expect(await found('new plugin-marker')).toEqual(['site']);
    expect(await found('allowed plugin-marker')).not.toContain('site');
    const { headers } = await eventually(() => requestsTo('/hooks/t0ken')[0]);
    expect(headers).toMatchObject({ authorization: 'Bearer sealed', 'x-site': 'a' });
  });

  it('hands over its messages and files', async () => {
    const [admin, valve, { sent, held, clip }] = [as(settled.admin), as(settled.valve), settled.files];
    expect(dataOf((await valve.get('/api/entities/check_messages')).body.messages)).toEqual(['waiting']);
    expect((await valve.get(`/api/entities/files/download/${sent}`)).text).toBe('firmware');
    expect((await admin.post(`/api/files/${held}/download`, { reason: 'a test' })).text).toBe('held plugin-marker');
    expect((await bytesOf(await fetchAs(admin, `/api/files/${clip}/raw`))).toString('latin1')).toMatch(/^GIF89a/);
  });

  it('runs its workflow', async () => {
    expect(await run(as(settled.admin), settled.workflowId)).toMatchObject({ status: 'succeeded', output: 41 });
  });

  it('finishes the scan, transfer, webhooks and run that were under way', async () => {
    const admin = as(busy.admin);
    expect((await admin.finished(busy.scanId)).result.findings).toMatchObject([{ rule: 'site' }]);
    expect((await verdictOf(as(busy.device), busy.transferId)).status).toBe('available');

    const statuses = async () =>
      (await admin.get(`/api/profiles/${busy.profileId}/deliveries`)).body.deliveries.map(({ status }: any) => status);
    await expect
      .poll(statuses, { timeout: 60_000 })
      .toEqual([...Array(2).fill('delivered'), ...Array(8).fill('failed')]);
    expect(requestsTo('/held')).toHaveLength(2);

    await server.stop();
    server = await testServer({ dataDir: server.dataDir, startsLaterMs: writtenAt + 5 * MINUTE_MS - Date.now() });
    expect((await ended(as(busy.admin), busy.runId)).status).toBe('succeeded');
    expect(requestsTo('/desk')).toMatchObject([{ headers: { authorization: 'Bearer from the vault' } }]);
  });
});
