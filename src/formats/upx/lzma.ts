// LZMA as UPX writes it: two bytes of parameters, then a stream with neither a size nor an end mark. 7-Zip cannot be
// asked, since it needs the size, and parsers are synchronous.

const STATES = 12;
const LITERAL_STATES = 7;
const POSITIONS = 16;
const LITERAL_TABLE = 0x300;
const FIRST_DIRECT_SLOT = 14;
const PROBABILITY_BITS = 11;

const probabilities = (count: number): Uint16Array => new Uint16Array(count).fill(1 << (PROBABILITY_BITS - 1));

class RangeDecoder {
  readonly #input: Buffer;
  #at = 7;
  #range = 0xffff_ffff;
  #code: number;

  constructor(input: Buffer) {
    this.#input = input;
    this.#code = input.readUInt32BE(3);
  }

  get isExhausted(): boolean {
    return this.#at > this.#input.length;
  }

  /** True after the last symbol, and otherwise only by rare chance. */
  get mayEnd(): boolean {
    return this.#code === 0;
  }

  #normalize(): void {
    if (this.#range >= 0x100_0000) return;
    this.#range *= 256;
    this.#code = (this.#code * 256 + (this.#input[this.#at++] ?? 0)) >>> 0;
  }

  bit(table: Uint16Array, index: number): number {
    const probability = table[index] as number;
    const bound = (this.#range >>> PROBABILITY_BITS) * probability;
    const bit = this.#code < bound ? 0 : 1;
    if (bit === 0) {
      this.#range = bound;
      table[index] = probability + (((1 << PROBABILITY_BITS) - probability) >> 5);
    } else {
      this.#range -= bound;
      this.#code -= bound;
      table[index] = probability - (probability >> 5);
    }
    this.#normalize();
    return bit;
  }

  tree(table: Uint16Array, base: number, bits: number): number {
    let node = 1;
    for (let left = bits; left > 0; left--) node = node * 2 + this.bit(table, base + node);
    return node - (1 << bits);
  }

  reversedTree(table: Uint16Array, base: number, bits: number): number {
    const value = this.tree(table, base, bits);
    let reversed = 0;
    for (let index = 0; index < bits; index++) reversed = reversed * 2 + ((value >> index) & 1);
    return reversed;
  }

  directBits(count: number): number {
    let value = 0;
    for (let left = count; left > 0; left--) {
      this.#range >>>= 1;
      const bit = this.#code < this.#range ? 0 : 1;
      this.#code -= bit * this.#range;
      value = value * 2 + bit;
      this.#normalize();
    }
    return value;
  }

  /** A literal after a match is coded against the byte that would have continued it. */
  literal(table: Uint16Array, base: number, matched: number | undefined): number {
    let node = 1;
    for (let shift = 7, agrees = matched !== undefined; shift >= 0; shift--) {
      const expected = ((matched ?? 0) >> shift) & 1;
      const bit = this.bit(table, base + node + (agrees ? (1 + expected) << 8 : 0));
      agrees &&= bit === expected;
      node = node * 2 + bit;
    }
    return node & 0xff;
  }

  /** Less two. `table` has two choices, trees of three bits for each position twice over, and a tree of eight. */
  length(table: Uint16Array, position: number): number {
    if (this.bit(table, 0) === 0) return this.tree(table, 2 + position * 8, 3);
    return this.bit(table, 1) === 0 ? 8 + this.tree(table, 130 + position * 8, 3) : 16 + this.tree(table, 258, 8);
  }
}

/** Unpacks until `isEnd` agrees to a possible end, the stream goes wrong, or `maxBytes` are there. */
export function inflateLzma(input: Buffer, maxBytes: number, isEnd?: (length: number) => boolean): Buffer | undefined {
  const [first = 0, second = 0, zero] = input;
  const [positionBits, contextBits, literalPositionBits] = [first & 7, second & 15, second >> 4];
  const literalBits = contextBits + literalPositionBits;
  if (input.length < 7 || zero !== 0 || first >> 3 !== literalBits) return undefined;
  if (positionBits > 4 || contextBits > 8 || literalPositionBits > 4) return undefined;
  const decoder = new RangeDecoder(input);
  const output = Buffer.allocUnsafe(maxBytes);
  const literals = probabilities(LITERAL_TABLE << literalBits);
  const [isMatch, isLongRepeat] = [probabilities(STATES * POSITIONS), probabilities(STATES * POSITIONS)];
  const [isRepeat, whichRepeat] = [probabilities(STATES), probabilities(STATES * 3)];
  const [matchLengths, repeatLengths] = [probabilities(514), probabilities(514)];
  const [slots, lowBits, alignment] = [probabilities(4 * 64), probabilities(128), probabilities(16)];
  const readDistance = (length: number): number => {
    const slot = decoder.tree(slots, Math.min(length, 3) * 64, 6);
    if (slot < 4) return slot;
    const bits = (slot >> 1) - 1;
    const base = (2 | (slot & 1)) * 2 ** bits;
    if (slot < FIRST_DIRECT_SLOT) return base + decoder.reversedTree(lowBits, base - slot, bits);
    return base + decoder.directBits(bits - 4) * 16 + decoder.reversedTree(alignment, 0, 4);
  };
  /** The last four distances, less one. */
  const recent = [0, 0, 0, 0];
  let state = 0;
  let written = 0;
  while (written < maxBytes && !decoder.isExhausted && !(decoder.mayEnd && isEnd?.(written))) {
    const position = written & ((1 << positionBits) - 1);
    const afterLiteral = state < LITERAL_STATES;
    if (decoder.bit(isMatch, state * POSITIONS + position) === 0) {
      const previous = written > 0 ? (output[written - 1] as number) : 0;
      const context = ((written & ((1 << literalPositionBits) - 1)) << contextBits) + (previous >> (8 - contextBits));
      const matched = afterLiteral ? undefined : output[written - (recent[0] as number) - 1];
      output[written++] = decoder.literal(literals, context * LITERAL_TABLE, matched);
      state = Math.max(0, state - (state < 10 ? 3 : 6));
      continue;
    }
    let length = 1;
    if (decoder.bit(isRepeat, state) === 0) {
      length = decoder.length(matchLengths, position) + 2;
      recent.copyWithin(1, 0)[0] = readDistance(length - 2);
      state = afterLiteral ? 7 : 10;
    } else {
      let which = 0;
      while (which < 3 && decoder.bit(whichRepeat, which * STATES + state) === 1) which++;
      const isShort = which === 0 && decoder.bit(isLongRepeat, state * POSITIONS + position) === 0;
      const chosen = recent[which] as number;
      recent.copyWithin(1, 0, which)[0] = chosen;
      if (!isShort) length = decoder.length(repeatLengths, position) + 2;
      state = afterLiteral ? 8 + Number(isShort) : 11;
    }
    const distance = (recent[0] as number) + 1;
    if (distance > written) break;
    for (const end = Math.min(maxBytes, written + length); written < end; written++)
      output[written] = output[written - distance] as number;
  }
  return output.subarray(0, written);
}
