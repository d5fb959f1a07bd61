import { beforeAll, expect, it } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../src/base/units.js';
import type { Client } from '../support/client.js';
import { finding, latch, puppetDataDir } from '../support/puppet.js';
import { testServer } from '../support/server.js';

let server: Awaited<ReturnType<typeof testServer>>;
let admin: Client;
beforeAll(async () => {
  server = await testServer({ dataDir: puppetDataDir(), engines: [] });
  admin = server.admin;
  await server.appliance.pool.ready();
});

async function tally(count: number, call: (index: number) => Promise<{ status: number }>) {
  const statuses: Record<number, number> = {};
  for (const { status } of await Promise.all(Array.from({ length: count }, (_, index) => call(index)))) {
    statuses[status] = (statuses[status] ?? 0) + 1;
  }
  return statuses;
}

it('limits the free plan to ten scan API calls a minute, and no other call', async () => {
  const free = await admin.newAccount('free');
  expect(await tally(11, (index) => (index % 2 ? free.scan('x') : free.get('/api/account/usage')))).toEqual({
    200: 10,
    429: 1,
  });
  const refused = await free.scan('x');
  expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await free.get('/api/profiles')).status).toBe(200);
  server.advance(MINUTE_MS);
  expect((await free.scan('x')).status).toBe(200);
});

it('limits the tiers to 30 writes and 60 reads a minute, and the appliance not at all', async () => {
  const pro = await admin.newAccount('pro');
  expect(await tally(31, () => pro.scan('x'))).toEqual({ 200: 30, 429: 1 });
  expect(await tally(61, () => pro.get('/api/account/usage'))).toEqual({ 200: 60, 429: 1 });
  expect(await tally(70, () => admin.scan('x'))).toEqual({ 200: 70 });
});

it('cannot be raced past the monthly quota, which returns with the month', async () => {
  const client = await admin.newAccount({ maxScans: 5, maxFileSizeMb: 7 });
  expect(await tally(20, (index) => client.scan(`file ${index}`))).toEqual({ 200: 5, 402: 15 });
  const usage = (await client.get('/api/account/usage')).body;
  expect(usage).toMatchObject({ scans_used: 5, max_scans: 5, scans_remaining: 0, max_file_size_mb: 7 });
  expect(usage.reset_at).toMatch(/-01T00:00:00/);
  expect(usage.daily_volume.counts).toHaveLength(usage.daily_volume.dates.length);
  expect(usage.daily_volume.counts.reduce((sum: number, count: number) => sum + count)).toBe(5);
  server.advance(31 * DAY_MS);
  expect((await client.scan('x')).status).toBe(200);
});

it('counts a pending scan against the quota', async () => {
  const client = await admin.newAccount({ maxScans: 1 });
  const held = latch();
  const { scanId } = (await client.scan(held.text, { query: 'defer=true' })).body;
  expect((await client.scan('x')).status).toBe(402);
  held.open();
  expect((await client.finished(scanId)).creditsUsed).toBe(1);
});

it.each([
  ['POST', '/api/profiles', { name: 'x', webhook: { url: 'https://receiver.test/' } }, 'webhooks'],
  ['POST', '/api/roles', { name: 'x', permissions: [] }, 'customRoles'],
  ['POST', '/api/blocked-ips', { ip: '192.0.2.1' }, 'blockedIps'],
  ['GET', '/api/audit-log', undefined, 'auditLog'],
  ['GET', '/api/account/analytics', undefined, 'analytics'],
])('%s %s needs more than the free plan', async (method, path, body, feature) => {
  expect(await (await admin.newAccount('free')).send(method, path, body)).toMatchObject({
    status: 403,
    body: { code: 'plan_required', feature, current_plan: 'free', upgrade: true },
  });
  expect((await (await admin.newAccount('standard')).send(method, path, body)).status).toBeLessThan(300);
});

it('applies an edited plan at once, and restores a built-in one on delete', async () => {
  const client = await admin.newAccount('starter');
  const maxScans = async () => (await client.get('/api/account/usage')).body.max_scans;
  expect((await admin.put('/api/plans/starter', { maxScans: 3 })).body).toMatchObject({
    maxScans: 3,
    maxFileSizeMb: 50,
  });
  expect(await maxScans()).toBe(3);
  expect((await admin.put('/api/plans/starter', { maxFileSizeMb: 1025 })).status).toBe(400);
  await admin.delete('/api/plans/starter');
  expect(await maxScans()).toBe(5000);
});

it('blocks a listed range from scanning, for that account, until the entry expires', async () => {
  const client = await admin.newAccount();
  const expiresAt = new Date(server.appliance.clock() + 60 * MINUTE_MS).toISOString();
  await client.create('/api/blocked-ips', { ip: '127.0.0.0/8', expiresAt });
  expect(await client.scan('x')).toMatchObject({ status: 403, body: { code: 'ip_blocked' } });
  expect([(await admin.scan('x')).status, (await client.get('/api/blocked-ips')).body.total]).toEqual([200, 1]);
  server.advance(61 * MINUTE_MS);
  expect((await client.scan('x')).status).toBe(200);
});

it('once asked to, blocks an address after repeated Malicious verdicts; Risky ones count for nothing', async () => {
  const client = await admin.newAccount();
  const malicious = () => client.scan(finding('malware', 'critical', 'definite'));
  expect(await tally(6, malicious)).toEqual({ 200: 6 });
  server.advance(120 * MINUTE_MS);
  await client.put('/api/account/auto-block', { enabled: true, threshold: 2 });
  expect(await tally(3, () => client.scan(finding('tool-call', 'high')))).toEqual({ 200: 3 });
  expect([(await malicious()).status, (await malicious()).status, (await malicious()).status]).toEqual([200, 200, 403]);
  const { blockedIps } = (await client.get('/api/blocked-ips')).body;
  expect(blockedIps).toMatchObject([{ ip: '127.0.0.1', automatic: true }]);
  await client.delete(`/api/blocked-ips/${blockedIps[0].id}`);
  expect((await client.scan('x')).status).toBe(200);

  const analytics = (await client.get('/api/account/analytics?days=3')).body;
  expect(analytics).toMatchObject({
    totalScans: 12,
    byThreatLevel: { Malicious: 8, Risky: 3, Clean: 1 },
    topThreats: [{ name: 'ordered', count: 8 }],
  });
  expect(analytics.daily).toHaveLength(3);
});
