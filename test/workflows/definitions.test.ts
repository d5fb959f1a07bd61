import { expect, it } from 'vitest';
import { DAY_MS } from '../../src/base/units.js';
import { workflowSchema } from '../../src/workflows/model/definition.js';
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
  times,
  transform,
  workflowServer,
} from '../support/workflows.js';

const server = await workflowServer();
const { admin } = server;
const validate = async (definition: object) =>
  (await admin.post('/api/workflows/validate', { name: 'Test', ...definition })).body;

it('creates, lists, changes, disables and deletes a workflow, for its own account alone', async () => {
  const [owner, stranger] = [await admin.newAccount(), await admin.newAccount()];
  const nodes = [{ ...transform('a', '1'), position: { x: 10.5, y: -3 } }];
  const created = workflowSchema.strict().parse(await owner.create('/api/workflows', { name: 'Größe', nodes }));
  expect(created).toMatchObject({ name: 'Größe', nodes, version: 1, enabled: true, exposed: false });
  const path = `/api/workflows/${created.id}`;
  const { runId } = await run(owner, created.id);

  const foreign = [
    ...['', '/export', '/versions/1'].map((rest) => stranger.get(path + rest)),
    ...['', '/steps'].map((rest) => stranger.get(`/api/runs/${runId}${rest}`)),
    ...['cancel', 'retry', 'rerun'].map((action) => stranger.post(`/api/runs/${runId}/${action}`)),
    ...[
      stranger.patch(path, {}),
      stranger.delete(path),
      stranger.post(`${path}/run`),
      stranger.delete(`/api/runs/${runId}`),
    ],
  ];
  expect(new Set((await Promise.all(foreign)).map(({ status }) => status))).toEqual(new Set([404]));
  expect(await countRuns(stranger, `workflowId=${created.id}`)).toBe(0);
  expect((await stranger.get('/api/workflows')).body.total).toBe(0);
  expect((await owner.get('/api/workflows')).body.workflows).toMatchObject([{ id: created.id, nodeCount: 1 }]);

  expect((await owner.put(path, { ...created, nodes: [transform('a', '2')] })).body.version).toBe(2);
  expect((await owner.patch(path, { enabled: false })).body).toMatchObject({ version: 2, enabled: false });
  expect((await owner.post(`${path}/run`)).status).toBe(409);
  await owner.patch(path, { enabled: true });
  expect((await run(owner, created.id)).output).toBe(2);
  expect((await owner.delete(path)).status).toBe(204);
  expect((await owner.get(path)).status).toBe(404);
  expect(await readRun(owner, runId)).toMatchObject({ workflowName: 'Größe', output: 1 });
  const { entries } = (await owner.get('/api/audit-log?resourceType=workflow')).body;
  expect(entries.map(({ action }: any) => action)).toEqual(['delete', 'update', 'update', 'update', 'create']);
});

it('keeps the version that a run started with', async () => {
  const endpoint = await holdingReceiver();
  const id = await define(admin, chain(request('wait', endpoint.heldUrl), transform('say', '"old"')));
  const runId = await start(admin, id);
  await admin.patch(`/api/workflows/${id}`, chain(transform('say', '"new"')));
  await server.appliance.retention.run();
  endpoint.open();
  expect(await ended(admin, runId)).toMatchObject({ version: 1, output: 'old' });
  expect(await run(admin, id)).toMatchObject({ version: 2, output: 'new' });
  expect((await admin.get(`/api/workflows/${id}/versions/1`)).body.nodes).toHaveLength(2);
  expect((await admin.get(`/api/workflows/${id}/versions/x`)).status).toBe(404);
});

it.each([
  ['an unknown type', { nodes: [node('bad', 'teleport', {})] }, 'type'],
  ['a missing field', { nodes: [node('bad', 'transform', {})] }, 'config.expression'],
  ['a missing value', { nodes: [node('bad', 'message.send', {})] }, 'config.data'],
  ['an unknown field', { nodes: [node('bad', 'delay', { ms: 1, seconds: 2 })] }, 'config'],
  ['a broken expression', { nodes: [transform('bad', '1 +')] }, 'config.expression'],
  ['a broken template', { nodes: [node('bad', 'alert', { message: 'a {{ b' })] }, 'config.message'],
  ['a bad timeout', { nodes: [transform('bad', '1', { timeoutMs: -1 })] }, 'timeoutMs'],
  ['a repeated id', { nodes: [transform('bad'), transform('bad')] }, 'id'],
  [
    'a fault in a body',
    { nodes: [node('each', 'forEach', { items: '1', nodes: [transform('bad', '(')] })] },
    'config.expression',
  ],
  ['an edge to nowhere', { nodes: [transform('bad')], edges: edges('bad>missing') }, undefined],
  [
    'a branch that the node lacks',
    { nodes: [transform('bad'), transform('b')], edges: edges('bad>b:true') },
    undefined,
  ],
  [
    'too many expressions',
    { nodes: [node('bad', 'message.send', { data: times(20_000, () => '{{ 1 }}') })] },
    'config.data',
  ],
  ['endless nesting', { nodes: [transform('bad', '('.repeat(60_000))] }, 'config.expression'],
  [
    'defaults that double',
    { nodes: [transform('bad', `${'('.repeat(60)}a${' ?? b)'.repeat(60)}`)] },
    'config.expression',
  ],
])('names the node with %s', async (_what, definition, field) => {
  const { valid, problems } = await validate(definition);
  expect([valid, problems[0].nodeId, problems[0].field]).toEqual([false, 'bad', field]);
  const { status, body } = await admin.post('/api/workflows', { name: 'Test', ...definition });
  expect([status, body]).toMatchObject([
    422,
    { error: 'Validation Error', message: expect.stringContaining('"bad"'), problems },
  ]);
});

