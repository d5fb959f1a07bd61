import { describe, expect, it } from 'vitest';
import { DAY_MS, KB, MINUTE_MS } from '../../src/base/units.js';
import { dataOf, HEARTBEAT, newDevice, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const fleet = (plan?: string | object) => newFleet(server.admin, plan);
const STATE = '/api/entities/status-table';

describe('one message', () => {
  it('is answered in the form of its route', async () => {
    const { admin, a } = await fleet();
    const single = await a.message(publish({ t: 1 }));
    expect(single.body).toEqual({ code: 200, content: expect.any(String) });
    expect(await a.message(HEARTBEAT)).toMatchObject({ status: 200, text: '' });
    expect((await a.batch(publish(2))).body).toEqual({ status: 'accepted' });
    const { body } = await a.batch(publish(3, { context: { wait: true } }));
    expect(body).toMatchObject({ result: { id: body.message_id, actionResult: { valid: true } } });
    expect((await admin.get(`/api/entities/messages/${single.body.content}`)).body).toMatchObject({
      data: { t: 1 },
      source: `${admin.accountId}:local:entity:a`,
      validation_status: 'skipped',
    });
  });

  it.each([
    ['', 'needs a JSON body'],
    ['{"msg_type":', 'not valid JSON'],
    ['null', 'must be a JSON object'],
    [{ data: {} }, 'msg_type: is required'],
    [{ msg_type: 'alert', data: {} }, 'heartbeat, publish, state_new, state_update, client_cmd_resp'],
    [{ msg_type: 'publish' }, 'data: is required'],
    [{ msg_type: 'state_new', data: [] }, 'must be an object'],
    [publish(1, { dest: 'nobody' }), 'no entity "nobody"'],
    [publish(1, { timestamp: '2031-02-30T00:00:00Z' }), 'timestamp'],
    [publish(1, { context: { tags: [...'abcdefghijk'] } }), 'at most 10 tags'],
  ])('refuses %j', async (message, reason) => {
    const { a } = await fleet();
    const { status, body } = await a.message(message);
    expect(status).toBe(400);
    expect(body).toMatchObject({ reason: expect.stringContaining(reason), error: body.reason, message: body.reason });
  });

  it.each([{ ...HEARTBEAT.data, mem_total: -1 }, { mem_free: 1 }])('refuses the heartbeat %j', async (data) => {
    const { a } = await fleet();
    const text = 'Heartbeat message validation failed';
    expect(await a.message({ msg_type: 'heartbeat', data })).toMatchObject({
      status: 400,
      body: { error: text, reason: text, message: expect.stringContaining(`${text}: mem_total`) },
    });
  });

  it('keeps every digit, in the inbox, the history, the state and an export', async () => {
    const { admin, a, b } = await fleet();
    const data = '{"n":9223372036854775807,"x":1.10,"big":1e400,"s":"a \\" ,}"}';
    await a.batch(`[ {"dest": "b", "msg_type": "publish",\n "data": ${data.replaceAll('":', '": ')} } ]`);
    await a.message(`{"msg_type":"state_update","data":${data}}`);
    await a.patch(STATE, { x: 2 });
    expect((await b.get('/api/entities/check_messages')).text).toContain(data);
    expect((await admin.get('/api/entities/messages')).text).toContain(data);
    expect((await admin.get('/api/messages/export?format=json')).text).toContain(data);
    expect((await a.get(STATE)).text).toContain(data.replace('1.10', '2'));
  });

  it('may be exactly as large as the plan allows, counted in bytes', async () => {
    const { a } = await fleet('free');
    const text = 'é'.repeat((5 * KB - 2) / 2);
    expect((await a.message(publish(text))).status).toBe(200);
    expect((await a.message(publish(`${text}x`))).status).toBe(413);
    expect((await a.patch(STATE, { text })).status).toBe(413);
  });
});

describe('a batch', () => {
  it('skips each bad element and keeps the rest', async () => {
    const { a, b } = await fleet('free');
    const deep = JSON.parse('['.repeat(100) + ']'.repeat(100));
    const bad = [
      { msg_type: 'heartbeat', data: {} },
      7,
      publish('x'.repeat(6 * KB)),
      publish(0, { dest: 'z' }),
      publish(deep),
    ];
    const { body } = await a.batch([publish(1, { dest: 'b' }), ...bad, HEARTBEAT, publish(2, { dest: 'b' })]);
    expect(body).toMatchObject({ status: 'accepted', accepted: 3, message_ids: { length: 3 } });
    expect(body.unauthorized.map(({ index }: any) => index)).toEqual([1, 2, 3, 4, 5]);
    expect(dataOf(await b.check())).toEqual([1, 2]);
    expect((await a.batch([])).body.accepted).toBe(0);
    expect((await a.batch(Array(1000).fill(publish(1)))).body.accepted).toBe(1000);
    expect((await a.batch(Array(1001).fill(publish(1)))).status).toBe(400);
  });

  it('is applied in order whatever the device clock says, and both times are kept', async () => {
    const { admin, a, b } = await fleet();
    const times = [
      '1999-01-01T00:00:00Z',
      '1999-01-01T00:00:00Z',
      '2099-01-01T00:00:00.123456+02:00',
      '1970-01-01T00:00:00Z',
    ];
    await a.batch(times.map((timestamp, n) => publish(n, { timestamp, dest: 'b' })));
    await a.batch(times.map((timestamp, n) => ({ msg_type: 'state_update', data: { n }, timestamp })));
    const inbox = await b.check();
    expect(inbox.map(({ timestamp }) => timestamp)).toEqual(times);
    expect(Math.abs(Date.parse(inbox[0].received_at) - server.appliance.clock())).toBeLessThan(5 * MINUTE_MS);
    expect(dataOf((await admin.get('/api/entities/messages')).body.messages)).toEqual([3, 2, 1, 0]);
    expect((await a.get(STATE)).body).toEqual({ statusTable: { n: 3 } });
  });
});

describe('state', () => {
  it('merges top-level keys whole, the first time as every later one', async () => {
    const { admin, a, b } = await fleet();
    expect((await a.get(STATE)).body).toEqual({ statusTable: {} });
    const first = { gone: null, nested: { x: 1, y: null } };
    expect((await a.patch(STATE, first)).body).toEqual({ statusTable: first });
    await b.message({ msg_type: 'state_update', data: first });
    expect((await b.get(STATE)).body).toEqual({ statusTable: first });
    await a.message('{"msg_type":"state_update","data":{"nested":{"z":1},"__proto__":1}}');
    expect((await a.get(STATE)).text).toBe('{"statusTable":{"gone":null,"nested":{"z":1},"__proto__":1}}');
    expect((await a.put(STATE, { only: 1 })).body).toEqual({ statusTable: { only: 1 } });
    await a.message({ msg_type: 'state_new', data: { fresh: true } });
    await admin.patch(`/api/entities/${a.entity.id}/status-table`, { wanted: 2 });
    expect((await admin.get(`/api/entities/${a.entity.id}/status-table`)).body.statusTable).toEqual({
      fresh: true,
      wanted: 2,
    });
    expect((await a.put(STATE, [])).status).toBe(400);
  });

  it('loses no key when merges race, and cannot grow without end', async () => {
    const { a } = await fleet();
    await Promise.all(Array.from({ length: 30 }, (_, n) => a.patch(STATE, { [`k${n}`]: n })));
    expect(Object.keys((await a.get(STATE)).body.statusTable)).toHaveLength(30);
    const large = [...'vwxyz'].map((key) => ({ msg_type: 'state_update', data: { [key]: 'x'.repeat(60 * KB) } }));
    expect((await a.batch(large)).body.unauthorized).toMatchObject([{ index: 4, code: 'too_large' }]);
  });
});

describe('history', () => {
  it('lists only publishes, a page at a time', async () => {
    const { admin, a, b } = await fleet();
    await a.batch([...Array(12).keys()].map((n) => publish(n)));
    await a.batch([
      HEARTBEAT,
      { msg_type: 'state_new', data: {} },
      { msg_type: 'client_cmd_resp', data: {}, dest: 'b' },
    ]);
    const first = (await admin.get('/api/entities/messages')).body;
    expect(first).toMatchObject({ messages: { length: 10 }, next_cursor: 10 });
    expect((await admin.get('/api/entities/messages?offset=10&limit=2')).body).toMatchObject({
      messages: [{ data: 1 }, { data: 0 }],
      next_cursor: null,
    });
    expect(await b.check()).toMatchObject([{ msg_type: 'client_cmd_resp' }]);
    const responses = await admin.get(`/api/entities/${b.entity.id}/messages?msg_type=client_cmd_resp`);
    expect(responses.body.messages).toHaveLength(1);
  });

  it('searches by time, tags and entity, also one that was renamed or deleted', async () => {
    const { admin, a, b } = await fleet();
    await a.message(publish(1, { timestamp: '2020-01-01 10:00:00', context: { tags: ['x'] } }));
    await a.message(publish(2, { timestamp: '2020-01-02T10:00:00+0100', dest: 'b', context: { tags: ['y', 'z'] } }));
    await b.message(publish(3, { dest: 'b' }));
    const search = async (body?: object) =>
      dataOf((await admin.post('/api/entities/messages/search', body)).body.messages);
    expect(await search()).toEqual([3, 2, 1]);
    expect(await search({ from: '2020-01-02', to: '2020-01-02' })).toEqual([2]);
    expect(await search({ to: '2020-01-01T10:00:00Z' })).toEqual([1]);
    expect(await search({ from: '2021-01-01', time_field: 'received_at' })).toEqual([3, 2, 1]);
    expect(await search({ tags: ['x', 'z'] })).toEqual([2, 1]);
    expect(await search({ entity_name: 'b', tags: ['y'] })).toEqual([2]);
    expect(await search({ entity_name: 'nobody' })).toEqual([]);
    await admin.patch(`/api/entities/${a.entity.id}`, { name: 'renamed' });
    await admin.delete(`/api/entities/${b.entity.id}`);
    expect(await search({ entity_name: 'renamed' })).toEqual([2, 1]);
    expect(await search({ entity_name: 'b' })).toEqual([3, 2]);
    expect((await admin.post('/api/entities/messages/search', { from: 'today' })).status).toBe(400);
  });

  it("needs its own permission, and never shows another's state or another account", async () => {
    const { admin, a } = await fleet();
    const published = (await a.message(publish(1))).body.content;
    const state = (await a.message({ msg_type: 'state_new', data: { pin: 1 } })).body.content;
    expect((await a.get('/api/entities/messages')).status).toBe(403);
    expect((await a.get(`/api/entities/messages/${published}`)).status).toBe(403);
    const reader = await newDevice(admin, 'reader', { role: 'entity-history' });
    expect((await reader.get(`/api/entities/messages/${published}`)).status).toBe(200);
    expect((await reader.get(`/api/entities/messages/${state}`)).status).toBe(404);
    expect((await server.admin.get(`/api/entities/messages/${published}`)).status).toBe(404);
    expect((await server.admin.get(`/api/entities/messages?entity_name=${a.entity.id}`)).body.messages).toEqual([]);
  });
});

describe('limits', () => {
  it('counts requests for each key', async () => {
    const { a, b } = await fleet({ publishesPerMinute: 2, checksPerMinute: 1 });
    const answers = [await a.message(publish(1)), await a.batch([]), await a.message(publish(1))];
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 429]);
    expect(answers[2]?.headers.get('retry-after')).toMatch(/^\d+$/);
    expect((await b.message(publish(1))).status).toBe(200);
    await a.check();
    expect((await a.get('/api/entities/check_messages')).status).toBe(429);
    const stopped = await fleet({ messagingRequestsPerSecond: 0 });
    expect((await stopped.a.get(STATE)).body.reason).toContain('a second');
  });

  it('warns at 80% and 100% of the monthly data, and then pauses only publishes', async () => {
    const { admin, a } = await fleet({ monthlyDataMb: 10 / 1024 });
    const kilobyte = publish('x'.repeat(KB - 2));
    const warnings = async () =>
      (await admin.get('/api/alerts?type=data_limit')).body.alerts.map(({ details }: any) => details.percent);
    await a.batch(Array(7).fill(kilobyte));
    expect(await warnings()).toEqual([]);
    await a.message(kilobyte);
    expect(await warnings()).toEqual([80]);
    expect((await a.batch(Array(3).fill(kilobyte))).body.unauthorized).toMatchObject([{ index: 2 }]);
    const paused = await a.message(publish(1));
    expect([paused.status, paused.body.code, paused.headers.has('retry-after')]).toEqual([
      429,
      'data_limit_reached',
      true,
    ]);
    const others = [HEARTBEAT, { msg_type: 'client_cmd_resp', data: {} }, { msg_type: 'state_update', data: {} }];
    expect((await a.batch(others)).body.accepted).toBe(3);
    expect(await warnings()).toEqual([100, 80]);
    const { body } = await admin.get('/api/account/data-usage?days=2');
    expect(body).toMatchObject({ status: 'paused', messages: 12, limitBytes: 10 * KB, days: [{}, { messages: 12 }] });
    server.advance(32 * DAY_MS);
    expect((await a.message(publish(1))).status).toBe(200);
  });
});
