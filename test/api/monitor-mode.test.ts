import Database from 'better-sqlite3';
import { expect, it } from 'vitest';
import { History } from '../../src/scans/history.js';
import { settingsOf } from '../../src/scans/profiles.js';
import { scanResultSchema } from '../../src/scans/result-schema.js';
import { scansSchema } from '../../src/scans/schema.js';
import { migrate } from '../../src/store/migrations.js';
import type { Store } from '../../src/store/store.js';
import { listeningServer } from '../support/clamd.js';
import type { Client } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { newDevice, transfer } from '../support/fleet.js';
import { finding, puppetDataDir } from '../support/puppet.js';
import { receiver } from '../support/receiver.js';
import { runCommand } from '../support/server.js';

const server = await listeningServer({ dataDir: puppetDataDir(), settings: { outboundAllow: ['127.0.0.1/32'] } });

async function monitoringAccount(settings: object = {}) {
  const client = await server.admin.newAccount();
  const change = (changes: object) => client.patch(`/api/profiles/${client.profileId}`, changes);
  await change({ mode: 'monitor', ...settings });
  return Object.assign(client, { change });
}

const listed = async (client: Client, query: string) =>
  (await client.get(`/api/account/history?${query}`)).body.scans.map((scan: any) => scan.filename);

it('enforces by default, and leaves no mark then', async () => {
  const client = await server.admin.newAccount();
  const { body } = await client.scan(EICAR);
  expect([body.mode, body.safetyScore.actionIfEnforced]).toEqual([undefined, undefined]);
  expect(body.safetyScore.recommendedAction).toBe('Block');
  expect((await client.get('/api/profiles?mode=enforce')).body.profiles).toMatchObject([{ mode: 'enforce' }]);
  expect((await client.get('/api/profiles?mode=monitor')).body.total).toBe(0);
});

it.each([
  ['harmless', {}, 'Clean', 'Allow'],
  [finding('injection', 'high'), {}, 'Suspicious', 'Review'],
  [EICAR, {}, 'Malicious', 'Block'],
  ['!incomplete', { onIncomplete: 'block' }, 'Rejected', 'Block'],
  ['not a picture', { allowedTypes: ['png'] }, 'Rejected', 'Block'],
  ['!exit', {}, 'Error', 'Block'],
])('allows case %#, and says what it would have done', async (content, settings, threatLevel, actionIfEnforced) => {
  const client = await monitoringAccount(settings);
  const { status, body } = await client.scan(content);
  const verdict = { threatLevel, recommendedAction: 'Allow', actionIfEnforced };
  expect(status).toBe(200);
  expect(scanResultSchema.strict().parse(body)).toMatchObject({ mode: 'monitor', safetyScore: verdict });
  expect((await client.get(`/api/scan/${body.scanId}`)).body).toMatchObject({ ...verdict, result: body });
});

it('follows the switch at once, for cached content too, and audits it', async () => {
  const client = await monitoringAccount();
  await client.scan('harmless', { name: 'harmless' });
  expect((await client.scan(EICAR, { name: 'a.com' })).body.safetyScore.recommendedAction).toBe('Allow');
  await client.change({ name: 'Renamed', mode: 'monitor' });
  await client.change({ mode: 'enforce' });
  expect((await client.scan(EICAR, { name: 'a.com' })).body.safetyScore.recommendedAction).toBe('Block');
  expect(await listed(client, 'wouldStop=true')).toEqual(['a.com']);
  expect(await listed(client, 'wouldStop=false&action=Allow')).toEqual(['harmless']);
  expect(await listed(client, 'wouldStop=false&action=Block')).toEqual(['a.com']);
  expect((await client.get('/api/account/analytics')).body).toMatchObject({
    wouldStop: 1,
    byThreatLevel: { Malicious: 2 },
  });
  for (const action of ['monitor', 'enforce']) {
    const { entries } = (await client.get(`/api/audit-log?action=${action}`)).body;
    expect(entries).toMatchObject([{ resourceId: client.profileId }]);
  }
  expect((await server.admin.get('/metrics')).text).toMatch(
    /^sallyport_monitored_scans_total\{action="Block"\} [1-9]/m,
  );
});

it('marks the webhook', async () => {
  const hook = await receiver();
  await (await monitoringAccount({ webhook: { url: hook.url } })).scan(EICAR);
  expect(JSON.parse(String((await hook.nth(0)).body))).toMatchObject({
    mode: 'monitor',
    actionIfEnforced: 'Block',
    isMalicious: true,
    scanResult: { safetyScore: { recommendedAction: 'Allow' } },
  });
});

it('blocks no address, and holds no monitored verdict against it later', async () => {
  const client = await monitoringAccount();
  await client.put('/api/account/auto-block', { enabled: true, threshold: 2 });
  for (let count = 0; count < 3; count++) await client.scan(EICAR);
  await client.change({ mode: 'enforce' });
  await client.scan(EICAR);
  expect((await client.get('/api/blocked-ips')).body.total).toBe(0);
  await client.scan(EICAR);
  expect((await client.get('/api/blocked-ips')).body.total).toBe(1);
});

it('delivers a file that it would have held, with an alert', async () => {
  const client = await monitoringAccount();
  const [sender] = [await newDevice(client, 'a'), await newDevice(client, 'b')];
  expect(await transfer(sender, 'harmless', { dest: 'b' })).toMatchObject({ status: 'available', reason: null });
  expect(await transfer(sender, EICAR, { dest: 'b' })).toMatchObject({
    status: 'available',
    threat_level: 'Malicious',
    reason: expect.stringMatching(/^Monitor mode let it through\. Malicious/),
  });
  expect((await client.get('/api/alerts')).body.alerts).toMatchObject([
    { type: 'file_not_held', severity: 'critical' },
  ]);
});

it('answers OK to a clamd client, and lets the scan command exit 0', async () => {
  const [{ id }] = (await server.admin.get('/api/profiles')).body.profiles;
  await server.admin.patch(`/api/profiles/${id}`, { mode: 'monitor' });
  expect([await server.scan(EICAR), await server.scan('!throw')]).toEqual(['stream: OK\0', 'stream: OK\0']);
  expect(await listed(server.admin, 'wouldStop=true&origin=clamd')).toHaveLength(2);
  const { code, stdout } = await runCommand(['scan', '--data-dir', server.dataDir, '--profile', id, '-'], {
    input: EICAR,
  });
  expect(code).toBe(0);
  expect(stdout).toMatch(/^Allow +Malicious \(5\) \[monitor mode: Block if enforced\].*let through 1 that/s);
});

it('takes profiles and scans from before there was a mode as enforced', async () => {
  const db = new Database(':memory:');
  db.pragma('foreign_keys = OFF');
  migrate(db, [{ ...scansSchema, migrations: scansSchema.migrations.slice(0, 2) }]);
  db.exec(`INSERT INTO profiles VALUES ('p', 'a', 1, '{"name":"Old","scanText":true}', NULL, 0, 0);
           INSERT INTO scans VALUES (1, 's', 'a', 'r', 'p', 'api', NULL, 'file', 'a.com', 'h', 68, 'text/plain', 5,
                                     'Malicious', 'Block', 'EICAR', 1, 1, 0, '{}')`);
  migrate(db, [scansSchema]);
  const store = { get: (sql: string, ...values: unknown[]) => db.prepare(sql).get(...values) } as Store;
  expect(settingsOf(store.get('SELECT * FROM profiles')!)).toMatchObject({ name: 'Old', mode: 'enforce' });
  expect(new History(store).find('a', 's')).toMatchObject({ recommendedAction: 'Block', actionIfEnforced: null });
});
