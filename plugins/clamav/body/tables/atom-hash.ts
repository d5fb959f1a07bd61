// A part is indexed by atoms, short substrings that start a byte apart, as many as the stride. Wherever the part occurs,
// one of them lies at a multiple of the stride, so the other offsets need no look.

export interface Shape {
  readonly width: number;
  readonly stride: number;
}

/** The best first. A part needs a run of `width + stride - 1` known bytes. */
export const SHAPES: readonly Shape[] = [
  { width: 16, stride: 4 },
  { width: 8, stride: 4 },
  { width: 6, stride: 2 },
  { width: 4, stride: 1 },
  { width: 3, stride: 1 },
  { width: 2, stride: 1 },
];

/** A hash may read this far, whatever its width. */
export const MAX_WIDTH = 16;

/** Setting this bit in every byte lets both cases of a letter share a hash. */
const wordAt = (view: DataView, at: number): number => view.getInt32(at, true) | 0x20202020;
const mix = (hash: number, word: number): number => Math.imul(hash ^ (hash >>> 15) ^ word, 0x85ebca6b);

/** Keeps the bytes of the last word that belong to the atom. */
const lastWordMask = (width: number): number => (-1 >>> (32 - 8 * (width % 4))) | 0;
const hashOfWord = (view: DataView, at: number, mask: number): number => Math.imul(wordAt(view, at) & mask, 0x9e3779b1);
const hashOfTwo = (view: DataView, at: number, mask: number): number =>
  mix(hashOfWord(view, at, -1), wordAt(view, at + 4) & mask);
const hashOfFour = (view: DataView, at: number): number => mix(hashOfTwo(view, at, -1), hashOfTwo(view, at + 8, -1));

function hashAt(view: DataView, at: number, width: number): number {
  if (width === MAX_WIDTH) return hashOfFour(view, at);
  return (width > 4 ? hashOfTwo : hashOfWord)(view, at, lastWordMask(width));
}

/** The two bits that a hash sets in its word of a Bloom filter. A shift takes its count modulo 32. */
const filterBits = (hash: number): number => (1 << (hash >>> 7)) | (1 << (hash >>> 2));

/** How far to shift a hash for it to be an index below `count`, a power of two. */
const indexShift = (count: number): number => Math.clz32(count) + 1;

/** V8 looks an exported name up at every use, which slows a tight loop. */
export const ATOM_HASH = { hashAt, hashOfWord, hashOfTwo, mix, lastWordMask, filterBits, indexShift };
