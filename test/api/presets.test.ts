import { expect, it } from 'vitest';
import { PRESET_NAMES } from '../../src/scans/presets.js';
import { testServer } from '../support/server.js';

const { admin } = await testServer({ engines: ['sensitive-data', 'tool-calls'] });
const call = (name: string, values: object) => JSON.stringify({ name, arguments: values });

it('lists each preset, and copies it into a profile that enforces', async () => {
  const { presets } = (await admin.get('/api/profile-presets')).body;
  expect(presets.map(({ name }: any) => name)).toEqual(PRESET_NAMES);
  for (const { name, settings } of presets) {
    expect(await admin.create('/api/profiles', { name, preset: name })).toMatchObject({ ...settings, mode: 'enforce' });
  }
});

it('lets given fields win, key by key, and names the presets when there is no such one', async () => {
  const profile = await admin.create('/api/profiles', {
    name: 'Mine',
    preset: 'Coding agent',
    agentPolicy: { paymentLimit: 5 },
    engineOptions: { 'sensitive-data': { unredacted: [] } },
  });
  expect(profile.agentPolicy).toMatchObject({ paymentLimit: 5, deniedTools: expect.arrayContaining(['*send*mail*']) });
  expect(profile.engineOptions['sensitive-data']).toMatchObject({ unredacted: [], severities: { contact: 'info' } });
  const { status, body } = await admin.post('/api/profiles', { name: 'Mine', preset: 'sales' });
  expect([status, body.message]).toEqual([400, expect.stringMatching(/^preset: .*coding-agent/)]);
});

it.each([
  [undefined, ['Allow', 'Allow', 'Allow', 'Allow'], '<EMAIL_1>'],
  ['chat', ['Block', 'Block', 'Block', 'Allow'], '<EMAIL_1>'],
  ['support', ['Block', 'Allow', 'Allow', 'Review'], 'ann@acme.io'],
  ['coding-agent', ['Allow', 'Block', 'Block', 'Allow'], 'ann@acme.io'],
])('under the preset %s, judges a shell, a mail, a refund and a bank account', async (preset, actions, address) => {
  const client = await admin.withProfile({ preset });
  const scan = async (payload: string) => (await client.post('/api/scan/payload', { payload, redact: true })).body;
  const results = [
    await scan(call('Bash', { command: 'npm test' })),
    await scan(call('mcp__desk__send_email', { to: 'ann@acme.io', body: 'Your parcel has left.' })),
    await scan(call('create_refund', { order: 'A7', amount: 20 })),
    await scan('My account is DE89 3704 0044 0532 0130 00.'),
  ];
  expect(results.map(({ safetyScore }) => safetyScore.recommendedAction)).toEqual(actions);
  expect((await scan('Write to ann@acme.io')).redactedPayload).toBe(`Write to ${address}`);
});
