import { z } from 'zod';
import type { Appliance } from '../../app/appliance.js';
import { MINUTE_MS } from '../../base/units.js';
import { pageQuerySchema } from '../../base/validation.js';
import { allowedHashInputSchema, allowedHashSchema } from '../../scans/allowed-hashes.js';
import { PRESET_NAMES, PRESETS } from '../../scans/presets.js';
import {
  presetSchema,
  profileChangesSchema,
  profileInputSchema,
  profileQuerySchema,
  profileSchema,
  webhookInputSchema,
} from '../../scans/profile-schema.js';
import { deliverySchema } from '../../scans/webhook-queue.js';
import { pageAs, pageSchema, resourceRoutes } from '../resource-routes.js';
import { type Route, route } from '../route.js';

const TEST_DELIVERIES_PER_MINUTE = 30;

const testSchema = z.object({
  webhook: webhookInputSchema.optional().describe('Changes to try, which are not saved.'),
});

export function profileRoutes({ profiles, webhooks, allowedHashes }: Appliance): Route[] {
  const tag = 'Profiles';
  const access = { read: 'profile:Read', write: 'profile:Write' } as const;
  return [
    ...resourceRoutes({
      path: '/api/profiles',
      tag,
      noun: 'a scan profile',
      plural: 'profiles',
      access,
      view: profileSchema,
      listQuery: profileQuerySchema,
      list: ({ account }, query) => profiles.list(account.id, query),
      get: ({ account }, id) => profiles.get(account.id, id),
      create: { body: profileInputSchema, run: (principal, input) => profiles.create(principal, input) },
      update: { body: profileChangesSchema, run: (principal, id, changes) => profiles.update(principal, id, changes) },
      delete: (principal, id) => profiles.delete(principal, id),
    }),
    route({
      method: 'get',
      path: '/api/profile-presets',
      tag,
      summary: 'List the presets that a profile can start from',
      access: access.read,
      answer: z.object({ presets: z.array(presetSchema) }),
      handle: () => ({ presets: PRESET_NAMES.map((name) => ({ name, ...PRESETS[name] })) }),
    }),
    route({
      method: 'get',
      path: '/api/profiles/:id/deliveries',
      tag,
      summary: "List a profile's webhook deliveries and their attempts, newest first",
      access: access.read,
      query: pageQuerySchema,
      answer: pageSchema('deliveries', deliverySchema),
      handle: async ({ principal, id, query }) =>
        pageAs('deliveries', await webhooks.list(profiles.idOf(principal.account.id, id), query)),
    }),
    route({
      method: 'post',
      path: '/api/profiles/:id/test-webhook',
      tag,
      summary: "Send a test delivery to a profile's webhook",
      access: access.write,
      feature: 'webhooks',
      rateLimits: ({ account }) => [
        {
          key: `test ${account.id}`,
          limit: TEST_DELIVERIES_PER_MINUTE,
          windowMs: MINUTE_MS,
          what: 'test deliveries a minute',
        },
      ],
      body: testSchema.optional(),
      answer: deliverySchema,
      handle: ({ principal, id, requestId, body }) =>
        webhooks.sendTest(profiles.idOf(principal.account.id, id), requestId, body?.webhook),
    }),
    ...resourceRoutes({
      path: '/api/allowed-hashes',
      tag,
      noun: 'an allowed hash',
      plural: 'allowedHashes',
      access,
      view: allowedHashSchema,
      list: ({ account }, query) => allowedHashes.list(account.id, query),
      get: ({ account }, id) => allowedHashes.get(account.id, id),
      create: { body: allowedHashInputSchema, run: (principal, input) => allowedHashes.create(principal, input) },
      delete: (principal, id) => allowedHashes.delete(principal, id),
    }),
  ];
}
