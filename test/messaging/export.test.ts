import { statSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { DAY_MS, KB, MB } from '../../src/base/units.js';
import { databasePath } from '../../src/store/store.js';
import { dataOf, fetchAs, HEARTBEAT, newDevice, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const csv = (text: string): any[] => parse(text, { columns: true });

describe('an export', () => {
  it('has the same rows as CSV and as JSON, and only publishes', async () => {
    const { admin, a, b } = await newFleet(server.admin);
    expect((await admin.get('/api/messages/export?format=json')).body).toEqual([]);
    const data = { text: 'a,"b"\r\nc; 🙂' };
    await a.batch([publish(data, { dest: 'b', context: { tags: ['x,y'] } }), publish(-5), HEARTBEAT]);
    await b.batch([
      { msg_type: 'client_cmd_resp', data: {} },
      { msg_type: 'state_new', data: {} },
    ]);
    const answer = await admin.get('/api/messages/export');
    expect(answer.headers.get('content-disposition')).toMatch(/^attachment; filename="messages-.*\.csv"$/);
    expect(answer.text).toMatch(/^id,source,destination,msgType,data,tags,timestamp\r\n/);
    const [newest, oldest, ...rest] = csv(answer.text);
    expect([newest.data, newest.destination, rest]).toEqual(["'-5", '', []]);
    expect((await admin.get('/api/messages/export?format=json&entity_name=b')).body).toEqual([
      { ...oldest, destination: b.entity.resourcePath, msgType: 'publish', data, tags: ['x,y'] },
    ]);
    expect(JSON.parse(oldest.data)).toEqual(data);
    expect((await admin.get('/api/messages/export?format=xml')).status).toBe(400);
    expect((await a.get('/api/messages/export')).status).toBe(403);
  });

  it('has no formula for a spreadsheet that splits on semicolons', async () => {
    const { admin, a } = await newFleet(server.admin);
    const data = { note: 'x;=1+1; @y;z' };
    await a.message(publish(data, { context: { tags: [';+1'] } }));
    const { text } = await admin.get('/api/messages/export');
    expect(text).not.toMatch(/;\s*[=+@]/);
    expect(csv(text).map((row) => [JSON.parse(row.data), JSON.parse(row.tags)])).toEqual([[data, [';+1']]]);
  });

  it('has no formula after a semicolon in a name', async () => {
    const admin = await server.admin.newAccount();
    await (await newDevice(admin, 'x;=1+1;y')).message(publish(1));
    const [messages, audit] = [await admin.get('/api/messages/export'), await admin.get('/api/audit-log/export')];
    expect(messages.text + audit.text).not.toContain(';=');
    expect(csv(messages.text)[0].source).toMatch(/:entity:x;'=1\+1;y$/);
  });

  it('keeps every digit of a number', async () => {
    const { admin, a } = await newFleet(server.admin);
    const numbers = ['9007199254740993123', '0.10000000000000000000010', '1E+400', '[-0,1.0]'];
    for (const data of numbers) await a.post('/api/entities/message', `{"msg_type":"publish","data":${data}}`);
    const { text } = await admin.get('/api/messages/export');
    expect(csv(text).map(({ data }) => data)).toEqual(numbers.toReversed());
  });

  it('of the audit log keeps formulas as text, records itself, and needs the plan', async () => {
    const admin = await server.admin.newAccount();
    const names = ['=1+1', '+1', '-1', '@SUM(A1), "x"'];
    for (const name of names) await newDevice(admin, name);
    const { text } = await admin.get('/api/audit-log/export?resourceType=entity&action=create');
    expect(text).toMatch(/^id,action,resourceType,resourceId,resourceName,userEmail,timestamp,details\r\n/);
    expect(csv(text).map(({ resourceName }) => resourceName)).toEqual(names.map((name) => `'${name}`).reverse());
    const { body } = await admin.get('/api/audit-log/export?format=json');
    const exported = { action: 'export', resourceType: 'audit_log', userEmail: null };
    expect(body.slice(0, 3)).toMatchObject([exported, exported, { resourceName: names[3] }]);
    const free = await server.admin.newAccount('free');
    expect((await free.get('/api/audit-log/export')).body.code).toBe('plan_required');
  });

  it('gives a slow reader each older row once, while writes go on', async () => {
    const { admin, a } = await newFleet(server.admin);
    const fill = (from: number) =>
      a.batch(Array.from({ length: 1000 }, (_, n) => publish([from + n, 'x'.repeat(4 * KB)])));
    for (const from of [0, 1000, 2000, 3000]) await fill(from);
    const reader = (await fetchAs(admin, '/api/messages/export?format=json')).body!.getReader();
    const chunks: Uint8Array[] = [];
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      if (chunks.push(read.value) % 50 === 3) expect((await a.message(publish([-1]))).status).toBe(200);
    }
    const numbers = dataOf(JSON.parse(String(Buffer.concat(chunks)))).map(([n]) => n);
    expect(numbers).toEqual([...Array(4000).keys()].reverse());
  });
});

describe('retention', () => {
  async function age(settings: Record<string, number>) {
    const aged = await testServer({ settings });
    const { admin, a, b } = await newFleet(aged.admin);
    await a.batch([publish('waiting', { dest: 'b' }), publish('taken', { dest: 'a' }), HEARTBEAT]);
    await a.check();
    await admin.scan('hello');
    for (const _batch of [1, 2, 3]) await a.batch(Array(900).fill(publish('x'.repeat(2 * KB))));
    await aged.appliance.store.checkpoint();
    const size = () => statSync(databasePath(aged.dataDir)).size;
    const before = size();
    aged.advance(8 * DAY_MS);
    await a.batch([publish('young'), HEARTBEAT]);
    await aged.appliance.retention.run();
    const total = async (path: string) => (await admin.get(path)).body.total;
    const paths = [`/api/entities/${a.entity.id}/heartbeats`, '/api/account/history', '/api/audit-log'];
    const messages = dataOf((await admin.get('/api/messages/export?format=json')).body);
    return { b, messages, totals: await Promise.all(paths.map(total)), freed: before - size() };
  }

  it('prunes only heartbeats by default', async () => {
    expect(await age({})).toMatchObject({ messages: { length: 2703 }, totals: [1, 1, 2] });
  });

  it('prunes what is old and not waiting, and the file shrinks', async () => {
    const settings = {
      messageRetentionDays: 7,
      scanRetentionDays: 7,
      auditRetentionDays: 7,
      heartbeatRetentionDays: 0,
    };
    const { b, freed, ...left } = await age(settings);
    expect(left).toEqual({ messages: ['young', 'waiting'], totals: [2, 0, 0] });
    expect(freed).toBeGreaterThan(5 * MB);
    expect(dataOf(await b.check())).toEqual(['waiting']);
  });
});
