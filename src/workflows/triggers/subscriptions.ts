// A subscription binds an event to a workflow.

import { z } from 'zod';
import { messageOf, notFound } from '../../base/errors.js';
import { KB, SECOND_MS } from '../../base/units.js';
import { nameSchema } from '../../base/validation.js';
import { SEVERITIES } from '../../messaging/events.js';
import { scanSummarySchema } from '../../scans/history.js';
import type { WorkflowCatalogue } from '../definitions/workflow-catalogue.js';
import { MAX_RETRY_FOR_MS } from '../limits.js';
import { tagsSchema } from '../model/definition.js';
import { unprocessable } from '../refusals.js';
import { type Resource, type ResourceParts, Resources, resourceFields } from '../resources/resources.js';
import { isTimeZone, nextTime, type Schedule } from './cron.js';

const MAX_SUBSCRIPTIONS = 2000;
const MAX_SCHEDULE_INPUT_BYTES = 16 * KB;

const { recommendedAction, threatLevel, origin } = scanSummarySchema.shape;
const anyOf = <Entry extends z.ZodType>(entry: Entry): z.ZodOptional<z.ZodArray<Entry>> =>
  z.array(entry).max(50).optional();

const ofEntities = {
  entities: anyOf(z.string().max(400)).describe('Names, ids or resource paths.'),
  entityTags: tagsSchema.optional().describe("Any of the entity's own tags."),
};
const ofMessages = { ...ofEntities, tags: tagsSchema.optional().describe("Any of the message's tags.") };
const ofAlarms = {
  ...ofEntities,
  rules: anyOf(z.string().max(200)).describe('Names or ids of alarm rules.'),
  severities: anyOf(z.enum(SEVERITIES)),
};

const eventSchema = z
  .discriminatedUnion('type', [
    z.strictObject({ type: z.literal('message'), ...ofMessages }),
    z.strictObject({ type: z.literal('validation_failed'), ...ofMessages }),
    z.strictObject({
      type: z.literal('state_changed'),
      ...ofMessages,
      keys: anyOf(z.string().max(200)).describe('Any of these top-level keys changed.'),
    }),
    z.strictObject({ type: z.literal('entity_offline'), ...ofEntities }),
    z.strictObject({ type: z.literal('entity_online'), ...ofEntities }),
    z.strictObject({ type: z.literal('alarm_raised'), ...ofAlarms }),
    z.strictObject({ type: z.literal('alarm_cleared'), ...ofAlarms }),
    z.strictObject({
      type: z.literal('scan'),
      actions: anyOf(recommendedAction),
      wouldStop: z.boolean().optional().describe('Whether only monitor mode let the content through.'),
      threatLevels: anyOf(threatLevel),
      origins: anyOf(origin),
      scanType: scanSummarySchema.shape.scanType.optional(),
    }),
    z.strictObject({
      type: z.literal('schedule'),
      cron: z.string().trim().min(1).max(200).describe('Five fields, or six with seconds first.'),
      timezone: z
        .string()
        .refine(isTimeZone, 'must be a time zone, such as Europe/Berlin')
        .optional()
        .describe('Default UTC.'),
      input: z
        .unknown()
        .refine((input) => Buffer.byteLength(JSON.stringify(input)) <= MAX_SCHEDULE_INPUT_BYTES, 'holds at most 16 KB')
        .optional()
        .describe("The run's input, in place of `{scheduledAt}`."),
    }),
  ])
  .describe('An event must pass every filter that is given.');
export type SubscribedEvent = z.infer<typeof eventSchema>;

export const subscriptionInputSchema = z.strictObject({
  name: nameSchema,
  workflowId: z.string().max(200),
  event: eventSchema,
  enabled: z.boolean().optional().describe('Default true.'),
  retryForSeconds: z
    .int()
    .min(1)
    .max(MAX_RETRY_FOR_MS / SECOND_MS)
    .nullish()
    .describe('With it, runs go one at a time, in order, and one that meets an outage is retried for this long.'),
});
export type Subscription = z.infer<typeof subscriptionInputSchema>;

export const subscriptionSchema = z
  .object({ ...resourceFields, ...subscriptionInputSchema.shape })
  .meta({ id: 'Subscription' });

export interface Forwarding {
  readonly queue: string;
  readonly retryForMs: number;
}

export const forwardingOf = ({ id, retryForSeconds }: Resource<Subscription>): Forwarding | undefined =>
  retryForSeconds ? { queue: id, retryForMs: retryForSeconds * SECOND_MS } : undefined;

/** A filter that has been emptied is none. An `input` is no filter. */
function withoutEmptyFilters(event: SubscribedEvent): SubscribedEvent {
  if (event.type === 'schedule') return event;
  const given = Object.entries(event).filter(([, filter]) => !Array.isArray(filter) || filter.length > 0);
  return Object.fromEntries(given) as SubscribedEvent;
}

function firstTime(schedule: Schedule, now: number): number {
  let next: number | undefined;
  try {
    next = nextTime(schedule, now);
  } catch (error) {
    throw unprocessable(`event.cron: ${messageOf(error).replace(/^CronPattern: /, '')}`);
  }
  if (next === undefined) throw unprocessable('event.cron: no date to come fits this pattern');
  return next;
}

export class Subscriptions extends Resources<Subscription> {
  constructor(parts: ResourceParts, catalogue: WorkflowCatalogue) {
    super(parts, {
      kind: 'subscription',
      schema: subscriptionInputSchema,
      maxPerAccount: MAX_SUBSCRIPTIONS,
      allowsSameName: true,
      prepare: (account, { enabled = true, ...body }, id) => {
        const { workflowId, event } = body;
        if (!catalogue.head(account.id, workflowId)) throw notFound('Workflow');
        const dueAt = event.type === 'schedule' ? firstTime(event, parts.clock()) : undefined;
        parts.store.run('DELETE FROM workflow_schedules WHERE subscription_id = ?', id);
        if (enabled && dueAt) parts.store.run('INSERT INTO workflow_schedules VALUES (?, ?)', id, dueAt);
        return { body: { ...body, event: withoutEmptyFilters(event), enabled }, workflowId };
      },
    });
  }
}
