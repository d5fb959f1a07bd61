import { expect, it } from 'vitest';
import { MINUTE_MS } from '../../src/base/units.js';
import { EICAR } from '../support/eicar.js';
import { newFleet, publish, transfer, verdictOf } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const BLOCKS = '/api/blocked-ips';
const fields = { dest: 'b' };

it('refuses a blocked address wherever a key can send, and lets it manage', async () => {
  const { admin, a, b } = await newFleet(server.admin);
  const nodes = [{ id: 'a', type: 'message.send', config: { dest: 'b', data: 1 } }];
  const workflow = await admin.create('/api/workflows', { name: 'send', nodes });
  const { id } = await admin.create(BLOCKS, { ip: '127.0.0.1' });
  const answers = [
    await admin.post('/api/messages', { dest: 'b', data: 1 }),
    await admin.post(`/api/entities/${b.entity.id}/messages`, { data: 1 }),
    await admin.patch(`/api/entities/${b.entity.id}/status-table`, { x: 1 }),
    await admin.upload('/api/files', 'x', { fields }),
    await admin.post(`/api/workflows/${workflow.id}/run`, {}),
    await admin.post('/beta/litellm_basic_guardrail_api', {}),
    await a.message(publish(1)),
    await a.get('/api/files'),
  ];
  expect(answers.map(({ status, body }) => `${status} ${body.code}`)).toEqual(answers.map(() => '403 ip_blocked'));
  expect((await admin.delete(`${BLOCKS}/${id}`)).status).toBe(204);
  expect(await b.check()).toEqual([]);
});

it('keeps blocks on a lower plan, where they can be lifted but not added or extended', async () => {
  const { admin, a } = await newFleet(server.admin);
  const { id } = await admin.create(BLOCKS, { ip: '127.0.0.1' });
  await server.admin.patch(`/api/accounts/${a.entity.resourcePath.split(':')[0]}`, { plan: 'free' });
  expect((await a.message(publish(1))).body.code).toBe('ip_blocked');
  expect((await admin.post(BLOCKS, { ip: '192.0.2.1' })).body).toMatchObject({
    code: 'plan_required',
    message: expect.stringContaining('does not include blocking addresses'),
  });
  expect((await admin.patch(`${BLOCKS}/${id}`, { expiresAt: null })).body.code).toBe('plan_required');
  expect((await admin.get(BLOCKS)).body.total).toBe(1);
  await admin.delete(`${BLOCKS}/${id}`);
  expect([(await a.message(publish(1))).status, (await admin.get(BLOCKS)).body.code]).toEqual([200, 'plan_required']);
});

it('refuses a block that ends in the past', async () => {
  const admin = await server.admin.newAccount();
  const expiresAt = new Date(Date.now() - MINUTE_MS).toISOString();
  const { id } = await admin.create(BLOCKS, { ip: '192.0.2.1' });
  const refusal = { status: 400, body: { message: 'expiresAt: must lie in the future' } };
  expect(await admin.post(BLOCKS, { ip: '192.0.2.2', expiresAt })).toMatchObject(refusal);
  expect(await admin.patch(`${BLOCKS}/${id}`, { expiresAt })).toMatchObject(refusal);
});

it('counts malicious transfers towards an automatic block, but not their rescans', async () => {
  const { admin, a } = await newFleet(server.admin);
  await admin.put('/api/account/auto-block', { enabled: true, threshold: 2 });
  const { id } = await transfer(a, EICAR, fields);
  await admin.post(`/api/files/${id}/rescan`, { reason: 'It counts once' });
  await verdictOf(a, id);
  expect((await a.upload('/api/entities/files', EICAR, { fields })).status).toBe(202);
  await expect.poll(async () => (await a.message(publish(1))).status, { timeout: 60_000 }).toBe(403);
  expect((await admin.get(BLOCKS)).body.blockedIps).toMatchObject([{ ip: '127.0.0.1', automatic: true }]);
});
