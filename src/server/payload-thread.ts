// Parses, decodes and hashes large payload requests, which would hold the server's thread for a tenth of a second each.
import { move, transferableSymbol, valueSymbol } from 'piscina';
import { Refusal } from '../base/errors.js';
import { giveWay } from '../base/give-way.js';
import { type PayloadRequest, payloadRequestSchema, submissionOfPayload } from '../scans/payload.js';
import type { HashedSubmission } from '../scans/result.js';
import { parseJson } from './body.js';
import { BodyBytes } from './body-bytes.js';
import { check } from './dispatch.js';

export interface PayloadTask {
  readonly buffer: ArrayBuffer;
  readonly arrivedAt: number;
}

export interface ParsedPayload extends Pick<PayloadRequest, 'profile_id' | 'origin'> {
  readonly submission: HashedSubmission;
}

/** An error loses its class and fields between threads. */
export type PayloadAnswer = ParsedPayload | { readonly refusal: Pick<Refusal, 'status' | 'code' | 'message'> };

giveWay();

export default ({ buffer, arrivedAt }: PayloadTask): unknown => {
  try {
    const request = check(payloadRequestSchema, parseJson(BodyBytes.of(buffer).takeText()));
    const submission = submissionOfPayload(request, arrivedAt);
    const { bytes } = submission.source as { bytes: Uint8Array };
    const answer: PayloadAnswer = { submission, profile_id: request.profile_id, origin: request.origin };
    // A few bytes lie in Node's shared pool, which cannot be given away.
    if (bytes.length < Buffer.poolSize) return answer;
    return move({ [transferableSymbol]: [bytes.buffer], [valueSymbol]: answer } as never);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { status, code, message } = error;
    return { refusal: { status, code, message } } satisfies PayloadAnswer;
  }
};
