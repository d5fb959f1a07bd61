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

  /** The buffer, with room for `count` more bytes. Whoever writes to it sets `length`. */
  reserve(count: number): Buffer {
    if (this.length + count > this.#bytes.length)
      this.#bytes = Buffer.concat([this.#bytes], this.#bytes.length * 2 + count);
    return this.#bytes;
  }

  add(byte: number): void {
    this.reserve(1)[this.length++] = byte;
  }

  /** Each character is a byte. */
  addText(text: string): void {
    const bytes = this.reserve(text.length);
    for (let at = 0; at < text.length; at++) bytes[this.length + at] = text.charCodeAt(at);
    this.length += text.length;
  }
}
