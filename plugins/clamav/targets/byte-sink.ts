import { lower } from './ascii.js';

/** A buffer that grows as bytes are added. */
export class ByteSink {
  length = 0;
  #bytes: Buffer;

  constructor(expectedBytes: number) {
    this.#bytes = Buffer.allocUnsafe(expectedBytes + 16);
  }

  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.length);
  }

  add(byte: number): void {
    if (this.length === this.#bytes.length) this.#grow(1);
    this.#bytes[this.length++] = byte;
  }

  addInLowerCase(source: Buffer, start: number, end: number): void {
    if (this.length + end - start > this.#bytes.length) this.#grow(end - start);
    const bytes = this.#bytes;
    let { length } = this;
    for (let at = start; at < end; at++) bytes[length++] = lower(source[at] as number);
    this.length = length;
  }

  #grow(by: number): void {
    this.#bytes = Buffer.concat([this.#bytes], this.#bytes.length * 2 + by);
  }

  /** Each character is a byte. */
  addText(text: string): void {
    for (let at = 0; at < text.length; at++) this.add(text.charCodeAt(at));
  }
}
