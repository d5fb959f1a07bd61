// Reads JSON bodies, within limits of size, depth and of memory across all requests.
import { isUtf8 } from 'node:buffer';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import { invalid, messageOf, Refusal, tooLarge, unavailable } from '../base/errors.js';
import { measureJson } from '../base/json-shape.js';
import { KB, MB } from '../base/units.js';
import { decodeText, markedCharset } from '../formats/encoding.js';

export const DEFAULT_MAX_BODY_BYTES = MB;
export const MAX_JSON_DEPTH = 64;
export const MAX_JSON_VALUES = 1_000_000;
const MAX_BUFFERED_BYTES = 256 * MB;
/** Bodies up to this size are never refused for want of memory, so large ones cannot crowd out ordinary calls. */
const SMALL_BODY_BYTES = 64 * KB;

export const bodyCutShort = (): Refusal => invalid('The request body ended early.');

const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', createGunzip],
  ['x-gzip', createGunzip],
  ['deflate', createInflate],
  ['br', createBrotliDecompress],
]);

const encodingOf = ({ headers }: IncomingMessage): string => headers['content-encoding']?.toLowerCase() || 'identity';

export function assertIdentityEncoding(request: IncomingMessage): void {
  if (encodingOf(request) === 'identity') return;
  throw new Refusal(415, 'unsupported_encoding', 'An upload cannot have a Content-Encoding.');
}

function decompressorFor(encoding: string, response: ServerResponse): (() => Transform) | undefined {
  if (encoding === 'identity' || DECOMPRESSORS.has(encoding)) return DECOMPRESSORS.get(encoding);
  response.setHeader('Accept-Encoding', 'gzip, deflate, br');
  throw new Refusal(415, 'unsupported_encoding', 'The Content-Encoding must be one of gzip, deflate and br.');
}

/** Throws a 400 unless the text is small and shallow enough to be parsed safely. */
export function assertJsonLimits(text: string, maxDepth = MAX_JSON_DEPTH): void {
  const { depth, values } = measureJson(text, maxDepth, MAX_JSON_VALUES);
  if (depth > maxDepth) throw invalid(`The JSON body nests deeper than ${maxDepth} levels.`);
  if (values > MAX_JSON_VALUES) throw invalid(`The JSON body holds more than ${MAX_JSON_VALUES} values.`);
}

/** An empty body is undefined. */
export function parseJson(text: string, maxDepth?: number): unknown {
  if (text === '') return undefined;
  assertJsonLimits(text, maxDepth);
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret.
    const position = /position \d+/.exec(messageOf(error))?.[0];
    throw invalid(`The request body is not valid JSON${position ? ` (see ${position})` : ''}.`);
  }
}

function decode(bytes: Buffer): string {
  // Windows tools save JSON as UTF-16, with a byte order mark.
  if (isUtf8(bytes) || markedCharset(bytes)?.startsWith('utf-16')) return decodeText(bytes);
  throw invalid('The request body is not valid UTF-8.');
}

export class BodyReader {
  #bufferedBytes = 0;

  /** The content type is not looked at, so that a bare `curl -d` works. `maxBytes` bounds the inflated size too. */
  async text(
    request: IncomingMessage,
    response: ServerResponse,
    maxBytes: number,
    oversized = (): Refusal => tooLarge(`The request body is larger than ${Math.ceil(maxBytes / KB)} KB.`),
  ): Promise<string> {
    const encoding = encodingOf(request);
    const decompressor = decompressorFor(encoding, response);
    if (Number(request.headers['content-length']) > maxBytes) throw oversized();
    const bytes = await this.#collect(request, response, maxBytes, oversized, bodyCutShort);
    if (!decompressor || bytes.length === 0) return decode(bytes);
    // Only once it has all arrived, so that a slow client holds no decompressor's memory.
    const inflating = decompressor().end(bytes);
    const damaged = (): Refusal => invalid(`The request body is not valid ${encoding}.`);
    try {
      return decode(await this.#collect(inflating, response, maxBytes, oversized, damaged));
    } finally {
      inflating.destroy();
    }
  }

  async #collect(
    source: Readable,
    response: ServerResponse,
    maxBytes: number,
    oversized: () => Refusal,
    broken: () => Refusal,
  ): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    let counted = 0;
    await new Promise<void>((resolve, reject) => {
      const refuse = (refusal: Refusal): void => {
        source.off('data', take);
        reject(refusal);
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > maxBytes) refuse(oversized());
        // After its `close`, nothing would give the counted bytes back.
        else if (response.closed) refuse(bodyCutShort());
        else if (size > SMALL_BODY_BYTES) count();
      };
      const count = (): void => {
        if (counted === 0) response.once('close', () => (this.#bufferedBytes -= counted));
        this.#bufferedBytes += size - counted;
        counted = size;
        if (this.#bufferedBytes > MAX_BUFFERED_BYTES) refuse(unavailable('busy', 'Too many large requests are open.'));
      };
      source
        .on('data', take)
        .once('end', resolve)
        .once('error', () => reject(broken()));
    });
    return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
  }
}
