import { beforeAll, expect, it } from 'vitest';
import type { Client } from '../support/client.js';
import { testServer } from '../support/server.js';

let admin: Client & { profileId: string };
let strict: string;
let lax: string;
beforeAll(async () => {
  admin = await (await testServer({ engines: ['signatures'] })).admin.newAccount();
  strict = (await admin.create('/api/profiles', { name: 'Strict' })).id;
  lax = (await admin.create('/api/profiles', { name: 'Lax', mode: 'monitor' })).id;
});

async function lockedKey(role = 'scanner') {
  const { id, apiKey } = await admin.create('/api/keys', {
    name: 'Gate',
    role,
    profileId: strict,
    profileLocked: true,
  });
  return Object.assign(admin.as(apiKey), { id });
}

it('refuses a locked key another profile, until it is unlocked', async () => {
  const key = await lockedKey();
  const statuses = async (profile_id: string) => [
    (await key.scan('Hello', { fields: { profile_id } })).status,
    (await key.scan('Hello', { fields: { profile_id }, query: 'defer=true' })).status,
    (await key.post('/api/scan/payload', { payload: 'Hello', profile_id })).status,
  ];
  for (const other of [lax, admin.profileId, 'unknown']) expect(await statuses(other)).toEqual([403, 403, 403]);
  for (const own of [strict, '']) expect(await statuses(own)).toEqual([200, 202, 200]);
  await admin.patch(`/api/keys/${key.id}`, { profileLocked: false });
  expect(await statuses(lax)).toEqual([200, 202, 200]);
});

it('gives a locked key no way round through keys, devices or workflows', async () => {
  const key = await lockedKey('admin');
  const free = await admin.create('/api/keys', { name: 'Free', profileId: strict });
  const scan = { id: 'scan', type: 'scan', config: { content: 'Hello', profileId: lax } };
  const workflow = await key.create('/api/workflows', {
    name: 'Own',
    nodes: [{ ...scan, config: { content: 'Hello', profileId: 'Strict' } }],
  });
  const loop = { id: 'each', type: 'forEach', config: { items: 'input', nodes: [scan] } };
  const attempts = [
    await key.patch(`/api/keys/${key.id}`, { profileLocked: false }),
    await key.patch(`/api/keys/${key.id}`, { profileId: null }),
    await key.post('/api/keys', { name: 'New', profileId: lax }),
    await key.post('/api/keys', { name: 'New', profileLocked: false }),
    await key.post(`/api/keys/${free.id}/rotate`),
    await key.post('/api/workflows', { name: 'Loop', nodes: [loop] }),
    await key.patch(`/api/workflows/${workflow.id}`, { nodes: [scan] }),
    await key.patch(`/api/workflows/${workflow.id}`, { nodes: [{ ...scan, config: { content: 'Hello' } }] }),
  ];
  expect(attempts.map(({ status }) => status)).toEqual(attempts.map(() => 403));
  const inherited = { profileId: strict, profileLocked: true };
  expect(await key.create('/api/keys', { name: 'New' })).toMatchObject(inherited);
  const { apiKeyId } = await key.create('/api/entities', { name: 'sensor' });
  expect((await admin.get(`/api/keys/${apiKeyId}`)).body).toMatchObject(inherited);
});

it('lets a locked key send a file only if its profile is the one that scans transfers', async () => {
  const key = await lockedKey('admin');
  await admin.create('/api/entities', { name: 'receiver' });
  const send = () => {
    const form = new FormData();
    form.set('dest', 'receiver');
    form.set('file', new Blob(['Hello']), 'hello.txt');
    return key.post('/api/files', form);
  };
  expect((await send()).body.code).toBe('profile_locked');
  await admin.patch(`/api/keys/${key.id}`, { profileId: null });
  expect((await send()).status).toBe(202);
});

it('links a key to the default profile again', async () => {
  const path = `/api/keys/${(await lockedKey()).id}`;
  expect((await admin.patch(path, { name: 'Renamed' })).body).toMatchObject({ profileId: strict, profileLocked: true });
  expect((await admin.patch(path, { profileId: null })).body.profileId).toBe(admin.profileId);
});
