import type { Content } from '../content.js';
import { instantiate, type WasmMemory } from './wasm.js';

const BLOCK_BYTES = 1024;
/** Running totals are kept this often, so that a range of any length costs at most two such stretches. */
const CHECKPOINT_BYTES = 8 * BLOCK_BYTES;

const kernel = instantiate<{ readonly memory: WasmMemory; count(length: number): void }>('byte-statistics');
const totals = new Uint32Array(kernel.memory.buffer, 0, 256);
const nibbles = new Uint16Array(kernel.memory.buffer, 3072, (CHECKPOINT_BYTES / BLOCK_BYTES) * 16);
const window = new Uint8Array(kernel.memory.buffer, 4096, CHECKPOINT_BYTES);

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
  for (let value = 0; value < counts.length; value++) total += counts[value] as number;
  let entropy = 0;
  for (let value = 0; value < counts.length; value++) {
    const share = (counts[value] as number) / total;
    if (share > 0) entropy -= share * Math.log2(share);
  }
  return entropy;
}

/** Adds a range to `totals`. `nibbles` then holds the counts of its last window. */
function count(bytes: Uint8Array, start: number, end: number): void {
  for (let at = start; at < end; at += window.length) {
    const length = Math.min(window.length, end - at);
    window.set(new Uint8Array(bytes.buffer, bytes.byteOffset + at, length));
    kernel.count(length);
  }
}

/** 256 counts. */
export function countBytes(bytes: Uint8Array): Uint32Array {
  totals.fill(0);
  count(bytes, 0, bytes.length);
  return totals.slice();
}

export function measureBytes({ bytes }: Content): ByteStatistics {
  const windows = Math.ceil(bytes.length / CHECKPOINT_BYTES);
  const allNibbles = new Uint16Array(windows * nibbles.length);
  const checkpoints = new Uint32Array((windows + 1) * 256);
  totals.fill(0);
  for (let index = 0; index < windows; index++) {
    count(bytes, index * CHECKPOINT_BYTES, Math.min((index + 1) * CHECKPOINT_BYTES, bytes.length));
    allNibbles.set(nibbles, index * nibbles.length);
    checkpoints.set(totals, (index + 1) * 256);
  }

  function entropy(start: number, wantedEnd: number): number {
    const end = Math.min(wantedEnd, bytes.length);
    const first = Math.ceil(start / CHECKPOINT_BYTES);
    const last = end === bytes.length ? windows : Math.floor(end / CHECKPOINT_BYTES);
    if (first >= last) {
      totals.fill(0);
      count(bytes, start, end);
    } else {
      for (let value = 0; value < 256; value++) {
        totals[value] = (checkpoints[last * 256 + value] as number) - (checkpoints[first * 256 + value] as number);
      }
      count(bytes, start, first * CHECKPOINT_BYTES);
      count(bytes, last * CHECKPOINT_BYTES, end);
    }
    return entropyOfCounts(totals);
  }

  return {
    histogram: checkpoints.subarray(windows * 256),
    nibblesByKilobyte: allNibbles.subarray(0, Math.ceil(bytes.length / BLOCK_BYTES) * 16),
    entropy,
  };
}
