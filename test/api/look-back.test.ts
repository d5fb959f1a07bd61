import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { IcapClient, requestOf } from '../../bench/icap/client.js';
import { DAY_MS, MINUTE_MS } from '../../src/base/units.js';
import { zip } from '../support/archives.js';
import { hashLine } from '../support/clamav.js';
import { type Client, eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { BAD, digest, md5, OTHER, sha1, sha256 } from '../support/feeds.js';
import { latch, puppetDataDir } from '../support/puppet.js';
import { asReleased } from '../support/released.js';
import { runCommand, type ServerOptions, testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const fileOf = (name: string, text: string) => join(temporaryFolder({ [name]: text }), name);
const alertsOf = async (client: Client) => (await client.get('/api/alerts?type=allowed_file_listed')).body.alerts;
const idOf = async (scan: Promise<{ body: any }>) => (await scan).body.scanId as string;

async function site(options: ServerOptions = {}) {
  const server = await testServer({ engines: ['threat-feeds', 'archives'], ...options });
  const { accounts, engineAdmin, lookingBack } = server.appliance;
  const operator = { account: { id: accounts.operatorAccountId() as string } };
  const lookBack = () => {
    server.advance(MINUTE_MS);
    return lookingBack.run();
  };
  const add = (name: string, text: string, kind?: string) =>
    engineAdmin.import(operator, { paths: [fileOf(name, text)], kind });
  const list = (text: string, name = 'feed.txt') => add(name, text).then(lookBack);
  return { ...server, operator, lookBack, add, list };
}

it('raises one alert that says where a file came from and went, in its own account only', async () => {
  const { admin, add, list } = await site();
  const other = await admin.newAccount();
  await other.scan(OTHER);
  const sender = admin.as((await admin.create('/api/entities', { name: 'laptop' })).apiKey);
  await admin.create('/api/entities', { name: 'pump' });
  const filler = Object.fromEntries(Array.from({ length: 700 }, (_, index) => [`${index}.txt`, `filler ${index}`]));
  const archive = zip({ 'inner.zip': zip({ ...filler, 'setup.txt': BAD }) });
  await sender.upload('/api/entities/files', archive, { name: 'update.zip', fields: { dest: 'pump' } });
  const { scanId } = await eventually(async () => (await admin.get('/api/account/history')).body.scans[0]);

  await add('feed.txt', md5.toUpperCase());
  const alert = await eventually(async () => (await alertsOf(admin))[0]);
  const path = 'inner.zip!/setup.txt';
  expect(alert).toMatchObject({
    severity: 'critical',
    message: expect.stringMatching(`${path} in update.zip.*${scanId}.*entity:laptop.*127.0.0.1.*entity:pump`),
    details: { scanId, sha256, path, source: 'entity:laptop', destination: 'entity:pump', address: '127.0.0.1' },
  });
  expect((await admin.get(`/api/scan/${scanId}`)).body.listedLater).toMatchObject({ path, threat: 'known-bad-hash' });
  await admin.post('/api/alerts/acknowledge');
  await list(sha1, 'second.txt');
  expect([await alertsOf(admin), await alertsOf(other)]).toMatchObject([[{ id: alert.id, count: 1 }], []]);
});

it('names cached and deferred scans of one file in one alert, from a ClamAV database too', async () => {
  const { admin, list } = await site({ engines: ['clamav', 'threat-feeds'] });
  const ids = [
    await idOf(admin.scan(BAD)),
    await idOf(admin.scan(BAD)),
    await idOf(admin.scan(BAD, { query: 'defer=true' })),
  ];
  await admin.finished(ids[2] as string);
  await list(hashLine('Inert.Sample', BAD), 'site.hdb');
  const scans = ids.toReversed().map((scanId) => ({ scanId }));
  expect(await alertsOf(admin)).toMatchObject([{ count: 1, details: { threat: 'Inert.Sample', scanCount: 3, scans } }]);
});

it('keeps to allow-lists, mutes and hidden engines, and does not repeat what a scan found', async () => {
  const { admin, add, list, lookBack } = await site();
  const [vouched, allowed] = [zip({ 'a.txt': BAD }), zip({ 'b.txt': BAD })];
  await admin.scan(vouched);
  await admin.create('/api/allowed-hashes', { hash: (await admin.scan(allowed)).body.hash });
  await (await admin.withProfile({ mutedRules: ['known-bad-hash'] })).scan(BAD);
  await (await admin.withProfile({ disabledEngines: ['threat-feeds'] })).scan(BAD);
  const scanId = await idOf((await admin.withProfile({ hiddenEngines: ['threat-feeds'] })).scan(BAD));
  await add('good.txt', digest('sha1', vouched as never), 'allow-list');
  await list(sha256);
  await admin.scan(BAD);
  await (await admin.withProfile({ mode: 'monitor' })).scan(BAD);
  await lookBack();
  const alerts = await alertsOf(admin);
  expect(alerts).toMatchObject([{ count: 1, details: { scanId, scanCount: 1 } }]);
  expect(JSON.stringify(alerts)).not.toMatch(/feed\.txt|known-bad-hash/);
});

it("keeps a URL's query out of the alert's message, which goes to syslog", async () => {
  const { admin, appliance, operator, list } = await site();
  const account = appliance.accounts.find(operator.account.id)!;
  const source = 'https://files.example/a.txt?sig=xyz';
  const file = {
    scanType: 'file',
    source: { bytes: Buffer.from(BAD) },
    name: 'a.txt',
    size: BAD.length,
    sha256,
  } as const;
  await appliance.scanner.scan({ account, requestId: 'r', origin: 'icap', source, destination: '10.0.0.7' }, file);
  await list(sha1);
  expect((await alertsOf(admin))[0].message).toContain('from https://files.example/a.txt, and went to 10.0.0.7.');
});

it("notices a Review that a listener's settings passed", async () => {
  const { admin, list, icap } = await site({ settings: { icapPort: 0, icapReview: 'allow' } });
  const client = new IcapClient(Number(icap.addresses[0]?.split(':')[1]));
  const exchange = { icap: { Allow: 204 }, http: { 'Content-Encoding': 'unknown' }, body: Buffer.from(BAD) };
  expect((await client.send(requestOf(exchange))).status).toBe(204);
  client.socket.destroy();
  expect((await admin.get('/api/account/history')).body.scans).toMatchObject([{ threatLevel: 'Suspicious' }]);
  await list(md5);
  expect(await alertsOf(admin)).toMatchObject([{ details: { origin: 'icap', destination: '127.0.0.1' } }]);
});

it('notices a held file once it is released', async () => {
  const { admin, list, lookBack } = await site({ engines: ['threat-feeds', 'signatures'] });
  const device = admin.as((await admin.create('/api/entities', { name: 'pump' })).apiKey);
  const { id, sha256: hash } = (await device.upload('/api/entities/files', EICAR, { fields: { dest: 'pump' } })).body;
  await eventually(async () => (await admin.get('/api/files?status=held')).body.total);
  await list(hash);
  expect(await alertsOf(admin)).toEqual([]);
  await admin.post(`/api/files/${id}/release`, { reason: 'a mistake' });
  await lookBack();
  expect(await alertsOf(admin)).toMatchObject([{ details: { destination: 'entity:pump' } }]);
});

it('goes through history again for a list of hashes, but not for other content', async () => {
  const { admin, appliance, list } = await site({ engines: ['threat-feeds', 'signatures'] });
  await admin.scan(BAD);
  await list(digest('sha256', 'unseen'));
  const scans = vi.spyOn(appliance.pool, 'scan');
  await list('rule unrelated { strings: $a = "nothing like it" condition: $a }', 'site.yar');
  expect(scans).not.toHaveBeenCalled();
  await list(md5);
  expect(await alertsOf(admin)).toHaveLength(1);
});

it('notices a scan that was still running during the import', async () => {
  const { admin, list, lookBack } = await site({ dataDir: puppetDataDir() });
  const held = latch();
  const scanning = idOf(admin.scan(held.text));
  await held.entered();
  await list(digest('sha256', held.text));
  held.open();
  const scanId = await scanning;
  await lookBack();
  expect(await alertsOf(admin)).toMatchObject([{ details: { scanId } }]);
});

it("looks at a release's scans, after an import while the server was stopped", async () => {
  const first = await site();
  const scanId = await idOf(first.admin.scan(BAD, { name: 'ÜBERSICHT.txt' }));
  await first.stop();
  asReleased(first.dataDir);
  expect((await runCommand(['import', '--data-dir', first.dataDir, fileOf('feed.txt', sha256)])).code).toBe(0);
  const { admin, appliance } = await site({ dataDir: first.dataDir });
  await appliance.pool.ready();
  expect(await eventually(async () => (await alertsOf(admin))[0])).toMatchObject({ details: { scanId } });
  expect((await admin.get('/api/account/history?search=übersicht')).body.scans).toMatchObject([{ scanId, md5: null }]);
});

it('forgets hashes with their scan, and still sees the scans that follow', async () => {
  const { admin, appliance, advance, list, lookBack } = await site({ settings: { scanRetentionDays: 1 } });
  const found = async (hash: string) => (await admin.get(`/api/account/history?search=${hash}`)).body.total;
  await admin.scan(zip({ 'a.txt': BAD }));
  await list(sha256);
  expect(await found(md5)).toBe(1);
  advance(2 * DAY_MS);
  await appliance.retention.run();
  const tables = ['scan_members', 'scan_index', 'look_back_matches'];
  expect(tables.map((table) => appliance.store.count(`SELECT count(*) FROM ${table}`))).toEqual([0, 0, 0]);
  await admin.scan(OTHER);
  await lookBack();
  expect([await found(md5), await found(digest('md5', OTHER))]).toEqual([0, 1]);
});
