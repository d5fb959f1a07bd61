// Chooses for each part the atoms that ordinary files are least likely to hold. Signatures are cut from files, so what is
// common among them is taken to be common in files too.
import { ATOM_HASH, SHAPES, type Shape } from './atom-hash.js';
import type { Records } from './layout.js';
import { outlineOf, type Run } from './part-code.js';

const { hashAt, indexShift } = ATOM_HASH;

/** How many observations the prior is worth. */
const PRIOR_WEIGHT = 2000;
/** A window that several parts share is no random string, whatever its bytes suggest. */
const BITS_LOST_PER_DOUBLING = 8;
const ENOUGH_BITS = 40;
const MAX_COUNTERS = 2 ** 26;

export interface Atom {
  /** An index into SHAPES. */
  readonly shape: number;
  /** Where the first one starts among the records' bytes, and in the part. */
  readonly at: number;
  readonly offset: number;
  /** By how much the part's length varies. */
  readonly spread: number;
  /** Estimates how rare it is: a file has it at one offset in 2 to this power. */
  readonly bits: number;
}

function priorOf(previous: number, byte: number): number {
  const isLetter = byte >= 0x61 && byte <= 0x7a;
  const alone = byte === 0 ? 0.2 : byte === 0x20 || byte === 0xff ? 0.04 : isLetter ? 0.015 : 0.002;
  return byte === previous && !isLetter ? 0.7 : alone;
}

const shapeFor = ({ length }: Run): number => SHAPES.findIndex(({ width, stride }) => length >= width + stride - 1);

export class AtomChooser {
  readonly #records: Records;
  readonly #view: DataView;
  /** By a byte and the next, the information in the second. */
  readonly #surprise = new Float32Array(65_536);
  /** By the hash of a window, how many runs have it. */
  readonly #counters: Uint8Array;
  readonly #shift: number;

  constructor(records: Records, parts: Iterable<number>) {
    const { bytes } = records;
    this.#records = records;
    this.#view = new DataView(bytes.buffer);
    this.#counters = new Uint8Array(Math.min(2 ** Math.ceil(Math.log2(bytes.length)), MAX_COUNTERS));
    this.#shift = indexShift(this.#counters.length);
    const pairs = new Uint32Array(65_536);
    for (const part of parts) for (const run of outlineOf(records, part).runs) this.#observe(run, pairs);
    for (let previous = 0; previous < 256; previous++) {
      const row = pairs.subarray(previous * 256, previous * 256 + 256);
      const total = row.reduce((sum, count) => sum + count, PRIOR_WEIGHT);
      for (const [byte, count] of row.entries()) {
        this.#surprise[previous * 256 + byte] = -Math.log2((count + PRIOR_WEIGHT * priorOf(previous, byte)) / total);
      }
    }
  }

  /** Every part has a run of two bytes. */
  choose(part: number): Atom {
    let best: Atom | undefined;
    const rank = ({ bits, shape }: Atom): number => Math.min(bits, ENOUGH_BITS) - 2 * shape + bits / 1000;
    const { runs, minLength, maxLength } = outlineOf(this.#records, part);
    for (const run of runs) {
      const atom = run.length >= 2 ? this.#rarestIn(run, maxLength - minLength) : undefined;
      if (atom && (!best || rank(atom) > rank(best))) best = atom;
    }
    return best as Atom;
  }

  #observe(run: Run, pairs: Uint32Array): void {
    const end = run.at + run.length;
    const { width } = SHAPES[shapeFor(run)] ?? { width: Infinity };
    for (let at = run.at; at + 1 < end; at++) {
      const pair = this.#view.getUint16(at);
      pairs[pair] = (pairs[pair] as number) + 1;
      if (at + width > end) continue;
      const counter = hashAt(this.#view, at, width) >>> this.#shift;
      this.#counters[counter] = Math.min((this.#counters[counter] as number) + 1, 255);
    }
  }

  #rarestIn(run: Run, spread: number): Atom {
    const shape = shapeFor(run);
    const { width, stride } = SHAPES[shape] as Shape;
    const surpriseAt = (at: number): number => this.#surprise[this.#view.getUint16(at)] as number;
    const recent = [0, 0, 0, 0];
    let [bestStart, bestBits] = [0, -Infinity];
    // The first byte of a window is given as much as an average one.
    let information = 4;
    for (let index = 0; index < width - 2; index++) information += surpriseAt(run.at + index);
    for (let start = 0; start + width <= run.length; start++) {
      const at = run.at + start;
      information += surpriseAt(at + width - 2);
      const sharers = this.#counters[hashAt(this.#view, at, width) >>> this.#shift] as number;
      const doublings = 31 - Math.clz32(sharers);
      recent[start % stride] = Math.max(
        information - BITS_LOST_PER_DOUBLING * doublings,
        information / (1 + doublings),
      );
      information -= surpriseAt(at);
      if (start < stride - 1) continue;
      let bits = Infinity;
      for (let phase = 0; phase < stride; phase++) bits = Math.min(bits, recent[phase] as number);
      if (bits > bestBits) [bestStart, bestBits] = [start - stride + 1, bits];
    }
    return { shape, at: run.at + bestStart, offset: run.offset + bestStart, spread, bits: bestBits };
  }
}
