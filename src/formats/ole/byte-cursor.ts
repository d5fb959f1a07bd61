/** Reads little-endian fields in order. Past the end numbers are 0 and strings are short, and `overran` is set. */
export class ByteCursor {
  constructor(
    readonly bytes: Buffer,
    public position = 0,
  ) {}

  get overran(): boolean {
    return this.position > this.bytes.length;
  }

  get remaining(): number {
    return Math.max(0, this.bytes.length - this.position);
  }

  skip(count: number): this {
    this.position += count;
    return this;
  }

  uint8(): number {
    return this.bytes[this.position++] ?? 0;
  }

  uint16(): number {
    return this.uint8() + this.uint8() * 0x100;
  }

  uint32(): number {
    return this.uint16() + this.uint16() * 0x10000;
  }

  take(count: number): Buffer {
    return this.bytes.subarray(this.position, this.skip(count).position);
  }

  /** `count` characters of one or two bytes each. */
  characters(count: number, wide: boolean): string {
    return this.take(wide ? count * 2 : count).toString(wide ? 'utf16le' : 'latin1');
  }

  /** Characters up to a zero, which is stepped over. */
  terminated(wide = false): string {
    const start = this.position;
    while ((wide ? this.uint16() : this.uint8()) !== 0);
    return this.bytes.toString(wide ? 'utf16le' : 'latin1', start, this.position - (wide ? 2 : 1));
  }
}
