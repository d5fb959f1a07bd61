// What an account can learn about itself.
import { z } from 'zod';
import { auditEntrySchema, auditQuerySchema } from '../../accounts/audit.js';
import { PERMISSIONS } from '../../accounts/permissions.js';
import { planSchema } from '../../accounts/plan-limits.js';
import { signedInUserSchema } from '../../accounts/principal.js';
import type { Appliance } from '../../app/appliance.js';
import { analyticsQuerySchema, analyticsSchema, scanAnalytics } from '../../scans/analytics.js';
import { pageAs, pageSchema } from '../resource-routes.js';
import { type Route, route } from '../route.js';

export const callerSchema = z.object({
  id: z.string(),
  name: z.string(),
  plan: planSchema,
  role: z.string(),
  permissions: z.array(z.enum(PERMISSIONS)),
  operator: z.boolean(),
  key: z.object({ id: z.string(), name: z.string() }).optional(),
  user: signedInUserSchema.optional(),
  mqtt: z.object({ port: z.int(), tls: z.boolean() }).optional().describe('Where devices connect, if MQTT is on.'),
});

export function accountRoutes({ audit, store, clock, settings }: Appliance): Route[] {
  const shared = { method: 'get', tag: 'Account' } as const;
  const mqtt = settings.mqttPort ? { port: settings.mqttPort, tls: settings.tlsCert !== undefined } : undefined;
  return [
    route({
      ...shared,
      path: '/api/account',
      summary: "The caller's account, plan and permissions",
      access: 'authenticated',
      answer: callerSchema,
      handle: ({ principal: { account, role, permissions, isOperator, key, user } }) => {
        const { id, name, plan } = account;
        return { id, name, plan, role, permissions: [...permissions], operator: isOperator, key, user, mqtt };
      },
    }),
    route({
      ...shared,
      path: '/api/account/analytics',
      summary: 'Scans by day and verdict, and the commonest threats and types',
      access: 'analytics:Read',
      feature: 'analytics',
      query: analyticsQuerySchema,
      answer: analyticsSchema,
      handle: ({ principal, query }) => scanAnalytics(store, principal.account.id, query.days, clock()),
    }),
    route({
      ...shared,
      path: '/api/audit-log',
      summary: 'List management actions, newest first',
      access: 'audit:Read',
      feature: 'auditLog',
      query: auditQuerySchema,
      answer: pageSchema('entries', auditEntrySchema),
      handle: async ({ principal, query }) => pageAs('entries', await audit.list(principal.account.id, query)),
    }),
  ];
}
