/** Reads the fields of an ELF file in its own word size and byte order. Beyond the end of the file, all is zero. */
export class ElfReader {
  readonly bytes: Buffer;
  readonly is64Bit: boolean;
  readonly bigEndian: boolean;
  readonly wordBytes: number;
  readonly #view: DataView;

  constructor(bytes: Buffer, is64Bit: boolean, bigEndian: boolean) {
    this.bytes = bytes;
    this.is64Bit = is64Bit;
    this.bigEndian = bigEndian;
    this.wordBytes = is64Bit ? 8 : 4;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  u16(at: number): number {
    if (at + 2 > this.bytes.length) return 0;
    return this.#view.getUint16(at, !this.bigEndian);
  }

  u32(at: number): number {
    if (at + 4 > this.bytes.length) return 0;
    return this.#view.getUint32(at, !this.bigEndian);
  }

  /** An address, offset or size. Rounded above 2^53. */
  word(at: number): number {
    if (!this.is64Bit) return this.u32(at);
    return this.bigEndian ? this.u32(at) * 2 ** 32 + this.u32(at + 4) : this.u32(at + 4) * 2 ** 32 + this.u32(at);
  }
}

/** By the file's own bytes of class and order, if they are valid. */
export function statedReader(bytes: Buffer): ElfReader | undefined {
  const isValid = (value: number | undefined): boolean => value === 1 || value === 2;
  return isValid(bytes[4]) && isValid(bytes[5]) ? new ElfReader(bytes, bytes[4] === 2, bytes[5] === 2) : undefined;
}
