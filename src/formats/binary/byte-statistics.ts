import type { Content } from '../content.js';

const BLOCK_BYTES = 1024;
/** Running totals are kept this often, so that a range of any length costs at most two such stretches. */
const CHECKPOINT_BYTES = 8 * BLOCK_BYTES;

/** How often each byte value occurs, from one pass over the content. */
export interface ByteStatistics {
  /** 256 counts. */
  readonly histogram: Uint32Array;
  /** For each 1,024 bytes, and for the rest, 16 counts of the bytes' high nibbles. */
  readonly nibblesByKilobyte: Uint16Array;
  /** The Shannon entropy of a range, in bits a byte. The range is cut to the content. */
  entropy(start: number, end: number): number;
}

/** The Shannon entropy, in bits, of the distribution that `counts` describes. */
export function entropyOfCounts(counts: Uint32Array): number {
  let total = 0;
  for (const count of counts) total += count;
  let entropy = 0;
  for (const count of counts) {
    if (count > 0) entropy -= (count / total) * Math.log2(count / total);
  }
  return entropy;
}

function countInto(counts: Uint32Array, view: DataView, start: number, end: number): void {
  let at = start;
  // Zeros come in long runs, in which each increment would wait for the one before.
  let zeros = 0;
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    if (word === 0) {
      zeros += 4;
      continue;
    }
    (counts[word & 0xff] as number)++;
    (counts[(word >>> 8) & 0xff] as number)++;
    (counts[(word >>> 16) & 0xff] as number)++;
    (counts[word >>> 24] as number)++;
  }
  for (; at < end; at++) (counts[view.getUint8(at)] as number)++;
  (counts[0] as number) += zeros;
}

/** Writes how much each group of 16 counts has grown since `before`, and brings `before` up to date. */
function recordNibbles(histogram: Uint32Array, before: Uint32Array, output: Uint16Array, outputStart: number): void {
  for (let nibble = 0; nibble < 16; nibble++) {
    let total = 0;
    for (let value = nibble * 16; value < nibble * 16 + 16; value++) total += histogram[value] as number;
    output[outputStart + nibble] = total - (before[nibble] as number);
    before[nibble] = total;
  }
}

export function measureBytes({ bytes }: Content): ByteStatistics {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const histogram = new Uint32Array(256);
  const nibbleTotals = new Uint32Array(16);
  const nibblesByKilobyte = new Uint16Array(Math.ceil(bytes.length / BLOCK_BYTES) * 16);
  const checkpoints = new Uint32Array((Math.floor(bytes.length / CHECKPOINT_BYTES) + 1) * 256);
  for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
    const end = Math.min(start + BLOCK_BYTES, bytes.length);
    countInto(histogram, view, start, end);
    recordNibbles(histogram, nibbleTotals, nibblesByKilobyte, (start / BLOCK_BYTES) * 16);
    if (end % CHECKPOINT_BYTES === 0) checkpoints.set(histogram, (end / CHECKPOINT_BYTES) * 256);
  }

  function entropy(start: number, wantedEnd: number): number {
    const end = Math.min(wantedEnd, bytes.length);
    const counts = new Uint32Array(256);
    const first = Math.ceil(start / CHECKPOINT_BYTES);
    const last = Math.floor(end / CHECKPOINT_BYTES);
    if (first >= last) {
      countInto(counts, view, start, end);
      return entropyOfCounts(counts);
    }
    for (let value = 0; value < 256; value++) {
      counts[value] = (checkpoints[last * 256 + value] as number) - (checkpoints[first * 256 + value] as number);
    }
    countInto(counts, view, start, first * CHECKPOINT_BYTES);
    countInto(counts, view, last * CHECKPOINT_BYTES, end);
    return entropyOfCounts(counts);
  }

  return { histogram, nibblesByKilobyte, entropy };
}
