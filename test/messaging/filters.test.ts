import { expect, it } from 'vitest';
import { DAY_MS } from '../../src/base/units.js';
import { newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();

it('acknowledges only the alerts that match', async () => {
  const { admin, a, b } = await newFleet(server.admin);
  await admin.create('/api/services', { name: 's', actions: [{ name: 'n', requiredFields: ['x'] }] });
  for (const device of [a, b]) {
    await admin.patch(`/api/entities/${device.entity.id}`, { service: 's' });
    await device.message(publish({}));
  }
  const acknowledge = async (query: string, body?: object) =>
    (await admin.post(`/api/alerts/acknowledge?${query}`, body)).body.acknowledged;
  expect([await acknowledge('type=file_held'), await acknowledge('', { type: 'file_held' })]).toEqual([0, 0]);
  expect(await acknowledge(`type=validation_failed&entityId=${a.entity.id}`)).toBe(1);
  expect((await admin.get('/api/alerts?status=open')).body.alerts).toMatchObject([{ entityName: 'b' }]);
  expect(await acknowledge('')).toBe(1);
});

it('exports the audit entries that the list shows', async () => {
  const { admin } = await newFleet(server.admin);
  server.advance(DAY_MS);
  const time = new Date(server.appliance.clock()).toISOString();
  await admin.create('/api/entities', { name: 'late' });
  const names = async (query: string) =>
    (await admin.get(`/api/audit-log/export?format=json&resourceType=entity&${query}`)).body.map(
      ({ resourceName }: any) => resourceName,
    );
  expect([await names(`from=${time}`), await names(`to=${time}`)]).toEqual([['late'], ['b', 'a']]);
});

it('exports the type of message that is asked for', async () => {
  const { admin, a } = await newFleet(server.admin);
  await a.batch([publish(1), { msg_type: 'state_update', data: { x: 1 } }]);
  const exported = async (query: string) =>
    (await admin.get(`/api/messages/export?format=json&entity_name=a&${query}`)).body;
  expect(await exported('')).toMatchObject([{ msgType: 'publish' }]);
  expect(await exported('msg_type=state_update')).toMatchObject([{ msgType: 'state_update' }]);
});

it('shows which fan-outs tags would reach', async () => {
  const { admin } = await newFleet(server.admin);
  await admin.create('/api/fanouts', { name: 'all', tags: ['x', 'y,z'], entities: ['a', 'b'] });
  await admin.create('/api/fanouts', { name: 'one', tags: ['w'], entities: ['a'] });
  const reach = async (query: string, client = admin) => (await client.get(`/api/fanouts/reach?${query}`)).body;
  expect(await reach('tag=w')).toMatchObject({ fanouts: [{ name: 'one', entities: 1 }], recipients: 1 });
  expect(await reach('tag=x&tag=y,z&tag=w')).toMatchObject({
    fanouts: [{ name: 'all' }, { name: 'one' }],
    recipients: 2,
  });
  expect(await reach('tag=x', server.admin)).toEqual({ fanouts: [], recipients: 0 });
});