it.each(['null', '[]', '"text"', '{}', '{"name": "a", "nodes": [null]}', ''])('refuses the body %j', async (text) => {
  expect((await admin.post('/api/workflows', text)).status).toBe(422);
  expect((await admin.post('/api/workflows/import', text)).status).toBe(422);
});

it('warns of what the account lacks, and of what would be capped', async () => {
  expect(await validate(chain(node('py', 'python', { function: 'nope' }, { timeoutMs: 1e9 })))).toEqual({
    valid: true,
    problems: [],
    warnings: [{ nodeId: 'py', message: expect.stringContaining('no function "nope"') }],
    notices: [expect.stringContaining('capped')],
  });
});

it('describes each type of node', async () => {
  const { nodeTypes } = (await admin.get('/api/workflows/node-types')).body;
  expect(nodeTypes).toHaveLength(20);
  expect(nodeTypes.find(({ type }: any) => type === 'if')).toMatchObject({
    branches: ['true', 'false', 'error'],
    config: { required: ['expression'], properties: { expression: { type: 'string', format: 'jsonata' } } },
  });
});

it('exports a workflow with its subscriptions, and imports all of a file or nothing', async () => {
  const workflowId = await define(admin, { ...chain(transform('a'), transform('b')), exposed: true, tags: ['t'] });
  await admin.create('/api/subscriptions', { name: 'Offline', workflowId, event: { type: 'entity_offline' } });
  const file = (await admin.get(`/api/workflows/${workflowId}/export`)).body;
  const other = await admin.newAccount();
  const broken = { ...file, subscriptions: [{ name: 'Bad', event: { type: 'schedule', cron: 'daily' } }] };
  expect((await other.post('/api/workflows/import', broken)).status).toBe(422);
  expect((await other.post('/api/workflows/import', { ...file, formatVersion: 2 })).body.message).toContain(
    'newer release',
  );
  expect((await other.get('/api/workflows')).body.total).toBe(0);
  const { id } = await other.create('/api/workflows/import', file);
  expect((await other.get(`/api/workflows/${id}/export`)).body).toEqual(file);
  expect(file.subscriptions).toHaveLength(1);
});

it('deletes and prunes runs that have ended, and then the versions that only they needed', async () => {
  const { admin, advance, appliance } = await workflowServer();
  const id = await define(
    admin,
    chain(node('each', 'forEach', { items: 'input', maxItems: 5000, nodes: [transform('a', '1 + item')] })),
  );
  const [first] = [await run(admin, id, [1]), await run(admin, id, times(2500, Number)), await run(admin, id, ['x'])];
  const waiting = await start(admin, chain(delay('wait', 500_000)));
  expect((await admin.delete(`/api/runs/${waiting}`)).status).toBe(409);
  expect((await admin.delete(`/api/runs/${first.runId}`)).status).toBe(204);
  const prune = async (request: object) => (await admin.post('/api/runs/prune', request)).body.deleted;
  expect(await prune({ before: '2020-01-01' })).toBe(0);
  expect(await prune({ before: '2200-01-01', status: 'succeeded' })).toBe(1);
  expect([await countRuns(admin, ''), appliance.store.count('SELECT count(*) FROM run_steps')]).toEqual([2, 3]);

  await admin.patch(`/api/workflows/${id}`, { name: 'Renamed' });
  advance(29 * DAY_MS);
  await ended(admin, waiting);
  await appliance.retention.run();
  expect(await countRuns(admin, '')).toBe(2);
  advance(2 * DAY_MS);
  await appliance.retention.run();
  expect(await countRuns(admin, '')).toBe(0);
  expect((await admin.get(`/api/workflows/${id}/versions/1`)).status).toBe(404);
  expect((await run(admin, id, [1])).output).toEqual([2]);
});
