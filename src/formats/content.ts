import { hash } from 'node:crypto';
import { decodeText } from './encoding.js';
import type { FileType } from './file-type/file-type.js';
import { type Reading, readingsOf } from './file-type/readings.js';

export type HashAlgorithm = 'md5' | 'sha1' | 'sha256';

/** A pure function of some content. Its result is shared, so nobody may change it. */
export type Parser<Result> = (content: Content) => Result;

/** Named bytes in one reading, with everything derived from them computed at most once. */
export interface Content {
  readonly name: string;
  readonly bytes: Buffer;
  readonly type: FileType;
  /** The bytes as characters. Meaningful when `type.isText`. */
  readonly text: string;
  /** What `text` was decoded from, such as `utf-8` or `shift_jis`. */
  readonly charset: string;
  /** The digest in lower-case hex. */
  hash(algorithm: HashAlgorithm): string;
  /** Runs `parser` the first time, and hands every later caller the same result. */
  parse<Result>(parser: Parser<Result>): Result;
}

/** The digests that are known so far. All readings of the same bytes share them. */
export type Hashes = Partial<Record<HashAlgorithm, string>>;

export class CachedContent implements Content {
  readonly name: string;
  readonly bytes: Buffer;
  readonly type: FileType;
  readonly decoding: Reading['decoding'];
  #binaryAsText: string | undefined;
  readonly #hashes: Hashes;
  #parsed: Map<Parser<unknown>, unknown> | undefined;

  constructor(bytes: Buffer, name: string, { type, decoding }: Reading, hashes: Hashes = {}) {
    this.name = name;
    this.bytes = bytes;
    this.type = type;
    this.decoding = decoding;
    this.#hashes = hashes;
  }

  get text(): string {
    if (this.decoding) return this.decoding.text;
    this.#binaryAsText ??= decodeText(this.bytes);
    return this.#binaryAsText;
  }

  get charset(): string {
    return this.decoding?.charset ?? 'utf-8';
  }

  hash(algorithm: HashAlgorithm): string {
    this.#hashes[algorithm] ??= hash(algorithm, this.bytes);
    return this.#hashes[algorithm];
  }

  parse<Result>(parser: Parser<Result>): Result {
    this.#parsed ??= new Map();
    if (!this.#parsed.has(parser)) this.#parsed.set(parser, parser(this));
    return this.#parsed.get(parser) as Result;
  }
}

/** Content in its likeliest reading, for parsers outside a scan. */
export function createContent(content: Buffer | string, name = ''): Content {
  const isText = typeof content === 'string';
  const bytes = isText ? Buffer.from(content) : content;
  return new CachedContent(bytes, name, readingsOf(bytes, { name, text: isText ? content : undefined })[0] as Reading);
}
