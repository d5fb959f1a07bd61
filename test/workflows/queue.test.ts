import { expect, it, vi } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../src/base/units.js';
import { eventually } from '../support/client.js';
import { receiver } from '../support/receiver.js';
import {
  alertsOf,
  chain,
  countRuns,
  define,
  delay,
  device,
  ended,
  endedRuns,
  node,
  ONE_SLOT,
  occupySlot,
  readRun,
  request,
  run,
  start,
  startMany,
  times,
  transform,
  workflowServer,
} from '../support/workflows.js';

const SIMPLE = chain(transform('a', 'input.data'));

function expectFull({ status, body, headers }: any, naming: string) {
  expect([status, body.error, body.message, headers.has('retry-after')]).toEqual([
    503,
    'Service Unavailable',
    expect.stringContaining(naming),
    true,
  ]);
}

it("queues 500 runs an account, and meanwhile runs another's", async () => {
  const { admin } = await workflowServer({ settings: ONE_SLOT });
  const id = await define(admin, SIMPLE);
  const release = await occupySlot(admin);
  const [first] = await startMany(admin, id, 500);
  expectFull(await admin.post(`/api/workflows/${id}/run`), '500');
  expect((await admin.get('/api/workflows/usage')).body.runs.used).toBe(501);
  expect((await run(await admin.newAccount(), SIMPLE)).status).toBe('succeeded');

  expect((await admin.post(`/api/runs/${first}/cancel`)).body).toMatchObject({ status: 'cancelled', steps: [] });
  const waited = run(admin, id);
  await eventually(async () => (await countRuns(admin, 'status=queued')) === 500);
  release();
  expect((await waited).status).toBe('succeeded');
  expect(await countRuns(admin, 'status=succeeded')).toBe(501);
});

it('queues 10,000 runs in all', async () => {
  const { admin } = await workflowServer({ settings: ONE_SLOT });
  const exposed = { ...SIMPLE, exposed: true, tags: ['go'] };
  // These take every slot, the reserve for accounts that hold none included.
  for (let count = 0; count < 8; count++) await occupySlot(await admin.newAccount());
  for (let count = 0; count < 20; count++) {
    const account = await admin.newAccount();
    await define(account, exposed);
    const runs = count === 0 ? 499 : 500;
    await (await device(account)).publishAll(times(runs, Number), ['go']);
    await eventually(async () => (await countRuns(account, 'status=queued')) === runs);
  }
  const id = await define(admin, SIMPLE);
  await start(admin, id);
  expectFull(await admin.post(`/api/workflows/${id}/run`), '10000');
});

it('holds no slot for a delay, a wait between attempts or a parent', async () => {
  const { admin } = await workflowServer({ settings: ONE_SLOT });
  const workflowId = await define(admin, chain(delay('wait', 500_000)));
  await startMany(admin, await define(admin, chain(node('call', 'flow.call', { workflowId }))), 20);
  await eventually(async () => (await countRuns(admin, 'status=running')) === 40);
  const retrying = await start(admin, chain(transform('bad', '$error("no")', { retry: { max_attempts: 5 } })));
  const nested = chain(node('call', 'flow.call', { workflowId: await define(admin, chain(transform('a', '7'))) }));
  expect((await run(admin, nested)).output).toBe(7);
  expect((await readRun(admin, retrying)).status).toBe('running');
});

it("lets a short run pass the same account's long loop", async () => {
  const { admin } = await workflowServer({ settings: ONE_SLOT });
  const slow = await receiver((response) => setTimeout(() => response.end(), 20));
  const long = await start(
    admin,
    chain(node('each', 'forEach', { items: 'input', concurrency: 5, nodes: [request('get', slow.url)] })),
    times(1000, Number),
  );
  expect((await run(admin, SIMPLE)).status).toBe('succeeded');
  expect((await readRun(admin, long)).status).toBe('running');
});

/** Keeps queued runs from starting while the clock moves. A step that held the slots would time out. */
function freeze({ appliance }: Awaited<ReturnType<typeof workflowServer>>) {
  const { scheduler } = appliance.workflows;
  const takeUp = vi.spyOn(scheduler, 'takeUp').mockImplementation(() => {});
  return () => {
    const calls = [...takeUp.mock.calls];
    takeUp.mockRestore();
    for (const call of calls) scheduler.takeUp(...call);
  };
}

it('expires a run that has been queued for an hour, and can retry it', async () => {
  const server = await workflowServer();
  const { admin, advance, appliance } = server;
  const id = await define(admin, { ...SIMPLE, exposed: true, tags: ['go'] });
  const thaw = freeze(server);
  await (await device(admin)).publish(5, ['go']);
  await eventually(() => countRuns(admin, 'status=queued'));
  advance(HOUR_MS - MINUTE_MS);
  await appliance.workflows.upkeep.run();
  expect(await countRuns(admin, 'status=queued')).toBe(1);
  advance(MINUTE_MS + 1);
  thaw();
  const [expired] = await endedRuns(admin, id);
  expect(expired).toMatchObject({ status: 'expired', steps: [], error: expect.stringContaining('an hour') });
  await admin.post(`/api/runs/${expired.runId}/retry`);
  expect(await ended(admin, expired.runId)).toMatchObject({ status: 'succeeded', output: 5 });
});

it('keeps device events until the queue has room, with one alert an episode', async () => {
  const { admin } = await workflowServer({ settings: ONE_SLOT });
  const id = await define(admin, { ...SIMPLE, exposed: true, tags: ['go'] });
  const sensor = await device(admin);
  for (const episode of [1, 2]) {
    const release = await occupySlot(admin);
    await sensor.publishAll(times(600, Number), ['go']);
    await eventually(async () => (await alertsOf(admin))[0]?.count === episode);
    await sensor.publish(600, ['go']);
    expect(await countRuns(admin, 'status=queued')).toBe(500);
    release();
    await eventually(async () => (await countRuns(admin, `workflowId=${id}&status=succeeded`)) === 601 * episode);
    expect(await alertsOf(admin)).toMatchObject([{ count: episode, details: { reason: 'queue_full' } }]);
  }
});

it('takes a full batch of events without an alert', async () => {
  const { admin } = await workflowServer();
  await define(admin, { ...chain(transform('a'), transform('b'), transform('c')), exposed: true, tags: ['go'] });
  await (await device(admin)).publishAll(times(1000, Number), ['go']);
  await eventually(async () => (await countRuns(admin, 'status=succeeded')) === 1000);
  expect(await alertsOf(admin)).toEqual([]);
});

it('records an event whose hour is over as an expired run', async () => {
  const server = await workflowServer();
  const { admin, advance } = server;
  await define(admin, { ...SIMPLE, exposed: true, tags: ['go'] });
  freeze(server);
  await (await device(admin)).publishAll(times(501, Number), ['go']);
  await eventually(async () => (await alertsOf(admin))[0]);
  advance(HOUR_MS + 1);
  await eventually(async () => (await countRuns(admin, 'status=expired')) === 501);
  expect(await countRuns(admin, '')).toBe(501);
});
