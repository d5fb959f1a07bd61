// Finds many literals at once by looking at every fourth offset only. YARA-X walks an automaton through each byte, and
// with thousands of rules most of its steps miss the processor's cache.
//
// A literal is indexed by the hashes of four atoms, short substrings that start a byte apart. Wherever it occurs, one
// of them lies at a multiple of four; a Bloom filter with two bits for each hash turns nearly all other offsets away.
import type { Span } from 'sallyport/plugin';

const STRIDE = 4;
/** The lengths of an atom, in bytes. A long one is met by chance less often; a short one fits more literals. */
export const LONG = 8;
export const SHORT = 4;

/** Setting this bit in every byte lets both cases of a letter share a hash. */
const CASE_BITS = 0x20202020;

const shortHash = (word: number): number => Math.imul(word, 0x9e3779b1);
const longHash = (short: number, nextWord: number): number => Math.imul((short >>> 15) ^ short ^ nextWord, 0x85ebca6b);

/** A shift takes its count modulo 32, so these are chosen by two groups of five bits. */
const bitsOf = (hash: number): number => (1 << (hash >>> 10)) | (1 << (hash >>> 5));

/** V8 looks an exported name up at every use, which made the loop below three times slower. */
export const HASHING = { STRIDE, CASE_BITS, shortHash, longHash, bitsOf };

/** The fields of an entry, and of a run. */
export const ENTRY = { hash: 0, run: 1, offset: 2, next: 3, size: 4 } as const;
export const RUN = { pattern: 0, from: 1, length: 2, size: 3 } as const;

/** Typed arrays in shared memory, so that the threads of a host hold one copy. */
export interface LiteralIndex {
  /** By a hash's top bits, a word in which it sets its two. Small enough to stay in the cache. */
  readonly filter: Int32Array;
  /** By a hash's top bits, where the first of a chain of entries starts; -1 ends a chain. */
  readonly heads: Int32Array;
  readonly entries: Int32Array;
  readonly runs: Int32Array;
  /** The bytes of all runs. */
  readonly values: Uint8Array;
  readonly masks: Uint8Array;
}

/** How far to shift a hash for it to be an index below `count`, a power of two. */
export const shiftFor = (count: number): number => Math.clz32(count) + 1;

function confirm(literals: LiteralIndex, bytes: Buffer, at: number, hash: number, found: Map<number, Span>): void {
  const { heads, entries, runs, values, masks } = literals;
  let entry = heads[hash >>> shiftFor(heads.length)] as number;
  for (; entry >= 0; entry = entries[entry + ENTRY.next] as number) {
    if (entries[entry + ENTRY.hash] !== hash) continue;
    const run = entries[entry + ENTRY.run] as number;
    const start = at - (entries[entry + ENTRY.offset] as number);
    const end = start + (runs[run + RUN.length] as number);
    const pattern = runs[run + RUN.pattern] as number;
    if (start < 0 || end > bytes.length || (found.get(pattern)?.start ?? end) <= start) continue;
    let place = start;
    let index = runs[run + RUN.from] as number;
    for (; place < end && ((bytes[place] as number) & (masks[index] as number)) === values[index]; index++) place++;
    if (place === end) found.set(pattern, { start, end });
  }
}

/** The first occurrence of each pattern's run, keyed by the number under which it was added. */
export function findLiterals(literals: LiteralIndex, bytes: Buffer): Map<number, Span> {
  const found = new Map<number, Span>();
  const { filter } = literals;
  const shift = shiftFor(filter.length);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const { length } = bytes;
  let previous = 0;
  for (let at = 0; at + STRIDE <= length; at += STRIDE) {
    const word = view.getInt32(at, true) | CASE_BITS;
    const short = shortHash(word);
    const long = longHash(previous, word);
    if ((~(filter[short >>> shift] as number) & bitsOf(short)) === 0) confirm(literals, bytes, at, short, found);
    if ((~(filter[long >>> shift] as number) & bitsOf(long)) === 0) confirm(literals, bytes, at - STRIDE, long, found);
    previous = short;
  }
  return found;
}
