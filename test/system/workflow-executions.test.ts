import { expect, it } from 'vitest';
import { chain, define, ended, node, start, transform, workflowServer } from '../support/workflows.js';

it('stops a run at 1,000,000 node executions, sub-flows included', async () => {
  const { admin } = await workflowServer();
  const loop = (id: string, count: number, inner: object) =>
    node(id, 'forEach', { items: `[1..${count}]`, maxItems: count, collect: false, nodes: [inner] });
  // With the step that calls it, this makes 10,000.
  const workflowId = await define(admin, chain(loop('inner', 9998, transform('leaf'))));
  const runId = await start(
    admin,
    chain(
      loop('calls', 99, node('call', 'flow.call', { workflowId })),
      loop('rest', 9998, transform('leaf')),
      transform('oneMore'),
    ),
  );
  await expect
    .poll(async () => (await admin.get('/api/runs?status=running')).body.total, { timeout: 590_000, interval: 1000 })
    .toBe(0);
  const { error, steps } = await ended(admin, runId);
  expect(error).toBe('The run reached the limit of 1000000 node executions.');
  expect(steps.find(({ nodeId }: any) => nodeId === 'rest').status).toBe('succeeded');
  expect((await admin.get('/api/workflows/usage')).body.computeUnits.used).toBe(1_000_000);
});
