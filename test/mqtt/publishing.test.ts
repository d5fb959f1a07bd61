import { describe, expect, it, vi } from 'vitest';
import { eventually } from '../support/client.js';
import { dataOf, newDevice, newFleet } from '../support/fleet.js';
import { ATTRIBUTES, drain, mqttServer, publishesOf, RPC, refusalsOf, TELEMETRY } from '../support/mqtt.js';

const server = await mqttServer();
const TOO_LARGE = JSON.stringify({ text: 'x'.repeat(70_000) });

async function connected(version = 4, plan?: object) {
  const fleet = await newFleet(server.admin, plan);
  return { ...fleet, client: await server.connect(fleet.a, { version }) };
}

describe.each([4, 5])('protocol version %i', (version) => {
  it('stores telemetry in each of its forms, digit for digit', async () => {
    const { admin, client } = await connected(version);
    for (const payload of [
      '{ "serial": 1234567890123456789, "temp": 21.50 }',
      '{"ts": 1700000000123, "values": {"temp": 1}, "metadata": {"publishedTs": 1}}',
      '[{"ts": "1700000001000", "values": {"temp": 2}}, {"temp": 3}]',
      '{"ts": "2023-11-14 22:13:22", "values": {"temp": 4}, "unit": "C"}',
      '{temperature:25}',
      '\ufeff{"temp": 5}',
      Buffer.from('\ufeff{"temp": 6}\r\n', 'utf16le'),
      '{"temp": nan}',
    ]) {
      expect(await client.publish(TELEMETRY, payload)).toMatchObject({ cmd: 'puback' });
    }
    const [, ...stored] = await publishesOf(admin);
    expect(dataOf(stored)).toEqual([
      { temp: 1 },
      { temp: 2 },
      { temp: 3 },
      { ts: '2023-11-14 22:13:22', values: { temp: 4 }, unit: 'C' },
      { temperature: 25 },
      { temp: 5 },
      { temp: 6 },
      '{"temp": nan}',
    ]);
    expect(stored.slice(0, 4).map(({ timestamp }) => timestamp)).toEqual([
      '2023-11-14T22:13:20.123Z',
      '2023-11-14T22:13:21.000Z',
      stored[2].received_at,
      '2023-11-14T22:13:22Z',
    ]);
    const { alerts } = (await admin.get('/api/alerts')).body;
    expect(alerts).toMatchObject([{ count: 1, message: expect.stringContaining('is not JSON') }]);
    const { text } = await admin.get('/api/entities/messages?limit=100');
    expect(text).toContain('{"serial":1234567890123456789,"temp":21.50}');
  });

  it('tags any other publish with its topic, and routes it by that tag', async () => {
    const { admin, b, client } = await connected(version);
    await admin.create('/api/fanouts', { name: 'doors', tags: ['hall/door'], entities: ['b'] });
    await client.publish('hall/door', 'open', { retain: true });
    await client.publish('hall/temp', '21.5');
    await client.publish('hall/frame', Buffer.from([0xff, 0, 1]));
    await client.publish('hall/ping', '');
    await client.publish(`${RPC}/response/999999`, '{"late":true}');
    expect((await publishesOf(admin)).map(({ tags, data }) => [tags, data])).toEqual([
      [['hall/door'], 'open'],
      [['hall/temp'], 21.5],
      [['hall/frame', 'base64'], '/wAB'],
      [['hall/ping'], ''],
      [[`${RPC}/response/999999`], { late: true }],
    ]);
    expect(dataOf(await b.check())).toEqual(['open']);
  });

  it('acknowledges a flood in order, and stores all of it', async () => {
    const { admin, client } = await connected(version);
    const packets = Array.from({ length: 9000 }, (_, index) => client.publication(TELEMETRY, `{"n":${index}}`));
    client.send(...packets);
    expect((await drain(client)).map(({ messageId }) => messageId)).toEqual(packets.map(({ messageId }) => messageId));
    expect((await admin.get('/api/account/data-usage')).body.messages).toBe(9000);
  });

  it('acknowledges nothing of a commit that fails', async () => {
    const { admin, client } = await connected(version);
    const { store } = server.appliance;
    const run = store.run.bind(store);
    const failing = vi.spyOn(store, 'run').mockImplementation((sql, ...parameters) => {
      if (sql === 'COMMIT') throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
      return run(sql, ...parameters);
    });
    const answer = await client.publish(TELEMETRY, '{"n":1}').finally(() => failing.mockRestore());
    expect(answer?.reasonCode).toBe(version === 5 ? 0x89 : undefined);
    expect(await client.next()).toBeUndefined();
    expect(await publishesOf(admin)).toEqual([]);
  });

  it('refuses an oversized packet from its header', async () => {
    const { admin, client } = await connected(version);
    client.socket.write(Buffer.from([0x32, 0xff, 0xff, 0xff, 0x7f]));
    expect((await client.next())?.reasonCode).toBe(version === 5 ? 0x95 : undefined);
    expect(await refusalsOf(admin)).toMatchObject([{ details: { code: 'packet_too_large' } }]);
  });
});

