import { hash } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Objm } from '@nats-io/obj';
import { beforeAll, expect, it } from 'vitest';
import { type Client, eventually } from '../support/client.js';
import { largeFile, natsServer, PATIENT, statusOf, workerProcess, workersAre } from '../support/cluster.js';
import { EICAR } from '../support/eicar.js';
import { latch, PUPPET_SOURCE, puppetDataDir } from '../support/puppet.js';
import { runCommand, testServer } from '../support/server.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';

const MAX_PAYLOAD = 65_536;

/** Reports more than fits in a message. */
const WORDY = `export default {
  contract: 1, name: 'wordy', version: '1', description: 'Says much.',
  scan(item, context) {
    if (item.name !== 'wordy') return 'not-applicable';
    for (let n = 0; n < 300; n++) {
      context.report({ rule: 'r' + n, category: 'capability', severity: 'low', basis: 'heuristic', description: 'é'.repeat(900) });
    }
  },
};`;
const dataDir = () => puppetDataDir({ 'plugins/wordy.mjs': WORDY });

let broker: Awaited<ReturnType<typeof natsServer>>;
let server: Awaited<ReturnType<typeof testServer>>;
let admin: Client;
let workers: ReturnType<typeof workerProcess>[];

const filesUnder = (folder: string) =>
  (readdirSync(folder, { recursive: true }) as string[])
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());

const verdictOf = ({ safetyScore, findings, incomplete, fileType, hash }: any) => ({
  safetyScore,
  findings,
  incomplete,
  fileType,
  hash,
});

/** Occupies both workers, so that the next file is the server's. */
async function whileWorkersAreBusy<Value>(work: () => Promise<Value>) {
  const held = latch();
  const scans = [admin.scan(held.text), admin.scan(held.text)];
  await held.entered(2);
  const value = await work();
  held.open();
  expect((await Promise.all(scans)).map(({ body }) => body.worker).sort()).toEqual(['one', 'two']);
  return value;
}

beforeAll(async () => {
  broker = await natsServer({ config: `max_payload: ${MAX_PAYLOAD}` });
  // The workers share a directory, and have budgets of their own that must not count.
  const shared = { dataDir: dataDir(), env: { SALLYPORT_MAX_DEPTH: '9', SALLYPORT_DISABLED_ENGINES: 'signatures' } };
  workers = ['one', 'two'].map((name) => workerProcess(broker.url, name, shared));
  const engines = { puppet: { options: { level: 4 } } };
  server = await testServer({
    dataDir: dataDir(),
    settings: { ...PATIENT, nats: broker.url, cacheMb: 0, maxDepth: 2, queueLimit: 3, engines },
  });
  admin = server.admin;
  await workersAre(admin, 'ready', 'one', 'two');
});

it('scans on both workers and on the server at once, with the same verdicts', async () => {
  const files = [
    EICAR,
    gzipSync(EICAR),
    gzipSync(gzipSync(gzipSync(EICAR))),
    '!option',
    '',
    largeFile('', 2 * MAX_PAYLOAD),
    largeFile('!incomplete\n'),
  ];
  const scanAll = async () => {
    const results = [];
    for (const file of files) results.push((await admin.scan(file)).body);
    return results;
  };
  const there = await scanAll();
  const here = await whileWorkersAreBusy(scanAll);

  expect(there.map(({ worker }) => ['one', 'two'].includes(worker))).toEqual(files.map(() => true));
  expect(here.map(({ worker }) => worker)).toEqual(files.map(() => undefined));
  expect(there.map(verdictOf)).toEqual(here.map(verdictOf));
  expect(there[1].safetyScore.threatLevel).toBe('Malicious');
  expect(there[2].incomplete[0].reason).toMatch(/more than 2 levels/);
  expect(there[3].safetyScore.coverageNote).toContain('level 4');
  expect((await admin.get(`/api/scan/${there[0].scanId}`)).body.result.worker).toBe(there[0].worker);
  await broker.emptied();
});

