// The NRV family of LZ77 codes, as UPX writes them. Flag bits come from words, highest first, which are mixed in
// with literal bytes. A 1 is a literal; a 0 is a distance and a length. The variants differ in how they code those two.

export const NRV_VARIANTS = ['2b', '2d', '2e'] as const;
export type NrvVariant = (typeof NRV_VARIANTS)[number];

const REPEAT_DISTANCE = 2;
const END_MARK = 0xffff_ffff;
const MAX_NUMBER = 2 ** 32;

class NrvReader {
  readonly #input: Buffer;
  readonly #wordBits: number;
  #at = 0;
  #word = 0;
  #bitsLeft = 0;
  /** Set once the input has run out. Every bit is then 1, which ends any number. */
  exhausted = false;

  constructor(input: Buffer, wordBits: number) {
    this.#input = input;
    this.#wordBits = wordBits;
  }

  byte(): number {
    this.exhausted ||= this.#at >= this.#input.length;
    return this.#input[this.#at++] ?? 0xff;
  }

  bit(): number {
    if (this.#bitsLeft === 0) {
      for (this.#word = 0; this.#bitsLeft < this.#wordBits; this.#bitsLeft += 8)
        this.#word |= this.byte() << this.#bitsLeft;
    }
    return (this.#word >>> --this.#bitsLeft) & 1;
  }

  /** A number of 2 or more: digits after a leading 1, each followed by a stop bit. Dense numbers take two at a time. */
  number(dense = false): number {
    let value = 2 + this.bit();
    while (this.bit() === 0 && value < MAX_NUMBER) {
      if (dense) value = (value - 1) * 2 + this.bit();
      value = value * 2 + this.bit();
    }
    return value;
  }

  length(variant: NrvVariant, firstBit: number): number {
    if (variant !== '2e') return 1 + (firstBit * 2 + this.bit() || this.number() + 2);
    if (firstBit === 1) return 2 + this.bit();
    return 4 + (this.bit() === 1 ? this.bit() : this.number());
  }
}

/** Undefined unless the input is a whole stream of that variant, which unpacks to at most `maxBytes`. */
export function inflateNrv(input: Buffer, variant: NrvVariant, maxBytes: number, wordBits = 32): Buffer | undefined {
  const reader = new NrvReader(input, wordBits);
  const output = Buffer.allocUnsafe(maxBytes);
  const farDistance = variant === '2b' ? 0xd00 : 0x500;
  let written = 0;
  let distance = 1;
  while (!reader.exhausted && written <= maxBytes) {
    if (reader.bit() === 1) {
      output[written++] = reader.byte();
      continue;
    }
    const high = reader.number(variant !== '2b');
    const code = high === REPEAT_DISTANCE ? undefined : (high - 3) * 256 + reader.byte();
    if (code === END_MARK) return reader.exhausted ? undefined : output.subarray(0, written);
    // 2d and 2e keep the length's first bit, inverted, at the bottom of the distance.
    const holdsLengthBit = code !== undefined && variant !== '2b';
    if (code !== undefined) distance = (holdsLengthBit ? Math.floor(code / 2) : code) + 1;
    const length = reader.length(variant, holdsLengthBit ? 1 - (code % 2) : reader.bit());
    const end = written + length + (distance > farDistance ? 1 : 0);
    if (distance > written || end > maxBytes) return undefined;
    for (; written < end; written++) output[written] = output[written - distance] as number;
  }
  return undefined;
}
