// What organises a fleet: directories, services and fan-outs, and the alerts that it raises.
import { z } from 'zod';
import type { Appliance } from '../../../app/appliance.js';
import { alertFilterSchema, alertQuerySchema, alertSchema } from '../../../messaging/alerts.js';
import { directoryInputSchema, directorySchema } from '../../../messaging/directories.js';
import {
  fanoutChangesSchema,
  fanoutInputSchema,
  fanoutSchema,
  reachQuerySchema,
  reachSchema,
} from '../../../messaging/fanouts.js';
import { MAX_SERVICE_BYTES, serviceInputSchema, serviceSchema } from '../../../messaging/services.js';
import { resourceRoutes } from '../../resource-routes.js';
import { type Route, route } from '../../route.js';

export function fleetRoutes({ messaging: { directories, services, fanouts } }: Appliance): Route[] {
  const shared = { tag: 'Entities', access: { read: 'entity:Read', write: 'entity:Write' } } as const;
  return [
    ...resourceRoutes({
      ...shared,
      path: '/api/directories',
      noun: 'a directory',
      plural: 'directories',
      view: directorySchema,
      live: ['entityCount'],
      list: ({ account }, query) => directories.list(account.id, query),
      get: ({ account }, id) => directories.get(account.id, id),
      create: { body: directoryInputSchema, run: (principal, input) => directories.create(principal, input) },
      update: {
        body: directoryInputSchema.partial(),
        run: (principal, id, changes) => directories.update(principal, id, changes),
      },
      delete: (principal, id) => directories.delete(principal, id),
    }),
    ...resourceRoutes({
      ...shared,
      path: '/api/services',
      noun: 'a service',
      plural: 'services',
      writes: { maxBodyBytes: MAX_SERVICE_BYTES },
      view: serviceSchema,
      live: ['entityCount'],
      list: ({ account }, query) => services.list(account.id, query),
      get: ({ account }, id) => services.get(account.id, id),
      create: { body: serviceInputSchema, run: (principal, input) => services.create(principal, input) },
      update: {
        body: serviceInputSchema.partial(),
        run: (principal, id, changes) => services.update(principal, id, changes),
      },
      delete: (principal, id) => services.delete(principal, id),
    }),
    route({
      method: 'get',
      path: '/api/fanouts/reach',
      tag: shared.tag,
      summary: 'Show which fan-outs a message with these tags would reach',
      access: 'message:Write',
      query: reachQuerySchema,
      answer: reachSchema,
      handle: ({ principal, query }) => fanouts.reach(principal.account.id, query.tag),
    }),
    ...resourceRoutes({
      ...shared,
      path: '/api/fanouts',
      noun: 'a fan-out',
      plural: 'fanouts',
      view: fanoutSchema,
      list: ({ account }, query) => fanouts.list(account.id, query),
      get: ({ account }, id) => fanouts.get(account.id, id),
      create: { body: fanoutInputSchema, run: (principal, input) => fanouts.create(principal, input) },
      update: { body: fanoutChangesSchema, run: (principal, id, changes) => fanouts.update(principal, id, changes) },
      delete: (principal, id) => fanouts.delete(principal, id),
    }),
  ];
}

export function alertRoutes({ messaging: { alerts } }: Appliance): Route[] {
  const tag = 'Alerts';
  const acknowledging = { method: 'post', tag, access: 'alert:Write' } as const;
  return [
    ...resourceRoutes({
      path: '/api/alerts',
      tag,
      noun: 'an alert',
      plural: 'alerts',
      access: { read: 'alert:Read', write: 'alert:Write' },
      view: alertSchema,
      listQuery: alertQuerySchema,
      list: ({ account }, query) => alerts.list(account.id, query),
      get: ({ account }, id) => alerts.get(account.id, id),
      delete: (principal, id) => alerts.delete(principal, id),
    }),
    route({
      ...acknowledging,
      path: '/api/alerts/acknowledge',
      summary: 'Acknowledge every alert that matches the filters, given in the query or the body',
      query: alertFilterSchema,
      body: alertFilterSchema.strict().optional(),
      answer: z.object({ acknowledged: z.int() }),
      handle: async ({ principal, query, body }) => ({
        acknowledged: await alerts.acknowledgeAll(principal, { ...query, ...body }),
      }),
    }),
    route({
      ...acknowledging,
      path: '/api/alerts/:id/acknowledge',
      summary: 'Acknowledge an alert',
      answer: alertSchema,
      handle: ({ principal, id }) => alerts.acknowledge(principal, id),
    }),
  ];
}
