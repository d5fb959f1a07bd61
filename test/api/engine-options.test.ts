import { expect, it } from 'vitest';
import { puppetDataDir } from '../support/puppet.js';
import { testServer } from '../support/server.js';

it('does not let wrong options in through an engine that is switched off', async () => {
  const dataDir = puppetDataDir({ 'config.json': '{"engines": {"puppet": {"enabled": false}}}' });
  const { admin } = await testServer({ dataDir, engines: [] });
  const change = (changes: object) => admin.patch('/api/engines/puppet', changes);
  expect((await change({ options: { misspelt: 2 } })).body.message).toContain('cannot be checked');
  const switchedOn = await change({ enabled: true, options: { misspelt: 2 } });
  expect([switchedOn.status, switchedOn.body.message]).toEqual([409, expect.stringMatching(/stays off.*misspelt/)]);
  expect((await admin.get('/readyz')).status).toBe(200);
  expect((await change({ enabled: true, options: { level: 2 } })).body.state).toBe('ready');
  expect((await admin.scan('!option')).text).toContain('level 2');
});
