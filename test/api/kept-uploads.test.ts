import Database from 'better-sqlite3';
import { expect, it, vi } from 'vitest';
import { accountsSchema } from '../../src/accounts/schema.js';
import { DAY_MS, MB } from '../../src/base/units.js';
import { messagingSchema } from '../../src/messaging/schema.js';
import { migrate } from '../../src/store/migrations.js';
import { zip } from '../support/archives.js';
import type { Client } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { newFleet, transfer } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const held = async (client: Client) => (await client.get('/api/files?status=held')).body.files;
const act = (client: Client, action: string, id: string) =>
  client.post(`/api/files/${id}/${action}`, { reason: 'Why' });
const keeping = async (settings = {}) =>
  (await server.admin.newAccount()).withProfile({ quarantineUploads: true, ...settings });

it('keeps only the files that a profile stops, when it asks, for a week', async () => {
  const other = await server.admin.newAccount();
  const client = await keeping({ deniedTypes: ['csv', 'sh'] });
  const script = `#!/bin/sh\n${'echo hello\n'.repeat(MB / 16)}`;
  await other.scan(EICAR);
  await client.scan('Harmless');
  await client.post('/api/scan/payload', { payload: EICAR.toString() });
  const { scanId } = (await client.scan(zip({ a: EICAR }), { name: 'a.zip' })).body;
  await client.finished((await client.scan(script, { name: 'b', query: 'defer=true' })).body.scanId);
  const files = await held(client);
  expect(files).toMatchObject([
    { filename: 'b', threat_level: 'Rejected' },
    { filename: 'a.zip', kind: 'upload', origin: 'api', source: '127.0.0.1', scan_id: scanId },
  ]);
  expect(await held(other)).toEqual([]);
  expect((await act(client, 'download', files[0].id)).text).toBe(script);
  expect((await act(client, 'release', files[0].id)).status).toBe(409);

  await client.patch(`/api/profiles/${client.profileId}`, { deniedTypes: [] });
  for (const { id } of files) await act(client, 'rescan', id);
  await expect.poll(() => held(client)).toMatchObject([{ threat_level: 'Clean' }, { threat_level: 'Malicious' }]);
  server.advance(7 * DAY_MS);
  await server.appliance.messaging.upkeep.run();
  expect(await held(client)).toEqual([]);
});

it('still gives the verdict when the copy cannot be written', async () => {
  const client = await keeping();
  vi.spyOn(server.appliance.messaging.fileContents.sealed, 'put').mockRejectedValueOnce(new Error('full'));
  const { scanId, safetyScore } = (await client.scan(EICAR)).body;
  expect([safetyScore.threatLevel, await held(client)]).toEqual(['Malicious', []]);
  expect((await client.get('/api/alerts')).body.alerts).toMatchObject([
    { type: 'quarantine_full', details: { scanId } },
  ]);
});

it('holds a transfer once, and does not release it to a receiver that is gone', async () => {
  const { admin, a, b } = await newFleet(server.admin);
  await admin.patch(`/api/profiles/${admin.profileId}`, { quarantineUploads: true });
  const { id } = await transfer(a, EICAR, { dest: 'b' });
  await admin.delete(`/api/entities/${b.entity.id}`);
  expect(await act(admin, 'release', id)).toMatchObject({ status: 409, text: expect.stringContaining('receiver') });
  expect(await held(admin)).toMatchObject([{ id, origin: 'transfer' }]);
});

it('takes over the held transfers of the first release', () => {
  const db = new Database(':memory:');
  migrate(db, [accountsSchema, { ...messagingSchema, migrations: messagingSchema.migrations.slice(0, 1) }]);
  db.pragma('foreign_keys = OFF');
  db.exec(`INSERT INTO files (id, account_id, kind, status, source, name, size, sha256, request_id, created_at)
           VALUES ('f', 'a', 'transfer', 'held', 'entity:a', 'a.exe', 1, '', 'r', 0)`);
  migrate(db, [accountsSchema, messagingSchema]);
  expect(db.prepare('SELECT * FROM files').get()).toMatchObject({
    status: 'held',
    origin: 'transfer',
    profile_id: null,
  });
});
