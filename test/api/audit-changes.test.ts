// The audit log says who changed what, from what, and never holds a secret.
import { beforeAll, expect, it } from 'vitest';
import { changesBetween } from '../../src/accounts/audit-changes.js';
import type { Client } from '../support/client.js';
import { testServer } from '../support/server.js';

const SECRET = 'hush-hush-hush-hush';
const HIDDEN = { hidden: true };
const changed = (from: unknown, to: unknown) => ({ from, to });
const RENAMED = { name: changed('One', 'Two') };
const nodes = (expression: string) => [{ id: 'a', type: 'transform', config: { expression } }];

let operator: Client;
beforeAll(async () => {
  operator = (await testServer({ engines: [] })).admin;
});

const lastChanges = async (admin: Client) =>
  (await admin.get('/api/audit-log?action=update')).body.entries[0].details.changes;

it.each([
  ['keys', {}, { role: 'admin' }, { role: changed('scanner', 'admin') }],
  [
    'roles',
    { permissions: ['scan:Read'] },
    { permissions: ['scan:Write'] },
    { permissions: changed(['scan:Read'], ['scan:Write']) },
  ],
  ['directories', {}, {}, {}],
  ['services', { actions: [] }, {}, {}],
  ['fanouts', { tags: ['a'] }, { tags: ['b'] }, { tags: changed(['a'], ['b']) }],
  [
    'alarm-rules',
    { field: 't', operator: 'gt', threshold: 5, tag: 'a' },
    { threshold: 7 },
    { threshold: changed(5, 7) },
  ],
  [
    'entities',
    { metadata: { hall: 'A' } },
    { metadata: { hall: 'B', wifiPassword: SECRET } },
    { 'metadata.hall': changed('A', 'B'), 'metadata.wifiPassword': HIDDEN },
  ],
  ['vault', { value: SECRET }, { value: `${SECRET}2` }, { value: HIDDEN }],
  ['functions', { code: '1' }, { code: `"${SECRET}"` }, { code: HIDDEN }],
  [
    'configurations',
    { values: { limit: 1, db: SECRET } },
    { values: { limit: 2, db: 'other' } },
    { 'values.limit': changed(1, 2), 'values.db': HIDDEN },
  ],
  [
    'workflows',
    { nodes: nodes('1'), edges: [] },
    { nodes: nodes(`"${SECRET}"`) },
    { version: changed(1, 2), 'nodes.a.config.expression': HIDDEN },
  ],
  [
    'profiles',
    { webhook: { url: `https://a.example/${SECRET}`, authType: 'bearer', credential: SECRET } },
    {
      scanText: true,
      archivePasswords: [SECRET],
      webhook: { url: `https://b.example/?t=${SECRET}`, credential: SECRET, headers: { 'x-a': SECRET } },
    },
    {
      scanText: changed(false, true),
      archivePasswords: HIDDEN,
      'webhook.url': changed('https://a.example/…', 'https://b.example/…'),
      'webhook.credential': HIDDEN,
      'webhook.headers': HIDDEN,
    },
  ],
])('records an edit of /api/%s', async (collection, input, edit, expected) => {
  const admin = await operator.newAccount();
  const { id } = await admin.create(`/api/${collection}`, { name: 'One', ...input });
  const answer = await admin.patch(`/api/${collection}/${id}`, { name: 'Two', ...edit });
  expect(answer.status, answer.text).toBe(200);
  expect(await lastChanges(admin)).toMatchObject({ ...RENAMED, ...expected });
  await admin.patch(`/api/${collection}/${id}`, { name: 'Two' });
  expect(await lastChanges(admin)).toEqual({});
  expect((await admin.get('/api/audit-log/export')).text).not.toContain(SECRET);
});

it('records edits of users, blocks, states, accounts and plans', async () => {
  const edit = async (path: string, body: object) => {
    expect((await operator.patch(path, body)).status).toBe(200);
    return lastChanges(operator);
  };
  const user = await operator.create('/api/users', { email: 'ada@example.test', password: SECRET, role: 'scanner' });
  expect(await edit(`/api/users/${user.id}`, { role: 'admin', password: `${SECRET}2` })).toEqual({
    role: changed('scanner', 'admin'),
    password: HIDDEN,
  });
  const block = await operator.create('/api/blocked-ips', { ip: '192.0.2.1' });
  expect(await edit(`/api/blocked-ips/${block.id}`, { reason: 'Noisy' })).toEqual({ reason: changed(null, 'Noisy') });
  const device = await operator.create('/api/entities', { name: 'Pump' });
  expect(await edit(`/api/entities/${device.id}/status-table`, { rpm: 5, login: SECRET })).toEqual({
    'state.rpm': changed(null, 5),
    'state.login': HIDDEN,
  });
  const { accountId } = await operator.newAccount();
  expect(await edit(`/api/accounts/${accountId}`, { plan: 'free' })).toEqual({ plan: changed('appliance', 'free') });
  expect(await edit('/api/plans/free', { maxScans: 7 })).toEqual({ maxScans: changed(100, 7) });
  expect((await operator.get('/api/audit-log/export')).text).not.toContain(SECRET);
});

it('gives a new profile no earlier name', async () => {
  const admin = await operator.newAccount();
  await admin.create('/api/profiles', { name: 'Mail', scanText: true });
  const [entry] = (await admin.get('/api/audit-log?action=create')).body.entries;
  expect(entry.details.changes).toEqual({ name: changed(null, 'Mail'), scanText: changed(false, true) });
});

it('keeps an entry small, and a login out of a URL', () => {
  const rules = Array.from({ length: 5000 }, (_, index) => `rule-${index}`);
  expect(changesBetween({ rules }, { rules: [...rules.slice(1), 'new'] }).changes).toEqual({
    rules: { from: ['rule-0'], to: ['new'], partial: true },
  });
  expect(changesBetween({}, { ...rules }).moreChanges).toBe(4900);
  expect(changesBetween({}, { note: `see ldaps://me:${SECRET}@dc.example:636` }).changes).toEqual({
    note: changed(null, 'see ldaps://dc.example:636/…'),
  });
});