it('keeps the hashes of the members that a worker found', async () => {
  const { body } = await admin.scan(gzipSync(gzipSync('deep inside')));
  const { scans } = (await admin.get(`/api/account/history?search=${hash('md5', 'deep inside')}`)).body;
  expect([typeof body.worker, scans]).toMatchObject(['string', [{ scanId: body.scanId }]]);
});

it("applies a profile's denied types on a worker", async () => {
  const { body } = await (await admin.withProfile({ deniedTypes: ['sh'] })).scan(gzipSync('#!/bin/sh\n'));
  expect(body).toMatchObject({ code: 'type_not_allowed', findings: [{ rule: 'denied-type' }] });
  expect((await admin.get(`/api/scan/${body.scanId}`)).body.result.worker).toBeDefined();
});

it("applies a profile's options on a worker", async () => {
  const caller = await admin.withProfile({ engineOptions: { puppet: { level: 7 } }, disabledEngines: ['archives'] });
  const { body } = await caller.scan('!option');
  expect(body.worker).toBeDefined();
  expect(body.safetyScore.coverageNote).toMatch(/level 7/);
  expect(body.safetyScore.coverageNote).toMatch(/archives/);
});

it('shows the workers to the operator alone', async () => {
  const status = await statusOf(admin);
  expect(status.broker).toEqual({ url: broker.url, namespace: 'default', connected: true });
  expect(status.workers).toHaveLength(2);
  for (const worker of status.workers) {
    expect(worker).toMatchObject({ state: 'ready', threads: 1, edition: status.edition, failed: 0 });
    expect(worker.scanned).toBeGreaterThan(0);
  }
  expect(server.logs.join('')).toMatch(/"worker":"one".*a worker is ready/);
  expect((await (await admin.newAccount()).get('/api/workers')).status).toBe(403);
});

it('takes a report that is larger than a message', async () => {
  const { body, text } = await admin.scan('anything', { name: 'wordy' });
  expect(body.worker).toBeDefined();
  expect(text.length).toBeGreaterThan(4 * MAX_PAYLOAD);
  expect(body.findings.map(({ description }: any) => description)).toEqual(Array(300).fill('é'.repeat(900)));
});

it('sends no payload through the broker', async () => {
  const tap = await broker.client();
  const messages: string[] = [];
  tap.subscribe('>', { callback: (_error, message) => void messages.push(message.string()) });
  await tap.flush();
  const text = await admin.post('/api/scan/payload', { payload: 'a private thought' });
  const bytes = await admin.post('/api/scan/payload', { payload: btoa('a private picture'), encoding: 'base64' });
  await admin.scan('an ordinary file');
  await eventually(() => messages.some((text) => text.includes('an ordinary file')));
  await tap.close();
  const traffic = messages.join('');

  for (const { status, body } of [text, bytes]) {
    expect([status, body.worker]).toEqual([200, undefined]);
    expect(traffic).not.toContain(body.hash);
  }
  expect(traffic).not.toContain('private');
});

it("keeps a file's bytes and name off the broker's disk, and deletes the object after the verdict", async () => {
  const held = latch();
  const scan = admin.scan(held.text + 'confidential '.repeat(50_000), { name: 'merger-plan.txt' });
  await held.entered();
  expect(await broker.stored()).toBeGreaterThan(10);
  const disk = Buffer.concat(filesUnder(broker.storeDir).map((path) => readFileSync(path)));
  expect(disk.length).toBeGreaterThan(600_000);
  expect([disk.includes('confidential'), disk.includes('merger-plan')]).toEqual([false, false]);
  const bucket = await new Objm(await broker.client()).open('sallyport-default');
  const [object] = await bucket.list();
  expect((await bucket.getBlob(object!.name))?.length).toBe(held.text.length + 650_000);
  held.open();
  expect((await scan).body.worker).toBeDefined();
  await broker.emptied();
  expect(filesUnder(workers[0]!.dataDir).filter((path) => path.includes('/spool/'))).toEqual([]);
});

