// The soak meets these by chance. Here a chosen commit fails, as it does when the disk has room for others but not it.
import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, it, vi } from 'vitest';
import { KB } from '../../src/base/units.js';
import { Attempts } from '../../src/scans/attempts.js';
import { eventually } from '../support/client.js';
import { bytesOf, fetchAs, newFleet, transfer } from '../support/fleet.js';
import {
  chain,
  define,
  delay,
  device,
  ended,
  endedRuns,
  holdingReceiver,
  node,
  readRun,
  runOnce,
  start,
  transform,
  workflowServer,
} from '../support/workflows.js';

const server = await workflowServer({ engines: ['signatures'] });
const { store, scanner } = server.appliance;
const diskFull = () => Object.assign(new Error('database or disk is full'), { code: 'SQLITE_FULL' });

/** Fails the next commits that hold such a statement. Resolves once that many have failed. */
async function failCommits(count: number, isTooMuch: (sql: string, values: unknown[]) => boolean) {
  const run = store.run.bind(store);
  let isDoomed = false;
  let failures = 0;
  const spy = vi.spyOn(store, 'run').mockImplementation((sql, ...values) => {
    isDoomed = sql !== 'BEGIN IMMEDIATE' && (isDoomed || isTooMuch(sql, values));
    if (sql !== 'COMMIT' || !isDoomed || failures === count) return run(sql, ...values);
    failures++;
    throw diskFull();
  });
  await eventually(() => failures === count);
  spy.mockRestore();
}

it('does not fail a step whose own record had no room', async () => {
  const admin = await server.admin.newAccount();
  const failing = failCommits(1, (sql) => sql.includes('INSERT INTO scans'));
  const runId = await start(admin, chain(node('scan', 'scan', { content: 'hello' })));
  await failing;
  const { status, output } = await ended(admin, runId);
  expect(status).toBe('succeeded');
  expect((await admin.get('/api/account/history')).body.scans).toMatchObject([{ scanId: output.scanId }]);
});

it("spends neither a workflow's trigger rate nor the month's runs on an event that had to be tried again", async () => {
  const admin = await server.admin.newAccount();
  const workflowId = await define(admin, { ...chain(transform('a')), triggersPerMinute: 1 });
  await admin.create('/api/subscriptions', { name: 'scans', workflowId, event: { type: 'scan' } });
  await Promise.all([failCommits(1, (sql) => sql.includes('INSERT INTO runs')), admin.scan('hello')]);
  await eventually(() => store.count('SELECT count(*) FROM outbox') === 0);
  expect((await admin.get('/api/alerts')).body.alerts).toEqual([]);
  expect(await endedRuns(admin, workflowId)).toHaveLength(1);
  expect((await admin.get('/api/workflows/usage')).body.runs.used).toBe(1);
});

it('goes on triggering a workflow whose disabling was not stored', async () => {
  const admin = await server.admin.newAccount();
  const workflowId = await define(admin, { ...chain(transform('a')), exposed: true, tags: ['go'] });
  const sender = await device(admin);
  const disabling = store.write(() => {
    store.run('UPDATE workflows SET enabled = 0 WHERE id = ?', workflowId);
    server.appliance.outbox.emit('message.published', admin.accountId, () => '{}');
    throw diskFull();
  });
  await expect(disabling).rejects.toThrow('full');
  await sender.publish(1, ['go']);
  expect(await endedRuns(admin, workflowId)).toHaveLength(1);
});

it('does not acknowledge a cancellation that was not stored', async () => {
  const admin = await server.admin.newAccount();
  const runId = await start(admin, chain(delay('wait', 300_000)));
  const failing = failCommits(1, (sql, [status]) => sql.includes('UPDATE runs') && status === 'cancelled');
  expect((await admin.post(`/api/runs/${runId}/cancel`)).status).toBe(503);
  await failing;
  expect((await admin.post(`/api/runs/${runId}/cancel`)).body.status).toBe('cancelled');
});

