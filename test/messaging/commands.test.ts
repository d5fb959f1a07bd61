import { expect, it } from 'vitest';
import { MINUTE_MS } from '../../src/base/units.js';
import { newDevice, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';
import { chain, node, run } from '../support/workflows.js';

const server = await testServer();
const fleet = () => newFleet(server.admin);
const answer = (id: string, data: object = { ok: true }) => ({
  msg_type: 'client_cmd_resp',
  data,
  context: { reply_to: id },
});
const deliveries = (id: string) => `/api/messages/${id}/deliveries`;

async function answerNext(device: Awaited<ReturnType<typeof newDevice>>) {
  const [{ id }] = await device.check('wait=60');
  await device.message(answer(id, { by: device.entity.name }));
}

it('follows a command from queued to answered, digit for digit', async () => {
  const { admin, a } = await fleet();
  const { id } = await admin.create(`/api/entities/${a.entity.id}/messages`, { data: { go: 1 } });
  const status = async () => (await admin.get(deliveries(id))).body.status;
  await a.check('ack=true');
  expect(await status()).toBe('queued');
  await a.post('/api/entities/messages/ack', { ids: [id] });
  expect(await status()).toBe('delivered');
  await a.message(JSON.stringify(answer(id, { n: 0 })).replace('"n":0', '"n":12345678901234567890'));
  expect(await status()).toBe('answered');
  expect((await admin.get(deliveries(id))).text).toContain('"answer":{"n":12345678901234567890}');
  const listed = async (query: string) => (await admin.get(`/api/entities/${a.entity.id}/commands?${query}`)).body;
  const times = { delivered_at: expect.any(String), answered_at: expect.any(String) };
  expect((await listed('')).commands).toMatchObject([{ id, data: { go: 1 }, status: 'answered', ...times }]);
  expect((await listed('status=queued')).total).toBe(0);
});

it('shows each receiver of a fan-out', async () => {
  const { admin, a, b } = await fleet();
  const [gone] = [await newDevice(admin, 'gone'), await newDevice(admin, 'late')];
  await admin.create('/api/fanouts', { name: 'all', tags: ['all'], entities: ['a', 'b', 'gone', 'late'] });
  const { id } = await admin.create('/api/messages', { data: 1, context: { tags: ['all'], ttl: 60 } });
  await a.message({ msg_type: 'client_cmd_resp', data: { done: id } });
  await b.check();
  await admin.delete(`/api/entities/${gone.entity.id}`);
  server.advance(2 * MINUTE_MS);
  expect((await admin.get(deliveries(id))).body).toMatchObject({
    status: 'delivered',
    answer: null,
    counts: { queued: 0, delivered: 1, answered: 1, expired: 1, dropped: 1 },
    deliveries: [
      { entityName: 'a', status: 'answered', answer: { done: id } },
      { entityName: 'b', status: 'delivered', answer: null },
      { entityName: 'gone', entityId: null, status: 'dropped' },
      { entityName: 'late', status: 'expired' },
    ],
  });
  expect((await admin.get(`${deliveries(id)}?status=expired`)).body).toMatchObject({
    total: 1,
    deliveries: [{ entityName: 'late' }],
  });
});

it('waits for every answer, an expiry or the time', async () => {
  const { admin, a, b } = await fleet();
  await admin.create('/api/fanouts', { name: 'all', tags: ['all'], entities: ['a', 'b'] });
  const waiting = admin.create('/api/messages?wait=true', { data: 1, context: { tags: ['all'] } });
  for (const device of [b, a]) await answerNext(device);
  expect(await waiting).toMatchObject({
    recipients: 2,
    status: 'answered',
    deliveries: [{ answer: { by: 'a' } }, { answer: { by: 'b' } }],
  });
  const send = async (wait: string, more: object) =>
    (await admin.post(`/api/messages?wait=${wait}`, { data: 1, ...more })).body;
  expect((await send('0.05', { dest: 'a' })).status).toBe('queued');
  expect((await send('300', { dest: 'a', context: { ttl: 0.05 } })).status).toBe('expired');
  expect(await send('300', {})).toMatchObject({ recipients: 0, status: null });
  expect((await send('soon', {})).message).toBe('wait: must be a number of seconds, or true');
});

it('lets only a receiver answer, and of the devices only the sender see it', async () => {
  const { a, b } = await fleet();
  const id = (await a.message(publish(1, { dest: 'b' }))).body.content;
  expect(await a.message(answer(id))).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining('reply_to') },
  });
  const waiting = a.get(`${deliveries(id)}?wait=60`);
  await answerNext(b);
  expect((await waiting).body.answer).toEqual({ by: 'b' });
  for (const stranger of [b, server.admin]) expect((await stranger.get(deliveries(id))).status).toBe(404);
});

it('gives a workflow the answer', async () => {
  const { admin, a } = await fleet();
  const send = node('send', 'message.send', { dest: 'a', data: 1 });
  const ask = (seconds: number) =>
    run(admin, chain(send, node('wait', 'message.wait', { messageId: '{{ steps.send.messageId }}', seconds })));
  const [{ output }] = await Promise.all([ask(60), answerNext(a)]);
  expect(output).toMatchObject({ status: 'answered', answer: { by: 'a' } });
  expect((await ask(0.05)).output).toMatchObject({ status: 'queued', answer: null });
});

it('answers a wait at shutdown', async () => {
  const { admin, a } = await fleet();
  const waiting = admin.post('/api/messages?wait=300', { dest: 'a', data: 1 });
  await a.check('wait=60');
  await server.stop();
  expect(await waiting).toMatchObject({ status: 201, body: { status: 'delivered' } });
});
