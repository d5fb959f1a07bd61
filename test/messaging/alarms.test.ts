import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../src/base/units.js';
import { newDevice, publish } from '../support/fleet.js';
import { chain, define, endedRuns, times, transform, workflowServer } from '../support/workflows.js';

const server = await workflowServer();
const { messaging, store, clock } = server.appliance;

const hot = (temp: unknown, time?: number) =>
  publish({ motor: { temp } }, time === undefined ? {} : { timestamp: new Date(time).toISOString() });

async function plant(settings: object = {}, operator = server.admin) {
  const admin = await operator.newAccount();
  const pump = await newDevice(admin, 'pump', { tags: ['pumps'] });
  const fields = { name: 'Too hot', tag: 'pumps', field: 'motor.temp', threshold: 80, ...settings };
  const rule = await admin.create('/api/alarm-rules', fields);
  const alarms = async () => (await admin.get('/api/alarms')).body.alarms as any[];
  const statuses = async () => (await alarms()).map(({ status }) => status);
  const listen = async (type: string, filters: object = {}) => {
    const workflowId = await define(admin, chain(transform('echo', 'input')));
    await admin.create('/api/subscriptions', { name: type, workflowId, event: { type, ...filters } });
    return async (count = 1) => (await endedRuns(admin, workflowId, count)).map(({ output }) => output);
  };
  return { admin, pump, rule, rulePath: `/api/alarm-rules/${rule.id}`, alarms, statuses, listen };
}

async function pass(ms: number) {
  server.advance(ms);
  await messaging.upkeep.run();
}

it('gives one notice for ten readings, in a batch or at once, and one when it clears', async () => {
  const { admin, pump, rule, alarms, listen } = await plant({ severity: 'critical' });
  const raised = await listen('alarm_raised', { rules: ['Too hot'], severities: ['critical'] });
  const cleared = await listen('alarm_cleared');
  await listen('alarm_raised', { rules: ['Another'] });
  await listen('alarm_raised', { severities: ['info'] });
  await Promise.all([pump.batch(times(10, () => hot(91))), ...times(10, () => pump.message(hot(91)))]);
  const message = 'Too hot: motor.temp of pump is 91, above 80.';
  expect(await alarms()).toMatchObject([{ status: 'raised', entityName: 'pump', value: 91, message }]);
  const alerts = async (status: string) => (await admin.get(`/api/alerts?type=alarm&status=${status}`)).body.alerts;
  expect(await alerts('open')).toMatchObject([{ message, count: 1, severity: 'critical', clearedAt: null }]);

  await pump.batch(times(10, () => hot(70)));
  expect(await cleared()).toMatchObject([{ value: 70, reason: 'recovered', clearedAt: expect.any(String) }]);
  expect(await raised()).toMatchObject([{ value: 91, message, rule: { id: rule.id }, entity: { name: 'pump' } }]);
  expect((await admin.get('/api/runs')).body.total).toBe(2);
  expect([(await alerts('open')).length, (await alerts('cleared')).length]).toEqual([0, 1]);

  await pump.message(hot(95));
  expect(await alerts('open')).toMatchObject([{ count: 2, clearedAt: null }]);
});

it('keeps one alarm for each device with the tag', async () => {
  const { admin, pump, alarms } = await plant();
  const others = [await newDevice(admin, 'twin', { tags: ['pumps'] }), await newDevice(admin, 'fan')];
  for (const device of [pump, ...others]) await device.message(hot(90));
  await pump.message(hot(20));
  expect(await alarms()).toMatchObject([
    { entityName: 'twin', status: 'raised' },
    { entityName: 'pump', status: 'cleared' },
  ]);
  await admin.patch(`/api/entities/${others[1]!.entity.id}`, { tags: ['pumps'] });
  await others[1]!.message(hot(90));
  expect((await alarms())[0]).toMatchObject({ entityName: 'fan', status: 'raised' });
});

