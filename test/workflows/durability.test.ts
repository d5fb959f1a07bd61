import { existsSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../src/base/units.js';
import { eventually } from '../support/client.js';
import { serverProcess } from '../support/server.js';
import {
  chain,
  countRuns,
  define,
  delay,
  device,
  edges,
  ended,
  endedRuns,
  holdingReceiver,
  LOOPBACK,
  node,
  ONE_SLOT,
  readRun,
  request,
  run,
  start,
  startMany,
  times,
  transform,
  workflowServer,
} from '../support/workflows.js';

const launch = (settings: object = {}, dataDir?: string) =>
  serverProcess({ engines: [], dataDir, settings: { ...LOOPBACK, ...settings } });

it('resumes running and queued runs after kill -9, and repeats only the step that was in flight', async () => {
  const endpoint = await holdingReceiver();
  const first = await launch(ONE_SLOT);
  const sensor = await device(first.admin);
  const running = await start(
    first.admin,
    chain(
      transform('dice', '$random()'),
      request('before', `${endpoint.url}/before`),
      node('send', 'message.send', { dest: sensor.name, data: '{{ steps.dice }}' }),
      request('during', endpoint.heldUrl),
      transform('after', 'steps.dice'),
    ),
  );
  await endpoint.nth(1);
  const dice = (await readRun(first.admin, running)).steps[0].output;
  const counter = await define(first.admin, {
    ...chain(request('ping', `${endpoint.url}/queued`)),
    exposed: true,
    tags: ['go'],
  });
  await startMany(first.admin, counter, 5);
  await sensor.publish(1, ['go']);
  await first.kill();
  endpoint.open();

  const { admin } = await launch(ONE_SLOT, first.dataDir);
  expect(await ended(admin, running)).toMatchObject({ status: 'succeeded', output: dice, stepCount: 5 });
  expect((await endedRuns(admin, counter, 6)).map(({ status }) => status)).toEqual(times(6, () => 'succeeded'));
  const calls = (path: string) =>
    endpoint.received.filter((call) => call.path === path).map(({ headers }) => headers['idempotency-key']);
  expect([calls('/before').length, calls('/queued').length]).toEqual([1, 6]);
  expect(calls('/held')).toEqual([calls('/held')[0], calls('/held')[0]]);
  expect((await admin.as(sensor.client.key).get('/api/entities/check_messages?limit=10')).body.messages).toMatchObject([
    { data: dice },
  ]);
  expect((await admin.get('/api/workflows/usage')).body).toMatchObject({
    runs: { used: 6 },
    computeUnits: { used: 11 },
  });
});

it('resumes inside a loop, a cycle, a join and a sub-flow', async () => {
  const endpoint = await holdingReceiver();
  const first = await launch();
  const workflowId = await define(
    first.admin,
    chain(
      request('note', `${endpoint.url}/note/{{ input }}`),
      request('call', `${endpoint.url}/{{ input = 3 ? "held" : "free" }}/{{ input }}`),
      transform('result', 'input * 10'),
    ),
  );
  const loop = node('each', 'forEach', {
    items: '$shuffle([1..5])',
    nodes: [node('sub', 'flow.call', { workflowId, input: 'item' })],
  });
  const runId = await start(first.admin, {
    nodes: [
      transform('count', '(steps.count ?? 0) + 1'),
      node('more', 'if', { expression: 'steps.count < 3' }),
      loop,
      transform('aside', '1000'),
      transform('sum', '$sum(steps.each) + steps.count + steps.aside'),
    ],
    edges: edges('count>more', 'more>count:true', 'more>each:false', 'each>sum', 'aside>sum'),
  });
  await eventually(() => endpoint.received.some(({ path }) => path === '/held/3'));
  await first.kill();
  endpoint.open();

  const { admin } = await launch({}, first.dataDir);
  expect(await ended(admin, runId)).toMatchObject({ status: 'succeeded', output: 1153, stepCount: 14 });
  expect(endpoint.received.map(({ path }) => path).sort()).toEqual([
    ...[1, 2, 4, 5].map((n) => `/free/${n}`),
    '/held/3',
    '/held/3',
    ...times(5, (n) => `/note/${n + 1}`),
  ]);
  expect(await countRuns(admin, `workflowId=${workflowId}`)).toBe(5);
});

it('loses no accepted run and sends no message twice, wherever it is killed', async () => {
  let server = await launch();
  const sensor = await device(server.admin);
  const send = (id: string) => node(id, 'message.send', { dest: sensor.name, data: `{{ run.id }} ${id}` });
  const id = await define(server.admin, chain(send('a'), delay('wait', 20), send('b'), transform('c'), send('d')));
  const accepted: string[] = [];
  for (const round of [1, 2, 3]) {
    const { admin, kill, dataDir } = server;
    const post = async () => {
      while (accepted.length < 50 * round) accepted.push(await start(admin, id));
      await kill();
    };
    await Promise.allSettled(times(8, post));
    server = await launch({}, dataDir);
  }
  const { admin } = server;
  await eventually(async () => (await countRuns(admin, 'status=succeeded')) === (await countRuns(admin, '')));
  const sent: string[] = [];
  for (;;) {
    const { messages } = (await admin.as(sensor.client.key).get('/api/entities/check_messages?limit=100')).body;
    if (!messages) break;
    sent.push(...messages.map(({ data }: any) => data));
  }
  expect([sent.length, new Set(sent).size]).toEqual([3 * (await countRuns(admin, '')), sent.length]);
  expect(sent).toEqual(expect.arrayContaining(accepted.map((runId) => `${runId} d`)));
});

it.runIf(existsSync('/proc/self/task'))('leaves no snippet running when it is killed', async () => {
  const { admin, child, kill } = await launch();
  await run(admin, chain(node('warm', 'python', { code: '1' })));
  await start(admin, chain(node('spin', 'python', { code: 'while True:\n  pass' })));
  const fileOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  const children = fileOf(`/proc/${child.pid}/task/${child.pid}/children`).trim().split(' ');
  const sandboxes = () => children.filter((pid) => fileOf(`/proc/${pid}/cmdline`).includes('sandbox-child'));
  expect(sandboxes()).toHaveLength(1);
  expect(fileOf(`/proc/${sandboxes()[0]}/environ`)).not.toContain('SALLYPORT');
  await kill();
  await eventually(() => sandboxes().length === 0);
});

it('answers 202 to those who wait at a shutdown, and counts the time it was down for a delay but not for the timeout', async () => {
  const first = await workflowServer();
  const id = await define(first.admin, chain(delay('wait', 5 * MINUTE_MS), transform('after', '"woke"')));
  const waiting = first.admin.post(`/api/workflows/${id}/run?wait=true`);
  await eventually(() => countRuns(first.admin, 'status=running'));
  await first.stop();
  const { status, body } = await waiting;
  expect([status, body.status]).toEqual([202, 'running']);

  const { admin } = await workflowServer({ dataDir: first.dataDir, startsLaterMs: HOUR_MS + MINUTE_MS });
  expect(await ended(admin, body.runId)).toMatchObject({ status: 'succeeded', output: 'woke' });
});

it('accepts nothing while the disk refuses writes, and then goes on', async () => {
  const { admin, appliance, logs } = await workflowServer();
  const endpoint = await holdingReceiver();
  const id = await define(admin, chain(request('a', endpoint.heldUrl), request('b', `${endpoint.url}/b`)));
  const runId = await start(admin, id);
  await endpoint.nth(0);
  appliance.store.db.pragma('query_only = ON');
  expect((await admin.post(`/api/workflows/${id}/run`)).status).toBeGreaterThanOrEqual(500);
  endpoint.open();
  await eventually(() => logs.some((line) => line.includes(runId)));
  expect(endpoint.received).toHaveLength(1);
  appliance.store.db.pragma('query_only = OFF');
  expect((await ended(admin, runId)).status).toBe('succeeded');
  expect(endpoint.received.map(({ path }) => path)).toEqual(['/held', '/held', '/b']);
  expect(await countRuns(admin, '')).toBe(1);
});

it('lets go of the runs of an account that is deleted', async () => {
  const { admin, appliance, logs } = await workflowServer();
  const endpoint = await holdingReceiver();
  const account = await admin.newAccount();
  const waiting = account.post(
    `/api/workflows/${await define(account, chain(request('a', endpoint.heldUrl), request('b', endpoint.url)))}/run?wait`,
  );
  await endpoint.nth(0);
  await admin.delete(`/api/accounts/${account.accountId}`);
  endpoint.open();
  expect((await waiting).status).toBe(404);
  expect([endpoint.received.length, appliance.store.count('SELECT count(*) FROM run_steps')]).toEqual([1, 0]);
  expect(logs.filter((line) => line.includes('"level":50'))).toEqual([]);
});
