import { describe, expect, it } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../src/base/units.js';
import { receiver } from '../support/receiver.js';
import {
  chain,
  delay,
  edges,
  ended,
  holdingReceiver,
  readRun,
  request,
  run,
  runOnce,
  start,
  transform,
  workflowServer,
} from '../support/workflows.js';

const server = await workflowServer();
const { admin } = server;
const TIMED_OUT = { status: 'failed', error: 'Workflow execution timed out' };

async function pass(ms: number) {
  server.advance(ms);
  await server.appliance.workflows.upkeep.run();
}

/** Starts a run, and checks that it still goes on shortly before `limitMs`. Returns it as it is after that time. */
async function runUntil(limitMs: number, definition: (url: string) => object) {
  const endpoint = await holdingReceiver();
  const runId = await start(admin, definition(endpoint.heldUrl));
  await endpoint.nth(0);
  await runOnce(admin, runId, ({ steps }) => steps.at(-1).nodeId !== 'ping');
  const marginMs = 10 * SECOND_MS;
  await pass(limitMs - marginMs);
  expect((await readRun(admin, runId)).status).toBe('running');
  await pass(marginMs);
  expect((await readRun(admin, runId)).status).toBe('failed');
  return readRun(admin, runId);
}

it('ends a run after 10 minutes, and caps a longer timeout', async () => {
  const waiting = (timeoutMs?: number) => (url: string) => ({
    ...chain(request('ping', url.replace('held', 'ping')), delay('a', 595_000), delay('b', 595_000)),
    timeoutMs,
  });
  expect(await runUntil(10 * MINUTE_MS, waiting())).toMatchObject({ ...TIMED_OUT, notices: [] });
  expect((await run(admin, { ...chain(transform('a')), timeoutMs: 600_000 })).notices).toEqual([]);
  expect(await runUntil(10 * MINUTE_MS, waiting(600_001))).toMatchObject({
    ...TIMED_OUT,
    notices: [expect.stringContaining('capped from 600001 to 600000')],
  });
});

it("trims a node's timeout to the time left, and no error edge catches that", async () => {
  const trimmed = await runUntil(MINUTE_MS, (url) => ({
    nodes: [request('slow', url, { timeoutMs: 2 * MINUTE_MS }), transform('rescue')],
    edges: edges('slow>rescue:error'),
    timeoutMs: MINUTE_MS,
  }));
  expect(trimmed).toMatchObject({ ...TIMED_OUT, stepCount: 1, notices: [expect.stringContaining('trimmed')] });
  expect(await run(admin, { ...chain(delay('wait', 5000)), timeoutMs: 50 })).toMatchObject(TIMED_OUT);
});

it('gives a node 30 seconds by default, and 5 minutes at most', async () => {
  const hanging = (timeoutMs?: number) => (url: string) => chain(request('slow', url, { timeoutMs }));
  const error = (ms: number) => `Node "slow" failed: The node timed out after ${ms} ms.`;
  expect(await runUntil(30_000, hanging())).toMatchObject({ error: error(30_000), notices: [] });
  expect(await runUntil(300_000, hanging(300_000))).toMatchObject({ error: error(300_000), notices: [] });
  expect(await runUntil(300_000, hanging(300_001))).toMatchObject({
    error: error(300_000),
    notices: [expect.stringContaining('capped from 300001 to 300000')],
  });
});

it('lets a delay outlast the default node timeout', async () => {
  const runId = await start(admin, chain(delay('wait', 2 * MINUTE_MS)));
  await pass(MINUTE_MS);
  expect((await readRun(admin, runId)).status).toBe('running');
  await pass(MINUTE_MS);
  expect((await ended(admin, runId)).status).toBe('succeeded');
});

describe.concurrent('retries', () => {
  async function attempts(status: number, fields: object, timeoutMs?: number) {
    const arrivals: number[] = [];
    const target = await receiver((response) => arrivals.push(performance.now()) && response.writeHead(status).end());
    const failed = await run(admin, { ...chain(request('call', target.url, fields)), timeoutMs });
    expect([failed.status, failed.steps[0].attempts]).toEqual(['failed', arrivals.length]);
    expect(new Set(target.received.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
    return {
      count: arrivals.length,
      notices: failed.notices,
      gaps: arrivals.slice(1).map((at, index) => at - arrivals[index]!),
    };
  }

  it('are 5 attempts, each after twice as long', async () => {
    const { count, notices, gaps } = await attempts(503, { retry: { max_attempts: 5 } });
    expect([count, notices]).toEqual([5, []]);
    for (const [index, gap] of gaps.entries()) expect(gap).toBeGreaterThan(490 * 2 ** index);
  });

  it('are capped at 5', async () => {
    expect(await attempts(503, { retry: { max_attempts: 6 } })).toMatchObject({
      count: 5,
      notices: [expect.stringContaining('capped from 6 to 5')],
    });
  });

  it("are reduced to fit the workflow's timeout", async () => {
    const fields = { retry: { max_attempts: 3 }, timeoutMs: 20_000 };
    expect(await attempts(503, fields, 60_000)).toMatchObject({ count: 3, notices: [] });
    expect(await attempts(503, fields, 59_999)).toMatchObject({
      count: 2,
      notices: [expect.stringContaining('reduced to 2')],
    });
  });

  it('are not made by default, or for a request that was refused', async () => {
    expect((await attempts(503, {})).count).toBe(1);
    expect((await attempts(404, { retry: { max_attempts: 5 } })).count).toBe(1);
  });

  it('end with the first success', async () => {
    const target = await receiver((response) => response.writeHead(target.received.length < 2 ? 429 : 200).end());
    const finished = await run(admin, chain(request('call', target.url, { retry: { max_attempts: 5 } })));
    expect(finished.steps).toMatchObject([{ status: 'succeeded', attempts: 2, error: null }]);
  });
});
