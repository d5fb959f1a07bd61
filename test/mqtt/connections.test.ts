import { once } from 'node:events';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { encode } from '../../src/server/mqtt/packets.js';
import { eventually } from '../support/client.js';
import { dataOf, newFleet } from '../support/fleet.js';
import { ATTRIBUTES, drain, mqttServer, publishesOf, TELEMETRY } from '../support/mqtt.js';
import { mutationsOf } from '../support/mutations.js';
import { ADMIN_KEY } from '../support/server.js';

const server = await mqttServer();
const willOf = (payload: string, properties?: object) => ({ topic: 'status', payload, properties });

it('takes the key as the user name or the password, and no other key', async () => {
  const { a } = await newFleet(server.admin);
  const attempt = (fields: object, version = 4) => server.open(version).connect(fields);
  expect(await attempt({ username: 'pump', password: Buffer.from(a.key) })).toMatchObject({ returnCode: 0 });
  expect(await attempt({ username: a.key, password: Buffer.from('unused') })).toMatchObject({ returnCode: 0 });
  expect(await attempt({ username: a.key, clientId: 'old', protocolId: 'MQIsdp' }, 3)).toMatchObject({ returnCode: 0 });
  expect((await attempt({ username: a.key }, 5)).properties.assignedClientIdentifier).toMatch(/\w/);
  for (const username of [undefined, 'wrong', ADMIN_KEY]) {
    expect(await attempt({ username })).toMatchObject({ returnCode: 4 });
    expect(await attempt({ username }, 5)).toMatchObject({ reasonCode: 0x86 });
  }
  expect(server.logs.join()).not.toContain(a.key);
});

it.each([
  ['a publish', [0x30, 3, 0, 1, 0x61]],
  ['a CONNECT of 2 MB', [0x10, 0xff, 0xff, 0x7f]],
  ['HTTP', [...Buffer.from('GET / HTTP/1.1\r\n\r\n')]],
])('closes a connection that starts with %s', async (_what, bytes) => {
  const client = server.open();
  client.socket.write(Buffer.from(bytes));
  expect(await client.next()).toBeUndefined();
});

describe.each([
  ['key is rotated', ({ admin, a }) => admin.post(`/api/entities/${a.entity.id}/rotate-key`)],
  ['entity is deleted', ({ admin, a }) => admin.delete(`/api/entities/${a.entity.id}`)],
  ['address is blocked', ({ admin }) => admin.create('/api/blocked-ips', { ip: '127.0.0.0/8' })],
])('when the %s', (_what, revoke) => {
  it('stores nothing more, ends idle connections and refuses new ones', async () => {
    const fleet = await newFleet(server.admin);
    const busy = await server.connect(fleet.a);
    const idle = await server.connect(fleet.a, { version: 5, will: willOf('gone') });
    await revoke(fleet);
    expect(await busy.publish(TELEMETRY, '1')).toBeUndefined();
    expect(await idle.next()).toMatchObject({ cmd: 'disconnect', reasonCode: 0x87 });
    expect((await server.connect(fleet.a)).connack.returnCode).toBeGreaterThan(3);
    expect((await fleet.admin.get('/api/account/data-usage')).body.messages).toBe(0);
  });
});

it('lets a client id take over only within its entity', async () => {
  const { admin, a, b } = await newFleet(server.admin);
  const stranger = (await newFleet(server.admin)).a;
  const first = await server.connect(a, { clientId: 'esp', version: 5, will: willOf('lost') });
  for (const other of [b, stranger]) await server.connect(other, { clientId: 'esp' });
  expect(await first.publish(TELEMETRY, '1')).toMatchObject({ cmd: 'puback' });
  await (await server.connect(a, { clientId: 'esp' })).publish(TELEMETRY, '2');
  expect(await first.next()).toMatchObject({ cmd: 'disconnect', reasonCode: 0x8e });
  expect(dataOf(await publishesOf(admin))).toEqual([1, 'lost', 2]);
});

it('publishes a will unless the client says goodbye, or is back within the delay', async () => {
  const { admin, a } = await newFleet(server.admin);
  await (await server.connect(a, { will: willOf('polite') })).ask({ cmd: 'disconnect' });
  const session = { version: 5, clean: false, properties: { sessionExpiryInterval: 60 } };
  for (const clientId of ['back', 'away']) {
    const will = willOf(clientId, { willDelayInterval: clientId === 'back' ? 30 : 1 });
    (await server.connect(a, { ...session, clientId, will })).socket.destroy();
  }
  await server.connect(a, { ...session, clientId: 'back' });
  const silent = await server.connect(a, { version: 5, keepalive: 1, will: willOf('silent') });
  expect(await silent.next()).toMatchObject({ cmd: 'disconnect', reasonCode: 0x8d });
  await eventually(async () => (await publishesOf(admin)).length >= 2);
  expect(dataOf(await publishesOf(admin)).sort()).toEqual(['away', 'silent']);
});

