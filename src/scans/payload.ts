import { hash } from 'node:crypto';
import { z } from 'zod';
import { invalid, tooLarge } from '../base/errors.js';
import { HOUR_MS, MB } from '../base/units.js';
import { type Json, PAYLOAD_KINDS } from '../plugin/index.js';
import { declaredOriginSchema } from './history.js';
import type { HashedSubmission } from './result.js';

export const MAX_PAYLOAD_BYTES = 10 * MB;
export const MAX_CONTEXT_BYTES = 2 * MB;
export const MAX_NAME_CHARS = 1024;

const json = z.unknown() as z.ZodType<Json>;

export const contextSchema = z.union([z.string(), z.array(json), z.record(z.string(), json)], {
  error: 'expected a text, a list of messages or a request to a model',
});

export const payloadRequestSchema = z.object({
  payload: z.string().describe('At most 10 MB once decoded.'),
  encoding: z.enum(['raw', 'base64']).nullish(),
  label: z.string().max(MAX_NAME_CHARS).nullish().describe('Echoed as `name`. Its extension hints at the format.'),
  kind: z.enum(PAYLOAD_KINDS).nullish().describe('What the payload is to an agent. Inferred when left out.'),
  context: contextSchema
    .nullish()
    .describe('Earlier turns: a text, messages or a whole request to a model. Read for intent; never scored or kept.'),
  timeoutMs: z.int().min(1).max(HOUR_MS).nullish().describe('Queueing included. Past it the scan is incomplete.'),
  redact: z
    .boolean()
    .nullish()
    .describe('Also answer `redactedPayload`: the text, with placeholders for its secrets and personal data.'),
  profile_id: z.string().nullish(),
  origin: declaredOriginSchema,
});
export type PayloadRequest = z.infer<typeof payloadRequestSchema>;

/** Either alphabet, with or without padding, line breaks or a `data:` prefix. Node alone would skip what is not base64. */
export function decodeBase64(text: string): Buffer {
  const packed = text.replace(/^\s*data:[^,]{0,256};base64,/i, '').replace(/[ \t\r\n]+/g, '');
  const padding = packed.endsWith('==') ? 2 : Number(packed.endsWith('='));
  const digits = packed.slice(0, packed.length - padding);
  const strayAt = digits.search(/[^A-Za-z0-9+/_-]/);
  if (strayAt >= 0) throw invalid(`payload: is not base64 (character ${strayAt + 1}, not counting white space)`);
  if (digits.length % 4 === 1 || (padding > 0 && digits.length % 4 === 0)) {
    throw invalid('payload: is not base64 (its length is impossible, so it may have been cut short)');
  }
  return Buffer.from(digits, 'base64');
}

export function contextOf(context: PayloadRequest['context']): HashedSubmission['context'] {
  if (!context) return undefined;
  if (Buffer.byteLength(JSON.stringify(context)) > MAX_CONTEXT_BYTES) {
    throw tooLarge(
      `The context is larger than ${MAX_CONTEXT_BYTES / MB} MB. Send the system prompt and the latest turns.`,
    );
  }
  return typeof context === 'string' || Array.isArray(context) ? context : [context];
}

export function submissionOfPayload(request: PayloadRequest, arrivedAt = Date.now()): HashedSubmission {
  const isText = request.encoding !== 'base64';
  const bytes = isText ? Buffer.from(request.payload) : decodeBase64(request.payload);
  if (bytes.length > MAX_PAYLOAD_BYTES) throw tooLarge(`The payload is larger than ${MAX_PAYLOAD_BYTES / MB} MB.`);
  return {
    scanType: 'payload',
    source: { bytes },
    name: request.label ?? '',
    size: bytes.length,
    sha256: hash('sha256', bytes),
    isText,
    kind: request.kind ?? undefined,
    context: contextOf(request.context),
    redact: request.redact ?? undefined,
    answerBy: request.timeoutMs ? arrivedAt + request.timeoutMs : undefined,
  };
}
