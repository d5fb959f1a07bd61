// Alarm rules and alarms, as callers give and see them.
import { z } from 'zod';
import { DAY_MS, SECOND_MS } from '../../base/units.js';
import { nameSchema, pageQuerySchema } from '../../base/validation.js';
import { CLEAR_REASONS, SEVERITIES } from '../events.js';
import { tagSchema } from '../incoming.js';
import { readingFieldSchema } from '../readings.js';
import { ALARM_OPERATORS } from './condition.js';

const MAX_DURATION_SECONDS = (31 * DAY_MS) / SECOND_MS;

const settings = z.strictObject({
  name: nameSchema,
  field: readingFieldSchema,
  operator: z.enum(ALARM_OPERATORS).describe('How a reading in breach compares with the threshold. Default `gt`.'),
  threshold: z.number().describe('True counts as 1, and false as 0.'),
  durationSeconds: z.number().min(0).max(MAX_DURATION_SECONDS).describe('How long a breach must last. Default 0.'),
  hysteresis: z.number().min(0).describe('How far back from the threshold a reading clears the alarm. Default 0.'),
  entity: z.string().min(1).max(400).nullable().describe("An entity's name, id or resource path."),
  tag: tagSchema.nullable().describe('In place of `entity`: each entity that has this tag.'),
  severity: z.enum(SEVERITIES).describe('Default `warning`.'),
  enabled: z.boolean().describe('Default true.'),
});

export const alarmRuleChangesSchema = settings.partial();
export const alarmRuleInputSchema = alarmRuleChangesSchema.required({ name: true, field: true, threshold: true });
export type AlarmRuleChanges = z.infer<typeof alarmRuleChangesSchema>;
export type AlarmRuleInput = z.infer<typeof alarmRuleInputSchema>;

export const alarmRuleSchema = z
  .object({
    id: z.string(),
    ...settings.shape,
    entity: z.string().nullable().describe('Its name.'),
    entityId: z.string().nullable(),
    createdAt: z.string(),
  })
  .meta({ id: 'AlarmRule' });
export type AlarmRule = z.infer<typeof alarmRuleSchema>;

const STATUSES = ['raised', 'cleared'] as const;

export const alarmSchema = z
  .object({
    id: z.string(),
    status: z.enum(STATUSES),
    ruleId: z.string(),
    ruleName: z.string(),
    entityId: z.string(),
    entityName: z.string(),
    field: z.string(),
    severity: z.enum(SEVERITIES),
    message: z.string(),
    value: z.number().describe('The last reading before it was raised.'),
    raisedAt: z.string(),
    clearedAt: z.string().nullable(),
    reason: z.enum(CLEAR_REASONS).nullable().describe('Why it cleared.'),
    alertId: z.string(),
  })
  .meta({ id: 'Alarm' });
export type Alarm = z.infer<typeof alarmSchema>;

export const alarmQuerySchema = pageQuerySchema.extend({
  status: z.enum(STATUSES).optional(),
  ruleId: z.string().optional(),
  entityId: z.string().optional(),
});
