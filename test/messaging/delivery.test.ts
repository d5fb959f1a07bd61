import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../src/base/units.js';
import { dataOf, fetchAs, newDevice, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const fleet = () => newFleet(server.admin);
const CHECK = '/api/entities/check_messages';
const toB = (data: unknown, context?: object) => publish(data, { dest: 'b', context });
/** Lets a poll reach the server and start waiting. The tests hold also if it has not. */
const settle = () => sleep(200);

describe('check_messages', () => {
  it('hands over one message by default, with the fields of both forms, and then null', async () => {
    const { admin, a, b } = await fleet();
    const { content: id } = (
      await a.message(publish({ n: 1 }, { dest: b.entity.resourcePath, context: { tags: ['t'] } }))
    ).body;
    await a.message(toB(2));
    expect((await a.get(CHECK)).body).toEqual({ messages: null });
    expect((await b.send('HEAD', CHECK)).status).toBe(405);
    const ends = { source: a.entity.resourcePath, dest: b.entity.resourcePath };
    expect(await b.check('')).toMatchObject([
      { id, ...ends, msg_type: 'publish', data: { n: 1 }, tags: ['t'], context: { tags: ['t'] } },
    ]);
    expect((await admin.get(`/api/entities/messages/${id}`)).body.deliveries).toMatchObject({
      delivered: 1,
      pending: 0,
    });
    expect(dataOf(await b.check('limit=99999'))).toEqual([2]);
    expect((await b.get(CHECK)).body).toEqual({ messages: null });
    for (const query of ['limit=0', 'limit=x', 'wait=-1']) expect((await b.get(`${CHECK}?${query}`)).status).toBe(400);
  });

  it('hands each message to exactly one of many racing pollers, in order', async () => {
    const { a, b } = await fleet();
    const all = [...Array(400).keys()];
    let received = 0;
    const poll = async (query: string) => {
      const own: number[] = [];
      while (received < all.length) {
        const taken = dataOf(await b.check(query));
        received += taken.length;
        own.push(...taken);
      }
      return own;
    };
    const pollers = Array.from({ length: 12 }, (_, n) => poll(`limit=${n + 1}&wait=${n % 2 ? 0.2 : 0}`));
    for (let from = 0; from < all.length; from += 50) await a.batch(all.slice(from, from + 50).map((n) => toB(n)));
    const shares = await Promise.all(pollers);
    for (const own of shares) expect(own).toEqual(own.toSorted((x, y) => x - y));
    expect(shares.flat().sort((x, y) => x - y)).toEqual(all);
  });

  it('does not deliver what has expired', async () => {
    const { admin, a, b } = await fleet();
    const messages = [
      toB('stale', { ttl: 60 }),
      toB('past', { expires_at: '2001-01-01T00:00:00Z' }),
      toB('fresh', { ttl: 3600 }),
    ];
    const { message_ids } = (await a.batch(messages)).body;
    server.advance(2 * MINUTE_MS);
    expect(dataOf(await b.check('ack=true&limit=9'))).toEqual(['fresh']);
    await server.appliance.messaging.upkeep.run();
    expect((await admin.get(`/api/entities/messages/${message_ids[0]}`)).body.deliveries.expired).toBe(1);
  });
});

describe('wait', () => {
  it('holds the request until a message comes, or its time is up', async () => {
    const { admin, b } = await fleet();
    expect(await b.check('wait=0.05')).toEqual([]);
    const waiting = b.check('wait=300');
    await settle();
    await admin.create(`/api/entities/${b.entity.id}/messages`, { data: { cmd: 'reboot' } });
    expect(await waiting).toMatchObject([{ data: { cmd: 'reboot' }, source: `${admin.accountId}:local:key:Admin` }]);
  });

  it('spends no message on a poller that has left, or whose key was replaced', async () => {
    const { admin, a, b } = await fleet();
    await expect(fetchAs(b, `${CHECK}?wait=300`, { signal: AbortSignal.timeout(200) })).rejects.toThrow();
    const stale = b.get(`${CHECK}?wait=300`);
    await settle();
    const { apiKey } = (await admin.post(`/api/entities/${b.entity.id}/rotate-key`)).body;
    await a.message(toB(1));
    expect((await stale).status).toBe(401);
    expect((await b.as(apiKey).get(CHECK)).body.messages).toHaveLength(1);
  });

  it('ends at shutdown', async () => {
    const closing = await testServer({ settings: { shutdownTimeoutMs: 600_000 } });
    const device = await newDevice(closing.admin, 'a');
    const waiting = device.check('wait=300');
    await device.check('wait=0.5');
    await closing.stop();
    expect(await waiting).toEqual([]);
  });
});

describe('ack', () => {
  it('leases messages, which come again in order unless they are acknowledged', async () => {
    const { a, b } = await fleet();
    await a.batch([1, 2, 3].map((n) => toB(n)));
    const ids = (await b.check('ack=true&limit=3')).map(({ id }) => id);
    expect(await b.check()).toEqual([]);
    const ack = async (device: typeof a) =>
      (await device.post('/api/entities/messages/ack', { ids: [ids[1], 'x'] })).body.acknowledged;
    expect([await ack(a), await ack(b), await ack(b)]).toEqual([0, 1, 0]);
    server.advance(MINUTE_MS);
    expect(dataOf(await b.check('ack=true&limit=3&lease=0.2'))).toEqual([1, 3]);
    expect(dataOf(await b.check('limit=3&wait=300'))).toEqual([1, 3]);
  });
});

it('a fan-out reaches each of its entities once, and no other account', async () => {
  const { admin, a, b } = await fleet();
  const other = await fleet();
  const c = await newDevice(admin, 'c');
  await other.admin.create('/api/fanouts', { name: 'one', tags: ['x'], entities: ['b'] });
  const one = await admin.create('/api/fanouts', { name: 'one', tags: ['x', 'y'], entities: ['b', c.entity.id] });
  await admin.create('/api/fanouts', { name: 'two', tags: ['y'], entities: ['b'] });
  await a.batch([toB(1, { tags: ['x', 'y'] }), publish(2, { context: { tags: ['z'] } })]);
  await admin.patch(`/api/fanouts/${one.id}`, { entities: ['a'] });
  expect(await admin.create('/api/messages', { data: 3, context: { tags: ['y'] } })).toMatchObject({ recipients: 2 });
  const inboxes = await Promise.all([a, b, c, other.b].map(async (device) => dataOf(await device.check())));
  expect(inboxes).toEqual([[3], [1, 3], [1], []]);
  expect((await admin.post('/api/fanouts', { name: 'bad', entities: [other.a.entity.id] })).status).toBe(400);
  expect((await a.message(publish(1, { dest: other.b.entity.resourcePath }))).status).toBe(400);
  expect((await admin.get('/api/fanouts')).body.fanouts).toMatchObject([
    { entities: ['a'], tags: ['x', 'y'] },
    { name: 'two' },
  ]);
});
