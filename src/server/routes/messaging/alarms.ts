import type { Appliance } from '../../../app/appliance.js';
import {
  alarmQuerySchema,
  alarmRuleChangesSchema,
  alarmRuleInputSchema,
  alarmRuleSchema,
  alarmSchema,
} from '../../../messaging/alarms/alarm-schema.js';
import { resourceRoutes } from '../../resource-routes.js';
import type { Route } from '../../route.js';

export function alarmRoutes({ messaging: { alarmRules, alarms } }: Appliance): Route[] {
  const shared = { tag: 'Alerts', access: { read: 'alert:Read', write: 'alert:Write' } } as const;
  return [
    ...resourceRoutes({
      ...shared,
      // Whoever may acknowledge an alert need not be trusted to switch its rule off.
      access: { read: 'alert:Read', write: 'entity:Write' },
      path: '/api/alarm-rules',
      noun: 'an alarm rule',
      plural: 'alarmRules',
      view: alarmRuleSchema,
      list: ({ account }, query) => alarmRules.list(account.id, query),
      get: ({ account }, id) => alarmRules.get(account.id, id),
      create: { body: alarmRuleInputSchema, run: (principal, input) => alarmRules.create(principal, input) },
      update: {
        body: alarmRuleChangesSchema,
        run: (principal, id, changes) => alarmRules.update(principal, id, changes),
      },
      delete: (principal, id) => alarmRules.delete(principal, id),
    }),
    ...resourceRoutes({
      ...shared,
      path: '/api/alarms',
      noun: 'an alarm',
      plural: 'alarms',
      view: alarmSchema,
      listQuery: alarmQuerySchema,
      list: ({ account }, query) => alarms.list(account.id, query),
      get: ({ account }, id) => alarms.get(account.id, id),
    }),
  ];
}
