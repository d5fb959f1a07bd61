// What a device may send, and how it is checked before anything is stored.
import { z } from 'zod';
import type { Plan } from '../accounts/plan-limits.js';
import { invalid, Refusal, tooLarge } from '../base/errors.js';
import { measureJson } from '../base/json-shape.js';
import { isObjectText, membersOf } from '../base/json-text.js';
import { DAY_MS, KB, SECOND_MS } from '../base/units.js';
import { describeIssues } from '../base/validation.js';
import { NOT_A_TIMESTAMP, parseTimestamp, type Timestamp } from './timestamps.js';

export const MESSAGE_TYPES = ['heartbeat', 'publish', 'state_new', 'state_update', 'client_cmd_resp'] as const;
export type MessageType = (typeof MESSAGE_TYPES)[number];

export const MAX_BATCH_SIZE = 1000;
export const MAX_MESSAGE_TAGS = 10;
export const MAX_TAG_CHARS = 200;
const MAX_DEST_CHARS = 400;
const MAX_DATA_DEPTH = 60;
const MAX_TTL_SECONDS = (3660 * DAY_MS) / SECOND_MS;

export const tagSchema = z.string().min(1).max(MAX_TAG_CHARS);

const contextSchema = z.object({
  tags: z.array(tagSchema).max(MAX_MESSAGE_TAGS).nullish(),
  wait: z.boolean().nullish().describe('Answer with the result of validation.'),
  ttl: z.number().positive().max(MAX_TTL_SECONDS).nullish().describe('Seconds after which it is not delivered.'),
  expires_at: z.string().nullish().describe('The time after which it is not delivered.'),
  reply_to: z
    .string()
    .max(MAX_DEST_CHARS)
    .nullish()
    .describe('In a `client_cmd_resp`: the id of the message it answers.'),
});

const ALLOWED_TYPES = `Allowed types: ${MESSAGE_TYPES.join(', ')}`;

export const outgoingSchema = z.object(
  {
    msg_type: z.enum(MESSAGE_TYPES, {
      error: ({ input }) => `${input === undefined ? 'is required' : 'unsupported message type'}. ${ALLOWED_TYPES}`,
    }),
    data: z.unknown().describe('Any JSON value for `publish`; otherwise an object.'),
    timestamp: z.string().nullish().describe('RFC 3339. Default: the time of arrival.'),
    dest: z.string().max(MAX_DEST_CHARS).nullish().describe("An entity's name, id or resource path."),
    context: contextSchema.nullish(),
  },
  'A message must be a JSON object.',
);

const metric = z.number().min(0);
const heartbeatSchema = z.object({
  mem_free: metric,
  mem_total: metric,
  disk_free: metric,
  disk_size: metric,
  mem_alloc: metric.nullish(),
});

export interface Incoming {
  readonly type: MessageType;
  /** Compact JSON text. */
  readonly data: string;
  readonly bytes: number;
  readonly tags: readonly string[];
  readonly dest: string | undefined;
  readonly timestamp: Timestamp | undefined;
  readonly expiresAt: number | undefined;
  readonly wantsResult: boolean;
  /** In a `client_cmd_resp`: the id or the request number of the message that it answers. */
  readonly replyTo?: string | number;
}

/** The size of compact JSON text. Throws when it is too large or too deep. */
export function measureData(data: string, plan: Plan): number {
  const bytes = Buffer.byteLength(data);
  if (bytes > plan.maxMessageKb * KB) {
    throw tooLarge(`The data is ${bytes} bytes, and the limit for one message is ${plan.maxMessageKb} KB.`);
  }
  if (bytes > 2 * MAX_DATA_DEPTH && measureJson(data, MAX_DATA_DEPTH).depth > MAX_DATA_DEPTH) {
    throw invalid(`data: nests deeper than ${MAX_DATA_DEPTH} levels`);
  }
  return bytes;
}

function optionalTime(field: string, text: string | null | undefined): Timestamp | undefined {
  if (!text) return undefined;
  const timestamp = parseTimestamp(text);
  if (!timestamp) throw invalid(`${field}: ${NOT_A_TIMESTAMP}`);
  return timestamp;
}

function expiryOf(context: z.infer<typeof contextSchema> | null | undefined, now: number): number | undefined {
  const fixed = optionalTime('context.expires_at', context?.expires_at)?.time;
  return context?.ttl ? Math.min(now + Math.ceil(context.ttl * SECOND_MS), fixed ?? Infinity) : fixed;
}

function assertHeartbeat(data: unknown): void {
  const { error } = heartbeatSchema.safeParse(data ?? {});
  if (!error) return;
  // Clients compare `error` and `reason` with this text, so only `message` has the detail.
  const text = 'Heartbeat message validation failed';
  const fields = { error: text, reason: text };
  throw new Refusal(400, 'invalid_request', `${text}: ${describeIssues(error)}`, { fields });
}

/** `value` is `text` parsed, and `text` is compact. Throws a 400 or a 413. */
export function checkIncoming(value: unknown, text: string, plan: Plan, now: number): Incoming {
  const given = value as { msg_type?: unknown; data?: unknown; context?: { tags?: unknown } } | null;
  // Checked first, because the schema would describe each of a million bad tags.
  if (Array.isArray(given?.context?.tags) && given.context.tags.length > MAX_MESSAGE_TAGS) {
    throw invalid(`context.tags: a message has at most ${MAX_MESSAGE_TAGS} tags`);
  }
  if (given?.msg_type === 'heartbeat') assertHeartbeat(given.data);
  const { data: message, error } = outgoingSchema.safeParse(value);
  if (error) throw invalid(describeIssues(error));
  const data = membersOf(text).get('data');
  if (data === undefined) throw invalid('data: is required');
  const { msg_type: type, context } = message;
  if (type !== 'publish' && !isObjectText(data)) throw invalid(`data: must be an object in a ${type} message`);
  if (context?.reply_to && type !== 'client_cmd_resp') throw invalid('context.reply_to: is only for a client_cmd_resp');
  return {
    type,
    data,
    bytes: measureData(data, plan),
    tags: context?.tags ?? [],
    dest: message.dest || undefined,
    timestamp: optionalTime('timestamp', message.timestamp),
    expiresAt: expiryOf(context, now),
    wantsResult: context?.wait === true,
    replyTo: context?.reply_to || undefined,
  };
}
