// Accounts and plans, which only the operator manages.
import { z } from 'zod';
import { accountChangesSchema, accountInputSchema, accountSchema, newAccountSchema } from '../../accounts/accounts.js';
import { planLimitsSchema, planSchema } from '../../accounts/plan-limits.js';
import type { Appliance } from '../../app/appliance.js';
import { pageOf, resourceRoutes } from '../resource-routes.js';
import { type Route, route } from '../route.js';

export function operatorRoutes({ accounts, plans }: Appliance): Route[] {
  const tag = 'Accounts and plans';
  const access = { read: 'operator', write: 'operator' } as const;
  return [
    ...resourceRoutes({
      path: '/api/accounts',
      tag,
      noun: 'an account',
      plural: 'accounts',
      access,
      view: accountSchema,
      list: (_operator, query) => accounts.list(query),
      get: (_operator, id) => accounts.get(id),
      create: {
        body: accountInputSchema,
        answer: newAccountSchema,
        run: (operator, input) => accounts.create(operator, input),
      },
      update: { body: accountChangesSchema, run: (operator, id, changes) => accounts.update(operator, id, changes) },
      delete: (operator, id) => accounts.delete(operator, id),
    }),
    route({
      method: 'post',
      path: '/api/accounts/:id/keys',
      tag,
      summary: 'Issue another admin key for an account',
      access: 'operator',
      status: 201,
      answer: newAccountSchema,
      handle: ({ principal, id }) => accounts.issueAdminKey(principal, id),
    }),
    ...resourceRoutes({
      path: '/api/plans',
      tag,
      noun: 'a plan',
      plural: 'plans',
      access,
      view: planSchema,
      list: (_operator, query) => pageOf(plans.list(), query),
      get: (_operator, name) => plans.get(name),
      update: {
        // A plan that has been read can be sent back whole, its name included.
        body: planLimitsSchema.partial().extend({ name: z.string().optional().describe('Ignored.') }),
        run: (operator, name, { name: _ignored, ...limits }) => plans.put(operator, name, limits),
      },
      delete: (operator, name) => plans.delete(operator, name),
    }),
  ];
}