it('stores what a client sent at QoS 0 before it hung up', async () => {
  const { admin, a } = await newFleet(server.admin);
  const client = server.open();
  const connect = { cmd: 'connect', clientId: 'hasty', username: a.key } as const;
  client.send(connect, client.publication(TELEMETRY, '{"n":1}', { qos: 0 }), { cmd: 'disconnect' });
  client.socket.end();
  await eventually(async () => (await publishesOf(admin)).length === 1);
});

it('holds a publish against the service, as over HTTP', async () => {
  const admin = await server.admin.newAccount();
  await admin.create('/api/services', { name: 'motors', actions: [{ name: 'whole', requiredFields: ['temp'] }] });
  const client = await server.connect(await newDevice(admin, 'motor', { service: 'motors' }));
  await client.publish(TELEMETRY, '[{"ts":1,"values":{"temp":1}},{"rpm":2}]');
  expect((await publishesOf(admin)).map((message) => message.validation_status)).toEqual(['passed', 'failed']);
});

it('tells an MQTT 5 client why a message is refused, and goes on', async () => {
  const { admin, client } = await connected(5);
  for (const [topic, payload, reasonCode, words] of [
    [TELEMETRY, TOO_LARGE, 0x97, 'the limit for one message is 64 KB'],
    [TELEMETRY, '[{"n":1},{"ts":"soon","values":{}}]', 0x99, 'ts: must be'],
    [TELEMETRY, '{"ts":1e30,"values":{}}', 0x99, 'ts: must be'],
    [TELEMETRY, `[${Array(1001).fill('{}')}]`, 0x99, 'at most 1000'],
    [ATTRIBUTES, '[1]', 0x99, 'must be a JSON object'],
    ['deep', `${'['.repeat(100)}${']'.repeat(100)}`, 0x99, 'nests deeper'],
    ['t'.repeat(201), '1', 0x99, 'at most 200'],
  ] as const) {
    const properties = { reasonString: expect.stringContaining(words) };
    expect(await client.publish(topic, payload)).toMatchObject({ cmd: 'puback', reasonCode, properties });
  }
  expect(await client.publish(TELEMETRY, TOO_LARGE, { qos: 2 })).toMatchObject({ cmd: 'pubrec', reasonCode: 0x97 });
  expect(await client.publish(TELEMETRY, '{"n":2}')).toMatchObject({ reasonCode: 0 });
  expect(dataOf(await publishesOf(admin))).toEqual([{ n: 2 }]);
});

it('never acknowledges what it refuses to a 3.1.1 client, and lets later messages past a resend', async () => {
  const { admin, a, client } = await connected();
  client.send(...['1', TOO_LARGE, '2'].map((payload) => client.publication(TELEMETRY, payload)));
  expect(await drain(client)).toMatchObject([{ messageId: 1 }]);
  expect(client.socket.closed).toBe(true);
  expect(await refusalsOf(admin)).toMatchObject([
    { entityName: 'a', details: { code: 'too_large', topic: TELEMETRY } },
  ]);

  const again = await server.connect(a);
  again.send(...[TOO_LARGE, 'x'.repeat(3e6), '2'].map((text) => again.publication(TELEMETRY, text, { dup: true })));
  expect(await drain(again)).toMatchObject([{ cmd: 'puback', messageId: 3 }]);
  expect(dataOf(await publishesOf(admin))).toEqual([1, 2]);
});

