import { describe, expect, it } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/base/units.js';
import { nextTime } from '../../src/workflows/triggers/cron.js';
import { EICAR } from '../support/eicar.js';
import {
  chain,
  countRuns,
  define,
  device,
  endedRuns,
  node,
  runOnce,
  times,
  transform,
  workflowServer,
} from '../support/workflows.js';

const server = await workflowServer({ engines: ['signatures'] });
const ECHO = chain(transform('echo', 'input'));

async function subscribed(account: any, event: object, definition: object = ECHO) {
  const workflowId = await define(account, definition);
  await account.create('/api/subscriptions', { name: 'Test', workflowId, event });
  return workflowId;
}

const outputs = async (account: any, workflowId: string, count = 1) =>
  (await endedRuns(account, workflowId, count)).map(({ output }) => output);

it('starts the exposed, enabled workflows of the same account whose tags a publish has', async () => {
  const [account, stranger] = [await server.admin.newAccount(), await server.admin.newAccount()];
  const exposed = { ...ECHO, exposed: true, tags: ['a', 'b'] };
  const id = await define(account, exposed);
  await account.create('/api/subscriptions', {
    name: 'Twice',
    workflowId: id,
    event: { type: 'message', tags: ['a'] },
  });
  for (const changes of [{ exposed: false }, { enabled: false }, { tags: ['c'] }, { tags: [] }])
    await define(account, { ...exposed, ...changes });
  await define(stranger, exposed);
  const sensor = await device(account);
  await sensor.publish({ n: 0 });
  await sensor.publish({ n: 0 }, ['a'], 'state_update');
  await sensor.publish({ n: 1 }, ['a', 'b']);
  expect(await outputs(account, id)).toMatchObject([
    { data: { n: 1 }, tags: ['a', 'b'], entity: { name: sensor.name } },
  ]);
  expect([await countRuns(account, ''), await countRuns(stranger, '')]).toEqual([1, 0]);
});

it('starts 50 workflows for an event', async () => {
  const account = await server.admin.newAccount();
  const exposed = { ...ECHO, exposed: true, tags: ['go'] };
  const [first] = await Promise.all(times(50, () => define(account, exposed)));
  const sensor = await device(account);
  await sensor.publish(1, ['go']);
  expect((await endedRuns(account, first!))[0].notices).toEqual([]);
  const last = await define(account, exposed);
  await sensor.publish(2, ['go']);
  expect((await endedRuns(account, first!, 2))[1].notices).toEqual([expect.stringContaining('51 workflows')]);
  expect([await countRuns(account, ''), await countRuns(account, `workflowId=${last}`)]).toEqual([100, 0]);
});

it('cuts the chain when a workflow publishes the tag that triggers it', async () => {
  const account = await server.admin.newAccount();
  const relay = (from: string, to: string) =>
    define(account, { ...chain(node('send', 'message.send', { data: 1, tags: [to] })), exposed: true, tags: [from] });
  const [self, ping, pong] = [await relay('self', 'self'), await relay('ping', 'pong'), await relay('pong', 'ping')];
  await (await device(account)).publish(0, ['self', 'ping']);
  for (const id of [self, pong]) {
    const [{ runId }] = await endedRuns(account, id);
    await runOnce(account, runId, ({ notices }) => /chain of triggers was cut/.test(notices[0]));
  }
  expect((await endedRuns(account, ping))[0].notices).toEqual([]);
  expect(await countRuns(account, '')).toBe(3);
});

it('cuts a chain that goes through a sub-flow, a state change or a scan', async () => {
  const account = await server.admin.newAccount();
  const sensor = await device(account);
  const update = await define(
    account,
    chain(node('set', 'state.update', { entity: sensor.name, changes: { at: '{{ $random() }}' } })),
  );
  await subscribed(account, { type: 'state_changed' }, chain(node('call', 'flow.call', { workflowId: update })));
  const rescan = await subscribed(account, { type: 'scan' }, chain(node('scan', 'scan', { content: 'hello' })));
  await sensor.publish({ a: 1 }, [], 'state_update');
  await account.scan('hello');
  for (const id of [update, rescan]) {
    const [{ runId }] = await endedRuns(account, id);
    await runOnce(account, runId, ({ notices }) => notices.length === 1);
  }
  expect(await countRuns(account, '')).toBe(3);
});

it('starts on a change of the keys and entities that a subscription names', async () => {
  const account = await server.admin.newAccount();
  const [valve, other] = [await device(account, { tags: ['valves'] }), await device(account)];
  const id = await subscribed(account, { type: 'state_changed', keys: ['open'], entityTags: ['valves'] });
  await other.publish({ open: true }, [], 'state_update');
  await valve.publish({ heat: 1 }, [], 'state_update');
  await valve.publish({ open: true }, [], 'state_update');
  expect(await outputs(account, id)).toMatchObject([{ changedKeys: ['open'], state: { heat: 1, open: true } }]);
});

