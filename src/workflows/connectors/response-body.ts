// Reads the body of an HTTP or S3 response as JSON, text or base64.
import { isUtf8 } from 'node:buffer';
import { decode, encodingExists } from 'iconv-lite';
import { z } from 'zod';
import { MB } from '../../base/units.js';
import { quoteLongIntegers } from '../json-value.js';
import { MAX_STEP_OUTPUT_BYTES } from '../limits.js';
import { PermanentFailure } from '../outcomes.js';
import type { Mask } from '../resources/mask.js';

export const readAsField = z
  .enum(['auto', 'text', 'base64'])
  .default('auto')
  .describe('`auto` gives parsed JSON or text, by the content type, and base64 for anything else.');

export interface ReadBody {
  readonly body: unknown;
  readonly encoding: 'json' | 'text' | 'base64';
}

export async function* limited(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_STEP_OUTPUT_BYTES) {
      throw new PermanentFailure(`The answer is larger than the limit of ${MAX_STEP_OUTPUT_BYTES / MB} MB.`);
    }
    yield chunk;
  }
}

/** A label that names no charset declares none. iconv-lite would take these three for Node's encodings. */
function charsetOf(contentType: string): string | undefined {
  const label = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  return label && encodingExists(label) && !/^(?:base64|hex|binary)$/i.test(label) ? label : undefined;
}

export async function readBody(
  chunks: AsyncIterable<Uint8Array>,
  contentType: string,
  readAs: z.infer<typeof readAsField>,
  mask: Mask,
): Promise<ReadBody> {
  const parts: Uint8Array[] = [];
  for await (const chunk of limited(chunks)) parts.push(chunk);
  const bytes = Buffer.concat(parts);
  const charset = charsetOf(contentType);
  if (readAs === 'base64' || (readAs === 'auto' && !charset && !isUtf8(bytes))) {
    return { body: mask.bytes(bytes).toString('base64'), encoding: 'base64' };
  }
  const text = decode(bytes, charset ?? 'utf-8');
  if (readAs === 'auto' && /[/+]json\b/i.test(contentType)) {
    try {
      const value: unknown = JSON.parse(text);
      const exact = quoteLongIntegers(text);
      return { body: exact === text ? value : JSON.parse(exact), encoding: 'json' };
    } catch {
      // It is not what it says, and is passed on as text.
    }
  }
  return { body: text, encoding: 'text' };
}
