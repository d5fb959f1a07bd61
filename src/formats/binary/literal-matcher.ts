// The method and the layout of the tables are in native/literals.wat.
import { growTo, instantiate, type WasmMemory } from './wasm.js';

type Scan = (window: number, from: number, to: number, hits: number, enough: number) => number;

interface Kernel {
  readonly memory: WasmMemory;
  readonly scan: Scan;
  readonly scanFew: Scan;
}

const PAIRS = 1024;
const BUCKETS = 8;
const MASK_BYTES = 8;
const CHAINS = 0x4010;
const SHUFFLES = CHAINS + 4 * PAIRS;
const SHUFFLE_COUNT = 5;
const VECTOR_BYTES = 16;
const HITS_END = SHUFFLES + SHUFFLE_COUNT * VECTOR_BYTES;
const WINDOW = HITS_END + VECTOR_BYTES;
/** With more literals than this, or shorter ones, shuffles rule out too few places. */
const MAX_FEW_LITERALS = 2 * BUCKETS;
const MIN_FEW_CHARACTERS = 3;
const WINDOW_BYTES = 32 * 1024;
const RECORD_HEADER_BYTES = 12;
const HIT_BYTES = 8;
/** The kernel hands over its hits once it has this many. */
const BATCH_HITS = 512;

/** The pair that ends at a literal's character. */
const pairAt = (literal: string, at: number): number =>
  ((literal.charCodeAt(at - 1) & 31) << 5) | (literal.charCodeAt(at) & 31);

function writeMasks(memory: Buffer, literals: readonly string[]): void {
  // A bucket's shortest literal says how many pairs it tests, so those of like length go together.
  const sorted = literals.toSorted((a, b) => a.length - b.length);
  const bucketOf = (rank: number): number => 1 << Math.floor((rank * BUCKETS) / sorted.length);
  const tested = Buffer.alloc(2 * MASK_BYTES).fill(0xff, MASK_BYTES);
  sorted.forEach(({ length }, rank) => {
    for (let back = length; back < MASK_BYTES; back++) (tested[MASK_BYTES + back] as number) &= ~bucketOf(rank);
  });
  memory.fill(tested, 0, PAIRS * tested.length);
  sorted.forEach((literal, rank) => {
    const bucket = bucketOf(rank);
    const open = (pair: number, back: number): void => {
      (memory[pair * tested.length + MASK_BYTES + back] as number) &= ~bucket;
    };
    const last = literal.length - 1;
    for (let back = 0; back < Math.min(last, MASK_BYTES); back++) open(pairAt(literal, last - back), back);
    // Anything may precede the first character.
    if (last < MASK_BYTES) for (let pair = literal.charCodeAt(0) & 31; pair < PAIRS; pair += 32) open(pair, last);
  });
}

function writeShuffles(memory: Buffer, literals: readonly string[]): void {
  literals
    .toSorted((a, b) => a.length - b.length)
    .forEach((literal, rank) => {
      // The short ones let most through, so they are the last to share a bucket.
      const bucket = 1 << (rank < BUCKETS ? rank : MAX_FEW_LITERALS - 1 - rank);
      for (let back = 0; back < SHUFFLE_COUNT; back++) {
        for (let low = 0; low < VECTOR_BYTES; low++) {
          if (back >= literal.length || low === (literal.charCodeAt(literal.length - 1 - back) & 15))
            (memory[SHUFFLES + back * VECTOR_BYTES + low] as number) |= bucket;
        }
      }
    });
}

const recordBytes = (literal: string): number => RECORD_HEADER_BYTES + ((literal.length + 3) & ~3);

/** Returns where the records end. */
function writeRecords(memory: Buffer, literals: readonly string[], start: number): number {
  const words = new Int32Array(memory.buffer);
  let record = start;
  literals.forEach((literal, index) => {
    const chain = CHAINS / 4 + pairAt(literal, literal.length - 1);
    words.set([words[chain] as number, index, literal.length], record / 4);
    words[chain] = record;
    const lowered = /[A-Z]/.test(literal) ? literal.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : literal;
    memory.write(lowered, record + RECORD_HEADER_BYTES, 'latin1');
    record += recordBytes(literal);
  });
  return record;
}

interface Tables {
  readonly scan: Scan;
  readonly memory: Buffer;
  readonly words: Int32Array;
  readonly hits: number;
  /** How much of one window is repeated in the next. */
  readonly overlap: number;
}

function buildTables(literals: readonly string[]): Tables {
  const overlap = Math.max(0, ...literals.map(({ length }) => length - 1));
  const records = (WINDOW + overlap + WINDOW_BYTES + 3) & ~3;
  // The kernel pauses only between blocks, in each place of which every literal may end.
  const hitsBytes = (BATCH_HITS + VECTOR_BYTES * literals.length) * HIT_BYTES;
  const size = literals.reduce((sum, literal) => sum + recordBytes(literal), records + hitsBytes);
  const kernel = instantiate<Kernel>('literals');
  growTo(kernel.memory, size);
  const memory = Buffer.from(kernel.memory.buffer);
  const areFew = literals.length <= MAX_FEW_LITERALS && literals.every(({ length }) => length >= MIN_FEW_CHARACTERS);
  (areFew ? writeShuffles : writeMasks)(memory, literals);
  const hits = writeRecords(memory, literals, records);
  const scan = areFew ? kernel.scanFew : kernel.scan;
  return { scan, memory, words: new Int32Array(memory.buffer), hits, overlap };
}

/** Finds many literals of two bytes or more at once, whatever the case of their ASCII letters, in one pass. */
export class LiteralMatcher {
  readonly #literals: readonly string[];
  #tables: Tables | undefined;

  constructor(literals: readonly string[]) {
    if (literals.some(({ length }) => length < 2)) throw new RangeError('A literal needs two characters or more.');
    this.#literals = literals;
  }

  /**
   * Calls `found` with the literal's index and the offset just past it, in order of that offset, until it returns true;
   * and says whether it did. `found` must not use this matcher. Of a string, each character's low byte is read.
   */
  scan(input: Uint8Array | string, found: (literal: number, end: number) => unknown): boolean {
    this.#tables ??= buildTables(this.#literals);
    const { scan, memory, words, hits, overlap } = this.#tables;
    for (let next = 0; next < input.length; next += WINDOW_BYTES) {
      const start = Math.max(0, next - overlap);
      const end = Math.min(input.length, next + WINDOW_BYTES);
      if (typeof input === 'string') memory.write(input.slice(start, end), WINDOW, 'latin1');
      else memory.set(end - start === input.length ? input : input.subarray(start, end), WINDOW);
      for (let at = next - start; at < end - start; ) {
        at = scan(WINDOW, at, end - start, hits, hits + BATCH_HITS * HIT_BYTES);
        for (let hit = hits >> 2, last = (words[HITS_END >> 2] as number) >> 2; hit < last; hit += 2) {
          if (found(words[hit] as number, start + (words[hit + 1] as number)) === true) return true;
        }
      }
    }
    return false;
  }
}
