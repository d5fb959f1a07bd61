// Searching and sorting, over all rows of every list.
import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Client } from '../support/client.js';
import { testServer } from '../support/server.js';

let operator: Client;
beforeAll(async () => {
  operator = (await testServer({ engines: [] })).admin;
});

const NAMES = ['x Zebra', 'x pump-10', 'x ÄPFEL', 'x Straße 5%', 'x pump-2', 'x ΟΔΟΣ', 'x Москва', 'x banana'];
const SORTED = ['x ÄPFEL', 'x banana', 'x pump-2', 'x pump-10', 'x Straße 5%', 'x Zebra', 'x ΟΔΟΣ', 'x Москва'];
const NODES = [{ id: 'a', type: 'delay', config: { ms: 1 } }];

describe.each([
  ['keys', 'keys', {}],
  ['profiles', 'profiles', {}],
  ['roles', 'roles', { permissions: ['scan:Read'] }],
  ['entities', 'entities', {}],
  ['directories', 'directories', {}],
  ['fanouts', 'fanouts', { tags: ['t'] }],
  ['workflows', 'workflows', { nodes: NODES, edges: [] }],
  ['configurations', 'configurations', { values: {} }],
])('/api/%s', (collection, plural, input) => {
  it('sorts and searches across its pages, in any script and letter case', async () => {
    const admin = await operator.newAccount();
    for (const name of NAMES) await admin.create(`/api/${collection}`, { ...input, name });
    const list = async (query) => (await admin.get(`/api/${collection}?${new URLSearchParams(query)}`)).body;
    const names = async (query) => (await list(query))[plural].map(({ name }) => name);

    expect(await names({ search: 'X P', sort: '-name' })).toEqual(['x pump-10', 'x pump-2']);
    const ours = (all) => all.filter((name) => NAMES.includes(name));
    const pages = await Promise.all([1, 2, 3, 4].map((page) => names({ sort: 'name', limit: 5, page })));
    expect(ours(pages.flat())).toEqual(SORTED);
    for (const [search, name] of [
      ['a\u0308pfel', 'x ÄPFEL'],
      [' STRASSE ', 'x Straße 5%'],
      ['%', 'x Straße 5%'],
      ['οδος', 'x ΟΔΟΣ'],
      ['МОСК', 'x Москва'],
    ]) {
      expect(await list({ search, limit: 1 })).toMatchObject({ total: 1, [plural]: [{ name }] });
    }
    expect((await operator.get(`/api/${collection}?search=zebra`)).body.total).toBe(0);
  });
});

it('runs every sort that a list names, and names every sort that the dashboard offers', async () => {
  const device = await operator.create('/api/entities', { name: 'Pump' });
  const message = (await operator.post('/api/messages', { dest: 'Pump', data: {} })).body;
  const [profile] = (await operator.get('/api/profiles')).body.profiles;
  const ids = { entities: device.id, messages: message.id, profiles: profile.id };
  const known = new Set<string>();
  for (const [template, { get }] of Object.entries<any>((await operator.get('/openapi.json')).body.paths)) {
    if (!get?.parameters?.some(({ name }) => name === 'page')) continue;
    const path = template.replace(/\{\w+\}/, ids[template.split('/')[2]]);
    const refusal = await operator.get(`${path}?sort=constructor`);
    // An empty list in memory has no fields to name, and a device's own routes refuse this key.
    if (refusal.status !== 400) continue;
    for (const field of /one of (.*), with/.exec(refusal.body.message)![1].split(', ')) {
      known.add(field);
      expect((await operator.get(`${path}?sort=-${field}&search=ü`)).status, `${path} ${field}`).toBe(200);
    }
  }
  const pages = readdirSync('web/src/pages', { recursive: true, encoding: 'utf8' }).filter(
    (file) => file.endsWith('.tsx') && !/engines-page|content-sets/.test(file),
  );
  const offered = pages.flatMap((file) => [
    ...readFileSync(`web/src/pages/${file}`, 'utf8').matchAll(/sort: '-?(\w+)'/g),
  ]);
  expect(offered.length).toBeGreaterThan(90);
  expect(offered.map(([, field]) => field).filter((field) => !known.has(field))).toEqual([]);
});

it('searches messages, commands and the audit log, and exports only what matches', async () => {
  const admin = await operator.newAccount();
  const { id } = await admin.create('/api/entities', { name: 'Kühler' });
  for (const text of ['ÖFFNEN', 'schließen']) await admin.post('/api/messages', { dest: 'Kühler', data: { text } });
  const texts = async (path, plural) => (await admin.get(path)).body[plural].map(({ data }) => data.text);
  expect(await texts('/api/entities/messages?sort=received_at', 'messages')).toEqual(['ÖFFNEN', 'schließen']);
  expect(await texts('/api/entities/messages?search=öffnen', 'messages')).toEqual(['ÖFFNEN']);
  expect(await texts(`/api/entities/${id}/commands?search=SCHLIESS`, 'commands')).toEqual(['schließen']);
  expect((await admin.get('/api/messages/export?format=json&search=öffnen')).body).toHaveLength(1);
  const exported = await admin.get('/api/audit-log/export?format=json&search=KÜHLER&action=Create&resourceType=entity');
  expect(exported.body).toMatchObject([{ resourceName: 'Kühler' }]);
});
