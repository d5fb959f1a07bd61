import { expect, it } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/base/units.js';
import { type Client, eventually } from '../support/client.js';
import { receiver } from '../support/receiver.js';
import {
  alertsOf,
  chain,
  countRuns,
  define,
  device,
  endedRuns,
  node,
  request,
  run,
  times,
  transform,
  workflowServer,
} from '../support/workflows.js';

/** Answers with `statusOf` a reading, and lists the readings that it has accepted. */
async function historian() {
  const state = { statusOf: (_reading: number): number => 503, headers: {}, accepted: [] as number[] };
  const server = await receiver((response, { body }) => {
    const status = state.statusOf(Number(body));
    if (status === 200) state.accepted.push(Number(body));
    response.writeHead(status, state.headers).end();
  });
  const post = node('post', 'http.request', { url: server.url, body: '{{ input.data }}' });
  return Object.assign(state, server, { post });
}

async function subscribe(admin: Client, definition: object, retryForSeconds: number | null = 86_400) {
  const workflowId = await define(admin, definition);
  await admin.create('/api/subscriptions', { name: 'S', workflowId, event: { type: 'message' }, retryForSeconds });
  return workflowId;
}

const readings = (count: number) => times(count, (index) => index);
const reasonsOf = async (admin: Client) =>
  Object.fromEntries((await alertsOf(admin)).map(({ details, count }) => [details.reason, count]));

const RUNNING = "SELECT count(*) FROM runs WHERE status = 'running' AND parent_id IS NULL";

/** Lets time pass in steps until it holds, but not during a request, which would time out. */
const passTime = (server: Awaited<ReturnType<typeof workflowServer>>, stepMs: number, holds: () => unknown) =>
  eventually(async () => {
    if (await holds()) return true;
    if (server.appliance.store.count(RUNNING) === 0) server.advance(stepMs);
    await server.appliance.workflows.upkeep.run();
    return false;
  });

