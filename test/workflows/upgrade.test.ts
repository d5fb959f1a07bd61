import { expect, it } from 'vitest';
import { asReleased } from '../support/released.js';
import {
  chain,
  define,
  delay,
  ended,
  node,
  run,
  runOnce,
  start,
  transform,
  workflowServer,
} from '../support/workflows.js';

it('opens, edits, runs and resumes what release 0.1.0 stored, mistakes included', async () => {
  const before = await workflowServer();
  const nodes = [transform('a', 'steps.typo ?? 1'), node('never', 'python', { code: 'if' }), delay('wait', 60_000)];
  const edges = [
    { from: 'a', to: 'never', when: 'error' },
    { from: 'a', to: 'wait' },
  ];
  const id = await define(before.admin, { nodes, edges });
  const runId = await start(before.admin, id);
  await runOnce(before.admin, runId, ({ stepCount }) => stepCount === 2);
  const plain = await define(before.admin, chain(transform('a', 'steps.typo')));
  await before.stop();
  asReleased(before.dataDir);

  const { admin } = await workflowServer({ dataDir: before.dataDir, startsLaterMs: 60_000 });
  expect(await ended(admin, runId)).toMatchObject({ status: 'succeeded', steps: [{ input: null, output: 1 }, {}] });
  expect((await admin.patch(`/api/workflows/${id}`, { enabled: false })).body).toMatchObject({
    alertOnFailure: true,
    nodes,
  });
  expect((await run(admin, plain)).status).toBe('succeeded');
});
