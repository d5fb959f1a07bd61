import { randomUUID } from 'node:crypto';
import { beforeAll, expect, it } from 'vitest';
import { DEVICE_PERMISSIONS, PERMISSIONS } from '../../../src/accounts/permissions.js';
import type { Client } from '../../support/client.js';
import { newDevice } from '../../support/fleet.js';
import { closedServer } from './closed-server.js';
import { alternativesOf, type Operation, operationsOf, pathOf, type Schema } from './operations.js';
import { KINDS_BY_FIELD, kindInPath, newTenant, SAMPLES_BY_FIELD, type Tenant } from './tenant.js';

/** Routes that ask for less than a permission are listed, so that none joins them by accident. */
const PUBLIC = [
  'GET /healthz',
  'GET /readyz',
  'GET /openapi.json',
  'POST /api/session',
  'GET /api/session',
  'GET /api/session/providers',
  'POST /api/session/ldap/{id}',
  'POST /api/session/oidc/{id}',
  'GET /api/session/oidc/{id}',
];
const FOR_ANY_KEY = ['GET /api/account'];
/** Named like a reference, and none. */
const NO_REFERENCES = [
  'nodeId',
  'litellm_call_id',
  'tool_call_id',
  'id',
  'accessKeyId',
  'groupId',
  'deduplicationId',
  'clientId',
];

let operator: Client;
let operations: Operation[];
let ofAccounts: Operation[];
let owner: Tenant;
let stranger: Tenant;
beforeAll(async () => {
  operator = (await closedServer()).admin;
  operations = await operationsOf(operator);
  ofAccounts = operations.filter(({ access }) => access !== 'public' && access !== 'operator');
  [owner, stranger] = [await newTenant(operator, 'classified'), await newTenant(operator, 'stranger')];
});

/** The least that a schema accepts, with the stranger's own records where it needs one. */
function least(schema: Schema, field = ''): unknown {
  const {
    type,
    enum: choices,
    properties = {},
    required = [],
    items,
    minItems = 0,
    ...rest
  } = alternativesOf(schema)[0]!;
  if (choices || 'const' in rest)
    return choices?.find((choice: string) => choice === 'publish') ?? choices?.[0] ?? rest.const;
  if (type === 'object')
    return Object.fromEntries(required.map((name: string) => [name, least(properties[name], name)]));
  if (type === 'array') return Array.from({ length: minItems }, () => least(items, field));
  if (type === 'integer' || type === 'number') return Math.max(1, rest.minimum ?? 1);
  if (type === 'boolean') return false;
  if (rest.format?.startsWith('date')) return '2000-01-01T00:00:00Z';
  const kind = KINDS_BY_FIELD[field]?.[0];
  if (kind) return stranger.ids[kind];
  return field === 'email' ? `${randomUUID()}@example.test` : (SAMPLES_BY_FIELD[field]?.[0] ?? randomUUID());
}

interface Slot {
  field: string;
  /** The least value of the whole schema that has this text in the field. */
  fill: (text: string) => unknown;
}

function slotsIn(schema: Schema, field = ''): Slot[] {
  return alternativesOf(schema).flatMap((one) => {
    const within = (inner: Schema, name: string, wrap: (value: unknown) => unknown) =>
      slotsIn(inner, name).map((slot) => ({ field: slot.field, fill: (text: string) => wrap(slot.fill(text)) }));
    if (one.type === 'string') return [{ field, fill: (text: string) => text }];
    if (one.type === 'array') return within(one.items ?? {}, field, (value) => [value]);
    return Object.entries<Schema>(one.properties ?? {}).flatMap(([name, inner]) =>
      within(inner, name, (value) => ({ ...(least(one) as object), [name]: value })),
    );
  });
}

function call(client: Client, operation: Operation, id: string, given: { body?: any; query?: any } = {}) {
  const { method, isForm } = operation;
  const body = given.body ?? (operation.body && least(operation.body));
  const path = `${pathOf(operation, id)}?${new URLSearchParams(given.query ?? least(operation.query))}`;
  if (!isForm) return client.send(method, path, body === undefined ? undefined : JSON.stringify(body));
  const { file: _file, ...fields } = body;
  return client.upload(path, 'Hello', { fields });
}

const callerFor = ({ admin, device }: Tenant, { isForDevices }: Operation) => (isForDevices ? device : admin);
const idFor = ({ ids }: Tenant, operation: Operation) =>
  operation.template.includes('{') ? ids[kindInPath(operation)] : '';

/** Everything that the tenant's admin can read. */
async function everythingOf(tenant: Tenant) {
  const reads = ofAccounts.filter(({ method, isForDevices }) => method === 'GET' && !isForDevices);
  const texts = reads.map(async (read) => [read.name, (await call(tenant.admin, read, idFor(tenant, read))).text]);
  const entries = await Promise.all(texts);
  return Object.fromEntries(entries.filter(([name]) => !name!.endsWith('export') && !name!.includes('audit-log')));
}

