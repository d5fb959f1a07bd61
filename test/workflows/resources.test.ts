import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { receiver } from '../support/receiver.js';
import { chain, connect, define, node, run, transform, workflowServer } from '../support/workflows.js';

const server = await workflowServer();
const { admin } = server;
const SECRET = 'p@ss "word"/of the+vault';

it.each([
  ['vault', async () => ({ value: SECRET }), { description: 'changed' }],
  ['connectors', async () => ({ type: 'aws', config: {} }), { config: { region: 'eu-west-1' } }],
  [
    'connections',
    async (client: any) => ({
      connectorId: (
        await client.create('/api/connectors', { name: 'c', type: 'http', config: { baseUrl: 'https://service.test' } })
      ).id,
    }),
    { name: 'changed' },
  ],
  [
    'subscriptions',
    async (client: any) => ({ workflowId: await define(client, chain(transform('a'))), event: { type: 'scan' } }),
    { event: { type: 'schedule', cron: '0 0 * * *' } },
  ],
  ['configurations', async () => ({ values: { a: 1 } }), { values: { b: 2 } }],
  ['functions', async () => ({ code: '1' }), { code: '2' }],
])('/api/%s are kept for their own account alone, and audited', async (collection, fieldsFor, changes) => {
  const [owner, stranger] = [await admin.newAccount(), await admin.newAccount()];
  const created = await owner.create(`/api/${collection}`, { name: 'Mine', ...(await fieldsFor(owner)) });
  const path = `/api/${collection}/${created.id}`;
  for (const method of ['GET', 'PATCH', 'DELETE']) {
    expect((await stranger.send(method, path, method === 'PATCH' ? changes : undefined)).status).toBe(404);
  }
  expect([
    (await owner.get(`/api/${collection}`)).body.total,
    (await stranger.get(`/api/${collection}`)).body.total,
  ]).toEqual([1, 0]);
  expect((await owner.patch(path, changes)).body).toEqual({ ...created, ...changes, updatedAt: expect.any(String) });
  expect((await owner.patch(path, { unknown: 1 })).status).toBe(422);
  expect((await owner.delete(path)).status).toBe(204);
  expect((await owner.get(path)).status).toBe(404);
  const { entries } = (await owner.get('/api/audit-log')).body;
  expect(entries.filter(({ resourceId }: any) => resourceId === created.id).map(({ action }: any) => action)).toEqual([
    'delete',
    'update',
    'create',
  ]);
});

it('never shows a secret: not in answers, runs, the log or the data directory', async () => {
  const echo = await receiver((response, { path, headers }) => {
    response.writeHead(path.startsWith('/fail') ? 500 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ path, authorization: headers.authorization }));
  });
  const connections = [
    await connect(admin, 'http', { baseUrl: echo.url }, { token: SECRET }),
    await connect(admin, 'http', { baseUrl: echo.url, tokenIn: 'query', tokenName: 'key' }, { token: SECRET }),
    await connect(admin, 'http', { baseUrl: echo.url }, { username: 'someone', password: SECRET }),
  ];
  const shown: string[] = [];
  for (const connection of connections) {
    const call = (url: string) => node(url, 'http.request', { connection, url });
    const failed = await run(admin, chain(call('ok'), call('fail')), { pasted: SECRET });
    expect([JSON.stringify(failed.steps[0].output.body), failed.error]).toEqual([
      expect.stringContaining('***'),
      expect.stringContaining('***'),
    ]);
    shown.push(JSON.stringify(failed));
  }
  expect(echo.received[0]!.headers.authorization).toBe(`Bearer ${SECRET}`);
  expect(new URL(echo.received[2]!.path, echo.url).searchParams.get('key')).toBe(SECRET);
  expect(echo.received[4]!.headers.authorization).toBe(`Basic ${btoa(`someone:${SECRET}`)}`);

  for (const path of ['vault', 'connections', 'audit-log']) shown.push((await admin.get(`/api/${path}`)).text);
  const files = readdirSync(server.dataDir).filter((name) => name.startsWith('sallyport.db'));
  const everything = [
    ...shown,
    ...server.logs,
    ...files.map((name) => readFileSync(join(server.dataDir, name), 'latin1')),
  ].join();
  for (const part of ['of the+vault', 'the%2Bvault', btoa(`someone:${SECRET}`).slice(12)])
    expect(everything.includes(part)).toBe(false);
});

it('uses and masks a changed secret at once', async () => {
  const account = await admin.newAccount();
  const echo = await receiver((response, { headers }) => response.end(headers['x-key']));
  const connection = await connect(
    account,
    'http',
    { baseUrl: echo.url, tokenIn: 'header', tokenName: 'X-Key' },
    { token: 'first key' },
  );
  const id = await define(account, chain(node('call', 'http.request', { connection })));
  await run(account, id);
  await account.put(`/api/vault/${(await account.get('/api/vault')).body.secrets[0].id}`, { value: 'second key' });
  expect((await run(account, id)).output.body).toBe('***');
  expect(echo.received.map(({ headers }) => headers['x-key'])).toEqual(['first key', 'second key']);
});

it('keeps what a connection uses, and checks what it names', async () => {
  const account = await admin.newAccount();
  await connect(account, 'http', { baseUrl: 'https://service.test' }, { token: 'a token' }, 'api');
  const secret = `/api/vault/${(await account.get('/api/vault')).body.secrets[0].id}`;
  const connector = `/api/connectors/${(await account.get('/api/connectors')).body.connectors[0].id}`;
  const conflicts = [
    account.delete(secret),
    account.patch(secret, { name: 'other' }),
    account.delete(connector),
    account.post('/api/vault', { name: 'api token', value: 'again' }),
  ];
  expect((await Promise.all(conflicts)).map(({ status }) => status)).toEqual([409, 409, 409, 409]);

  const problemOf = async (client: any, fields: object) =>
    (await client.post('/api/connections', { name: 'new', connectorId: 'api', ...fields })).body.message;
  expect(await problemOf(account, { credentials: { token: 'in the clear' } })).toBe(
    'credentials.token: must be {"vault": "<the name of a secret>"}',
  );
  expect(await problemOf(account, { credentials: { token: { vault: 'missing' } } })).toContain('no secret "missing"');
  expect(await problemOf(account, { credentials: { username: 'alone' } })).toContain('username and password');
  expect(await problemOf(await admin.newAccount(), { connectorId: connector.split('/')[3] })).toContain('no connector');
  expect(
    (await run(account, chain(node('mail', 'email', { connection: 'api', to: 'a@site.test', subject: 's' })))).error,
  ).toContain('needs smtp');
});

it('shows configurations to expressions and snippets', async () => {
  await admin.create('/api/configurations', { name: 'site', values: { limit: 30 } });
  const finished = await run(
    admin,
    chain(transform('a', 'config.site.limit'), node('b', 'python', { code: 'config["site"]["limit"] + steps["a"]' })),
  );
  expect(finished.output).toBe(60);
  expect((await run(await admin.newAccount(), chain(transform('a', 'config')))).output).toEqual({});
});