it('closes a sub-flow whose end was not stored, when its caller fails', async () => {
  const admin = await server.admin.newAccount();
  const workflowId = await define(admin, chain(delay('wait', 300_000)));
  const runId = await start(admin, chain(node('call', 'flow.call', { workflowId })));
  await runOnce(admin, runId, () => store.get('SELECT 1 FROM runs WHERE parent_id = ?', runId));
  const { id: subFlowId } = store.get<{ id: string }>('SELECT id FROM runs WHERE parent_id = ?', runId)!;
  const failing = failCommits(
    1,
    (sql, values) => sql.includes('UPDATE runs') && values[0] === 'cancelled' && values.includes(subFlowId),
  );
  expect((await admin.post(`/api/runs/${runId}/cancel`)).body.status).toBe('cancelled');
  await failing;
  expect((await readRun(admin, subFlowId)).status).toBe('cancelled');
});

it("records a webhook's outcome once there is room, and does not send it again", async () => {
  const endpoint = await holdingReceiver();
  const client = await server.admin.withProfile({ webhook: { url: endpoint.url, authType: 'None' } });
  await Promise.all([failCommits(1, (sql) => sql.includes('http_status = @httpStatus')), client.scan('hello')]);
  const path = `/api/profiles/${client.profileId}/deliveries`;
  await eventually(async () => (await client.get(path)).body.deliveries[0].status === 'delivered');
  expect(endpoint.received).toHaveLength(1);
});

it('starts without room to record the webhooks that a crash cut off', async () => {
  const { profileId } = await server.admin.withProfile({});
  const insert = `INSERT INTO webhook_deliveries (profile_id, scan_id, request_id, status, created_at)
                  VALUES (?, 'scan', 'request', 'sending', 0)`;
  await store.write(() => store.run(insert, profileId));
  const failing = failCommits(1, (sql) => sql.includes('UPDATE webhook_deliveries'));
  await Promise.all([failing, server.appliance.webhooks.resume()]);
  const path = `/api/profiles/${profileId}/deliveries`;
  await eventually(async () => (await server.admin.get(path)).body.deliveries[0].status === 'failed');
});

it('keeps a file whose download broke off, while there is no room to say so', async () => {
  const { a, b } = await newFleet(server.admin);
  const content = 'text '.repeat(10 * KB);
  const { id } = await transfer(a, content, { dest: 'b' });
  const path = `/api/entities/files/download/${id}`;
  const waiting = async () => (await b.get('/api/entities/files')).body.files.length;
  const socket = connect(Number(new URL(b.url).port), '127.0.0.1');
  socket.write(`GET ${path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${b.key}\r\n\r\n`);
  await once(socket, 'readable');
  await eventually(async () => (await waiting()) === 0);
  const failing = failCommits(1, (sql) => sql.includes('UPDATE file_recipients'));
  socket.resetAndDestroy();
  await failing;
  await eventually(waiting);
  expect(String(await bytesOf(await fetchAs(b, path)))).toBe(content);
});

it('counts against a queued file only the attempts that the server did not live through', async () => {
  store.db.exec("CREATE TEMP TABLE queued AS SELECT 'file' AS id, 9 AS attempts");
  const row = () => store.get<{ id: string; attempts: number }>('SELECT * FROM queued')!;
  const attempts = new Attempts(store, scanner, 'queued');
  const [scan, giveUp] = [vi.fn(async () => {}), vi.fn(async () => {})];

  const failing = failCommits(1, (sql, [count]) => sql.includes('UPDATE queued') && count === 9);
  await expect(attempts.make(row(), () => Promise.reject(diskFull()), giveUp)).rejects.toThrow('full');
  await failing;
  expect(row().attempts).toBe(10);
  await attempts.make(row(), scan, giveUp);
  expect([scan.mock.calls.length, giveUp.mock.calls]).toEqual([1, []]);

  await new Attempts(store, scanner, 'queued').make(row(), scan, giveUp);
  expect([scan.mock.calls.length, giveUp.mock.calls]).toEqual([1, [['the server ended 10 times during it.']]]);
});