it('refuses every route without a key, and to a role that has all but its permission', async () => {
  expect(
    operations
      .filter(({ access }) => access === 'public')
      .map(({ name }) => name)
      .sort(),
  ).toEqual(PUBLIC.sort());
  const { admin } = await newTenant(operator, 'roles');
  const keyWith = async (permissions: readonly string[]) => {
    const { name } = await admin.create('/api/roles', { name: randomUUID(), permissions });
    const { apiKey } = await admin.create('/api/keys', { name, role: name });
    return { key: admin.as(apiKey), device: await newDevice(admin, name, { role: name }) };
  };
  const lacking = new Map<string, Awaited<ReturnType<typeof keyWith>>>();
  for (const access of PERMISSIONS) lacking.set(access, await keyWith(PERMISSIONS.filter((it) => it !== access)));
  const [powerless, mighty] = [await keyWith([]), await keyWith(PERMISSIONS)];
  const operatorsAdmin = operator.as((await operator.create('/api/keys', { name: 'Admin', role: 'admin' })).apiKey);

  const wrong: string[] = [];
  for (const operation of operations.filter(({ name }) => !PUBLIC.includes(name))) {
    const { name, access, isForDevices } = operation;
    const refused: Client[] = FOR_ANY_KEY.includes(name) ? [] : [powerless.key, powerless.device];
    if (lacking.has(access)) refused.push(...Object.values(lacking.get(access)!));
    if (access === 'operator') refused.push(admin, operatorsAdmin);
    if (isForDevices) refused.push(admin);
    if (access !== 'authenticated' && !DEVICE_PERMISSIONS.includes(access as never)) refused.push(mighty.device);
    const callers = [operator.as(undefined), operator.as('sp_wrong'), ...refused];
    const statuses = await Promise.all(callers.map(async (caller) => (await call(caller, operation, 'x')).status));
    if (String(statuses) !== String([401, 401, ...refused.map(() => 403)])) wrong.push(`${name}: ${statuses}`);
  }
  expect(wrong).toEqual([]);
});

it("treats another account's id in a query or a body as one that does not exist", async () => {
  const before = await everythingOf(owner);
  const wrong: string[] = [];
  let recognised = 0;
  for (const operation of ofAccounts) {
    for (const part of ['query', 'body'] as const) {
      for (const { field, fill } of slotsIn(operation[part] ?? {})) {
        if (/(^ids?|Ids?|_ids?)$/.test(field) && !KINDS_BY_FIELD[field] && !NO_REFERENCES.includes(field)) {
          wrong.push(`${operation.name}: say in KINDS_BY_FIELD what ${field} refers to`);
        }
        for (const kind of KINDS_BY_FIELD[field] ?? []) {
          const using = (id: string) =>
            call(callerFor(stranger, operation), operation, idFor(stranger, operation), { [part]: fill(id) });
          const [foreign, unknown] = [await using(owner.ids[kind]), await using(randomUUID())];
          const isAlike = foreign.status === unknown.status && foreign.body?.total === unknown.body?.total;
          const leaks = foreign.text.replaceAll(owner.ids[kind], '').includes(owner.mark);
          if (!isAlike || leaks) wrong.push(`${operation.name} ${field}: ${foreign.text}`);
          if (unknown.status >= 400 && (await using(stranger.ids[kind])).status < 300) recognised++;
        }
      }
    }
  }
  expect(wrong).toEqual([]);
  // In that many places it was the id, and nothing else about the request, that was refused.
  expect(recognised).toBeGreaterThan(40);
  expect(await everythingOf(owner)).toEqual(before);
});

it("answers 404 to another account's id in any path, the operator included, and shows nothing of it", async () => {
  const before = await everythingOf(owner);
  const withId = ofAccounts.filter(({ template }) => template.includes('{'));
  const wrong: string[] = [];
  for (const operation of withId) {
    for (const caller of operation.isForDevices ? [stranger.device] : [stranger.admin, operator]) {
      const { status, text } = await call(caller, operation, idFor(owner, operation));
      if (status !== 404 || text.includes(owner.mark)) wrong.push(`${operation.name}: ${status} ${text}`);
    }
  }
  expect(await everythingOf(owner)).toEqual(before);
  const seen = JSON.stringify(await everythingOf(stranger)).replaceAll(owner.ids.resourcePath, '');
  expect([JSON.stringify(before).includes(owner.mark), seen.includes(owner.mark)]).toEqual([true, false]);

  // The same requests do find their records for the owner.
  const deleting = withId.filter(({ method }) => method === 'DELETE').reverse();
  for (const operation of [...withId.filter((it) => !deleting.includes(it)), ...deleting]) {
    const { status } = await call(callerFor(owner, operation), operation, idFor(owner, operation));
    if (status === 404) wrong.push(`${operation.name}: 404 for its owner too`);
  }
  expect(wrong).toEqual([]);
});
