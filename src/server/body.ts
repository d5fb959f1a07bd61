// Reads JSON bodies, within limits of size, depth and of memory across all requests.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import { invalid, messageOf, Refusal, tooLarge, unavailable } from '../base/errors.js';
import { Holdings } from '../base/fairness/holdings.js';
import type { Owner } from '../base/fairness/owner.js';
import { measureJson } from '../base/json-shape.js';
import { KB, MB } from '../base/units.js';
import { BodyBytes, SMALL_BODY_BYTES } from './body-bytes.js';

export const DEFAULT_MAX_BODY_BYTES = MB;
export const MAX_JSON_DEPTH = 64;
export const MAX_JSON_VALUES = 1_000_000;
const MAX_BUFFERED_BYTES = 256 * MB;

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

interface Intake {
  readonly maxBytes: number;
  readonly oversized: () => Refusal;
  /** Throws unless the body may be this large. */
  readonly reserve: (bytes: number) => void;
}

function collect(
  source: Readable,
  { maxBytes, oversized, reserve }: Intake,
  broken: () => Refusal,
): Promise<BodyBytes> {
  const body = new BodyBytes(maxBytes);
  return new Promise((resolve, reject) => {
    const refuse = (error: unknown): void => {
      source.off('data', take);
      body.discard();
      reject(error);
    };
    const take = (chunk: Buffer): void => {
      try {
        if (body.size + chunk.length > maxBytes) throw oversized();
        reserve(body.size + chunk.length);
        body.append(chunk);
      } catch (error) {
        refuse(error);
      }
    };
    source
      .on('data', take)
      .once('end', () => resolve(body))
      .once('error', () => (source.readableEnded ? undefined : refuse(broken())));
  });
}

export class BodyReader {
  readonly #held = new Holdings();

  /** The content type is not looked at, so that a bare `curl -d` works. `maxBytes` bounds the inflated size too. */
  async read(
    owner: Owner,
    request: IncomingMessage,
    response: ServerResponse,
    maxBytes: number,
    oversized = (): Refusal => tooLarge(`The request body is larger than ${Math.ceil(maxBytes / KB)} KB.`),
  ): Promise<BodyBytes> {
    const encoding = encodingOf(request);
    const decompressor = decompressorFor(encoding, response);
    const declaredBytes = Number(request.headers['content-length'] ?? 0);
    if (declaredBytes > maxBytes) throw oversized();
    const intake = { maxBytes, oversized, reserve: this.#reservationFor(owner, response) };
    intake.reserve(declaredBytes);
    const body = await collect(request, intake, bodyCutShort);
    if (!decompressor || body.size === 0) return body;
    // Only once it has all arrived, so that a slow client holds no decompressor's memory. It gets a copy, since it
    // may still be reading on another thread when it is refused.
    const inflating = decompressor().end(Buffer.from(body.view()));
    body.discard();
    try {
      return await collect(inflating, intake, () => invalid(`The request body is not valid ${encoding}.`));
    } finally {
      inflating.destroy();
    }
  }

  /** A body counts until it is answered. Small ones do not, so that large ones cannot crowd out ordinary calls. */
  #reservationFor(owner: Owner, response: ServerResponse): Intake['reserve'] {
    let counted = 0;
    const count = (bytes: number): void => {
      this.#held.add(owner, bytes - counted);
      counted = bytes;
    };
    return (bytes) => {
      if (bytes <= Math.max(counted, SMALL_BODY_BYTES)) return;
      // After its `close`, nothing would give the counted bytes back.
      if (response.closed) throw bodyCutShort();
      if (!this.#held.hasRoom(owner, MAX_BUFFERED_BYTES)) {
        // At once, or all the bodies that grow beside this one would be refused with it.
        count(0);
        throw unavailable('busy', 'Too many large requests are open.');
      }
      if (counted === 0) response.once('close', () => count(0));
      count(bytes);
    };
  }
}
