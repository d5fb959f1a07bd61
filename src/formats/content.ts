import { createHash } from 'node:crypto';
import { decodeText } from './encoding.js';
import { detectType } from './file-type/detect.js';
import type { FileType } from './file-type/file-type.js';

export type HashAlgorithm = 'md5' | 'sha1' | 'sha256';

/** A pure function of some content. Its result is shared, so nobody may change it. */
export type Parser<Result> = (content: Content) => Result;

/** Named bytes, with everything derived from them computed at most once. */
export interface Content {
  readonly name: string;
  readonly bytes: Buffer;
  readonly type: FileType;
  /** The bytes as characters, whatever their encoding. Meaningful when `type.isText`. */
  readonly text: string;
  /** The digest in lower-case hex. */
  hash(algorithm: HashAlgorithm): string;
  /** Runs `parser` the first time, and hands every later caller the same result. */
  parse<Result>(parser: Parser<Result>): Result;
}

/** Facts that the caller already has. */
export interface KnownFacts {
  readonly type?: FileType;
  readonly text?: string;
  readonly sha256?: string;
}

/** Interpreters and browsers skip NULs, so one inside a word must not hide it. */
function withoutIgnoredNuls(text: string, type: FileType): string {
  return type.family === 'script' || type.id === 'html' ? text.replaceAll('\0', '') : text;
}

export class CachedContent implements Content {
  readonly name: string;
  readonly bytes: Buffer;
  #type: FileType | undefined;
  #text: string | undefined;
  readonly #hashes: Partial<Record<HashAlgorithm, string>>;
  readonly #parsed = new Map<Parser<unknown>, unknown>();

  constructor(bytes: Buffer, name = '', known: KnownFacts = {}) {
    this.name = name;
    this.bytes = bytes;
    this.#type = known.type;
    this.#text = known.text;
    this.#hashes = { sha256: known.sha256 };
  }

  get type(): FileType {
    this.#type ??= detectType(this.bytes, this.name);
    return this.#type;
  }

  get text(): string {
    this.#text ??= withoutIgnoredNuls(decodeText(this.bytes), this.type);
    return this.#text;
  }

  hash(algorithm: HashAlgorithm): string {
    this.#hashes[algorithm] ??= createHash(algorithm).update(this.bytes).digest('hex');
    return this.#hashes[algorithm];
  }

  parse<Result>(parser: Parser<Result>): Result {
    if (!this.#parsed.has(parser)) this.#parsed.set(parser, parser(this));
    return this.#parsed.get(parser) as Result;
  }
}

export function createContent(bytes: Buffer | string, name = ''): Content {
  return typeof bytes === 'string'
    ? new CachedContent(Buffer.from(bytes), name, { text: bytes })
    : new CachedContent(bytes, name);
}
