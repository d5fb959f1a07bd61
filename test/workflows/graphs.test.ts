import { expect, it } from 'vitest';
import { runSchema } from '../../src/workflows/run-history.js';
import { eventually } from '../support/client.js';
import { receiver } from '../support/receiver.js';
import {
  chain,
  countRuns,
  define,
  delay,
  edges,
  ended,
  holdingReceiver,
  node,
  readRun,
  request,
  run,
  start,
  stepIds,
  transform,
  workflowServer,
} from '../support/workflows.js';

const { admin } = await workflowServer();
const condition = (id: string, expression: string) => node(id, 'if', { expression });

it('answers 202 with a run id, or 200 with the ended run', async () => {
  const id = await define(admin, chain(transform('double', 'input.n * 2'), transform('say', '{"n": steps.double}')));
  const accepted = await admin.post(`/api/workflows/${id}/run`, { n: 1 });
  expect([accepted.status, accepted.body]).toEqual([202, { runId: expect.any(String), status: 'queued' }]);
  expect((await ended(admin, accepted.body.runId)).output).toEqual({ n: 2 });

  const finished = runSchema.strict().parse(await run(admin, id, { n: 21 }));
  expect(finished).toMatchObject({
    status: 'succeeded',
    input: { n: 21 },
    output: { n: 42 },
    error: null,
    notices: [],
  });
  expect(finished.steps).toMatchObject([
    { nodeId: 'double', status: 'succeeded', output: 42, attempts: 1 },
    { nodeId: 'say', status: 'succeeded', output: { n: 42 } },
  ]);
  expect(await readRun(admin, finished.runId)).toEqual(finished);
});

it('takes any JSON as input, and keeps the digits of a long integer', async () => {
  const id = await define(admin, chain(transform('echo', 'input')));
  expect((await admin.post(`/api/workflows/${id}/run?wait`)).body.output).toEqual({});
  expect((await run(admin, id, [1])).output).toEqual([1]);
  expect((await run(admin, id, 'false')).output).toBe(false);
  const long = await run(
    admin,
    id,
    '{"id": 1234567890123456789, "ms": 1766000000000000, "s": "a 1234567890123456789"}',
  );
  expect(long.output).toEqual({ id: '1234567890123456789', ms: 1766000000000000, s: 'a 1234567890123456789' });
  expect((await admin.post(`/api/workflows/${id}/run`, '{"cut')).status).toBe(400);
});

it('runs a join once when two branches of an if meet again, and not the untaken branch', async () => {
  const id = await define(admin, {
    nodes: [
      condition('hot', 'input.t > 30'),
      transform('a', '"a"'),
      transform('a2'),
      transform('b', '"b"'),
      transform('join', '[steps.a, steps.b]'),
    ],
    edges: edges('hot>a:true', 'a>a2', 'hot>b:false', 'a2>join', 'b>join'),
  });
  const [hot, cold] = [await run(admin, id, { t: 31 }), await run(admin, id, { t: 30 })];
  expect([stepIds(hot), hot.output]).toEqual([['hot', 'a', 'a2', 'join'], ['a']]);
  expect([stepIds(cold), cold.output]).toEqual([['hot', 'b', 'join'], ['b']]);
});

it('runs branches side by side, and joins them when the last has finished', async () => {
  const endpoint = await holdingReceiver();
  const runId = await start(admin, {
    nodes: [
      transform('fork'),
      request('a', endpoint.heldUrl),
      request('b', endpoint.heldUrl),
      transform('c'),
      transform('join', 'steps.a.body & steps.b.body & steps.c'),
    ],
    edges: edges('fork>a', 'fork>b', 'fork>c', 'a>join', 'b>join', 'c>join'),
  });
  await endpoint.nth(1);
  expect((await readRun(admin, runId)).steps.map((step: any) => step.status)).toEqual([
    'succeeded',
    'running',
    'running',
    'succeeded',
  ]);
  endpoint.open();
  const finished = await ended(admin, runId);
  expect([stepIds(finished), finished.output]).toEqual([['fork', 'a', 'b', 'c', 'join'], 'okok1']);
});

it('switches by value, with a default', async () => {
  const id = await define(admin, {
    nodes: [
      node('kind', 'switch', { expression: 'input.kind' }),
      ...['text', 'two', 'other', 'broken'].map((name) => transform(name, `"${name}"`)),
    ],
    edges: edges('kind>text:pdf', 'kind>two:2', 'kind>other:default', 'kind>broken:error'),
  });
  const outputs = await Promise.all(
    ['pdf', 2, 'png', undefined, 'error'].map(async (kind) => (await run(admin, id, { kind })).output),
  );
  expect(outputs).toEqual(['text', 'two', 'other', 'other', 'other']);
});

it('follows an error edge in place of the others, and fails without one', async () => {
  const nodes = [transform('risky', '$error("no good")'), transform('next'), transform('rescue', 'steps.risky.error')];
  const caught = await run(admin, { nodes, edges: edges('risky>next', 'risky>rescue:error') });
  expect(caught).toMatchObject({
    status: 'succeeded',
    output: 'no good',
    steps: [{ status: 'failed' }, { nodeId: 'rescue' }],
  });

  const uncaught = await run(admin, {
    nodes: [...nodes.slice(0, 2), delay('beside', 60_000)],
    edges: edges('risky>next'),
  });
  expect(uncaught).toMatchObject({ status: 'failed', output: null, error: 'Node "risky" failed: no good' });
  expect(uncaught.steps).toMatchObject([{ status: 'failed' }, { nodeId: 'beside', status: 'cancelled' }]);
});

