// The layout of a rule set's literals, and the hashes of their atoms: short substrings under which they are indexed.
// native/atoms.wat computes the same hashes.

/** The search for long literals looks at every fourth offset. */
export const STRIDE = 4;

/** Setting this bit in every byte lets both cases of a letter share a hash. */
const CASE_BITS = 0x20202020;

function wordAt(values: readonly number[], at: number): number {
  let word = CASE_BITS;
  for (let index = 0; index < 4; index++) word |= (values[at + index] ?? 0) << (8 * index);
  return word;
}

/** Of an atom of 3, 4 or 8 bytes. */
export function hashOf(values: readonly number[], at: number, width: number): number {
  const word = wordAt(values, at);
  // The low byte of this factor is zero, so the fourth byte drops out.
  if (width === 3) return Math.imul(word, 0x1b3c6d00);
  const hash = Math.imul(word, 0x9e3779b1);
  return width === 4 ? hash : Math.imul((hash >>> 15) ^ hash ^ wordAt(values, at + 4), 0x85ebca6b);
}

/** One bit in each byte of a word, chosen by `seed`. */
export function bitsOf(seed: number): number {
  const mixed = Math.imul(seed, 0xc2b2ae35);
  let bits = 0;
  for (let low = 0; low < 32; low += 8) bits |= 1 << (low + ((mixed >>> (low + 5)) & 7));
  return bits;
}

/** The fields of an atom, which sets `bits` in the word of a Bloom filter that the top of its hash selects. */
export const ATOM = { hash: 0, bits: 1, run: 2, offset: 3, size: 4 } as const;
export const RUN = { clause: 0, from: 1, length: 2, isWord: 3, size: 4 } as const;

export interface Literals {
  readonly longAtoms: Int32Array;
  readonly shortAtoms: Int32Array;
  readonly runs: Int32Array;
  /** The bytes of all runs. */
  readonly values: Uint8Array;
  readonly masks: Uint8Array;
}