it('loses nothing and keeps the order through an outage, a restart and a trigger rate, and holds nobody up', async () => {
  const first = await workflowServer();
  const down = await historian();
  const up = Object.assign(await historian(), { statusOf: () => 200 });
  const workflowId = await subscribe(first.admin, { ...chain(down.post), triggersPerMinute: 400 });
  await subscribe(first.admin, chain(up.post));
  await (await device(first.admin)).publishAll(readings(600), []);
  await eventually(() => up.accepted.length === 600);
  await passTime(first, 1000, async () => (await alertsOf(first.admin)).length > 0);
  expect(await countRuns(first.admin, `workflowId=${workflowId}&status=failed`)).toBe(0);
  await first.stop();

  const second = await workflowServer({ dataDir: first.dataDir, startsLaterMs: 2 * HOUR_MS });
  const tries = down.received.length;
  await passTime(second, MINUTE_MS, () => down.received.length > tries);
  expect(new Set(down.received.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
  down.statusOf = () => 200;
  await passTime(second, MINUTE_MS, () => down.accepted.length > 0);
  await eventually(async () => (await reasonsOf(second.admin)).rate_limited);
  second.advance(MINUTE_MS);
  await eventually(() => down.accepted.length === 600);
  expect([down.accepted, up.accepted]).toEqual([readings(600), readings(600)]);
  expect(await reasonsOf(second.admin)).toEqual({ run_retrying: 1, rate_limited: 1 });
});

it('repeats no finished step, also in a sub-flow, waits as asked, and gives the backlog a mended workflow', async () => {
  const server = await workflowServer();
  const { admin } = server;
  const [before, down] = [await receiver(), await historian()];
  down.headers = { 'retry-after': '600' };
  const inner = await define(admin, chain(request('inner', before.url), down.post));
  const workflowId = await subscribe(
    admin,
    chain(request('outer', before.url), node('call', 'flow.call', { workflowId: inner })),
  );
  await (await device(admin)).publishAll(readings(2), []);
  const waiting = await eventually(async () =>
    (await admin.get(`/api/runs?workflowId=${workflowId}`)).body.runs.find(({ retryAt }) => retryAt),
  );
  expect(waiting).toMatchObject({ status: 'queued', retries: 1, error: expect.stringContaining('503') });
  expect(Date.parse(waiting.retryAt) - Date.parse(waiting.createdAt)).toBeGreaterThanOrEqual(600_000);
  await admin.patch(`/api/workflows/${workflowId}`, chain(down.post));
  down.statusOf = () => 200;
  server.advance(600_000);
  expect(await endedRuns(admin, workflowId, 2)).toMatchObject([
    { status: 'succeeded', version: 1, error: null, retryAt: null },
    { status: 'succeeded', version: 2 },
  ]);
  expect([before.received.length, down.accepted]).toEqual([2, [0, 1]]);
});

it('goes on past messages that are rejected, break an expression, or alone get a 500', async () => {
  const server = await workflowServer();
  const { admin } = server;
  const picky = await historian();
  picky.statusOf = (reading) => ({ 1: 422, 4: 500 })[reading] ?? 200;
  const post = { ...picky.post, config: { url: picky.url, body: '{{ input.data = 2 ? $error("no") : input.data }}' } };
  const workflowId = await subscribe(admin, chain(post));
  await (await device(admin)).publishAll(readings(7), []);
  await passTime(server, 30_000, () => picky.accepted.length === 4);
  expect(picky.accepted).toEqual([0, 3, 5, 6]);
  const failed = (await endedRuns(admin, workflowId, 7)).filter(({ status }) => status === 'failed');
  expect(failed.map(({ input, retries }) => [input.data, retries])).toEqual([
    [1, 0],
    [2, 0],
    [4, 10],
  ]);
  expect((await reasonsOf(admin)).run_failed).toBe(3);
});

it.each([401, 403, 404])(
  'keeps a backlog while the receiver answers %i to all, and clears its alert',
  async (status) => {
    const server = await workflowServer();
    const down = Object.assign(await historian(), { statusOf: (_reading: number) => status });
    const workflowId = await subscribe(server.admin, chain(down.post));
    await (await device(server.admin)).publishAll(readings(5), []);
    await passTime(server, 1000, async () => (await alertsOf(server.admin)).length > 0);
    expect(await countRuns(server.admin, `workflowId=${workflowId}&status=failed`)).toBe(0);
    // It comes back for the first run, since a probe that found it back would go out of turn.
    down.statusOf = (reading) => (reading === 0 || down.accepted.length > 0 ? 200 : status);
    await passTime(server, 30_000, () => down.accepted.length === 5);
    expect(down.accepted).toEqual(readings(5));
    await endedRuns(server.admin, workflowId, 5);
    expect((await server.admin.get('/api/alerts?status=open')).body.alerts).toEqual([]);
  },
);

it('goes on past a message that alone gets a 403 or a 404', async () => {
  const server = await workflowServer();
  const picky = Object.assign(await historian(), {
    statusOf: (reading: number) => ({ 1: 403, 3: 404 })[reading] ?? 200,
  });
  const workflowId = await subscribe(server.admin, chain(picky.post));
  await (await device(server.admin)).publishAll(readings(6), []);
  await passTime(server, 1000, () => picky.accepted.length === 4);
  const failed = (await endedRuns(server.admin, workflowId, 6)).filter(({ status }) => status === 'failed');
  expect([picky.accepted, failed.map(({ input }) => input.data)]).toEqual([
    [0, 2, 4, 5],
    [1, 3],
  ]);
});

it.each([false, true])(
  'takes a corrected address up in a run that has started (in a sub-flow: %s)',
  async (isNested) => {
    const server = await workflowServer();
    const { admin } = server;
    const [before, old] = [await receiver(), await historian()];
    const moved = Object.assign(await historian(), { statusOf: () => 200 });
    const sending = (post: object) => chain(request('before', before.url), post);
    const inner = isNested && (await define(admin, sending(old.post)));
    const outer = await subscribe(
      admin,
      inner ? chain(node('call', 'flow.call', { workflowId: inner })) : sending(old.post),
    );
    await (await device(admin)).publishAll(readings(3), []);
    await old.nth(0);
    await admin.patch(`/api/workflows/${inner || outer}`, sending(moved.post));
    await passTime(server, 1000, () => moved.accepted.length === 3);
    expect([moved.accepted, before.received.length]).toEqual([readings(3), 3]);
  },
);

it('gives up after its time, says what is lost, and takes it up again on request', async () => {
  const server = await workflowServer();
  const { admin } = server;
  const down = await historian();
  const workflowId = await subscribe(admin, chain(down.post));
  await (await device(admin)).publishAll(readings(5), []);
  await eventually(async () => (await countRuns(admin, `workflowId=${workflowId}`)) === 5);
  server.advance(DAY_MS + MINUTE_MS);
  await endedRuns(admin, workflowId, 5);
  expect(await reasonsOf(admin)).toMatchObject({ run_failed: 1, run_expired: 4 });
  down.headers = { 'retry-after': '600' };
  expect((await admin.post('/api/runs/retry', { workflowId })).body).toEqual({ retried: 5 });
  await eventually(async () => (await admin.get('/api/runs')).body.runs.at(-1).retryAt);
  expect((await admin.post('/api/runs/cancel', { workflowId })).body).toEqual({ cancelled: 5 });
  down.statusOf = () => 200;
  await admin.post('/api/runs/retry', { status: 'cancelled' });
  await endedRuns(admin, workflowId, 5);
  expect(down.accepted).toEqual(readings(5));
});

it('raises one alert for many failed runs, and retries more of them together than the queue holds', async () => {
  const { admin } = await workflowServer();
  const down = await historian();
  const workflowId = await subscribe(admin, chain(down.post), null);
  await run(admin, chain(transform('by-hand', '$error("no")')));
  const quiet = await subscribe(admin, { ...chain(transform('a', '$error("no")')), alertOnFailure: false }, null);
  await (await device(admin)).publishAll(readings(520), []);
  await eventually(async () => (await countRuns(admin, 'status=failed')) === 1041);
  const alerts = (await alertsOf(admin)).filter(({ details }) => details.reason === 'run_failed');
  expect(alerts).toMatchObject([{ count: 520, details: { workflowId } }]);
  down.statusOf = () => 200;
  expect((await admin.post('/api/runs/retry', { workflowId })).body).toEqual({ retried: 520 });
  await eventually(() => down.accepted.length === 520);
  expect(down.accepted).toEqual(readings(520));
  expect(await countRuns(admin, `workflowId=${quiet}&status=failed`)).toBe(520);
});