it('answers 503 once every thread and the queue are full, and deletes what is withdrawn', async () => {
  const before = (await admin.get('/api/account/history')).body.total;
  const held = latch();
  const running = [1, 2, 3].map(() => admin.scan(held.text));
  await held.entered(3);
  const storedWhileRunning = await broker.stored();

  const leaving = new AbortController();
  const left = [1, 2, 3].map(() => {
    const body = new FormData();
    body.set('file', new Blob([largeFile()]), 'upload');
    const headers = { authorization: `Bearer ${admin.key}` };
    return fetch(`${admin.url}/api/scan`, { method: 'POST', body, headers, signal: leaving.signal }).catch(() => {});
  });
  await eventually(async () => (await statusOf(admin)).scans.waiting === 1);
  expect((await statusOf(admin)).scans).toEqual({ waiting: 1, onWorkers: 4, onServer: 1 });
  const refused = await admin.scan('one too many');
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);

  await eventually(async () => (await broker.stored()) > storedWhileRunning + 10);
  leaving.abort();
  await Promise.all(left);
  await eventually(async () => (await statusOf(admin)).scans.onWorkers === 2);
  await eventually(async () => (await broker.stored()) === storedWhileRunning);
  held.open();
  await Promise.all(running);
  expect((await admin.get('/api/account/history')).body.total).toBe(before + 3);
  await broker.emptied();
});

it('runs as many deferred scans at once as there are threads anywhere', async () => {
  const held = latch();
  const ids: string[] = [];
  for (let count = 0; count < 8; count++) ids.push((await admin.scan(held.text, { query: 'defer=true' })).body.scanId);
  await held.entered(3);
  held.open();
  const results = await Promise.all(ids.map((id) => admin.finished(id)));
  expect(new Set(results.map(({ result }) => result.worker))).toEqual(new Set(['one', 'two', undefined]));
  expect(held.entries()).toBe(8);
});

it("leaves an engine's failure on a worker for the server to confirm", async () => {
  const { body } = await admin.scan('!throw');
  expect(body.worker).toBeUndefined();
  expect(body.incomplete[0].reason).toMatch(/puppet failed/);
  const { workers } = await statusOf(admin);
  expect(workers[0].failed + workers[1].failed).toBe(1);
});

it('brings imported rules to the workers, and never answers with the old ones', async () => {
  const file = 'a file with the-house-marker in it';
  expect((await admin.scan(file)).body.findings).toEqual([]);
  const rule = 'rule House { meta: severity = "critical" strings: $a = "the-house-marker" condition: $a }';
  const rules = join(temporaryFolder({ 'house.yar': rule }), 'house.yar');
  expect((await runCommand(['import', '--data-dir', server.dataDir, rules])).code).toBe(0);

  const atOnce = (await admin.scan(file)).body;
  expect(atOnce.findings[0].rule).toContain('House');
  await workersAre(admin, 'ready', 'one', 'two');
  const there = (await admin.scan(file)).body;
  expect(there.worker).toBeDefined();
  expect(verdictOf(there)).toEqual(verdictOf(atOnce));
});

it('gives nothing to a worker whose plugins differ until they are mended, and refetches damaged content', async () => {
  const [one, two] = workers;
  expect(await Promise.all([one!.kill('SIGTERM'), two!.kill('SIGTERM')])).toEqual([0, 0]);
  await workersAre(admin, 'stopped', 'one', 'two');
  const cached = filesUnder(one!.dataDir).filter((path) => path.includes('/content/'));
  expect(cached).not.toEqual([]);
  for (const path of cached) writeFileSync(path, readFileSync(path, 'utf8').replaceAll('house', 'mouse'));
  writeFiles(one!.dataDir, { 'plugins/puppet.mjs': `${PUPPET_SOURCE}// edited` });

  const three = workerProcess(broker.url, 'three', { dataDir: one!.dataDir });
  const reason = "the files of the plugin puppet differ from the server's";
  expect((await workersAre(admin, 'mismatched', 'three')).reason).toBe(reason);
  await eventually(() => three.output.stderr.includes(reason));
  expect((await admin.scan('plain')).body.worker).toBeUndefined();

  writeFiles(three.dataDir, { 'plugins/puppet.mjs': PUPPET_SOURCE });
  await workersAre(admin, 'ready', 'three');
  const { body } = await admin.scan('the-house-marker');
  expect([body.worker, body.findings.length]).toEqual(['three', 1]);
});
