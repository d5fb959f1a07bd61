import { expect, it } from 'vitest';
import { dataOf, newDevice, newFleet, publish } from '../support/fleet.js';
import { ATTRIBUTES, drain, mqttServer, RPC, refusalsOf, TELEMETRY } from '../support/mqtt.js';

const server = await mqttServer();
const COMMANDS = `${RPC}/request/+`;
const textsOf = (packets: any[]) => packets.map(({ payload }) => String(payload));
const toB = (...values: unknown[]) => values.map((data) => publish(data, { dest: 'b' }));

it.each([4, 5])('keeps a message in the inbox until its PUBACK, in version %i', async (version) => {
  const { a, b } = await newFleet(server.admin);
  const session = { version, clientId: 'b', clean: false, properties: { sessionExpiryInterval: 60 } };
  await a.batch(toB({ method: 'open' }));
  const client = await server.connect(b, session);
  expect(await client.subscribe(COMMANDS, 2)).toMatchObject({ granted: [1] });
  await a.batch(toB(2, 3));
  const [first, second, third] = await drain(client);
  expect(textsOf([first, second, third])).toEqual(['{"method":"open"}', '2', '3']);
  client.send({ cmd: 'puback', messageId: first.messageId, reasonCode: 0 });
  await drain(client);
  client.socket.destroy();

  const resumed = await server.connect(b, session);
  expect(resumed.connack.sessionPresent).toBe(true);
  expect(await resumed.next()).toMatchObject({ topic: second.topic, messageId: second.messageId, dup: true });
  resumed.send({ cmd: 'puback', messageId: second.messageId, reasonCode: 0 });
  await drain(resumed);
  expect(dataOf(await b.check())).toEqual([3]);
});

it('sends a command once at QoS 0, and leaves it in the inbox', async () => {
  const { a, b } = await newFleet(server.admin);
  await a.batch(toB(...Array(40).keys()));
  const client = await server.connect(b);
  await client.subscribe(COMMANDS, 0);
  for (let n = 0; n < 40; n++) expect(await client.next()).toMatchObject({ qos: 0, payload: Buffer.from(`${n}`) });
  await a.batch(toB('new'));
  const later = await server.connect(b);
  await later.subscribe(COMMANDS, 0);
  await a.batch(toB('newer'));
  expect(textsOf(await drain(later)).filter((text) => !text.startsWith('"new'))).toEqual([]);
  expect(await b.check()).toHaveLength(42);
});

it("keeps to the client's receive maximum and packet size, and keeps what the client refuses", async () => {
  const { admin, a, b } = await newFleet(server.admin);
  await a.batch(toB('x'.repeat(300), 1, 2, 3));
  const client = await server.connect(b, { version: 5, properties: { receiveMaximum: 2, maximumPacketSize: 200 } });
  await client.subscribe('#');
  const sent = [await client.next(), await client.next(), ...(await drain(client))];
  expect(textsOf(sent)).toEqual(['1', '2']);
  client.send({ cmd: 'puback', messageId: sent[0].messageId, reasonCode: 0x80 });
  expect(await client.ask({ cmd: 'puback', messageId: sent[1].messageId, reasonCode: 0 })).toMatchObject({ qos: 1 });
  await drain(client);
  expect(dataOf(await b.check()).slice(1)).toEqual([1, 3]);
  expect(await refusalsOf(admin)).toMatchObject([{ details: { code: 'too_large_for_device' } }]);
});

it("records the device's answer", async () => {
  const { admin, b } = await newFleet(server.admin);
  const client = await server.connect(b);
  await client.subscribe(COMMANDS);
  await admin.post('/api/messages', { dest: 'b', data: { method: 'open' } });
  const { topic, messageId } = await client.next();
  client.send({ cmd: 'puback', messageId });
  expect(await client.publish(topic.replace('request', 'response'), 'true')).toMatchObject({ cmd: 'puback' });
  const sql = 'SELECT data FROM answers WHERE message_seq = ?';
  expect(server.appliance.store.get(sql, Number(topic.split('/').pop()))).toEqual({ data: 'true' });
});

it("shows no other device's messages, whatever the filter", async () => {
  const { admin, a, b } = await newFleet(server.admin);
  const [listener, talker] = [await server.connect(a, { version: 5 }), await server.connect(b)];
  const filters = ['#', '+/#', TELEMETRY, 'hall/+', '$share/all/#', 'a/#/b', 'a+'];
  const subscriptions = filters.map((topic) => ({ topic, qos: 1 }));
  const { granted } = await listener.ask({ cmd: 'subscribe', messageId: 1, subscriptions });
  expect(granted).toEqual([1, 1, 1, 1, 0x9e, 0x8f, 0x8f]);
  for (const topic of [TELEMETRY, ATTRIBUTES, 'hall/temp', `${RPC}/request/1`]) await talker.publish(topic, '{"n":1}');
  await admin.post('/api/messages', { dest: 'b', data: 'for b' });
  await admin.patch(`/api/entities/${b.entity.id}/status-table`, { n: 2 });
  expect(await drain(listener)).toEqual([]);
});

it('updates and reads the state, and tells of the changes that others make', async () => {
  const { admin, a } = await newFleet(server.admin);
  const client = await server.connect(a);
  await client.subscribe(ATTRIBUTES);
  expect(await client.publish(ATTRIBUTES, '{"firmware":"2.4","serial":1234567890123456789}')).toMatchObject({
    cmd: 'puback',
  });
  const table = `/api/entities/${a.entity.id}/status-table`;
  await admin.patch(table, { target: 20, firmware: '2.4' });
  expect(textsOf([await client.next()])).toEqual(['{"target":20}']);

  const request = (payload: string) => client.publish(`${ATTRIBUTES}/request/7`, payload, { qos: 0 });
  const some = await request('{"clientKeys":"serial, absent","sharedKeys":"target"}');
  expect(some.topic).toBe(`${ATTRIBUTES}/response/7`);
  expect(String(some.payload)).toBe('{"client":{"serial":1234567890123456789},"shared":{"target":20}}');
  expect(Object.keys(JSON.parse((await request('')).payload).shared)).toEqual(['firmware', 'serial', 'target']);

  await admin.put(table, { target: 21, firmware: '2.4' });
  expect(textsOf([await client.next(), await client.next()])).toEqual(['{"target":21}', '{"deleted":["serial"]}']);
});

it("holds a device to its role's permissions", async () => {
  const admin = await server.admin.newAccount();
  await admin.create('/api/roles', { name: 'sends', permissions: ['entity:WriteMessages'] });
  await admin.create('/api/roles', { name: 'reads', permissions: ['entity:CheckMessages'] });
  const sender = await server.connect(await newDevice(admin, 'sender', { role: 'sends' }), { version: 5 });
  expect(await sender.subscribe('#')).toMatchObject({ granted: [0x87] });
  expect(await sender.publish(`${ATTRIBUTES}/request/1`, '{}')).toMatchObject({ reasonCode: 0x87 });
  const reader = await server.connect(await newDevice(admin, 'reader', { role: 'reads' }), { version: 5 });
  expect(await reader.publish(TELEMETRY, '{}')).toMatchObject({ reasonCode: 0x87 });
});
