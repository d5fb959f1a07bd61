import { expect, it } from 'vitest';
import { Client } from '../support/client.js';
import { dataOf, newFleet, transfer } from '../support/fleet.js';
import { asReleased } from '../support/released.js';
import { testServer } from '../support/server.js';

it('delivers the messages and files that release 0.1.0 stored', async () => {
  const before = await testServer();
  const old = await newFleet(before.admin);
  await old.admin.create('/api/fanouts', { name: 'all', tags: ['all'], entities: ['a', 'b'] });
  const message = await old.admin.create('/api/messages', { data: 'stop', context: { tags: ['all'] } });
  const { id } = await transfer(old.a, 'firmware', { fanout: 'all' });
  await old.a.check();
  await old.a.get(`/api/entities/files/download/${id}`);
  await old.a.get('/api/entities/files');
  await before.stop();
  asReleased(before.dataDir);

  const { url } = await testServer({ dataDir: before.dataDir });
  const [admin, b] = [new Client(url, old.admin.key), new Client(url, old.b.key)];
  expect((await admin.get(`/api/messages/${message.id}/deliveries`)).body.counts).toMatchObject({
    delivered: 1,
    queued: 1,
  });
  expect((await admin.get(`/api/files/${id}/recipients`)).body.recipients).toMatchObject([
    { entityName: 'b', status: 'queued', bytes: 0 },
    { entityName: 'a', status: 'delivered', bytes: 8 },
  ]);
  expect(dataOf((await b.get('/api/entities/check_messages')).body.messages)).toEqual(['stop']);
  expect((await b.send('GET', `/api/entities/files/download/${id}`, undefined, { range: 'bytes=4-' })).text).toBe(
    'ware',
  );
});