it('slows a client down to the rate of its plan, and still answers its pings', async () => {
  const { admin, client } = await connected(4, { messagingRequestsPerSecond: 3, publishesPerMinute: 5 });
  client.send(...[1, 2, 3, 4, 5].map((n) => client.publication(TELEMETRY, String(n))));
  for (const messageId of [1, 2, 3]) expect(await client.next()).toMatchObject({ messageId });
  expect(await client.ask({ cmd: 'pingreq' })).toMatchObject({ cmd: 'pingresp' });
  expect(await drain(client)).toHaveLength(2);
  expect(dataOf(await publishesOf(admin))).toEqual([1, 2, 3, 4, 5]);
});

it('stops at the monthly data limit', async () => {
  const { client } = await connected(5, { monthlyDataMb: 0 });
  expect(await client.publish(TELEMETRY, '1')).toMatchObject({ reasonCode: 0x97 });
});

it('stores a list whole although it passes the monthly limit', async () => {
  const { admin, client } = await connected(5, { monthlyDataMb: 1 });
  const list = JSON.stringify(Array(20).fill({ text: 'x'.repeat(60_000) }));
  expect((await client.publish(TELEMETRY, list)).reasonCode ?? 0).toBe(0);
  expect(await client.publish(TELEMETRY, list)).toMatchObject({ reasonCode: 0x97 });
  expect(await publishesOf(admin)).toHaveLength(20);
});

it('makes a 3.1.1 client offer again what a limit refused, and publishes no will for that', async () => {
  const own = await mqttServer();
  const { admin, a } = await newFleet(own.admin, { monthlyDataMb: 0 });
  const client = await own.connect(a, { will: { topic: ATTRIBUTES, payload: '{"gone":true}' } });
  client.send(client.publication(TELEMETRY, '1', { dup: true }));
  expect([await drain(client), client.socket.closed]).toEqual([[], false]);
  own.advance(5 * 60_000);
  expect(await client.next()).toBeUndefined();
  expect((await admin.get(`/api/entities/${a.entity.id}/status-table`)).body.statusTable).toEqual({});
});

it('reads a ts in any unit, and leaves strings alone beside bare keys', async () => {
  const { admin, client } = await connected();
  const time = Math.floor(Date.now() / 1000) * 1000 - 3_600_000 + 500;
  const uptime = 1_200_000_000;
  for (const ts of [time / 1000, `"${time / 1000}"`, time, `${time}000`, `${time}000000`, uptime]) {
    await client.publish(TELEMETRY, `{ts:${ts},\n values:{note:"a,b:{c:\\""}}`);
  }
  const stored = await publishesOf(admin);
  expect(stored.map(({ timestamp }) => Date.parse(timestamp))).toEqual([...Array(5).fill(time), uptime]);
  expect(stored[0].data).toEqual({ note: 'a,b:{c:"' });
});

it('follows topic aliases, and ends a connection that uses an unknown one', async () => {
  const { admin, client } = await connected(5);
  await client.publish('hall/temp', '1', { properties: { topicAlias: 7 } });
  await client.publish('', '2', { properties: { topicAlias: 7 } });
  const answer = await client.publish('', '3', { properties: { topicAlias: 8 } });
  expect(answer).toMatchObject({ cmd: 'disconnect', reasonCode: 0x94 });
  expect((await publishesOf(admin)).map(({ tags }) => tags[0])).toEqual(['hall/temp', 'hall/temp']);
});

it('answers the request for session limits, and stores any other call', async () => {
  const { admin, client } = await connected(5, { messagingRequestsPerSecond: 50, maxMessageKb: 5 });
  const limits = await client.publish(`${RPC}/request/1`, '{"method":"getSessionLimits"}', { qos: 0 });
  expect(limits.topic).toBe(`${RPC}/response/1`);
  expect(JSON.parse(limits.payload)).toMatchObject({ maxPayloadSize: 5120, rateLimits: { messages: '50:1' } });
  await client.publish(`${RPC}/request/2`, '{"method":"getTime"}');
  expect(dataOf(await publishesOf(admin))).toEqual([{ method: 'getTime' }]);
});
