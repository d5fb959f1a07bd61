import { beforeAll, expect, it } from 'vitest';
import type { Client } from '../support/client.js';
import { receiver } from '../support/receiver.js';
import { chain, connect, define, node, run, transform, workflowServer } from '../support/workflows.js';

let admin: Client;
beforeAll(async () => {
  ({ admin } = await workflowServer());
  await admin.create('/api/configurations', { name: 'site', values: { limit: 5 } });
});
const newAccount = async () =>
  admin.as((await admin.create('/api/accounts', { name: crypto.randomUUID(), plan: 'appliance' })).apiKey);
const evaluate = (expression: string) => run(admin, chain(transform('a', expression)), { name: 'gone' });
const loop = (...nodes: object[]) => node('each', 'forEach', { items: '[1]', nodes });

it.each([
  'config.gone.limit > 1',
  'config.`gone`',
  'config."gone".limit',
  '$$.config.gone',
  '[1].($$.config.gone)',
  '$lookup(config, input.name)',
  '($all := config; $all.gone)',
  'config.(gone.limit)',
  'config.gone.on ? 1 : 2',
  '$exists(config.other) or config.gone',
  '$eval("config.gone")',
])('fails on %s, and names the configuration', async (expression) => {
  expect((await evaluate(expression)).error).toMatch(/no configuration \\?"gone/);
});

it.each([
  ['config.gone.limit ?? 1', 1],
  ['config.gone.limit ?: 1', 1],
  ['$exists(config.gone) ? config.gone.limit : 1', 1],
  ['true ? config.site.limit : config.gone', 5],
  ['**.limit', 5],
  ['config.*.limit', 5],
  ['$string(config)', '{"site":{"limit":5}}'],
])('lets %s do without', async (expression, output) => {
  expect(await evaluate(expression)).toMatchObject({ output, notices: [] });
});

it('names a missing configuration in a template or a snippet, and a missing key in a notice', async () => {
  expect((await run(admin, chain(node('a', 'alert', { message: 'At {{ config.gone.x }}' })))).error).toContain(
    '"gone"',
  );
  expect((await run(admin, chain(node('a', 'python', { code: 'config["gone"]' })))).error).toContain('gone');
  expect((await evaluate('config.site.limt')).notices).toEqual(['Node "a": the configuration "site" has no "limt".']);
});

it('finds unknown steps and Python that does not parse, and still saves and runs such a workflow', async () => {
  const python = (id: string, code: string) => node(id, 'python', { code });
  const { nodes } = chain(
    transform('a', '[steps.typo.x, steps.inner, steps.each, config.gone.x]'),
    loop(transform('inner', 'steps.a'), python('b', '# steps["old"]\nsteps["inner"] or steps["lost"]')),
    python('c', 'x = 1\nif x\n  2'),
  );
  const { body } = await admin.post('/api/workflows/validate', { name: 'T', nodes });
  expect(body.valid).toBe(false);
  expect(body.problems.map(({ message }) => message)).toEqual([
    expect.stringMatching(/"a", config.expression: there is no step "typo"/),
    expect.stringMatching(/"a".*no step "inner"/),
    expect.stringMatching(/"b", config.code: there is no step "lost"/),
    expect.stringMatching(/"c", config.code: SyntaxError.*line 2/),
  ]);
  expect(body.warnings).toMatchObject([{ nodeId: 'a', message: expect.stringContaining('no configuration "gone"') }]);
  expect((await evaluate('steps.typo')).status).toBe('succeeded');
});

/** One record of each kind, and a workflow that refers to them by id. */
async function site(client: Client, baseUrl: string) {
  await connect(client, 'http', { baseUrl }, {}, 'Historian');
  const [connection] = (await client.get('/api/connections')).body.connections;
  const saved = await client.create('/api/functions', { name: 'Double', code: '2 * 21' });
  const profile = await client.create('/api/profiles', { name: 'Strict' });
  const pump = await client.create('/api/entities', { name: 'pump' });
  const configuration = await client.create('/api/configurations', { name: 'plant', values: { a: 1 } });
  const caller = (workflowId: string) => ({
    name: 'Caller',
    ...chain(
      node('post', 'http.request', { connection: connection.id, query: { a: '{{ config.plant.a }}' } }),
      node('code', 'python', { function: saved.id }),
      node('state', 'state.get', { entity: pump.id }),
      node('send', 'message.send', { dest: pump.resourcePath, data: {} }),
      node('scan', 'scan', { content: 'hello', profileId: profile.id }),
      loop(node('call', 'flow.call', { workflowId })),
    ),
  });
  return { connection, saved, pump, configuration, caller };
}

it('carries every kind of reference to another account by name, in either order, and updates on a second import', async () => {
  const { url } = await receiver();
  const [from, to] = [await newAccount(), await newAccount()];
  const { caller, pump } = await site(from, url);
  const other = await site(to, url);
  const calleeId = await define(from, { name: 'Callee', ...chain(transform('a', '7')) });
  const callerId = await define(from, caller(calleeId));
  const event = { type: 'message', entities: [pump.id], tags: ['x'] };
  await from.create('/api/subscriptions', { name: 'S', workflowId: callerId, event, retryForSeconds: 60 });
  const fileOf = async (id: string) => (await from.get(`/api/workflows/${id}/export`)).body;
  const file = await fileOf(callerId);
  expect(JSON.stringify(file)).not.toMatch(/[\da-f]{8}-[\da-f]{4}/);

  const first = await to.create('/api/workflows/import', file);
  expect(first.warnings).toMatchObject([{ message: 'Node "call": there is no workflow "Callee"' }]);
  const callee = await to.create('/api/workflows/import', await fileOf(calleeId));
  expect(await run(to, first.id)).toMatchObject({ error: null, output: [7] });
  expect((await to.patch(`/api/workflows/${callee.id}`, { name: 'Other' })).status).toBe(409);

  file.subscriptions[0].event.tags = [];
  expect(await to.post('/api/workflows/import', file)).toMatchObject({
    status: 200,
    body: { id: first.id, warnings: [] },
  });
  expect((await to.get('/api/workflows')).body.total).toBe(2);
  const { subscriptions } = (await to.get('/api/subscriptions')).body;
  expect(subscriptions.map(({ event, retryForSeconds }) => [event, retryForSeconds])).toEqual([
    [{ type: 'message', entities: [other.pump.name] }, 60],
  ]);

  await define(to, { name: 'Caller', ...chain(transform('a')) });
  expect(await to.post('/api/workflows/import', file)).toMatchObject({
    status: 409,
    body: { message: expect.stringContaining('2 workflows') },
  });
});

it('refuses to delete or rename what workflows use, with their names', async () => {
  const client = await newAccount();
  const { connection, saved, configuration, caller } = await site(client, (await receiver()).url);
  const calleeId = await define(client, chain(transform('a')));
  const callerId = await define(client, caller(calleeId));
  const paths = [
    `connections/${connection.id}`,
    `functions/${saved.id}`,
    `configurations/${configuration.id}`,
    `workflows/${calleeId}`,
  ];
  for (const path of paths) {
    expect(await client.delete(`/api/${path}`)).toMatchObject({
      status: 409,
      body: { message: expect.stringContaining('"Caller" uses') },
    });
  }
  const rename = (path?: string) => client.patch(`/api/${path}`, { name: 'New' });
  expect([(await rename(paths[0])).status, (await rename(paths[2])).status]).toEqual([200, 409]);
  const byName = await define(client, { name: 'By name', ...chain(node('a', 'http.request', { connection: 'New' })) });
  expect((await client.patch(`/api/${paths[0]}`, { name: 'Newer' })).body.message).toBe(
    'The workflow "By name" uses the connection "New".',
  );
  for (const path of [`workflows/${byName}`, `workflows/${callerId}`, ...paths])
    expect((await client.delete(`/api/${path}`)).status).toBe(204);
});

it('keeps the profile of a scan node from being deleted or renamed', async () => {
  const client = await newAccount();
  const { id } = await client.create('/api/profiles', { name: 'Strict' });
  const path = `/api/profiles/${id}`;
  const scanWith = (profileId: string) => chain(node('a', 'scan', { content: 'text', profileId }));
  const workflow = `/api/workflows/${await define(client, { name: 'Gate', ...scanWith('Strict') })}`;
  const refusal = { status: 409, body: { message: 'The workflow "Gate" uses the profile "Strict".' } };
  expect([await client.delete(path), await client.patch(path, { name: 'New' })]).toMatchObject([refusal, refusal]);

  await client.patch(workflow, scanWith(id));
  expect([(await client.patch(path, { name: 'New' })).status, (await client.delete(path)).status]).toEqual([200, 409]);

  await client.patch(workflow, scanWith('Default'));
  expect((await client.delete(path)).status).toBe(204);
  await client.create('/api/profiles', { name: 'Another' });
  expect((await client.post(`${workflow}/run?wait=true`, {})).body.error).toBeNull();
});

it("shows each step's input, and counts and finds steps past the first thousand", async () => {
  const each = node('each', 'forEach', {
    items: 'input.list',
    maxItems: 2000,
    nodes: [transform('body', 'item = 1100 ? $error("no") : item')],
  });
  const tell = node('tell', 'alert', { message: 'Of {{ input.name }}' });
  const { runId, steps } = await run(admin, chain(tell, each), { name: 'pump', list: [...Array(1200).keys()] });
  expect(steps.slice(0, 3).map(({ input }) => input)).toEqual([
    { message: 'Of pump' },
    { input: { list: '(1200 items, not shown)' } },
    { item: 0 },
  ]);
  const { counts } = (await admin.get(`/api/runs/${runId}/step-counts`)).body;
  expect(counts.filter(({ nodeId }) => nodeId === 'body')).toMatchObject([
    { status: 'failed', count: 1 },
    { status: 'succeeded', count: 1100 },
  ]);
  expect((await admin.get(`/api/runs/${runId}/steps?nodeId=body&status=failed`)).body.steps).toMatchObject([
    { input: { item: 1100 } },
  ]);
});
