// Reads the body of an HTTP or S3 response as JSON, text or base64.
import { isUtf8 } from 'node:buffer';
import { promisify } from 'node:util';
import { brotliDecompress, gunzip, inflate, inflateRaw } from 'node:zlib';
import { decode, encodingExists } from 'iconv-lite';
import { z } from 'zod';
import { codeOf, messageOf } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { quoteLongIntegers } from '../json-value.js';
import { MAX_STEP_OUTPUT_BYTES } from '../limits.js';
import { PermanentFailure } from '../outcomes.js';
import type { Mask } from '../resources/mask.js';

const MAX_CODINGS = 5;

export const readAsField = z
  .enum(['auto', 'text', 'base64'])
  .default('auto')
  .describe('`auto` gives parsed JSON or text, by the content type, and base64 for anything else.');

export interface ReadBody {
  readonly body: unknown;
  readonly encoding: 'json' | 'text' | 'base64';
}

const tooLarge = (): Error =>
  new PermanentFailure(`The answer is larger than the limit of ${MAX_STEP_OUTPUT_BYTES / MB} MB.`);

export async function* limited(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_STEP_OUTPUT_BYTES) throw tooLarge();
    yield chunk;
  }
}

/** A label that names no coding, as some servers' `none` or `utf-8`, changes nothing. */
async function decompress(bytes: Buffer, coding: string): Promise<Buffer> {
  const options = { maxOutputLength: MAX_STEP_OUTPUT_BYTES };
  if (coding === 'gzip' || coding === 'x-gzip') return promisify(gunzip)(bytes, options);
  if (coding === 'br') return promisify(brotliDecompress)(bytes, options);
  // Some servers leave out the zlib header, whose low bits name the method.
  if (coding === 'deflate') return promisify((bytes.readUInt8() & 0x0f) === 8 ? inflate : inflateRaw)(bytes, options);
  if (/^(?:zstd|(?:x-)?compress)$/.test(coding)) throw new Error('only gzip, deflate and br can be read');
  return bytes;
}

async function contentOf(chunks: AsyncIterable<Uint8Array>, contentEncoding: string): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  for await (const chunk of limited(chunks)) parts.push(chunk);
  let bytes: Buffer = Buffer.concat(parts);
  const codings = contentEncoding.toLowerCase().match(/[\w-]+/g) ?? [];
  if (codings.length > MAX_CODINGS) throw new PermanentFailure(`The answer has more than ${MAX_CODINGS} encodings.`);
  for (const coding of codings.reverse()) {
    if (bytes.length === 0) break;
    bytes = await decompress(bytes, coding).catch((error: unknown) => {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
      throw new PermanentFailure(`The answer's ${coding} encoding cannot be undone: ${messageOf(error)}.`);
    });
  }
  return bytes;
}

/** A label that names no charset declares none. iconv-lite would take these three for Node's encodings. */
export function charsetOf(contentType: string): string | undefined {
  const label = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  return label && encodingExists(label) && !/^(?:base64|hex|binary)$/i.test(label) ? label : undefined;
}

export async function readBody(
  chunks: AsyncIterable<Uint8Array>,
  contentType: string,
  readAs: z.infer<typeof readAsField>,
  mask: Mask,
  contentEncoding = '',
): Promise<ReadBody> {
  const bytes = await contentOf(chunks, contentEncoding);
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
