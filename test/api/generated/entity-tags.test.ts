import { beforeAll, expect, it } from 'vitest';
import type { Client } from '../../support/client.js';
import { HEARTBEAT, newDevice, publish } from '../../support/fleet.js';
import { closedServer } from './closed-server.js';
import { type Operation, operationsOf, pathOf } from './operations.js';
import { kindInPath, newTenant, PASSWORD, type Tenant } from './tenant.js';

/** Paths that can be read and changed, and are no record. */
const UNTAGGED = ['/api/session'];
/** An edit for the records that have no name. */
const EDITS: Record<string, object> = {
  '/api/users/{id}': { email: 'renamed@example.test' },
  '/api/blocked-ips/{id}': { reason: 'edited' },
  '/api/plans/{id}': { maxScans: 7 },
  '/api/account/auto-block': { threshold: 7 },
  '/api/account/sign-in-policy': { requireTotp: true },
  '/api/entities/{id}/status-table': { edited: true },
};

let operator: Client;
let tenant: Tenant;
let writes: Operation[];
let paths: any;
beforeAll(async () => {
  operator = (await closedServer()).admin;
  tenant = await newTenant(operator, 'tagged');
  paths = (await operator.get('/openapi.json')).body.paths;
  writes = (await operationsOf(operator)).filter(
    ({ method, template, isForDevices }) =>
      !['GET', 'POST'].includes(method) && paths[template].get && !isForDevices && !UNTAGGED.includes(template),
  );
});

const tagOf = async (client: Client, path: string) => (await client.get(path)).headers.get('etag');

it('tags every record, and refuses to change or delete it on a stale tag', async () => {
  const spare = await operator.newAccount({});
  const ownIds: Record<string, string> = { accounts: spare.accountId, plans: 'starter' };
  const deleting = writes.filter(({ method }) => method === 'DELETE').reverse();
  const edited = new Set<string>();
  for (const operation of [...writes.filter((it) => !deleting.includes(it)), ...deleting]) {
    const { name, method, template, access } = operation;
    const client = access === 'operator' ? operator : tenant.admin;
    const id = template.includes('{') ? (ownIds[template.split('/')[2]!] ?? tenant.ids[kindInPath(operation)]) : '';
    const path = pathOf(operation, id);
    const body = method === 'DELETE' ? operation.body && { reason: 'test' } : (EDITS[template] ?? { name: 'Edited' });
    const send = (tag: string) => client.send(method, path, body, { 'if-match': tag });

    const { parameters, responses } = paths[template][method.toLowerCase()];
    expect(parameters, name).toContainEqual({ $ref: '#/components/parameters/IfMatch' });
    expect([responses[412], paths[template].get.responses[200].headers?.ETag], name).not.toContain(undefined);
    const tag = await tagOf(client, path);
    expect(tag, name).toMatch(/^"\w+"$/);
    expect((await send('"stale"')).body, name).toMatchObject({ code: 'precondition_failed' });
    expect(await tagOf(client, path), name).toBe(tag);

    const answer = await send(tag!);
    // A record may be in use, which is another refusal.
    expect(method === 'DELETE' ? [204, 409] : [200], `${name} ${answer.text}`).toContain(answer.status);
    if (method === 'DELETE') continue;
    expect(answer.headers.get('etag'), name).toBe(await tagOf(client, path));
    if (!edited.has(template)) expect((await send(tag!)).status, name).toBe(412);
    edited.add(template);
  }
  expect(edited.size).toBeGreaterThan(20);
});

it.each([
  ['entities', { name: 'Raced' }, (n: number) => ({ tags: [`t${n}`] })],
  // These two wait for something before they write.
  [
    'users',
    { email: 'raced@example.test', password: PASSWORD },
    (n: number) => ({ email: `r${n}@example.test`, password: PASSWORD }),
  ],
  [
    'workflows',
    { name: 'Raced', nodes: [{ id: 'a', type: 'delay', config: { ms: 1 } }] },
    (n: number) => ({ description: `d${n}` }),
  ],
])('lets one of several editors of %s win, whose tag came with the creation', async (collection, record, edit) => {
  const { body, headers } = await operator.post(`/api/${collection}`, record);
  const path = `/api/${collection}/${body.id}`;
  const save = (n: number) => operator.send('PATCH', path, edit(n), { 'if-match': headers.get('etag')! });
  const statuses = (await Promise.all([1, 2, 3].map(save))).map(({ status }) => status);
  expect(statuses.sort()).toEqual([200, 412, 412]);
  expect((await operator.patch(path, edit(4))).status).toBe(200);
});

it('takes a list of tags, a star, and a tag that a proxy has marked as weak', async () => {
  const path = `/api/directories/${(await operator.create('/api/directories', { name: 'Forms' })).id}`;
  const tag = await tagOf(operator, path);
  const statusWith = async (header: string, at = path) =>
    (await operator.send('PATCH', at, {}, { 'if-match': header })).status;
  for (const header of [`"other", ${tag}`, '*', `W/${tag}`]) expect(await statusWith(header), header).toBe(200);
  expect([await statusWith(''), await statusWith('*', '/api/directories/none')]).toEqual([412, 404]);
});

it("leaves tags as they are through a device's traffic and the runs that it starts", async () => {
  const admin = await operator.newAccount();
  const make = async (collection: string, body: object) =>
    `/api/${collection}/${(await admin.create(`/api/${collection}`, { name: 'Busy', ...body })).id}`;
  const device = await newDevice(admin, 'busy');
  const [directory, service] = [await make('directories', {}), await make('services', { actions: [] })];
  const workflow = await make('workflows', { nodes: [{ id: 'a', type: 'transform', config: { expression: '1' } }] });
  const records = [
    `/api/entities/${device.entity.id}`,
    `/api/keys/${device.entity.apiKeyId}`,
    directory,
    service,
    workflow,
    await make('subscriptions', { workflowId: workflow.split('/').at(-1), event: { type: 'message' } }),
    await make('alarm-rules', { entity: 'busy', field: 'level', threshold: 0 }),
  ];
  const tags = () => Promise.all(records.map((path) => tagOf(admin, path)));
  const before = await tags();
  await device.batch([HEARTBEAT, { msg_type: 'state_new', data: { level: 1 } }, publish({ level: 2 })]);
  await admin.post(`${workflow}/run?wait=true`);
  await newDevice(admin, 'another', { directoryId: directory.split('/').at(-1), service: 'Busy' });
  expect((await admin.get(records[0]!)).body.online).toBe(true);
  expect(await tags()).toEqual(before);
});
