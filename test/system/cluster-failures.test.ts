import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { describe, expect, it } from 'vitest';
import { VERSION } from '../../src/base/package.js';
import { unexaminedReport } from '../../src/base/scan-report.js';
import { ask, decode, encode, isUnheard, serve } from '../../src/cluster/broker/requests.js';
import { protocolOf } from '../../src/cluster/protocol.js';
import { type Client, eventually } from '../support/client.js';
import { busyWorker, largeFile, natsServer, PATIENT, statusOf, workerProcess, workersAre } from '../support/cluster.js';
import { finding, latch, puppetDataDir } from '../support/puppet.js';
import { serverProcess, testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const WORKER_TIMEOUT_MS = 4000;
const protocol = protocolOf('default');

const serverOn = (nats: string, settings = {}) =>
  testServer({ dataDir: puppetDataDir(), engines: [], settings: { ...PATIENT, nats, cacheMb: 0, ...settings } });

async function site(names: string[], settings = {}, brokerOptions = {}) {
  const broker = await natsServer(brokerOptions);
  const workers = new Map(names.map((name) => [name, workerProcess(broker.url, name)]));
  const server = await serverOn(broker.url, settings);
  await workersAre(server.admin, 'ready', ...names);
  const close = () => Promise.all([server.stop(), ...[...workers.values()].map((worker) => worker.kill())]);
  return { broker, server, workers, admin: server.admin, close };
}

const connected = (admin: Client) => eventually(async () => (await statusOf(admin)).broker.connected);
const brokerProblem = (admin: Client) => eventually(async () => (await statusOf(admin)).broker.reason);

/** Exactly these scans are on record, none as an Error, and each is charged once. */
async function expectRecordedOnce(admin: Client, scanIds: string[]) {
  const { scans } = (await admin.get('/api/account/history?limit=100')).body;
  expect(scans.map(({ scanId }: any) => scanId).sort()).toEqual([...scanIds].sort());
  expect(scans.map(({ creditsUsed }: any) => creditsUsed)).toEqual(scanIds.map(() => 1));
  expect((await admin.get('/api/account/usage')).body.scans_used).toBe(scanIds.length);
}

describe.concurrent('what takes a timeout to show', () => {
  it('gives the scan of a killed worker to the other, and to the server when that one dies too', async () => {
    const { broker, admin, workers, close } = await site(['one', 'two'], { workerTimeoutMs: WORKER_TIMEOUT_MS });
    const first = latch();
    const survivesOne = admin.scan(largeFile(first.text));
    await first.entered();
    const victim = await busyWorker(admin);
    await workers.get(victim)!.kill();
    await first.entered(2);
    const heir = await busyWorker(admin, victim);
    first.open();
    expect((await survivesOne).body).toMatchObject({ worker: heir, safetyScore: { recommendedAction: 'Allow' } });
    await workersAre(admin, 'lost', victim);

    for (const name of ['three', 'four']) workers.set(name, workerProcess(broker.url, name));
    await workersAre(admin, 'ready', heir, 'three', 'four');
    await eventually(async () => (await workersAre(admin, 'ready', heir)).running === 0);
    const second = latch();
    const killsAll = admin.scan(largeFile(second.text));
    let killed: string | undefined;
    for (const times of [1, 2]) {
      await second.entered(times);
      killed = await busyWorker(admin, killed);
      await workers.get(killed)!.kill();
    }
    await second.entered(3);
    second.open();
    const { body } = await killsAll;
    expect([body.worker, body.safetyScore.recommendedAction, second.entries()]).toEqual([undefined, 'Allow', 3]);
    await expectRecordedOnce(admin, [(await survivesOne).body.scanId, body.scanId]);
    await broker.emptied();
    await close();
  });

  it('leaves a slow scan with its worker, and drops the late answer of one that was given up', async () => {
    const { broker, admin, workers, close } = await site(['one', 'two'], { workerTimeoutMs: WORKER_TIMEOUT_MS });
    const slow = latch();
    const patient = admin.scan(slow.text);
    await slow.entered();
    const holder = await busyWorker(admin);
    await sleep(1.5 * WORKER_TIMEOUT_MS);
    expect(slow.entries()).toBe(1);

    const { child } = workers.get(holder)!;
    child.kill('SIGSTOP');
    await slow.entered(2);
    slow.open();
    const { body } = await patient;
    expect(body.worker).not.toBe(holder);
    child.kill('SIGCONT');
    await eventually(async () => (await workersAre(admin, 'ready', holder)).running === 0);
    await expectRecordedOnce(admin, [body.scanId]);
    await broker.emptied();
    await close();
  });
});

it('loses no scan when the broker restarts, and uses the workers again afterwards', async () => {
  const { broker, admin, close } = await site(['one', 'two']);
  const held = latch();
  const waited = [1, 2, 3].map(() => admin.scan(largeFile(held.text)));
  const ids: string[] = [];
  for (const _ of [1, 2, 3]) ids.push((await admin.scan(largeFile(held.text), { query: 'defer=true' })).body.scanId);
  await held.entered(3);
  expect(await broker.stored()).toBeGreaterThan(0);

  await broker.kill();
  await brokerProblem(admin);
  held.open();
  await Promise.all(ids.map((id) => admin.finished(id)));
  ids.push(...(await Promise.all([...waited, admin.scan('during the outage')])).map(({ body }) => body.scanId));
  expect((await admin.get('/readyz')).status).toBe(200);

  await broker.start();
  await workersAre(admin, 'ready', 'one', 'two');
  await broker.emptied();
  const after = await eventually(async () => {
    const { body } = await admin.scan(largeFile());
    ids.push(body.scanId);
    return body.worker;
  });
  expect(['one', 'two']).toContain(after);
  await expectRecordedOnce(admin, ids);
  await close();
});

it('scans by itself with no broker, no worker, or a namespace that is taken', async () => {
  const broker = await natsServer();
  await broker.kill();
  const { admin, stop } = await serverOn(broker.url);
  expect(await brokerProblem(admin)).toMatch(/ECONNREFUSED/);
  const results = [(await admin.scan(finding('malware', 'critical', 'definite'))).body];
  await broker.start();
  await connected(admin);
  results.push((await admin.scan(largeFile(`${finding('malware', 'critical', 'definite')}\n`))).body);
  await expectRecordedOnce(
    admin,
    results.map(({ scanId }) => scanId),
  );

  const rival = await serverOn(broker.url);
  expect(await brokerProblem(rival.admin)).toMatch(/another server has the namespace "default"/);
  results.push((await rival.admin.scan(finding('malware', 'critical', 'definite'))).body);
  for (const { worker, safetyScore } of results)
    expect([worker, safetyScore.threatLevel]).toEqual([undefined, 'Malicious']);

  const neighbour = await serverOn(broker.url, { natsNamespace: 'annex' });
  const worker = workerProcess(broker.url, 'annexed', { args: ['--nats-namespace', 'annex'] });
  await workersAre(neighbour.admin, 'ready', 'annexed');
  expect(await statusOf(admin)).toMatchObject({ broker: { connected: true }, workers: [] });
  expect((await neighbour.admin.scan('a file')).body.worker).toBe('annexed');

  await Promise.all([stop(), neighbour.stop(), rival.stop(), worker.kill()]);
  expect(await (await jetstreamManager(await broker.client())).streams.names().next()).toEqual([]);
});

it('scans what a full broker refuses, mends a deleted object store, and lets a stopping worker finish', async () => {
  const { broker, admin, server, workers, close } = await site(['one'], {}, { jetstream: 'max_file_store: 2MB' });
  const tooLarge = (await admin.scan(largeFile('', 5_000_000))).body;
  expect([tooLarge.worker, tooLarge.safetyScore.recommendedAction]).toEqual([undefined, 'Allow']);
  expect(server.logs.join('')).toContain('the broker did not take a scan');
  await broker.emptied();
  expect((await admin.scan('small')).body.worker).toBe('one');

  await (await jetstreamManager(await broker.client())).streams.delete(`OBJ_${protocol.bucket}`);
  expect((await admin.scan('with no store')).status).toBe(200);
  await brokerProblem(admin);
  await connected(admin);
  await workersAre(admin, 'ready', 'one');
  await eventually(async () => (await admin.scan('mended')).body.worker);

  const held = latch();
  const underWay = admin.scan(held.text);
  await held.entered();
  const exited = workers.get('one')!.kill('SIGTERM');
  await workersAre(admin, 'stopping', 'one');
  expect((await admin.scan('meanwhile')).body.worker).toBeUndefined();
  held.open();
  expect([(await underWay).body.worker, await exited, held.entries()]).toEqual(['one', 0, 1]);
  await close();
});

it("clears a crashed server's objects, and finishes its deferred scan once", async () => {
  const broker = await natsServer();
  const worker = workerProcess(broker.url, 'one');
  const options = { dataDir: puppetDataDir(), engines: [], settings: { ...PATIENT, nats: broker.url } };
  const crashed = await serverProcess(options);
  await workersAre(crashed.admin, 'ready', 'one');
  const held = latch();
  const { scanId } = (await crashed.admin.scan(largeFile(held.text), { query: 'defer=true' })).body;
  await held.entered();
  await crashed.kill();
  expect(await broker.stored()).toBeGreaterThan(0);

  const { admin, kill } = await serverProcess(options);
  await connected(admin);
  held.open();
  await admin.finished(scanId);
  await broker.emptied();
  await eventually(async () => (await workersAre(admin, 'ready', 'one')).running === 0);
  const after = (await admin.scan(largeFile())).body;
  expect(after.worker).toBe('one');
  await expectRecordedOnce(admin, [scanId, after.scanId]);
  expect(await Promise.all([kill('SIGTERM'), worker.kill('SIGTERM')])).toEqual([0, 0]);
});

it('believes no report that is malformed or of another file', async () => {
  const broker = await natsServer();
  const { admin, stop } = await serverOn(broker.url, { workerTimeoutMs: 600_000 });
  await connected(admin);
  const edition = await eventually(async () => (await statusOf(admin)).edition);
  const connection = await broker.client();
  for (const { subject } of [protocol.heartbeat, protocol.outcomePart, protocol.blob]) {
    for (const noise of ['', '{', 'null\n', '{"id":1}\n']) {
      connection.publish(protocol.outcome.subject, noise);
      expect((await connection.request(subject, noise, { timeout: 60_000 })).string()).toMatch(/^{"error":"a message/);
    }
  }

  const worker = randomUUID();
  const orders = connection.subscribe(protocol.orders(worker).subject)[Symbol.asyncIterator]();
  await ask(connection, protocol.heartbeat, {
    head: { id: worker, name: 'faulty', version: VERSION, threads: 1, state: 'ready', edition, scans: [] },
  });
  const type = { id: 'text', mime: 'text/plain', extensions: [] };
  const clean = (job: any) => ({ ...unexaminedReport({ ...job, type }, ''), gaps: [] });
  const answers = [
    () => 'no JSON',
    (job: any) => JSON.stringify({ report: { ...clean(job), findings: [{ severity: 'mild' }] } }),
    (job: any) => JSON.stringify({ report: { ...clean(job), sha256: '0'.repeat(64) } }),
  ];
  for (const answer of answers) {
    const scanned = admin.scan(finding('malware', 'critical', 'definite'));
    let order: any;
    while (!order?.job) order = decode(protocol.orders(worker).head, (await orders.next()).value.data).head;
    const head = { scan: order.scan, worker, offset: 0, isLast: true };
    connection.publish(protocol.outcome.subject, encode({ head, bytes: Buffer.from(answer(order.job)) }));
    const { body } = await scanned;
    expect([body.worker, body.safetyScore.threatLevel]).toEqual([undefined, 'Malicious']);
  }
  expect((await statusOf(admin)).workers).toMatchObject([{ scanned: 0, failed: answers.length }]);
  await stop();
});

it('takes back a scan that its worker never begins', async () => {
  const broker = await natsServer();
  const { admin, stop } = await serverOn(broker.url, { workerTimeoutMs: 10_000 });
  await connected(admin);
  const edition = await eventually(async () => (await statusOf(admin)).edition);
  const connection = await broker.client();
  const head = {
    id: randomUUID(),
    name: 'idle',
    version: VERSION,
    threads: 1,
    state: 'ready' as const,
    edition,
    scans: [],
  };
  const orders = connection.subscribe(protocol.orders(head.id).subject);
  const beat = () => ask(connection, protocol.heartbeat, { head });
  await beat();
  let result: any;
  void admin.scan(largeFile()).then(({ body }) => (result = body));
  await eventually(async () => (await beat()) && result);
  expect([result.worker, result.safetyScore.recommendedAction]).toEqual([undefined, 'Allow']);
  expect(orders.getReceived()).toBeGreaterThan(0);
  await broker.emptied();
  await stop();
});

it('misses a killed worker with the first scan that is sent to it', async () => {
  const { broker, admin, workers, close } = await site(['one', 'two'], { workerTimeoutMs: 3_000_000 });
  const gone = (await admin.scan('first')).body.worker;
  const { subject } = protocol.orders((await workersAre(admin, 'ready', gone)).id);
  await workers.get(gone)!.kill();
  const connection = await broker.client();
  await eventually(() => connection.request(subject).catch(isUnheard));
  const { body } = await admin.scan('second');
  expect(body.worker).toBe(gone === 'one' ? 'two' : 'one');
  await workersAre(admin, 'lost', gone);
  await close();
});

it('moves a scan that waits behind a slow one to a free thread, runs it once, and keeps no copy', async () => {
  const { admin, workers, close } = await site(['one'], { workerTimeoutMs: 10_000 });
  const spooled = () => readdirSync(join(workers.get('one')!.dataDir, 'workers/1/spool')).length;
  const [there, here, behind] = [latch(), latch(), latch()];
  const slow = admin.scan(there.text);
  await there.entered();
  const own = admin.scan(here.text);
  await here.entered();
  const waiting = admin.scan(largeFile(behind.text));
  await eventually(() => spooled() === 1);
  here.open();
  behind.open();
  expect([(await own).body.worker, (await waiting).body.worker]).toEqual([undefined, undefined]);
  await eventually(() => spooled() === 0);
  there.open();
  expect([(await slow).body.worker, (await admin.scan('next')).body.worker]).toEqual(['one', 'one']);
  expect(behind.entries()).toBe(1);
  await close();
});

it('takes no notice of a heartbeat that fails after a later one was answered', async () => {
  const broker = await natsServer();
  const connection = await broker.client();
  const session = randomUUID();
  let beats = 0;
  serve(connection, protocol.heartbeat, async () => {
    if (++beats > 1) return { head: { version: VERSION, session } };
    await eventually(() => beats > 2);
    throw new Error('overtaken');
  });
  await connection.flush();
  const worker = workerProcess(broker.url, 'one');
  await eventually(() => beats > 5);
  expect(await worker.kill('SIGTERM')).toBe(0);
  expect(worker.output.stderr).toContain('this worker is waiting');
  expect(worker.output.stderr).not.toContain('overtaken');
});

it('says why a worker does not scan: no server, another release, or a plugin that it lacks', async () => {
  const broker = await natsServer();
  const worker = workerProcess(broker.url, 'bare', { dataDir: temporaryFolder() });
  const says = (text: string) => eventually(() => worker.output.stderr.includes(text));
  await says('no server has the namespace');

  const newer = await broker.client();
  const states = new Set<string>();
  serve(newer, protocol.heartbeat, ({ head }) => {
    states.add(head.state);
    return { head: { version: '99.0.0', session: randomUUID(), edition: { digest: '0'.repeat(64), size: 1 } } };
  });
  await says(`the server runs Sallyport 99.0.0, and this worker ${VERSION}`);
  await eventually(() => states.has('mismatched'));
  await newer.close();

  const { admin } = await serverOn(broker.url);
  await says('the plugin puppet is not installed on this worker');
  await workersAre(admin, 'mismatched', 'bare');
  expect((await admin.scan('a file')).body.worker).toBeUndefined();
});