it('stores QoS 2 once across a reconnect and a restart', async () => {
  const first = await mqttServer();
  const { admin, a } = await newFleet(first.admin);
  const session = { clientId: 'meter', clean: false, will: willOf('gone') };
  const once2 = { qos: 2, messageId: 9 };
  expect(await (await first.connect(a, session)).publish(TELEMETRY, '1', once2)).toMatchObject({ cmd: 'pubrec' });
  const again = await first.connect(a, session);
  expect(await again.publish(TELEMETRY, '1', { ...once2, dup: true })).toMatchObject({ cmd: 'pubrec' });
  await first.stop();

  const second = await mqttServer({ dataDir: first.dataDir });
  const client = await second.connect(a, session);
  expect(client.connack.sessionPresent).toBe(true);
  await client.publish(TELEMETRY, '1', { ...once2, dup: true });
  expect(await client.ask({ cmd: 'pubrel', messageId: 9 })).toMatchObject({ cmd: 'pubcomp' });
  await client.publish(TELEMETRY, '2', once2);
  // The one will is the takeover's: a shutdown publishes none.
  expect(dataOf(await publishesOf(second.admin.as(admin.key)))).toEqual([1, 'gone', 2]);
});

it('forgets a session on a clean start, when it expires, and when an entity has too many', async () => {
  const { a } = await newFleet(server.admin);
  const visit = async (clientId: string, fields: object = {}) => {
    const client = await server.connect(a, { clientId, clean: false, ...fields });
    await client.ask({ cmd: 'disconnect', reasonCode: 0 });
    return client.connack.sessionPresent;
  };
  const brief = { version: 5, properties: { sessionExpiryInterval: 60 } };
  expect([await visit('x'), await visit('x'), await visit('x', { clean: true }), await visit('x')]).toEqual([
    false,
    true,
    false,
    false,
  ]);
  expect([await visit('y', brief), await visit('y', brief)]).toEqual([false, true]);
  server.advance(61_000);
  expect([await visit('y', brief), await visit('x')]).toEqual([false, true]);
  server.advance(1000);
  await Promise.all(Array.from({ length: 100 }, (_, index) => visit(`random-${index}`)));
  expect(await visit('x')).toBe(false);
});

it('keeps a silent device online for as long as it is connected', async () => {
  const { admin, a } = await newFleet(server.admin);
  const statusLater = async () => {
    server.advance(3_600_000);
    await server.appliance.messaging.upkeep.run();
    return (await admin.get(`/api/entities/${a.entity.id}`)).body.status;
  };
  const client = await server.connect(a);
  expect(await statusLater()).toBe('online');
  expect((await admin.get('/api/alerts')).body.alerts).toEqual([]);
  await client.ask({ cmd: 'disconnect' });
  expect(await statusLater()).toBe('offline');
});

it('stops reading from a client that reads no answers, and loses none of them', async () => {
  const { a } = await newFleet(server.admin);
  await a.patch('/api/entities/status-table', { text: 'x'.repeat(60_000) });
  const client = await server.connect(a);
  client.socket.pause();
  client.send(...Array.from({ length: 400 }, () => client.publication(`${ATTRIBUTES}/request/1`, '{}', { qos: 0 })));
  await (await server.connect(a)).publish(TELEMETRY, '1');
  expect(server.mqtt.readers.bufferedBytes).toBeGreaterThan(0);
  client.socket.resume();
  expect(await drain(client)).toHaveLength(400);
  expect(server.mqtt.readers.bufferedBytes).toBe(0);
});

it('lets no damaged packet fail a write', async () => {
  const { a } = await newFleet(server.admin);
  const properties = { topicAlias: 1, messageExpiryInterval: 9, userProperties: { a: 'b' } };
  const packets = [
    { cmd: 'subscribe', messageId: 1, subscriptions: [{ topic: '#', qos: 1 }] },
    { cmd: 'publish', topic: TELEMETRY, payload: '[{"ts":1,"values":{}}]', qos: 2, messageId: 2, properties },
    { cmd: 'pubrel', messageId: 2, reasonCode: 0 },
    { cmd: 'publish', topic: `${ATTRIBUTES}/request/1`, payload: '{"clientKeys":"a"}', qos: 1, messageId: 3 },
    { cmd: 'disconnect', reasonCode: 4, properties: { sessionExpiryInterval: 1 } },
  ];
  const sample = Buffer.concat(packets.map((packet) => encode(packet, 5)));
  await fc.assert(
    fc.asyncProperty(mutationsOf(sample), async (bytes) => {
      const client = await server.connect(a, { version: 5, properties: { sessionExpiryInterval: 9 } });
      client.socket.end(bytes);
      while (await client.next());
    }),
  );
  await (await server.connect(a)).publish(TELEMETRY, '1');
  expect(server.logs.filter((line) => line.includes('a request failed'))).toEqual([]);
});

it('gives the place of a connection without a key to a device, and times it out', async () => {
  const small = await mqttServer({ settings: { mqttMaxConnections: 2 } });
  const { a } = await newFleet(small.admin);
  const lurker = small.open();
  await once(lurker.socket, 'connect');
  const devices = [await small.connect(a), await small.connect(a)];
  expect(await lurker.next()).toBeUndefined();
  expect((await small.connect(a)).connack).toBeUndefined();
  for (const device of devices) expect(await device.publish(TELEMETRY, '1')).toMatchObject({ cmd: 'puback' });
  expect((await small.admin.get('/metrics')).text).toContain('sallyport_mqtt_connections 2');

  const impatient = await mqttServer({ settings: { headersTimeoutMs: 100 } });
  expect(await impatient.open().next()).toBeUndefined();
});

it('says that it is shutting down', async () => {
  const stopping = await mqttServer();
  const client = await stopping.connect((await newFleet(stopping.admin)).a, { version: 5 });
  await stopping.stop();
  expect(await drain(client)).toMatchObject([{ cmd: 'disconnect', reasonCode: 0x8b }]);
});
