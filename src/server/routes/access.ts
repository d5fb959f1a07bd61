// Who may call: keys, roles, users and blocked addresses.
import { signInPolicySchema } from '../../accounts/accounts.js';
import {
  autoBlockSchema,
  blockedIpChangesSchema,
  blockedIpInputSchema,
  blockedIpSchema,
} from '../../accounts/blocked-ips.js';
import { issuedKeySchema, keyChangesSchema, keyInputSchema, keySchema } from '../../accounts/keys.js';
import { roleInputSchema, roleSchema } from '../../accounts/roles.js';
import { userChangesSchema, userInputSchema, userSchema } from '../../accounts/users.js';
import type { Appliance } from '../../app/appliance.js';
import { MINUTE_MS } from '../../base/units.js';
import { pageOf, resourceRoutes } from '../resource-routes.js';
import { type Route, route, type TaggedRecord } from '../route.js';

/** Each may hash a password, which is slow on purpose. */
const USER_WRITES_PER_MINUTE = 120;

function keyRoutes({ keys }: Appliance): Route[] {
  return [
    ...resourceRoutes({
      path: '/api/keys',
      tag: 'Keys',
      noun: 'an API key',
      plural: 'keys',
      access: { read: 'key:Read', write: 'key:Write' },
      view: keySchema,
      list: ({ account }, query) => keys.list(account.id, query),
      get: ({ account }, id) => keys.get(account.id, id),
      create: {
        body: keyInputSchema,
        answer: issuedKeySchema,
        run: (principal, input) => keys.create(principal, input),
      },
      update: { body: keyChangesSchema, run: (principal, id, changes) => keys.update(principal, id, changes) },
      delete: (principal, id) => keys.revoke(principal, id),
    }),
    route({
      method: 'post',
      path: '/api/keys/:id/rotate',
      tag: 'Keys',
      summary: 'Give a key a new secret; the old one stops working at once',
      access: 'key:Write',
      answer: issuedKeySchema,
      handle: ({ principal, id }) => keys.rotate(principal, id),
    }),
  ];
}

function peopleRoutes({ roles, users, accounts }: Appliance): Route[] {
  const tag = 'Users and roles';
  const record: TaggedRecord = { read: ({ account }) => accounts.signInPolicy(account.id) };
  const policy = { path: '/api/account/sign-in-policy', tag, answer: signInPolicySchema, record };
  return [
    ...resourceRoutes({
      path: '/api/roles',
      tag,
      noun: 'a role',
      plural: 'roles',
      access: { read: 'role:Read', write: 'role:Write' },
      writes: { feature: 'customRoles' },
      view: roleSchema,
      list: ({ account }, query) => pageOf(roles.list(account.id), query),
      get: ({ account }, id) => roles.get(account.id, id),
      create: { body: roleInputSchema, run: (principal, input) => roles.create(principal, input) },
      update: {
        body: roleInputSchema.partial(),
        run: (principal, id, changes) => roles.update(principal, id, changes),
      },
      delete: (principal, id) => roles.delete(principal, id),
    }),
    ...resourceRoutes({
      path: '/api/users',
      tag,
      noun: 'a user',
      plural: 'users',
      access: { read: 'user:Read', write: 'user:Write' },
      writes: {
        rateLimits: ({ account }) => [
          {
            key: `users ${account.id}`,
            limit: USER_WRITES_PER_MINUTE,
            windowMs: MINUTE_MS,
            what: 'changes to users a minute',
          },
        ],
      },
      view: userSchema,
      list: ({ account }, query) => users.list(account.id, query),
      get: ({ account }, id) => users.get(account.id, id),
      create: { body: userInputSchema, run: (principal, input) => users.create(principal, input) },
      update: { body: userChangesSchema, run: (principal, id, changes) => users.update(principal, id, changes) },
      delete: (principal, id) => users.delete(principal, id),
    }),
    route({
      method: 'delete',
      path: '/api/users/:id/totp',
      tag,
      summary: "Turn off another user's second factor, and end their sessions",
      access: 'user:Write',
      status: 204,
      handle: ({ principal, id }) => users.resetTotp(principal, id),
    }),
    route({
      ...policy,
      method: 'get',
      summary: 'Read whether local users need a second factor',
      access: 'user:Read',
      handle: ({ principal }) => accounts.signInPolicy(principal.account.id),
    }),
    route({
      ...policy,
      method: 'put',
      summary: 'Set whether local users need a second factor, as an admin',
      access: 'user:Write',
      body: signInPolicySchema,
      handle: ({ principal, body }) => accounts.setSignInPolicy(principal, body),
    }),
  ];
}

function blockedIpRoutes({ blockedIps }: Appliance): Route[] {
  const tag = 'Blocked IPs';
  const record: TaggedRecord = { read: ({ account }) => blockedIps.autoBlock(account.id) };
  const autoBlock = {
    path: '/api/account/auto-block',
    tag,
    feature: 'blockedIps',
    answer: autoBlockSchema,
    record,
  } as const;
  return [
    ...resourceRoutes({
      path: '/api/blocked-ips',
      tag,
      noun: 'a blocked address or range',
      plural: 'blockedIps',
      access: { read: 'blockedIp:Read', write: 'blockedIp:Write' },
      always: { admit: ({ account }) => blockedIps.assertManageable(account) },
      view: blockedIpSchema,
      list: ({ account }, query) => blockedIps.list(account.id, query),
      get: ({ account }, id) => blockedIps.get(account.id, id),
      create: { body: blockedIpInputSchema, run: (principal, input) => blockedIps.create(principal, input) },
      update: {
        body: blockedIpChangesSchema,
        run: (principal, id, changes) => blockedIps.update(principal, id, changes),
      },
      delete: (principal, id) => blockedIps.delete(principal, id),
    }),
    route({
      ...autoBlock,
      method: 'get',
      summary: 'Read when addresses are blocked automatically',
      access: 'blockedIp:Read',
      handle: ({ principal }) => blockedIps.autoBlock(principal.account.id),
    }),
    route({
      ...autoBlock,
      method: 'put',
      summary: 'Set when addresses are blocked automatically; fields left out keep their values',
      access: 'blockedIp:Write',
      body: autoBlockSchema.partial(),
      handle: ({ principal, body }) => blockedIps.setAutoBlock(principal, body),
    }),
  ];
}

export function accessRoutes(appliance: Appliance): Route[] {
  return [...keyRoutes(appliance), ...peopleRoutes(appliance), ...blockedIpRoutes(appliance)];
}
