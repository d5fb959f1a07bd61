import { expect, it } from 'vitest';
import { MB, SECOND_MS } from '../../src/base/units.js';
import { eventually } from '../support/client.js';
import {
  define,
  delay,
  edges,
  node,
  readRun,
  run,
  start,
  stepIds,
  transform,
  workflowServer,
} from '../support/workflows.js';

const server = await workflowServer();
const { admin } = server;
const ENDLESS = '($next := function($n) { $next($n + 1) }; $next(0))';

it('runs the head of a cycle once when several branches come back to it', async () => {
  const ended = await run(admin, {
    nodes: [
      transform('count', '(steps.count ?? 0) + 1'),
      node('more', 'if', { expression: 'steps.count < 4' }),
      transform('quick'),
      delay('slow', 20),
      transform('end', 'steps.count'),
    ],
    edges: edges('count>more', 'more>quick:true', 'more>slow:true', 'quick>count', 'slow>count', 'more>end:false'),
  });
  const round = 'count more quick slow ';
  expect([ended.output, stepIds(ended).join(' ')]).toEqual([4, `${round.repeat(3)}count more end`]);
});

it.each([
  ['forEach', () => ({ items: ENDLESS, nodes: [transform('body')] })],
  ['flow.call', (workflowId: string) => ({ workflowId, input: ENDLESS })],
])('fails a %s whose own expression never ends, and not the run', async (type, configOf) => {
  const config = configOf(await define(admin, { nodes: [transform('a')] }));
  const runId = await start(admin, {
    nodes: [node('stuck', type, config), transform('rescue', 'steps.stuck.error')],
    edges: edges('stuck>rescue:error'),
  });
  // The wait for a process is off the node's clock but on the run's, so time is moved on sparingly.
  let pauseMs = 100;
  const ended = await eventually(async () => {
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    pauseMs *= 1.5;
    server.advance(31 * SECOND_MS);
    await server.appliance.workflows.upkeep.run();
    const current = await readRun(admin, runId);
    return current.finishedAt && current;
  });
  expect(ended).toMatchObject({ status: 'succeeded', output: 'The node timed out after 30000 ms.' });
});

it("answers 404 when a resource names another account's", async () => {
  const other = admin.as((await admin.create('/api/accounts', { name: 'Other', plan: 'appliance' })).apiKey);
  const workflowId = await define(admin, { nodes: [transform('a')] });
  const config = { baseUrl: 'https://example.test' };
  const connector = await admin.create('/api/connectors', { name: 'Site', type: 'http', config });
  expect((await other.post('/api/subscriptions', { name: 'a', workflowId, event: { type: 'scan' } })).status).toBe(404);
  expect((await other.post('/api/connections', { name: 'a', connectorId: connector.id })).status).toBe(404);
});

it('fails a run whose sub-flows hold more than 256 MB at once', async () => {
  const workflowId = await define(admin, { nodes: [delay('wait', 300_000)] });
  const body = [node('call', 'flow.call', { workflowId })];
  const each = node('each', 'forEach', { items: '[1..30]', concurrency: 30, nodes: body });
  expect(await run(admin, { nodes: [each] }, ['x'.repeat(9 * MB)])).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('256 MB of data at once'),
  });
}, 180_000);
