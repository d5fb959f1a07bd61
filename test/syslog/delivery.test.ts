import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { expect, it } from 'vitest';
import { eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { newDevice, publish } from '../support/fleet.js';
import { runCommand, serverProcess, testServer } from '../support/server.js';
import { atEnd } from '../support/temporary.js';

/** It never closes a connection. While it has a `fault`, that gets each connection instead. */
async function receiver() {
  const state = {
    events: [] as any[],
    sockets: [] as Socket[],
    faults: 0,
    fault: undefined as ((socket: Socket) => void) | undefined,
  };
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', () => {});
    atEnd(() => socket.destroy());
    if (state.fault) {
      state.faults++;
      return state.fault(socket);
    }
    state.sockets.push(socket);
    createInterface({ input: socket })
      .on('line', (line) => state.events.push(JSON.parse(line.slice(line.indexOf('{')))))
      .on('error', () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => void server.close());
  const settings = { syslog: `tcp://127.0.0.1:${(server.address() as AddressInfo).port}`, syslogFormat: 'json' };
  const got = (field: string, value: string) => eventually(() => state.events.find((it) => it[field] === value));
  return Object.assign(state, { settings, got });
}
const hangUp = (socket: Socket) => socket.destroy();

it("sends every account's stops, alerts and audit entries, and nothing that is hidden", async () => {
  const siem = await receiver();
  const { admin, appliance } = await testServer({ settings: siem.settings, engines: ['signatures', 'sensitive-data'] });
  const other = await admin.newAccount();
  const token = `ghp_${'wJ8kQ2mZ5vR7tY1xN4bC6dF9gH3jL0pS2aE8'}`;
  const allowed = (await admin.scan('ordinary')).body;
  const blocked = (await other.scan(EICAR, { name: 'a.com' })).body;
  const review = (await admin.post('/api/scan/payload', { payload: `private words ${token}` })).body;
  const hidden = (await (await admin.withProfile({ hiddenEngines: ['signatures'] })).scan(EICAR)).body;
  const monitored = (await (await admin.withProfile({ mode: 'monitor' })).scan(EICAR)).body;
  const device = other.as((await other.create('/api/entities', { name: 'pump' })).apiKey);
  await device.upload('/api/entities/files', EICAR, { fields: { dest: 'pump' } });

  expect(await siem.got('event', 'alert.file_held')).toMatchObject({ accountId: other.accountId, device: 'pump' });
  expect(await siem.got('id', blocked.scanId)).toMatchObject({
    event: 'scan.block',
    accountId: other.accountId,
    filename: 'a.com',
    sha256: blocked.hash,
    threat: 'EICAR_Test_File',
    address: '127.0.0.1',
  });
  expect(await siem.got('id', review.scanId)).toMatchObject({ event: 'scan.review', action: 'Review' });
  expect(await siem.got('id', monitored.scanId)).toMatchObject({ action: 'Allow', actionIfEnforced: 'Block' });
  expect(JSON.stringify(await siem.got('id', hidden.scanId))).not.toMatch(/eicar/i);
  expect(JSON.stringify(siem.events)).not.toMatch(new RegExp(`${allowed.scanId}|${token}|private words`));
  const audited = appliance.store.all<{ id: string }>('SELECT id FROM audit_log').map(({ id }) => id);
  expect(siem.events.map(({ id }) => id)).toEqual(expect.arrayContaining(audited));
  await eventually(() => appliance.syslog.status()?.queued === 0);
  expect(await appliance.metrics.text()).toContain('sallyport_syslog_up 1');
});

it.each<[string, (socket: Socket) => void]>([
  ['resets the connection', (socket) => socket.once('data', () => socket.resetAndDestroy())],
  ['closes it as the events arrive', (socket) => socket.resume().end()],
  ['hangs and is then killed', (socket) => setTimeout(() => socket.resetAndDestroy(), 2000)],
])('sends events again when the receiver %s', async (_how, fault) => {
  const siem = await receiver();
  siem.fault = (socket) => {
    siem.fault = undefined;
    fault(socket);
  };
  const { admin } = await testServer({ settings: siem.settings, engines: [] });
  const { id } = await admin.create('/api/profiles', { name: 'First' });
  expect(await siem.got('resourceId', id)).toMatchObject({ event: 'audit.create', resourceName: 'First' });
  expect(siem.faults).toBe(1);
});

it('sends each event once on one connection, also across a restart of either side', async () => {
  const siem = await receiver();
  const options = { settings: siem.settings, engines: [] };
  let server = await testServer(options);
  const send = async (name: string) => {
    await server.admin.create('/api/profiles', { name });
    await siem.got('resourceName', name);
  };
  const drained = () => eventually(() => server.appliance.syslog.status()?.queued === 0);
  for (const name of ['p1', 'p2']) await send(name).then(drained);
  await send('p3');
  expect(siem.sockets).toHaveLength(1);
  siem.sockets[0]?.destroy();
  await send('p4');
  await server.stop();
  server = await testServer({ ...options, dataDir: server.dataDir });
  await send('p5').then(drained);
  const names = () => siem.events.map(({ resourceName }) => resourceName).filter((name) => /^p\d/.test(name));
  expect(names()).toEqual(['p1', 'p2', 'p3', 'p4', 'p5']);

  // A reset may mean that events were not read, but they are repeated only once.
  for (const name of ['p6', 'p7']) {
    siem.sockets.at(-1)?.resetAndDestroy();
    await send(name).then(drained);
  }
  expect(names().filter((name) => name === 'p5')).toHaveLength(2);
});

it('tells of an alarm and of its clearing', async () => {
  const siem = await receiver();
  const { admin } = await testServer({ settings: siem.settings, engines: [] });
  const device = await newDevice(admin, 'pump');
  await admin.create('/api/alarm-rules', { name: 'Too hot', entity: 'pump', field: 'temp', threshold: 80 });
  await device.message(publish({ temp: 90 }));
  const { id } = await siem.got('event', 'alert.alarm');
  await device.message(publish({ temp: 70 }));
  const message = 'Too hot has cleared on pump: temp is 70.';
  expect(await siem.got('event', 'alert.alarm_cleared')).toMatchObject({ id, severity: 'info', message });
});

it('keeps events through a kill, with those of a command that ran meanwhile', async () => {
  const siem = await receiver();
  siem.fault = hangUp;
  const options = { settings: siem.settings, engines: ['signatures'] };
  const { admin, dataDir, kill } = await serverProcess(options);
  const { scanId } = (await admin.scan(EICAR)).body;
  const skip = ['--skip', 'engines'];
  expect((await runCommand(['doctor', '--data-dir', dataDir, ...skip])).stdout).toMatch(/events wait for tcp:/);
  await kill();
  expect((await runCommand(['reset-key', '--data-dir', dataDir])).code).toBe(0);
  siem.fault = undefined;
  await testServer({ ...options, dataDir });
  await siem.got('id', scanId);
  await eventually(() => siem.events.at(-1).resourceType?.includes('key'));
});

it('drops the oldest events of a full queue, and says so', async () => {
  const siem = await receiver();
  siem.fault = hangUp;
  const { admin, appliance } = await testServer({ settings: { ...siem.settings, syslogQueueLimit: 5 }, engines: [] });
  const names = Array.from({ length: 30 }, (_, index) => `p${index}`);
  for (const name of names) await admin.create('/api/profiles', { name });
  await eventually(async () => {
    await admin.create('/api/profiles', { name: 'last' });
    return appliance.syslog.status()?.queued === 5;
  });
  expect((await admin.get('/api/syslog')).body).toMatchObject({
    url: siem.settings.syslog,
    problem: expect.any(String),
  });
  expect((await admin.get('/api/alerts')).body.alerts).toMatchObject([{ type: 'syslog_overflow', count: 1 }]);
  siem.fault = undefined;
  const { count } = await siem.got('event', 'syslog.overflow');
  const raised = appliance.store.count('SELECT count(*) + 1 FROM audit_log');
  expect([count, siem.events.at(-2).resourceName]).toEqual([raised - 5, 'last']);
  expect(await appliance.metrics.text()).toContain(`sallyport_syslog_dropped_total ${count}`);
});

it('does not start with certificates that it cannot use', async () => {
  const startWith = (settings: Record<string, string>) => testServer({ settings });
  await expect(startWith({ syslog: 'tls://127.0.0.1:1', syslogCa: '/no/such.pem' })).rejects.toThrow(/such\.pem/);
  await expect(startWith({ syslog: 'tcp://127.0.0.1:1', syslogCa: '/no/such.pem' })).rejects.toThrow(/tls:/);
  await expect(startWith({ syslog: '127.0.0.1:514' })).rejects.toThrow(/--syslog.*udp:/);
});
