// Reading what an outside service sends.
import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { MB } from '../../base/units.js';
import { PermanentFailure } from '../engine/outcomes.js';
import { quoteLongIntegers } from '../json-value.js';
import { MAX_STEP_OUTPUT_BYTES } from '../limits.js';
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

function decode(bytes: Buffer, charset = 'utf-8'): string {
  try {
    return new TextDecoder(charset).decode(bytes);
  } catch {
    return bytes.toString();
  }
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
  const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  if (readAs === 'base64' || (readAs === 'auto' && !charset && !isUtf8(bytes))) {
    return { body: mask.bytes(bytes).toString('base64'), encoding: 'base64' };
  }
  const text = decode(bytes, charset);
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
