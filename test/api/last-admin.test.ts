import { beforeAll, expect, it } from 'vitest';
import { PERMISSIONS } from '../../src/accounts/permissions.js';
import type { Client } from '../support/client.js';
import { testServer } from '../support/server.js';
import { newUser } from '../support/sign-in.js';

let operator: Client;
beforeAll(async () => {
  operator = (await testServer()).admin;
});

it('keeps the last admin from demoting, disabling or deleting themselves, until there is another', async () => {
  const account = await operator.newAccount();
  const kim = await newUser(account);
  await account.create('/api/roles', { name: 'Clerk', permissions: ['user:Write'] });
  const attempts = [
    await kim.send('PATCH', kim.path, { role: 'viewer' }),
    await kim.send('PUT', kim.path, { role: 'Clerk' }),
    await kim.send('PATCH', kim.path, { disabled: true }),
    await kim.send('DELETE', kim.path),
  ];
  expect(attempts.map(({ body }) => body.code)).toEqual(attempts.map(() => 'last_admin'));
  expect(await kim.role()).toBe('admin');

  const lee = await newUser(account);
  const together = await Promise.all([kim, lee].map((user) => user.send('PATCH', user.path, { role: 'viewer' })));
  expect(together.map(({ status }) => status).sort()).toEqual([200, 409]);
});

it.each([[PERMISSIONS], [['user:Write', 'role:Write']]])(
  "refuses the same through a role's edit",
  async (permissions) => {
    const account = await operator.newAccount();
    const role = await account.create('/api/roles', { name: 'Chief', permissions });
    const kim = await newUser(account, 'Chief');
    const answer = await kim.send('PATCH', `/api/roles/${role.id}`, { permissions: permissions.slice(1) });
    expect(answer.body.code).toBe('last_admin');
    expect((await account.get(`/api/roles/${role.id}`)).body.permissions).toEqual(permissions);
  },
);

it('lets an admin key remove the last user, and revoke itself but not demote itself', async () => {
  const account = await operator.newAccount();
  expect((await account.delete((await newUser(account)).path)).status).toBe(204);
  const own = `/api/keys/${(await account.get('/api/account')).body.key.id}`;
  expect((await account.patch(own, { role: 'scanner' })).body.code).toBe('last_admin');
  expect((await account.delete(own)).status).toBe(204);
  expect((await account.get('/api/account')).status).toBe(401);
});
