import { beforeAll, expect, it } from 'vitest';
import type { Client } from '../support/client.js';
import { testServer } from '../support/server.js';

let admin: Client;
beforeAll(async () => {
  ({ admin } = await testServer());
});

it('keeps the origin that a request names, and filters history by it', async () => {
  const client = await admin.newAccount();
  await client.post('/api/scan/payload', { payload: 'a', label: 'plain', origin: null });
  await client.post('/api/scan/payload', { payload: 'a', label: 'call', origin: 'mcp' });
  await client.scan('a', { name: 'blank', fields: { origin: '' } });
  await client.scan('a', { name: 'upload', fields: { origin: ' MCP' } });
  const deferred = await client.scan('a', { name: 'late', query: 'defer=true', fields: { origin: 'hook' } });
  await client.finished(deferred.body.scanId);
  const namesFrom = async (origin: string) =>
    (await client.get(`/api/account/history?origin=${origin}`)).body.scans.map((scan: any) => scan.filename);
  expect(await namesFrom('api')).toEqual(['blank', 'plain']);
  expect(await namesFrom('mcp')).toEqual(['upload', 'call']);
  expect(await namesFrom('hook')).toEqual(['late']);
  expect(await namesFrom('clamd')).toEqual([]);
});

it.each(['clamd', 'transfer', 'workflow', 'litellm', 'other'])(
  'lets no request claim the origin %s',
  async (origin) => {
    const client = await admin.newAccount();
    const answers = [
      await client.post('/api/scan/payload', { payload: 'a', origin }),
      await client.scan('a', { fields: { origin } }),
    ];
    for (const { status, body } of answers) {
      expect([status, body.message]).toEqual([400, 'origin: must be one of api, mcp, hook']);
    }
    expect((await client.get('/api/account/history')).body.total).toBe(0);
  },
);