it.each([
  [{ hysteresis: 5 }, [80, 81, 79, 76, 81, 75, 79], '-RRRRCC'],
  [{ operator: 'le', threshold: 10, hysteresis: 2 }, [11, 10, 12, 12.1], '-RRC'],
  [{ threshold: 0.3, hysteresis: 0.1 }, [0.4, 0.2], 'RC'],
  [{ operator: 'eq', threshold: 1 }, [false, true, false], '-RC'],
  [{}, ['90.5', null, 'n/a', '', undefined, ' 70 '], 'RRRRRC'],
])('follows %j through %j', async (settings, readings, expected) => {
  const { pump, statuses } = await plant(settings);
  let seen = '';
  for (const reading of readings) {
    await pump.message(hot(reading));
    seen += (await statuses()).map((status) => status[0].toUpperCase()).join('') || '-';
  }
  expect(seen).toBe(expected);
});

describe('a duration', () => {
  it('passes with no further reading, and starts again after a good one', async () => {
    const { pump, statuses } = await plant({ durationSeconds: 600 });
    await pump.message(hot(90));
    await pass(6 * MINUTE_MS);
    await pump.batch([hot(70), hot(90)]);
    await pass(6 * MINUTE_MS);
    expect(await statuses()).toEqual([]);
    await pass(5 * MINUTE_MS);
    expect(await statuses()).toEqual(['raised']);
  });

  it("is measured by buffered readings' own times", async () => {
    const { pump, statuses } = await plant({ durationSeconds: 600 });
    const at = (minute: number) => Math.floor(clock() / HOUR_MS - 2) * HOUR_MS + minute * MINUTE_MS;
    await pump.message(hot(90, at(0)));
    await pass(0);
    await pump.batch([hot(70, at(1)), hot(90, at(2)), hot(90, at(8))]);
    expect(await statuses()).toEqual([]);
    await pump.batch([hot(90, at(14)), hot(70, at(15))]);
    expect(await statuses()).toEqual(['cleared']);
  });

  it('outlasts a restart, as does a raised alarm', async () => {
    const first = await workflowServer();
    const { admin, pump } = await plant({ durationSeconds: 600 }, first.admin);
    await admin.create('/api/alarm-rules', { name: 'At once', entity: 'pump', field: 'motor.temp', threshold: 80 });
    await pump.message(hot(90));
    await first.stop();
    const second = await workflowServer({ dataDir: first.dataDir, startsLaterMs: 11 * MINUTE_MS });
    await second.appliance.messaging.upkeep.run();
    const names = async () =>
      (await second.admin.as(admin.key!).get('/api/alarms')).body.alarms.map(({ ruleName }: any) => ruleName);
    expect(await names()).toEqual(['Too hot', 'At once']);
    await second.admin.as(pump.key!).post('/api/entities/message', hot(91));
    expect(await names()).toEqual(['Too hot', 'At once']);
  });
});

it('ignores a late reading, but not a wrong clock', async () => {
  const { pump, statuses } = await plant();
  await pump.batch([hot(70, clock() + 9000 * HOUR_MS), hot(90), hot(70, clock() - HOUR_MS)]);
  expect(await statuses()).toEqual(['raised']);
  await pump.message(hot(70, 5000));
  expect(await statuses()).toEqual(['cleared']);
  await pump.message(hot(90, clock() - HOUR_MS));
  expect(await statuses()).toEqual(['cleared']);
  await pass(6 * MINUTE_MS);
  await pump.message(hot(90, clock() - HOUR_MS));
  expect(await statuses()).toEqual(['raised', 'cleared']);
});

it.each<[string, (it: any) => Promise<unknown>]>([
  ['rule_changed', ({ admin, rulePath }) => admin.patch(rulePath, { threshold: 100 })],
  ['rule_changed', ({ admin, rulePath }) => admin.patch(rulePath, { field: 'other' })],
  ['rule_changed', ({ admin, rulePath }) => admin.patch(rulePath, { tag: 'fans' })],
  ['rule_disabled', ({ admin, rulePath }) => admin.patch(rulePath, { enabled: false })],
  ['rule_deleted', ({ admin, rulePath }) => admin.delete(rulePath)],
  ['entity_untagged', ({ admin, pump }) => admin.patch(`/api/entities/${pump.entity.id}`, { tags: [] })],
  ['entity_deleted', ({ admin, pump }) => admin.delete(`/api/entities/${pump.entity.id}`)],
])('clears with the reason %s, and stays so', async (reason, change) => {
  const parts = await plant();
  const cleared = await parts.listen('alarm_cleared', { entityTags: ['pumps'] });
  await parts.pump.message(hot(90));
  await change(parts);
  await parts.pump.message(hot(90));
  expect(await parts.alarms()).toMatchObject([{ status: 'cleared', reason }]);
  expect(await cleared()).toMatchObject([{ reason }]);
});

