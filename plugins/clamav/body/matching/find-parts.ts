// Finds the indexed parts in a buffer. The Bloom filter turns nearly all offsets away; the others are gathered and looked
// up afterwards, so that the loop over the bytes is short and the processor can overlap its reads.
import { ATOM_HASH, MAX_WIDTH } from '../tables/atom-hash.js';
import { MAX_SPREAD, PART, type Records, SPREAD_BITS } from '../tables/layout.js';
import type { AtomTable, Pass } from '../tables/share.js';
import type { PartMatcher } from './part-matcher.js';

const { hashOfWord, hashOfTwo, mix, lastWordMask, filterBits, indexShift } = ATOM_HASH;

/** Every pass goes over a block while that is in the cache. A multiple of every stride. */
const BLOCK_BYTES = 16_384;

/** The starts of a part's matches. Where its length varies, they are only bounds. */
export interface Hits {
  first: number;
  last: number;
  count: number;
}

/** Pairs of an offset and its hash. */
const candidates = new Int32Array(BLOCK_BYTES * 2 + 2);
const tail = Buffer.alloc(MAX_WIDTH * 3);
const tailView = new DataView(tail.buffer, tail.byteOffset, tail.length);

/** Writes the pair in any case, and keeps it if the filter has the hash. A branch here would stall the reads ahead. */
function offer(filter: Int32Array, shift: number, at: number, hash: number, count: number): number {
  candidates[count] = at;
  candidates[count + 1] = hash;
  return count + ((Math.clz32(~(filter[hash >>> shift] as number) & filterBits(hash)) >> 5) << 1);
}

// A loop for each number of words, so that V8 compiles each without a call.

function filterByWord(view: DataView, from: number, to: number, { width, filter }: Pass): number {
  const [shift, mask] = [indexShift(filter.length), lastWordMask(width)];
  let count = 0;
  for (let at = from; at < to; at++) count = offer(filter, shift, at, hashOfWord(view, at, mask), count);
  return count;
}

function filterByTwo(view: DataView, from: number, to: number, { width, stride, filter }: Pass): number {
  const [shift, mask] = [indexShift(filter.length), lastWordMask(width)];
  let count = 0;
  for (let at = from; at < to; at += stride) count = offer(filter, shift, at, hashOfTwo(view, at, mask), count);
  return count;
}

/** The second half of an atom is the first half of the one two steps on. */
function filterByFour(view: DataView, from: number, to: number, { filter }: Pass): number {
  const shift = indexShift(filter.length);
  let count = 0;
  let firstHalf = hashOfTwo(view, from, -1);
  let nextFirstHalf = hashOfTwo(view, from + 4, -1);
  for (let at = from; at < to; at += 4) {
    const secondHalf = hashOfTwo(view, at + 8, -1);
    count = offer(filter, shift, at, mix(firstHalf, secondHalf), count);
    firstHalf = nextFirstHalf;
    nextFirstHalf = secondHalf;
  }
  return count;
}

const FILTERS = { 1: filterByWord, 2: filterByTwo, 4: filterByFour };

export class PartFinder {
  /** By the part's address. */
  readonly hits = new Map<number, Hits>();
  readonly #words: Int32Array;
  readonly #matcher: PartMatcher;

  constructor({ words }: Records, matcher: PartMatcher) {
    this.#words = words;
    this.#matcher = matcher;
  }

  find(bytes: Buffer, passes: readonly Pass[]): void {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const end = Math.max(0, bytes.length - MAX_WIDTH) & -4;
    for (let from = 0; from < end; from += BLOCK_BYTES) {
      for (const pass of passes) this.#search(view, from, Math.min(from + BLOCK_BYTES, end), 0, pass);
    }
    // The last bytes are hashed in a copy, which can be read beyond them.
    const rest = bytes.copy(tail, 0, end);
    for (const pass of passes) this.#search(tailView, 0, rest - pass.width + 1, end, pass);
  }

  #search(view: DataView, from: number, to: number, origin: number, pass: Pass): void {
    const count = FILTERS[Math.ceil(pass.width / 4) as keyof typeof FILTERS](view, from, to, pass);
    for (const table of pass.tables) this.#lookUp(count, origin, table);
  }

  #lookUp(count: number, origin: number, { buckets, entries }: AtomTable): void {
    const shift = indexShift(buckets.length - 1);
    for (let index = 0; index < count; index += 2) {
      const hash = candidates[index + 1] as number;
      const end = buckets[(hash >>> shift) + 1] as number;
      for (let entry = buckets[hash >>> shift] as number; entry < end; entry += 2) {
        if (entries[entry + 1] !== hash) continue;
        const partAndPhase = entries[entry] as number;
        this.#confirm(partAndPhase >>> 2, origin + (candidates[index] as number) - (partAndPhase & 3));
      }
    }
  }

  /** A part that could backtrack is left for its signature to confirm, so that it can hold up no other. */
  #confirm(part: number, atomStart: number): void {
    const atom = this.#words[part + PART.atom] as number;
    const last = atomStart - (atom >>> SPREAD_BITS);
    const spread = atom & MAX_SPREAD;
    this.#matcher.spend(1);
    if (last < 0 || (spread === 0 && this.#matcher.endOf(part, last) < 0)) return;
    const first = Math.max(0, last - spread);
    const hits = this.hits.get(part);
    if (!hits) this.hits.set(part, { first, last, count: 1 + spread });
    else {
      hits.first = Math.min(hits.first, first);
      hits.last = Math.max(hits.last, last);
      hits.count += 1 + spread;
    }
  }
}
