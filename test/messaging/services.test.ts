import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../src/base/units.js';
import { actionsSchema, runActions } from '../../src/messaging/rules.js';
import { eventually } from '../support/client.js';
import { dataOf, HEARTBEAT, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const HOT = { field: 'motor.temp', operator: 'lt', value: 90, message: 'Too hot' };

async function validatedFleet() {
  const fleet = await newFleet(server.admin);
  const service = await fleet.admin.create('/api/services', {
    name: 'motors',
    actions: [{ name: 'check', requiredFields: ['motor'], rules: [HOT] }],
  });
  await fleet.admin.patch(`/api/entities/${fleet.a.entity.id}`, { service: 'motors' });
  return { ...fleet, service };
}

it.each([
  ['eq', { a: [0] }, [{ a: [0] }], [{ a: [1] }, null]],
  ['ne', 1, [2, '1', null], [1]],
  ['gt', 5, [6], [5, '6', null, [6]]],
  ['ge', 5, [5], [4.9]],
  ['lt', 'm', ['a'], ['m', 1]],
  ['le', 0, [0, -1], [1, null, false]],
  ['between', [1, 3], [1, 3], [0, 4, '2']],
  ['in', ['a', 1], ['a', 1], ['1']],
  ['notIn', ['a'], ['b'], ['a']],
  ['contains', 'ell', ['hello', ['ell']], ['help', ['hello'], 7]],
  ['startsWith', 'ab', ['abc'], ['cab', 1]],
  ['endsWith', 'ab', ['cab'], ['abc', 1]],
  ['hasAll', ['a', 'b'], [['b', 'c', 'a'], { a: 1, b: 2 }], [['a'], 'ab', null]],
])('the operator %s', (operator, value, passing, failing) => {
  const actions = actionsSchema.parse([{ name: 'a', rules: [{ field: 'x', operator, value }] }]);
  const passes = (x: unknown) => runActions(actions, { x })[0]?.valid;
  expect(passing.filter((x) => !passes(x))).toEqual([]);
  expect([...failing, undefined].filter(passes)).toEqual([]);
});

describe('a service', () => {
  it('marks a failing message, which is still stored and delivered', async () => {
    const { admin, a, b } = await validatedFleet();
    const send = async (data: unknown) =>
      (await a.batch(publish(data, { dest: 'b', context: { wait: true } }))).body.result.actionResult;
    const tooHot = { name: 'check', valid: false, message: 'Too hot' };
    expect((await send({ motor: { temp: 20 } })).valid).toBe(true);
    expect(await send({ motor: { temp: 95 }, actionResults: 'own' })).toEqual(tooHot);
    expect((await send(7)).message).toContain('motor is required');
    await a.batch([HEARTBEAT, { msg_type: 'state_new', data: {}, dest: 'b' }]);
    const inbox = await b.check();
    expect(inbox.map(({ validation_status }) => validation_status)).toEqual(['passed', 'failed', 'failed', 'skipped']);
    expect(dataOf(inbox).slice(0, 3)).toEqual([
      { motor: { temp: 20 } },
      { motor: { temp: 95 }, actionResults: [tooHot] },
      { value: 7, actionResults: [expect.objectContaining({ valid: false })] },
    ]);
    expect((await admin.get('/api/alerts')).body.alerts).toMatchObject([{ type: 'validation_failed', count: 2 }]);
  });

  it('applies an edit at once, refuses a rule that cannot work, and stays while in use', async () => {
    const { admin, a, service } = await validatedFleet();
    const path = `/api/services/${service.id}`;
    const edit = (rule: object) => admin.patch(path, { actions: [{ name: 'check', rules: [rule] }] });
    const status = async () => (await a.message(publish({}, { context: { wait: true } }))).body.validation_status;
    expect(await status()).toBe('failed');
    await edit({ ...HOT, optional: true });
    expect(await status()).toBe('passed');
    expect((await edit({ ...HOT, operator: 'between' })).body.reason).toContain('[lowest, highest]');
    expect((await admin.delete(path)).status).toBe(409);
    await admin.patch(`/api/entities/${a.entity.id}`, { service: null });
    expect((await admin.delete(path)).status).toBe(204);
  });
});

describe('for workflows', () => {
  function listen(accountId: string) {
    const events: any[] = [];
    server.appliance.outbox.subscribe({
      name: `test ${accountId}`,
      wants: (topic, id) => id === accountId && topic !== 'entity.online',
      handle: ({ topic, payload }) => {
        events.push({ topic, ...JSON.parse(payload) });
        return 'done';
      },
    });
    return (count: number) => eventually(() => events.length >= count && events);
  }

  it('devices raise events, except through heartbeats and the direct state routes', async () => {
    const { admin, a } = await validatedFleet();
    const events = listen(admin.accountId);
    await a.put('/api/entities/status-table', { kept: 1, same: 1 });
    await a.batch([
      HEARTBEAT,
      publish({}, { context: { tags: ['t'] } }),
      { msg_type: 'state_update', data: { same: 1, n: 2 } },
    ]);
    server.advance(6 * MINUTE_MS);
    await server.appliance.messaging.upkeep.run();
    expect(await events(4)).toMatchObject([
      { topic: 'message.published', tags: ['t'], source: a.entity.resourcePath, validationStatus: 'failed' },
      { topic: 'message.validation_failed', actionResults: [{ valid: false }] },
      { topic: 'entity.state_changed', changedKeys: ['n'], state: { kept: 1, same: 1, n: 2 } },
      { topic: 'entity.offline', entity: { name: 'a' } },
    ]);
  });

  it("actions carry their cause, and share the caller's commit", async () => {
    const { admin, b } = await newFleet(server.admin);
    const events = listen(admin.accountId);
    const { store, messaging } = server.appliance;
    const origin = { accountId: admin.accountId, workflowId: 'w1', cause: { depth: 2 } };
    const undone = store.write(() => {
      messaging.actions.inWrite.send(origin, { dest: 'b', data: 0 });
      messaging.actions.inWrite.mergeState(origin, 'nobody', {});
    });
    await expect(undone).rejects.toThrow('no entity');
    await messaging.actions.send(origin, { dest: 'b', data: 1 });
    await messaging.actions.mergeState(origin, 'b', { n: 1 });
    await messaging.actions.raiseAlert(origin, { message: 'Look', entity: 'b' });
    expect(await events(2)).toMatchObject([{ cause: origin.cause, entity: null }, { cause: origin.cause }]);
    expect(await b.check()).toMatchObject([{ data: 1, source: `${admin.accountId}:local:workflow:w1` }]);
    expect(messaging.actions.readState(admin.accountId, 'b')).toEqual({ n: 1 });
    expect((await admin.get('/api/alerts?type=workflow')).body.alerts).toMatchObject([{ message: 'Look' }]);
  });
});
