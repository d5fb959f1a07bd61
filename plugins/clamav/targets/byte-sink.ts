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
    if (this.length === this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], this.length * 2);
    this.#bytes[this.length++] = byte;
  }

  /** Each character is a byte. */
  addText(text: string): void {
    for (let at = 0; at < text.length; at++) this.add(text.charCodeAt(at));
  }
}
