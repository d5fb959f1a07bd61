import { expect, it } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../src/base/units.js';
import { eventually } from '../support/client.js';
import {
  alertsOf,
  chain,
  connect,
  countRuns,
  define,
  device,
  endedRuns,
  run,
  start,
  startMany,
  times,
  transform,
  workflowServer,
} from '../support/workflows.js';

const { admin, advance } = await workflowServer();
const SIMPLE = { name: 'Test', ...chain(transform('a')) };
const HTTP_CONNECTOR = { type: 'http', config: { baseUrl: 'https://service.test' } };

function expectTooMany({ status, body, headers }: any) {
  expect([status, body.error, Number(headers.get('retry-after')) > 0]).toEqual([429, 'Too Many Requests', true]);
}

function expectSpent({ status, body }: any, fields: object) {
  expect([status, body]).toMatchObject([
    403,
    { error: expect.stringMatching(/limit reached$/), code: 'limit_reached', ...fields },
  ]);
}

it('allows 30 writes a minute, over all the resources and keys of an account', async () => {
  const account = await admin.newAccount('pro');
  const second = account.as((await account.create('/api/keys', { name: 'Second', role: 'admin' })).apiKey);
  const workflowId = await define(account, SIMPLE);
  await connect(account, 'http', HTTP_CONNECTOR.config, { token: 'a token' });
  await account.create('/api/subscriptions', { name: 'a', workflowId, event: { type: 'scan' } });
  await account.create('/api/configurations', { name: 'a', values: {} });
  await account.delete(`/api/functions/${(await account.create('/api/functions', { name: 'a', code: '1' })).id}`);
  for (let write = 9; write <= 30; write++)
    expect((await second.put(`/api/workflows/${workflowId}`, SIMPLE)).status).toBe(200);
  for (const path of [
    'workflows',
    'vault',
    'connectors',
    'connections',
    'subscriptions',
    'configurations',
    'functions',
  ]) {
    expectTooMany(await account.post(`/api/${path}`, {}));
    expectTooMany(await account.delete(`/api/${path}/any`));
  }
  expect((await run(account, workflowId)).status).toBe('succeeded');
  await define(await admin.newAccount('pro'), SIMPLE);
  advance(MINUTE_MS);
  await define(account, SIMPLE);
});

it('allows 60 runs a minute on the tiers, and any number on the appliance plan', async () => {
  const account = await admin.newAccount('pro');
  const id = await define(account, SIMPLE);
  await startMany(account, id, 60);
  expectTooMany(await account.post(`/api/workflows/${id}/run`));
  advance(MINUTE_MS);
  await start(account, id);
  expect(await startMany(admin, await define(admin, SIMPLE), 61)).toHaveLength(61);
});

it('allows as many workflows and connectors as the plan says', async () => {
  const account = await admin.newAccount('free');
  const answers = await Promise.all(times(6, () => account.post('/api/workflows', SIMPLE)));
  expect(answers.filter(({ status }) => status === 201)).toHaveLength(5);
  expectSpent(await account.post('/api/workflows/import', { ...SIMPLE, name: 'New' }), {
    error: 'Workflow limit reached',
    current: 5,
    limit: 5,
    plan: 'free',
  });
  for (const name of ['a', 'b']) await account.create('/api/connectors', { name, ...HTTP_CONNECTOR });
  expectSpent(await account.post('/api/connectors', { name: 'c', ...HTTP_CONNECTOR }), {
    current: 2,
    limit: 2,
    plan: 'free',
  });
});

it("counts a month's runs, also concurrent ones, but not those that devices start", async () => {
  const account = await admin.newAccount({ monthlyRuns: 3 });
  const id = await define(account, { ...SIMPLE, exposed: true, tags: ['go'] });
  const answers = await Promise.all(times(6, () => account.post(`/api/workflows/${id}/run`)));
  expect(answers.map(({ status }) => status).sort()).toEqual([202, 202, 202, 403, 403, 403]);
  expectSpent(await account.post(`/api/workflows/${id}/run`), { current: 3, limit: 3 });
  await (await device(account)).publish(1, ['go']);
  expect((await endedRuns(account, id, 4)).at(-1)).toMatchObject({ trigger: 'message', status: 'succeeded' });
  expect((await account.get('/api/workflows/usage')).body).toMatchObject({
    runs: { used: 3, limit: 3 },
    computeUnits: { used: 4 },
  });
  advance(31 * DAY_MS);
  await start(account, id);
});

it('counts a compute unit for each node execution, for devices too', async () => {
  const account = await admin.newAccount({ monthlyComputeUnits: 3 });
  const id = await define(account, { ...chain(transform('a'), transform('b')), exposed: true, tags: ['go'] });
  expect((await run(account, id)).status).toBe('succeeded');
  expect(await run(account, id)).toMatchObject({
    status: 'failed',
    stepCount: 1,
    error: expect.stringMatching(/compute unit limit reached$/),
  });
  expectSpent(await account.post(`/api/workflows/${id}/run`), { current: 3, limit: 3 });
  await (await device(account)).publish(1, ['go']);
  expect(await eventually(async () => (await alertsOf(account))[0])).toMatchObject({
    details: { reason: 'limit_reached', workflowId: id },
  });
  expect(await countRuns(account, '')).toBe(2);
});

it('triggers a workflow 600 times a minute on the tiers, or as often as it says', async () => {
  const account = await admin.newAccount('pro');
  const sensor = await device(account);
  const usual = await define(account, { ...SIMPLE, exposed: true, tags: ['usual'] });
  await sensor.publishAll(times(601, Number), ['usual']);
  expect(await eventually(async () => (await alertsOf(account))[0])).toMatchObject({
    count: 1,
    details: { reason: 'rate_limited', workflowId: usual },
  });
  expect(await countRuns(account, '')).toBe(600);

  const rare = await define(account, { ...SIMPLE, triggersPerMinute: 2 });
  await startMany(account, rare, 2);
  expectTooMany(await account.post(`/api/workflows/${rare}/run`));
});