it('starts on a failed validation, and on an entity going offline', async () => {
  const account = await server.admin.newAccount();
  await account.create('/api/services', {
    name: 'probe',
    actions: [{ name: 'reading', requiredFields: ['t'], rules: [] }],
  });
  const sensor = await device(account, { service: 'probe' });
  const invalid = await subscribed(account, { type: 'validation_failed' });
  const offline = await subscribed(account, { type: 'entity_offline', entities: [sensor.name] });
  await sensor.publish({ t: 1 });
  await sensor.publish({ u: 1 });
  expect(await outputs(account, invalid)).toMatchObject([{ data: { u: 1 }, actionResults: [{ valid: false }] }]);
  await sensor.publish({ mem_free: 1, mem_total: 1, disk_free: 1, disk_size: 1 }, [], 'heartbeat');
  server.advance(6 * MINUTE_MS);
  expect(await outputs(account, offline)).toMatchObject([{ entity: { name: sensor.name } }]);
});

it('tells what monitor mode let through from what was blocked', async () => {
  const account = await server.admin.newAccount();
  const blocked = await subscribed(account, { type: 'scan', actions: ['Block'] });
  const letThrough = await subscribed(account, { type: 'scan', wouldStop: true });
  const monitoring = await account.withProfile({ mode: 'monitor' });
  await monitoring.scan('harmless');
  await monitoring.scan(EICAR, { name: 'monitored' });
  await account.scan(EICAR, { name: 'enforced' });
  expect(await outputs(account, blocked)).toMatchObject([{ name: 'enforced' }]);
  expect(await outputs(account, letThrough)).toMatchObject([{ name: 'monitored', mode: 'monitor' }]);
});

it('starts on the verdicts that a subscription names, until it is disabled', async () => {
  const account = await server.admin.newAccount();
  const id = await subscribed(account, { type: 'scan', threatLevels: ['Malicious'] });
  const all = await subscribed(account, { type: 'scan' });
  await account.scan('harmless');
  await account.scan(EICAR, { name: 'test.com' });
  expect(await outputs(account, id)).toMatchObject([{ name: 'test.com', origin: 'api' }]);
  const [subscription] = (await account.get(`/api/subscriptions?workflowId=${id}`)).body.subscriptions;
  await account.patch(`/api/subscriptions/${subscription.id}`, { enabled: false });
  await account.scan(EICAR);
  await endedRuns(account, all, 3);
  expect(await countRuns(account, `workflowId=${id}`)).toBe(1);
});

describe('a schedule', () => {
  it.each([
    [
      'go forward',
      '30 2 * * *',
      'Europe/Berlin',
      '2040-03-24T12:00Z',
      '2040-03-25T01:00:00.000Z',
      '2040-03-26T00:30:00.000Z',
    ],
    [
      'go back',
      '30 2 * * *',
      'Europe/Berlin',
      '2040-10-27T12:00Z',
      '2040-10-28T00:30:00.000Z',
      '2040-10-29T01:30:00.000Z',
    ],
    [
      'go back, in the west',
      '30 1 * * *',
      'America/New_York',
      '2040-11-03T18:00Z',
      '2040-11-04T05:30:00.000Z',
      '2040-11-05T06:30:00.000Z',
    ],
  ])('fires once on the night that clocks %s', async (_what, cron, timezone, from, ...expected) => {
    const { admin, advance, appliance } = await workflowServer();
    advance(Date.parse(from) - Date.now());
    const id = await subscribed(admin, { type: 'schedule', cron, timezone });
    for (let elapsed = 0; elapsed < 2 * DAY_MS; elapsed += 10 * MINUTE_MS) {
      advance(10 * MINUTE_MS);
      await appliance.workflows.upkeep.run();
    }
    expect((await endedRuns(admin, id, 2)).map(({ input }) => input.scheduledAt)).toEqual(expected);
  });

  it('always has its next time ahead, also in the hour that repeats', () => {
    const midnight = Date.parse('2040-10-28T00:00Z');
    for (let now = midnight; now < midnight + 3 * HOUR_MS; now += 7 * MINUTE_MS) {
      const wait = nextTime({ cron: '*/15 * * * *', timezone: 'Europe/Berlin' }, now)! - now;
      expect([wait > 0, wait <= 15 * MINUTE_MS]).toEqual([true, true]);
    }
    const late = Date.parse('2040-10-28T01:10Z');
    expect(nextTime({ cron: '30 2 * * *', timezone: 'Europe/Berlin' }, late)).toBe(Date.parse('2040-10-29T01:30Z'));
  });

  it('fires once for the times that it missed, with its own input', async () => {
    const account = await server.admin.newAccount();
    const id = await subscribed(account, { type: 'schedule', cron: '*/10 * * * *', input: { report: true } });
    server.advance(3 * HOUR_MS);
    await server.appliance.workflows.upkeep.run();
    expect((await endedRuns(account, id))[0]).toMatchObject({
      trigger: 'schedule',
      status: 'succeeded',
      output: { report: true },
    });
    expect(await countRuns(account, '')).toBeLessThanOrEqual(2);
  });

  it.each([
    { cron: 'daily' },
    { cron: '61 * * * *' },
    { cron: '0 0 30 2 *' },
    { cron: '2050-01-01T00:00:00' },
    { cron: '* * * * *', timezone: 'Mars/Olympus' },
  ])('refuses %j', async (schedule) => {
    const workflowId = await define(server.admin, ECHO);
    const { status, body } = await server.admin.post('/api/subscriptions', {
      name: 'Bad',
      workflowId,
      event: { type: 'schedule', ...schedule },
    });
    expect([status, body.message]).toEqual([422, expect.stringMatching(/^event\.(cron|timezone): /)]);
  });
});
