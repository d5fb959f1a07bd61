/// <reference lib="es2024.arraybuffer" />
import { isUtf8 } from 'node:buffer';
import { invalid } from '../base/errors.js';
import { KB } from '../base/units.js';
import { decodeText, markedCharset } from '../formats/encoding.js';

export const SMALL_BODY_BYTES = 64 * KB;

/**
 * A body on its way in, which can be taken once. A large one lies in a resizable buffer: that grows without a copy,
 * and gives its memory back at once, where chunks would wait for the garbage collector.
 */
export class BodyBytes {
  readonly #maxBytes: number;
  #chunks: Buffer[] = [];
  #large: ArrayBuffer | undefined;
  #size = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** From what `takeBuffer` gave, on another thread. */
  static of(buffer: ArrayBuffer): BodyBytes {
    const body = new BodyBytes(buffer.byteLength);
    body.#large = buffer;
    body.#size = buffer.byteLength;
    return body;
  }

  get size(): number {
    return this.#size;
  }

  append(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size > SMALL_BODY_BYTES) this.#gather();
  }

  /** Valid until `discard`. */
  view(): Buffer {
    if (this.#large) return Buffer.from(this.#large, 0, this.#size);
    return this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks);
  }

  takeText(): string {
    const bytes = this.view();
    try {
      // Windows tools save JSON as UTF-16, with a byte order mark.
      if (isUtf8(bytes) || markedCharset(bytes)?.startsWith('utf-16')) return decodeText(bytes);
      throw invalid('The request body is not valid UTF-8.');
    } finally {
      this.discard();
    }
  }

  /** It can be transferred to another thread. */
  takeBuffer(): ArrayBuffer {
    const buffer = this.#gather();
    this.#large = undefined;
    this.discard();
    return buffer;
  }

  discard(): void {
    this.#large?.resize(0);
    this.#large = undefined;
    this.#chunks = [];
    this.#size = 0;
  }

  #gather(): ArrayBuffer {
    this.#large ??= new ArrayBuffer(0, { maxByteLength: this.#maxBytes });
    let at = this.#large.byteLength;
    this.#large.resize(this.#size);
    const target = new Uint8Array(this.#large, 0, this.#size);
    for (const chunk of this.#chunks.splice(0)) {
      target.set(chunk, at);
      at += chunk.length;
    }
    return this.#large;
  }
}
