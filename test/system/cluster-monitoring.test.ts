import { expect, it } from 'vitest';
import { eventually } from '../support/client.js';
import { natsServer, statusOf, workerProcess, workersAre } from '../support/cluster.js';
import { latch, puppetDataDir } from '../support/puppet.js';
import { runCommand, testServer } from '../support/server.js';

const PASSWORD = 'not-for-any-report';

it('shows the broker and the workers in the metrics and to the doctor, as they come and go', async () => {
  const broker = await natsServer({ config: `authorization { user: site, password: "${PASSWORD}" }` });
  const nats = broker.url.replace('//', `//site:${PASSWORD}@`);
  const { admin, dataDir } = await testServer({ dataDir: puppetDataDir(), engines: [], settings: { nats } });
  const metrics = async () => (await admin.get('/metrics')).text.split('\n');
  const doctor = async () => {
    const { stdout } = await runCommand(['doctor', '--json', '--skip', 'engines,database', '--data-dir', dataDir]);
    expect(stdout).not.toContain(PASSWORD);
    const checks = JSON.parse(stdout).checks.filter(({ check }: any) => check === 'workers');
    return checks.map(({ status, message }: any) => `${status}: ${message}`);
  };

  await eventually(async () => (await metrics()).includes('sallyport_broker_connected 1'));
  expect(await metrics()).toContain('sallyport_workers{state="ready"} 0');
  const [one] = ['one', 'two'].map((name) => workerProcess(nats, name));
  await workersAre(admin, 'ready', 'one', 'two');
  expect(await doctor()).toEqual(['ok: 2 of 2 are ready.']);
  const held = latch();
  const scan = admin.scan(held.text);
  await held.entered();
  expect(await metrics()).toEqual(
    expect.arrayContaining(['sallyport_workers{state="ready"} 2', 'sallyport_cluster_scans{place="workers"} 1']),
  );
  held.open();
  await scan;

  await one!.kill();
  await workersAre(admin, 'lost', 'one');
  expect(await doctor()).toEqual([expect.stringMatching(/^warning: one takes no scans/)]);
  expect(await metrics()).toContain('sallyport_workers{state="lost"} 1');

  await broker.kill();
  await eventually(async () => !(await statusOf(admin)).broker.connected);
  expect(await doctor()).toEqual([expect.stringMatching(/^warning: The broker is out of reach/)]);
  expect(await metrics()).toEqual(
    expect.arrayContaining(['sallyport_broker_connected 0', 'sallyport_workers{state="ready"} 0']),
  );
});
