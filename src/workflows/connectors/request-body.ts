// Writes the body of an HTTP request as its headers say: JSON, text, a form or multipart, in a charset, compressed.
import { promisify } from 'node:util';
import { brotliCompress, deflate, gzip } from 'node:zlib';
import { decode, encode } from 'iconv-lite';
import { z } from 'zod';
import { describeIssues } from '../../base/validation.js';
import { isRecord, textOf } from '../json-value.js';
import { PermanentFailure } from '../outcomes.js';
import { charsetOf } from './response-body.js';

const COMPRESSORS = new Map<string, (bytes: Buffer) => Promise<Buffer>>([
  ['gzip', promisify(gzip)],
  ['deflate', promisify(deflate)],
  ['br', promisify(brotliCompress)],
]);

const fileSchema = z.strictObject({
  filename: z.string(),
  content: z.unknown().refine((content) => content !== undefined, 'its expression gave nothing'),
  contentType: z.string().optional(),
  encoding: z.enum(['raw', 'text', 'json', 'base64']).optional(),
});

interface WrittenBody {
  readonly bytes: Buffer;
  readonly contentType: string;
}

function bytesOf(text: string, charset: string | undefined): Buffer {
  if (!charset || /^utf-?8$/i.test(charset)) return Buffer.from(text);
  const bytes = Buffer.from(encode(text, charset));
  if (decode(bytes, charset) !== text) throw new PermanentFailure(`body: holds characters that ${charset} lacks`);
  return bytes;
}

/** A list of plain values repeats its name. What nests goes in brackets, as in `to[0][name]`. */
function pairsOf(name: string, value: unknown): [string, string][] {
  if (typeof value !== 'object' || value === null) return [[name, textOf(value ?? '')]];
  const repeats = Array.isArray(value) && value.every((member) => typeof member !== 'object');
  return Object.entries(value).flatMap(([key, member]) => pairsOf(repeats ? name : `${name}[${key}]`, member));
}

/** By hand, since `URLSearchParams` writes only UTF-8. */
function formOf(fields: Record<string, unknown>, charset: string | undefined): string {
  const escaped = (text: string): string =>
    bytesOf(text, charset)
      .toString('latin1')
      .replace(/[^\w*. -]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`)
      .replaceAll(' ', '+');
  const pairs = Object.entries(fields).flatMap(([name, value]) => pairsOf(name, value));
  return pairs.map((pair) => pair.map(escaped).join('=')).join('&');
}

function partOf(name: string, value: unknown): string | File {
  if (!isRecord(value) || !('filename' in value)) return textOf(value ?? '');
  const file = fileSchema.safeParse(value);
  if (!file.success) throw new PermanentFailure(`body.${name}: ${describeIssues(file.error)}`);
  const { filename, content, contentType, encoding } = file.data;
  const bytes = Buffer.from(textOf(content), encoding === 'base64' ? 'base64' : 'utf8');
  return new File([bytes], filename, { type: contentType });
}

async function multipartOf(fields: Record<string, unknown>): Promise<WrittenBody> {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const member of [value].flat()) form.append(name, partOf(name, member));
  }
  const written = new Response(form);
  return { bytes: Buffer.from(await written.arrayBuffer()), contentType: String(written.headers.get('content-type')) };
}

async function write(body: unknown, contentType: string): Promise<WrittenBody> {
  const charset = charsetOf(contentType);
  const form = /^\s*(application\/x-www-form-urlencoded|multipart\/form-data)/i.exec(contentType)?.[1]?.toLowerCase();
  if (!form || typeof body === 'string') return { bytes: bytesOf(textOf(body), charset), contentType };
  if (!isRecord(body)) throw new PermanentFailure('body: a form must come to an object or to text');
  return form === 'multipart/form-data'
    ? multipartOf(body)
    : { bytes: Buffer.from(formOf(body, charset)), contentType };
}

/** The headers' names are in lower case. */
export async function writeBody(body: unknown, headers: Readonly<Record<string, string>>): Promise<WrittenBody> {
  const usualType = typeof body === 'string' ? 'text/plain; charset=utf-8' : 'application/json';
  const written = await write(body, headers['content-type'] ?? usualType);
  const compress = COMPRESSORS.get(headers['content-encoding']?.trim().toLowerCase() ?? '');
  return compress ? { ...written, bytes: await compress(written.bytes) } : written;
}
