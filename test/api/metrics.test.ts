import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { DAY_MS } from '../../src/base/units.js';
import { eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { newDevice, publish, transfer } from '../support/fleet.js';
import { latch, puppetDataDir } from '../support/puppet.js';
import { testServer } from '../support/server.js';
import { scrape } from '../support/wire.js';

const TOKEN = 'token-for-prometheus';

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer({ dataDir: puppetDataDir(), engines: ['signatures'], settings: { metricsToken: TOKEN } });
});

it("opens to the operator and to the token, which opens nothing else, and not to an account's admin", async () => {
  const { admin } = server;
  const callers = [admin, admin.as(TOKEN), await admin.newAccount(), admin.as(`${TOKEN}x`), admin.as(undefined)];
  const answers = await Promise.all(callers.map((caller) => caller.get('/metrics')));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 403, 401, 401]);
  expect(answers[1]!.headers.get('content-type')).toMatch(/^text\/plain; version=0.0.4/);
  expect((await admin.as(TOKEN).get('/api/account')).status).toBe(401);
  // What is not known is left out, and not reported as 0.
  expect(Object.keys(await scrape(admin)).join()).not.toMatch(/certificate_expiry|scan_host_resident/);
});

it('counts the work that was committed, and quotes nothing that a caller chose', async () => {
  const { admin, advance } = server;
  await admin.upload('/api/content', 'rule Private_Rule { strings: $a = "zebra crossing" condition: $a }', {
    name: 'private.yar',
  });
  await admin.scan('Hello', { name: 'private.txt' });
  await admin.scan(EICAR);
  const device = await newDevice(admin, 'private-pump');
  await device.batch([publish(1, { dest: 'private-pump' }), publish(2), publish(3, { dest: 'nobody' })]);
  await transfer(device, EICAR, { dest: 'private-pump' });
  const nodes = [{ id: 'private', type: 'transform', config: { expression: '$number(input)' } }];
  const { id } = await admin.create('/api/workflows', { name: 'Private', nodes, edges: [] });
  for (const input of ['1', '2', '"x"']) await admin.post(`/api/workflows/${id}/run?wait=true`, input);
  await admin.get('/api/private');
  await admin.get('/api/entities/private');
  advance(DAY_MS);

  const metrics = await scrape(admin);
  expect(metrics).toMatchObject({
    'sallyport_scans_total{origin="api",action="Allow"}': 1,
    'sallyport_scans_total{origin="api",action="Block"}': 1,
    'sallyport_scans_total{origin="transfer",action="Block"}': 1,
    'sallyport_scan_duration_seconds_count{origin="api"}': 2,
    sallyport_messages_total: 2,
    'sallyport_files_total{kind="transfer",status="held"}': 1,
    'sallyport_runs_total{status="succeeded"}': 2,
    'sallyport_runs_total{status="failed"}': 1,
    'sallyport_backlog{queue="undelivered_messages"}': 1,
    'sallyport_backlog{queue="held_files"}': 1,
    'sallyport_backlog{queue="outbox"}': 0,
    'sallyport_engine_state{engine="signatures",state="ready"}': 1,
    'sallyport_engine_state{engine="archives",state="disabled"}': 1,
    'sallyport_content_entries{kind="yara-rules"}': 1,
    'sallyport_http_requests_total{method="GET",route="/api/entities/:id",status="404"}': 1,
    'sallyport_http_requests_total{method="other",route="other",status="404"}': 1,
    sallyport_ready: 1,
    sallyport_scan_host_restarts_total: 0,
  });
  expect(metrics['sallyport_content_age_seconds{kind="yara-rules"}']).toBeGreaterThanOrEqual(DAY_MS / 1000);
  for (const name of ['database', 'disk_free', 'scan_host_resident_memory']) {
    expect(metrics[`sallyport_${name}_bytes`]).toBeGreaterThan(1000);
  }
  expect(Object.keys(metrics).join()).not.toMatch(/private|[0-9a-f]{8}-/i);
});

it('shows the queue, and a lost scan host', async () => {
  const { admin } = server;
  const held = latch();
  const scans = [admin.scan(held.text), admin.scan(`${held.text}again`)];
  await eventually(async () => (await scrape(admin)).sallyport_scan_queue_depth === 2);
  held.open();
  await Promise.all(scans);
  await admin.scan('!abort');
  expect(await scrape(admin)).toMatchObject({ sallyport_scan_host_restarts_total: 1, sallyport_scan_errors_total: 1 });
});

it('has every metric in the manual', async () => {
  const manual = readFileSync('docs/operations.md', 'utf8');
  const names = [...(await server.admin.get('/metrics')).text.matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name!);
  expect(names.filter((name) => !manual.includes(`\`${name.replace('sallyport_', '')}\``))).toEqual([]);
});
