import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Client } from '../support/client.js';
import { ADMIN_KEY, testServer } from '../support/server.js';

let server: Awaited<ReturnType<typeof testServer>>;
let operator: Client;
beforeAll(async () => {
  server = await testServer({ engines: [] });
  operator = server.admin;
});

const withRole = async (admin: Client, permissions: string[]) => {
  const role = await admin.create('/api/roles', { name: crypto.randomUUID(), permissions });
  return admin.as((await admin.create('/api/keys', { name: 'Limited', role: role.name })).apiKey);
};

describe.each([
  ['profiles', 'profile', { name: 'One' }, { name: 'Two' }],
  ['keys', 'api_key', { name: 'One' }, { name: 'Two' }],
  ['roles', 'role', { name: 'One', permissions: ['scan:Read'] }, { permissions: ['scan:Write'] }],
  ['users', 'user', { email: 'ada@example.test', password: 'long enough' }, { role: 'admin' }],
  ['blocked-ips', 'blocked_ip', { ip: '192.0.2.0/24' }, { reason: 'Noisy' }],
])('/api/%s', (collection, resourceType, input, changes) => {
  it('is created, read, changed and deleted by its own account alone, with an audit entry each time', async () => {
    const admin = await operator.newAccount();
    const { id } = await admin.create(`/api/${collection}`, input);
    const path = `/api/${collection}/${id}`;
    for (const foreign of [operator.get(path), operator.patch(path, changes), operator.delete(path)])
      expect((await foreign).status).toBe(404);
    expect((await operator.get(`/api/${collection}`)).text).not.toContain(id);
    expect((await admin.get(`/api/${collection}`)).text).toContain(id);
    expect((await admin.patch(path, changes)).status).toBe(200);
    expect((await admin.get(path)).body).toMatchObject(changes);
    expect([(await admin.delete(path)).status, (await admin.get(path)).status]).toEqual([204, 404]);

    const log = await admin.get(`/api/audit-log?resourceType=${resourceType}`);
    const entry = (action: string) => ({ action, resourceId: id, userEmail: null, details: { keyName: 'Admin' } });
    expect(log.body.entries).toMatchObject(['delete', 'update', 'create'].map(entry));
    expect(log.text).not.toMatch(/long enough|sp_/);
  });
});

it('describes itself in OpenAPI 3.1, with every reference resolved', async () => {
  const { body, text } = await operator.get('/openapi.json');
  expect(body.openapi).toBe('3.1.0');
  const payload = body.paths['/api/scan/payload'].post.requestBody.content['application/json'].schema;
  expect(payload.required).toEqual(['payload']);
  const references = [...text.matchAll(/"\$ref":"#\/([^"]+)"/g)].map(([, path]) => path!);
  expect(references.filter((path) => !path.split('/').reduce((node, key) => node?.[key], body))).toEqual([]);
  const ids = Object.values<any>(body.paths).flatMap((operations) =>
    Object.values<any>(operations).map((it) => it.operationId),
  );
  expect(new Set(ids).size).toBe(ids.length);
});

it('answers unknown routes, wrong methods and broken paths in JSON', async () => {
  expect(await operator.get('/api/nothing')).toMatchObject({
    status: 404,
    body: { code: 'not_found', requestId: expect.any(String) },
  });
  expect((await operator.get('/api/scan')).headers.get('allow')).toBe('POST');
  expect((await operator.get('/api/scan/%E0%A4%A')).status).toBe(400);
});

describe('a key', () => {
  it('may only scan by default, is stored hashed, and dies at once when rotated or revoked', async () => {
    const issued = await operator.create('/api/keys', { name: 'Gateway' });
    const status = async (key: string, path = '/api/account/usage') => (await operator.as(key).get(path)).status;
    expect([await status(issued.apiKey), await status(issued.apiKey, '/api/keys')]).toEqual([200, 403]);
    const rotated = (await operator.post(`/api/keys/${issued.id}/rotate`)).body;
    expect([await status(issued.apiKey), await status(rotated.apiKey)]).toEqual([401, 200]);
    const listing = (await operator.get(`/api/keys?key=${rotated.apiKey}`)).text;
    const kept = [
      listing,
      ...server.logs,
      ...['sallyport.db', 'sallyport.db-wal'].map((name) => readFileSync(join(server.dataDir, name), 'latin1')),
    ];
    for (const key of [issued.apiKey, rotated.apiKey, ADMIN_KEY])
      expect(kept.some((text) => text.includes(key))).toBe(false);
    await operator.delete(`/api/keys/${issued.id}`);
    expect(await status(rotated.apiKey)).toBe(401);
  });

  it('follows a change to its role at once', async () => {
    const client = await withRole(operator, ['scan:Read']);
    const { role } = (await client.get('/api/account')).body;
    expect((await client.get('/api/account/usage')).status).toBe(200);
    await operator.patch(`/api/roles/${role}`, { permissions: [] });
    expect((await client.get('/api/account/usage')).status).toBe(403);
    expect((await operator.delete(`/api/roles/${role}`)).status).toBe(409);
  });

  it('cannot be used to gain more than it has', async () => {
    const operatorKey = (await operator.get('/api/account')).body.key.id;
    const operatorUser = (await operator.get('/api/users')).body.users.find((user: any) => user.operator).id;
    const { id: adminId, apiKey } = await operator.create('/api/keys', { name: 'Deputy', role: 'admin' });
    const deputy = operator.as(apiKey);
    const clerk = await withRole(operator, ['key:Write', 'role:Write', 'user:Write']);
    const attempts = await Promise.all([
      deputy.post(`/api/keys/${operatorKey}/rotate`),
      deputy.post('/api/keys', { name: 'x', role: 'admin', operator: true }),
      deputy.patch(`/api/users/${operatorUser}`, { password: 'now it is mine' }),
      clerk.post('/api/keys', { name: 'x', role: 'admin' }),
      clerk.post(`/api/keys/${adminId}/rotate`),
      clerk.post('/api/roles', { name: 'x', permissions: ['audit:Read'] }),
      clerk.post('/api/users', { email: 'x@example.test', password: 'long enough', role: 'admin' }),
    ]);
    expect(attempts.map(({ status }) => status)).toEqual(attempts.map(() => 403));
    expect((await operator.delete(`/api/keys/${operatorKey}`)).status).toBe(409);
  });

  it('keeps its profile from being deleted, and links to no foreign one', async () => {
    const { profileId } = await operator.withProfile({});
    expect((await operator.delete(`/api/profiles/${profileId}`)).status).toBe(409);
    expect((await (await operator.newAccount()).post('/api/keys', { name: 'x', profileId })).status).toBe(404);
  });
});

it('lets the operator move an account to another plan, let it back in, and delete it', async () => {
  const tenant = await operator.newAccount('free');
  const path = `/api/accounts/${tenant.accountId}`;
  expect((await operator.patch(path, { plan: 'gold' })).body.error).toContain('no plan "gold"');
  await operator.patch(path, { plan: 'pro' });
  const readmitted = operator.as((await operator.create(`${path}/keys`, undefined)).apiKey);
  expect((await readmitted.get('/api/account/usage')).body.plan_tier).toBe('pro');
  expect((await operator.delete(path)).status).toBe(204);
  expect((await tenant.get('/api/account/usage')).status).toBe(401);
  expect((await operator.delete(`/api/accounts/${(await operator.get('/api/account')).body.id}`)).status).toBe(409);
});