it('stays raised through an edit that it still breaches, and the deletion of its alert', async () => {
  const { admin, pump, rulePath, alarms, statuses } = await plant();
  await pump.message(hot(90));
  expect((await admin.patch(rulePath, { threshold: 85, entity: 'pump' })).body).toMatchObject({ tag: null });
  await admin.delete(`/api/alerts/${(await alarms())[0].alertId}`);
  await pump.message(hot(90));
  expect(await statuses()).toEqual(['raised']);
  await pump.message(hot(84));
  expect(await statuses()).toEqual(['cleared']);
});

it('raises the alarm again when its commit was rolled back', async () => {
  const { pump, statuses } = await plant();
  store.db.exec("CREATE TEMP TRIGGER fault BEFORE UPDATE ON entities BEGIN SELECT raise(ABORT, 'fault'); END");
  expect((await pump.message(hot(90))).status).toBe(500);
  store.db.exec('DROP TRIGGER fault');
  expect(await statuses()).toEqual([]);
  await pump.message(hot(90));
  expect(await statuses()).toEqual(['raised']);
});

it.each([
  [{}, 'either an entity or a tag'],
  [{ entity: 'pump', tag: 'pumps' }, 'either an entity or a tag'],
  [{ entity: 'nobody' }, 'no entity "nobody"'],
  [{ tag: 'pumps', operator: 'eq', hysteresis: 1 }, 'hysteresis'],
  [{ tag: 'pumps', durationSeconds: -1 }, 'durationSeconds'],
])('refuses the rule %j', async (fields, problem) => {
  const { status, body } = await server.admin.post('/api/alarm-rules', {
    name: 'A',
    field: 't',
    threshold: 1,
    ...fields,
  });
  expect([status, body.message]).toEqual([400, expect.stringContaining(problem)]);
});

it('tells workflows when an entity is first heard from, and when it comes back', async () => {
  const { pump, listen } = await plant();
  const online = await listen('entity_online');
  await Promise.all(times(5, () => pump.message(hot(1))));
  await pass(6 * MINUTE_MS);
  await Promise.all(times(5, () => pump.message(hot(1))));
  expect(await online(2)).toMatchObject([
    { entity: { name: 'pump' }, lastSeenAt: null },
    { lastSeenAt: expect.any(String) },
  ]);
});

it('watches the state that a device reports, and not what others write there', async () => {
  const { admin, pump, statuses } = await plant();
  await admin.patch(`/api/entities/${pump.entity.id}/status-table`, { motor: { temp: 99 } });
  expect(await statuses()).toEqual([]);
  await pump.message({ ...hot(91), msg_type: 'state_update' });
  expect(await statuses()).toEqual(['raised']);
  await pump.patch('/api/entities/status-table', { motor: { temp: 70 } });
  expect(await statuses()).toEqual(['cleared']);
});

it("tells a bridge's sensors apart by their topics, in alarms and in charts", async () => {
  const { admin, pump, statuses } = await plant({ field: 'plant/oven.temp' });
  const from = (topic: string, temp: number) => publish({ temp }, { context: { tags: [topic] } });
  await pump.batch([from('plant/oven', 300), from('plant/hall', 20), from('telemetry', 1)]);
  expect(await statuses()).toEqual(['raised']);
  const path = `/api/entities/${pump.entity.id}`;
  expect((await admin.get(`${path}/fields`)).body.fields).toEqual(['plant/hall.temp', 'plant/oven.temp', 'temp']);
  expect((await admin.get(`${path}/series?field=plant/hall.temp`)).body.points).toMatchObject([{ avg: 20, count: 1 }]);
});

it('clears the alert of an offline device when it is back, and opens it again', async () => {
  const { admin, pump } = await plant();
  const alerts = async () => (await admin.get('/api/alerts?type=entity_offline')).body.alerts;
  await pump.message(hot(1));
  await pass(HOUR_MS);
  await pump.message(hot(1));
  expect(await alerts()).toMatchObject([{ count: 1, clearedAt: expect.any(String) }]);
  await pass(HOUR_MS);
  expect(await alerts()).toMatchObject([{ count: 2, clearedAt: null }]);
});