it('goes round a cycle, and lets a join outside it wait for its end', async () => {
  const finished = await run(admin, {
    nodes: [
      transform('begin'),
      transform('count', '(steps.count ?? 0) + 1'),
      transform('log'),
      condition('more', 'steps.count < 3'),
      transform('aside'),
      transform('end', 'steps.count'),
    ],
    edges: edges(
      'begin>count',
      'count>log',
      'count>more',
      'more>count:true',
      'more>end:false',
      'begin>aside',
      'aside>end',
    ),
  });
  expect(finished.output).toBe(3);
  expect(stepIds(finished).filter((id) => ['log', 'end'].includes(id))).toEqual(['log', 'log', 'log', 'end']);
});

it('runs a loop inside a loop 2 x 2 times', async () => {
  const inner = node('inner', 'forEach', {
    items: '["x", "y"]',
    nodes: [transform('cell', 'steps.row & item & index')],
  });
  const finished = await run(
    admin,
    chain(node('outer', 'forEach', { items: 'input', ...chain(transform('row', 'item'), inner) })),
    ['a', 'b'],
  );
  expect(finished.output).toEqual([
    ['ax0', 'ay1'],
    ['bx0', 'by1'],
  ]);
  const cells = finished.steps.filter((step: any) => step.nodeId === 'cell');
  expect(cells.map((step: any) => step.scope)).toEqual([
    'outer[0]/inner[0]',
    'outer[0]/inner[1]',
    'outer[1]/inner[0]',
    'outer[1]/inner[1]',
  ]);
});

it('loops over nothing and over a single value, and names the item that fails', async () => {
  const id = await define(
    admin,
    chain(node('each', 'forEach', { items: 'input.list', nodes: [transform('half', 'item / 2')] })),
  );
  expect((await run(admin, id, {})).output).toEqual([]);
  expect((await run(admin, id, { list: 4 })).output).toEqual([2]);
  const failed = await run(admin, id, { list: [2, 'two', 4] });
  expect([failed.error, failed.stepCount]).toEqual([expect.stringContaining('At item 1: Node "half" failed'), 3]);
});

it("keeps to a loop's concurrency, and to the order of its items", async () => {
  const pending: (() => void)[] = [];
  const server = await receiver((response, { path }) => pending.push(() => response.end(path)));
  const body = chain(request('get', `${server.url}/{{ item }}`), transform('path', 'steps.get.body'));
  const runId = await start(admin, chain(node('each', 'forEach', { items: '[1, 2, 3, 4]', concurrency: 3, ...body })));
  await server.nth(2);
  expect((await readRun(admin, runId)).stepCount).toBe(4);
  pending.pop()!();
  await server.nth(3);
  for (const answer of pending.reverse()) answer();
  expect((await ended(admin, runId)).output).toEqual(['/1', '/2', '/3', '/4']);
});

it('calls a sub-flow with an expression, a template or its own input', async () => {
  const workflowId = await define(admin, chain(transform('add', 'input.n + 1')));
  for (const [input, output] of [
    [undefined, 2],
    ['{"n": input.n * 10}', 11],
    [{ n: '{{ input.n * 100 }}' }, 101],
    [{ n: 7 }, 8],
  ]) {
    expect((await run(admin, chain(node('call', 'flow.call', { workflowId, input })), { n: 1 })).output).toBe(output);
  }
  const failed = await run(admin, chain(node('call', 'flow.call', { workflowId })), { n: 'one' });
  expect(failed.error).toContain('The sub-flow failed: Node "add" failed');
  const { runs } = (await admin.get(`/api/runs?workflowId=${workflowId}`)).body;
  expect(runs[0]).toMatchObject({ trigger: 'flow.call', parentRunId: failed.runId, status: 'failed' });

  const stranger = await admin.newAccount();
  expect((await run(stranger, chain(node('call', 'flow.call', { workflowId })))).error).toContain('Workflow not found');
});

it('cancels a run with its sub-flow', async () => {
  const workflowId = await define(admin, chain(delay('wait', 60_000)));
  const runId = await start(admin, chain(node('call', 'flow.call', { workflowId }), transform('never')));
  await eventually(() => countRuns(admin, `workflowId=${workflowId}`));
  const { body } = await admin.post(`/api/runs/${runId}/cancel`);
  expect(body).toMatchObject({ status: 'cancelled', steps: [{ nodeId: 'call', status: 'cancelled' }] });
  expect(await countRuns(admin, `workflowId=${workflowId}&status=cancelled`)).toBe(1);
  expect((await admin.post(`/api/runs/${runId}/cancel`)).status).toBe(409);
});

it('retries a run from the step that failed, with the same idempotency key', async () => {
  let isDown = true;
  const server = await receiver((response, { path }) => response.writeHead(path === '/b' && isDown ? 500 : 200).end());
  const failed = await run(
    admin,
    chain(request('a', `${server.url}/a`), request('b', `${server.url}/b`), transform('c', '"done"')),
  );
  expect(failed.status).toBe('failed');
  isDown = false;
  expect((await admin.post(`/api/runs/${failed.runId}/retry`)).status).toBe(202);
  const retried = await ended(admin, failed.runId);
  expect(retried).toMatchObject({
    status: 'succeeded',
    output: 'done',
    error: null,
    notices: [`Retried after: ${failed.error}`],
  });
  expect(server.received.map(({ path }) => path)).toEqual(['/a', '/b', '/b']);
  const keys = server.received.map(({ headers }) => headers['idempotency-key']);
  expect([keys[0] === keys[1], keys[1] === keys[2]]).toEqual([false, true]);
  expect((await admin.post(`/api/runs/${failed.runId}/retry`)).status).toBe(409);

  const again = (await admin.post(`/api/runs/${failed.runId}/rerun`)).body;
  expect((await ended(admin, again.runId)).status).toBe('succeeded');
  expect(server.received).toHaveLength(5);
});
