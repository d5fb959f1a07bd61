import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../src/base/units.js';
import { HEARTBEAT, newDevice, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer({ settings: { region: 'plant-2' } });
const BULK = '/api/entities/bulk';

describe('an entity', () => {
  it('is created, changed and deleted, and its key is shown once', async () => {
    const admin = await server.admin.newAccount();
    const device = await newDevice(admin, 'pump 1', { tags: ['x'], metadata: { floor: 2 } });
    const { apiKey, ...entity } = device.entity;
    const path = `/api/entities/${entity.id}`;
    expect(entity).toMatchObject({ resourcePath: `${admin.accountId}:plant-2:entity:pump 1`, role: 'entity' });
    expect((await admin.get(path)).body).toEqual(entity);
    expect(JSON.stringify(server.appliance.store.all('SELECT * FROM api_keys'))).not.toContain(apiKey);
    expect((await admin.post('/api/entities', { name: 'pump 1' })).status).toBe(409);
    expect((await server.admin.get(path)).status).toBe(404);

    expect((await device.get('/api/entities/messages')).status).toBe(403);
    expect((await admin.patch(path, { role: 'entity-history', tags: ['y'] })).body).toMatchObject({
      tags: ['y'],
      metadata: { floor: 2 },
    });
    expect((await device.get('/api/entities/messages')).status).toBe(200);

    await device.message(publish('secret', { dest: 'pump 1' }));
    expect((await admin.delete(path)).status).toBe(204);
    expect((await device.message(publish(1))).status).toBe(401);
    expect(await (await newDevice(admin, 'pump 1')).check()).toEqual([]);
    const { entries } = (await admin.get('/api/audit-log?resourceType=entity')).body;
    expect(entries.map(({ action }: any) => action)).toEqual(['create', 'delete', 'update', 'create']);
  });

  it('is refused with metadata that would lose digits', async () => {
    const { status, body } = await server.admin.post('/api/entities', { name: 'sim', metadata: { ids: [2 ** 63] } });
    expect([status, body.reason]).toEqual([400, expect.stringContaining('send it as a string')]);
  });

  it('loses its access at once when its key, role, plan or account changes', async () => {
    const admin = await server.admin.newAccount({});
    const role = await admin.create('/api/roles', { name: 'own', permissions: ['entity:WriteMessages'] });
    const { entity } = await newDevice(admin, 'a', { role: 'own' });
    const send = async (key: string) =>
      (await admin.as(key).post('/api/entities/message', publish('x'.repeat(2000)))).status;
    expect(await send(entity.apiKey)).toBe(200);
    await admin.patch(`/api/roles/${role.id}`, { permissions: [] });
    expect(await send(entity.apiKey)).toBe(403);
    await admin.delete(`/api/keys/${entity.apiKeyId}`);
    expect(await send(entity.apiKey)).toBe(401);
    const { apiKey } = (await admin.post(`/api/entities/${entity.id}/rotate-key`)).body;
    expect(await send(apiKey)).toBe(200);
    await server.admin.put(`/api/plans/${(await admin.get('/api/account')).body.plan.name}`, { maxMessageKb: 1 });
    expect(await send(apiKey)).toBe(413);
    await server.admin.delete(`/api/accounts/${admin.accountId}`);
    expect(await send(apiKey)).toBe(401);
  });

  it('can manage nothing, whatever its role', async () => {
    const admin = await server.admin.newAccount();
    const device = await newDevice(admin, 'a', { role: 'admin' });
    const { paths } = (await admin.get('/openapi.json')).body;
    const open = /^(public|authenticated|scan:.*|entity:.*Messages)$/;
    const managing = Object.entries<any>(paths).flatMap(([path, operations]) =>
      Object.entries<any>(operations).flatMap(([method, operation]) =>
        open.test(operation['x-access']) ? [] : [{ path, method }],
      ),
    );
    expect(managing.length).toBeGreaterThan(50);
    for (const { path, method } of managing) {
      const { status } = await device.send(method.toUpperCase(), path.replace(/\{\w+\}/g, device.entity.id));
      expect(`${method} ${path} ${status}`).toBe(`${method} ${path} 403`);
    }
    expect((await admin.post('/api/entities/message', publish(1))).body.reason).toContain("an entity's key");
  });

  it('is found by name, tag and directory', async () => {
    const admin = await server.admin.newAccount();
    const site = await admin.create('/api/directories', { name: 'Site' });
    const hall = await admin.create('/api/directories', { name: 'Hall', parentId: site.id });
    await newDevice(admin, 'Pump', { directoryId: hall.id, tags: ['wet'] });
    await newDevice(admin, 'fan');
    const names = async (query: string) =>
      (await admin.get(`/api/entities?${query}`)).body.entities.map(({ name }: any) => name);
    for (const query of ['search=pum', 'tag=wet', `directoryId=${site.id}`])
      expect(await names(query)).toEqual(['Pump']);
    expect(await names('directoryId=none')).toEqual(['fan']);
    expect((await admin.patch(`/api/directories/${site.id}`, { parentId: hall.id })).status).toBe(400);
    expect((await admin.delete(`/api/directories/${hall.id}`)).status).toBe(409);
    expect((await server.admin.post('/api/entities', { name: 'x', directoryId: hall.id })).status).toBe(404);
    expect((await server.admin.delete(`/api/accounts/${admin.accountId}`)).status).toBe(204);
  });

  it('is online until it has been silent too long, which raises one alert', async () => {
    const { admin, a } = await newFleet(server.admin);
    const patient = await newDevice(admin, 'patient', { offlineAfterSeconds: 3600 });
    const online = async () =>
      (await admin.get('/api/entities?status=online')).body.entities.map(({ name }: any) => name);
    expect(await online()).toEqual([]);
    await a.message({ ...HEARTBEAT, data: { ...HEARTBEAT.data, mem_alloc: 9 } });
    await patient.message(HEARTBEAT);
    expect(await online()).toEqual(['a', 'patient']);
    expect((await admin.get(`/api/entities/${a.entity.id}/heartbeats`)).body).toMatchObject({
      total: 1,
      heartbeats: [{ data: { mem_alloc: 9 } }],
    });
    server.advance(5 * MINUTE_MS);
    expect(await online()).toEqual(['patient']);
    for (const _run of [1, 2]) await server.appliance.messaging.upkeep.run();
    const { alerts } = (await admin.get('/api/alerts?status=open')).body;
    expect(alerts).toMatchObject([{ type: 'entity_offline', entityName: 'a', count: 1 }]);
    expect((await server.admin.post(`/api/alerts/${alerts[0].id}/acknowledge`)).status).toBe(404);
    expect((await admin.post(`/api/alerts/${alerts[0].id}/acknowledge`)).body.acknowledgedBy).toBe('Admin');
    expect((await admin.get('/api/alerts?status=open')).body.total).toBe(0);
    await a.message(publish(1));
    expect((await admin.get(`/api/entities/${a.entity.id}`)).body.status).toBe('online');
  });
});

describe('bulk registration', () => {
  it('numbers its devices, fails one without stopping the rest, and writes one audit entry', async () => {
    const admin = await server.admin.newAccount();
    await newDevice(admin, 'cam-2');
    const { results, created } = await admin.create(BULK, { count: 3, prefix: 'cam', tags: ['t'], metadata: { m: 1 } });
    expect(created).toBe(2);
    expect(results).toMatchObject([
      { name: 'cam-1', status: 'created' },
      { status: 'failed', detail: expect.stringContaining('exists') },
      { name: 'cam-3' },
    ]);
    expect((await admin.as(results[2].apiKey).post('/api/entities/message', HEARTBEAT)).status).toBe(200);
    expect((await admin.get(`/api/entities/${results[0].id}`)).body).toMatchObject({ tags: ['t'], metadata: { m: 1 } });
    const { entries } = (await admin.get('/api/audit-log')).body;
    expect(entries).toMatchObject([
      { action: 'bulk_create', resourceType: 'entity', details: { requested: 3, created: 2 } },
      { action: 'create' },
    ]);
    expect((await admin.create(BULK, { count: 100, prefix: 'cam', start: 4 })).results[99].name).toBe('cam-103');
  });

  it('prefers the explicit form', async () => {
    const admin = await server.admin.newAccount();
    const entities = [{ name: 'x', tags: ['own'] }, { name: 'x' }, { name: '' }, null];
    const { results } = await admin.create(BULK, { count: 500, prefix: 'p', entities });
    expect(results.map(({ status }: any) => status)).toEqual(['created', 'failed', 'failed', 'failed']);
    for (const body of [{}, { count: 101, prefix: 'p' }, { count: 2 }, { entities: Array(101).fill({ name: 'y' }) }]) {
      expect((await admin.post(BULK, body)).status).toBe(400);
    }
  });

  it("creates nothing past the plan's limit, also in a race, unless it is a test account", async () => {
    const admin = await server.admin.newAccount('free');
    const answers = await Promise.all(['p', 'q'].map((prefix) => admin.post(BULK, { count: 3, prefix })));
    expect(answers.map(({ status, body }) => `${status} ${body.code}`).sort()).toEqual([
      '201 undefined',
      '403 limit_reached',
    ]);
    expect((await admin.get('/api/entities')).body.total).toBe(3);
    await server.admin.patch(`/api/accounts/${admin.accountId}`, { test: true });
    expect((await admin.create(BULK, { count: 9, prefix: 'r' })).created).toBe(9);
  });
});
