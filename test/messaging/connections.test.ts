// What a listener that holds a device's connection open relies on.
import { expect, it } from 'vitest';
import { dataOf, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const { inboxes, states, answers, entityLookup } = server.appliance.messaging;

async function fleet() {
  const made = await newFleet(server.admin);
  return { ...made, row: entityLookup.byId(made.b.entity.resourcePath.split(':')[0], made.b.entity.id) };
}

it('shows waiting messages until they are marked delivered', async () => {
  const { a, b, row } = await fleet();
  const seen: number[] = [];
  const stop = inboxes.watch(row, () => seen.push(inboxes.peek(row, 0, 10).length));
  await a.message(publish(1, { dest: 'b' }));
  await a.message(publish(2, { dest: 'b' }));
  stop();
  await a.message(publish(3, { dest: 'b' }));
  expect(seen).toEqual([1, 2]);
  const [first] = inboxes.peek(row, 0, 1);
  expect(dataOf(inboxes.peek(row, first.seq, 10))).toEqual(['2', '3']);
  await server.appliance.store.write(() => inboxes.markDelivered(row, first.seq));
  expect(dataOf(await b.check())).toEqual([2, 3]);
});

it('finds the message that a request number answers, however many the store has held', async () => {
  const { a, row } = await fleet();
  const { store } = server.appliance;
  await a.message(publish(0));
  await store.write(() =>
    store.run('UPDATE messages SET seq = ? WHERE seq = (SELECT max(seq) FROM messages)', 2 ** 32 - 2),
  );
  await a.batch([publish(1, { dest: 'b' }), publish(2, { dest: 'b' }), publish(3)]);
  const waiting = inboxes.peek(row, 0, 10);
  const commandOf = (replyTo: number) => answers.commandOf(row, { type: 'client_cmd_resp', replyTo });
  expect(waiting.map(({ requestNumber }) => requestNumber)).toEqual([2 ** 31 - 1, 0]);
  for (const { seq, requestNumber } of waiting) expect(commandOf(requestNumber)).toBe(seq);
  expect(() => commandOf(1)).toThrow('no message 1 was sent to this entity');
});

it('tells of state changes, and whether the device made them', async () => {
  const { admin, b, row } = await fleet();
  const changes: unknown[] = [];
  states.watch(row, ({ changedKeys, isByDevice }) => changes.push([changedKeys, isByDevice]));
  await b.message({ msg_type: 'state_update', data: { x: 1 } });
  await b.message({ msg_type: 'state_update', data: { x: 1 } });
  await admin.patch(`/api/entities/${row.id}/status-table`, { x: 1, y: 2 });
  expect(changes).toEqual([
    [['x'], true],
    [['y'], false],
  ]);
});
