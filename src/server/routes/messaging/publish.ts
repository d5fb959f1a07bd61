import { z } from 'zod';
import type { Principal } from '../../../accounts/principal.js';
import type { Appliance } from '../../../app/appliance.js';
import { toIso } from '../../../base/clock.js';
import { invalid, Refusal } from '../../../base/errors.js';
import { elementsOf } from '../../../base/json-text.js';
import { MB } from '../../../base/units.js';
import { checkIncoming, type Incoming, MAX_BATCH_SIZE, outgoingSchema } from '../../../messaging/incoming.js';
import type { Accepted } from '../../../messaging/publisher.js';
import { messageSchema } from '../../../messaging/stored-message.js';
import { type Route, route } from '../../route.js';
import { forDevices, readBoth } from './device-access.js';

/** Room for the largest data that a plan can allow, and for indentation. */
export const MAX_MESSAGE_BODY_BYTES = 2 * MB;
const MAX_BATCH_BODY_BYTES = 16 * MB;
/** Far past the limit on one message's data, so that an element which is too deep fails alone. */
const MAX_BATCH_DEPTH = 10_000;

const actionResultSchema = z.object({ name: z.string(), valid: z.boolean(), message: z.string() });
const resultSchema = z.object({
  message_id: z.string(),
  timestamp: z.string(),
  validation_status: messageSchema.shape.validation_status,
  result: z.object({
    id: z.string(),
    actionResult: actionResultSchema.describe('The first action that failed, or else the first.'),
    actionResults: z.array(actionResultSchema).readonly(),
  }),
});
const singleSchema = z.object({ code: z.literal(200), content: z.string().describe("The message's id.") });
const acceptedSchema = z.object({ status: z.literal('accepted') });
const batchSchema = acceptedSchema.extend({
  accepted: z.int(),
  message_ids: z.array(z.string()).describe('Of the accepted elements, in order.'),
  unauthorized: z.array(z.object({ index: z.int(), reason: z.string(), code: z.string() })),
});

const NOT_VALIDATED = { name: '', valid: true, message: 'No validation rules apply' };

function resultOf(message: Incoming, accepted: Accepted): z.infer<typeof resultSchema> {
  const { id, receivedAt, validation, actionResults } = accepted;
  const actionResult = actionResults.find(({ valid }) => !valid) ?? actionResults[0] ?? NOT_VALIDATED;
  return {
    message_id: id,
    timestamp: message.timestamp?.text ?? toIso(receivedAt),
    validation_status: validation,
    result: { id, actionResult, actionResults },
  };
}

function reportOf(outcomes: readonly (Accepted | Refusal)[]): z.infer<typeof batchSchema> {
  const ids: string[] = [];
  const unauthorized: z.infer<typeof batchSchema>['unauthorized'] = [];
  for (const [index, outcome] of outcomes.entries()) {
    if (outcome instanceof Refusal) unauthorized.push({ index, reason: outcome.message, code: outcome.code });
    else ids.push(outcome.id);
  }
  return { status: 'accepted', accepted: ids.length, message_ids: ids, unauthorized };
}

function checkBatch(values: unknown[], text: string, { account }: Principal, now: number): (Incoming | Refusal)[] {
  if (values.length > MAX_BATCH_SIZE) throw invalid(`A batch has at most ${MAX_BATCH_SIZE} messages.`);
  return elementsOf(text).map((element, index) => {
    try {
      return checkIncoming(values[index], element, account.plan, now);
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  });
}

export function publishRoutes({ messaging: { publisher }, clock }: Appliance): Route[] {
  const publishing = { method: 'post', ...forDevices('entity:WriteMessages', 'publishes') } as const;
  return [
    route({
      ...publishing,
      path: '/api/entities/message',
      summary: 'Send one message; a heartbeat is answered with an empty body',
      textBody: outgoingSchema,
      maxBodyBytes: MAX_MESSAGE_BODY_BYTES,
      answer: singleSchema.extend(resultSchema.partial().shape).optional(),
      handle: async ({ principal, text: body }) => {
        const { value, text } = readBoth(body);
        const message = checkIncoming(value, text, principal.account.plan, clock());
        const accepted = await publisher.publish(principal, message);
        if (message.type === 'heartbeat') return undefined;
        const answer = { code: 200, content: accepted.id } as const;
        return message.wantsResult ? { ...answer, ...resultOf(message, accepted) } : answer;
      },
    }),
    route({
      ...publishing,
      path: '/api/entities/messages',
      summary: 'Send a batch of messages, or one',
      textBody: z.union([z.array(outgoingSchema).max(MAX_BATCH_SIZE), outgoingSchema]),
      maxBodyBytes: MAX_BATCH_BODY_BYTES,
      answer: z.union([batchSchema, acceptedSchema, resultSchema]),
      handle: async ({ principal, text: body }) => {
        const { value, text } = readBoth(body, MAX_BATCH_DEPTH);
        if (Array.isArray(value)) {
          return reportOf(await publisher.publishBatch(principal, checkBatch(value, text, principal, clock())));
        }
        const message = checkIncoming(value, text, principal.account.plan, clock());
        const accepted = await publisher.publish(principal, message);
        return message.wantsResult ? resultOf(message, accepted) : ({ status: 'accepted' } as const);
      },
    }),
  ];
}
