// Chooses the atoms under which each literal is indexed, and lays out the index's tables.
import type { Literal, Run } from '../source/literal.js';
import { ENTRY, HASHING, type LiteralIndex, LONG, RUN, SHORT, shiftFor } from './literal-index.js';

const { STRIDE, CASE_BITS, shortHash, longHash, bitsOf } = HASHING;

/** Padding, such as a row of zeros, would be met at every step. */
const MIN_DISTINCT_BYTES = 3;
/** Bounds the comparisons that one offset can cause. */
const MAX_ENTRIES_PER_HASH = 8;
/** A part of a pattern stands for the whole only if it is too long to occur much more often. */
const MIN_FIXED_BYTES_OF_PART = 16;
const ENTRIES_PER_FILTER_WORD = 1.5;
const CASE_BIT = CASE_BITS & 0xff;

interface Atoms {
  readonly run: Run;
  readonly offset: number;
  /** Of the atoms at `offset` and the three bytes after it. */
  readonly hashes: readonly number[];
  /** The most entries that one of those hashes has already. */
  readonly crowding: number;
}

const fixedBytes = ({ masks }: Run): number => masks.filter((mask) => mask === 0xff).length;
const powerOfTwoFrom = (count: number): number => 2 ** Math.ceil(Math.log2(Math.max(count, 1024)));
const sharedWords = (count: number): Int32Array => new Int32Array(new SharedArrayBuffer(count * 4));

function sharedBytes(parts: readonly (readonly number[])[]): Uint8Array {
  const bytes = new Uint8Array(new SharedArrayBuffer(parts.reduce((sum, { length }) => sum + length, 0)));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

function wordAt(values: readonly number[], at: number): number {
  let word = CASE_BITS;
  for (let index = 0; index < STRIDE; index++) word |= (values[at + index] as number) << (8 * index);
  return word;
}

/** Undefined for an atom that is too plain to tell anything. */
function hashAt({ values }: Run, at: number, width: number): number | undefined {
  let distinct = 0;
  for (let index = at; index < at + width; index++) {
    if (values.indexOf(values[index] as number, at) === index) distinct++;
  }
  if (distinct < MIN_DISTINCT_BYTES) return undefined;
  const short = shortHash(wordAt(values, at));
  return width === SHORT ? short : longHash(short, wordAt(values, at + STRIDE));
}

export class LiteralIndexBuilder {
  readonly #filed: { readonly pattern: number; readonly atoms: Atoms }[] = [];
  readonly #entriesPerHash = new Map<number, number>();

  /** False for a literal that the literal index cannot look for. */
  add(pattern: number, { forms, xorKeys }: Literal): boolean {
    if (xorKeys[1] > 0) return false;
    const chosen = forms.map((runs) => this.#atomsOf(runs));
    if (!chosen.every((atoms) => atoms !== undefined)) return false;
    for (const atoms of chosen) {
      this.#filed.push({ pattern, atoms });
      for (const hash of atoms.hashes) this.#entriesPerHash.set(hash, (this.#entriesPerHash.get(hash) ?? 0) + 1);
    }
    return true;
  }

  build(): LiteralIndex {
    const count = this.#filed.length * STRIDE;
    const filter = sharedWords(powerOfTwoFrom(count / ENTRIES_PER_FILTER_WORD));
    const heads = sharedWords(powerOfTwoFrom(count)).fill(-1);
    const entries = sharedWords(count * ENTRY.size);
    const runs = sharedWords(this.#filed.length * RUN.size);
    let from = 0;
    let entry = 0;
    for (const [index, { pattern, atoms }] of this.#filed.entries()) {
      const run = index * RUN.size;
      runs[run + RUN.pattern] = pattern;
      runs[run + RUN.from] = from;
      runs[run + RUN.length] = atoms.run.values.length;
      from += atoms.run.values.length;
      for (const [step, hash] of atoms.hashes.entries()) {
        const word = hash >>> shiftFor(filter.length);
        const head = hash >>> shiftFor(heads.length);
        filter[word] = (filter[word] as number) | bitsOf(hash);
        entries[entry + ENTRY.hash] = hash;
        entries[entry + ENTRY.run] = run;
        entries[entry + ENTRY.offset] = atoms.offset + step;
        entries[entry + ENTRY.next] = heads[head] as number;
        heads[head] = entry;
        entry += ENTRY.size;
      }
    }
    const values = sharedBytes(this.#filed.map(({ atoms }) => atoms.run.values));
    return {
      filter,
      heads,
      entries,
      runs,
      values,
      masks: sharedBytes(this.#filed.map(({ atoms }) => atoms.run.masks)),
    };
  }

  #atomsOf(runs: readonly Run[]): Atoms | undefined {
    const telling = runs.length === 1 ? runs : runs.filter((run) => fixedBytes(run) >= MIN_FIXED_BYTES_OF_PART);
    const [run] = telling.toSorted((one, other) => fixedBytes(other) - fixedBytes(one));
    return run && (this.#leastCrowded(run, LONG) ?? this.#leastCrowded(run, SHORT));
  }

  #leastCrowded(run: Run, width: number): Atoms | undefined {
    let best: Atoms | undefined;
    let known = 0;
    let hashes: number[] = [];
    for (let end = 1; end <= run.masks.length && best?.crowding !== 0; end++) {
      known = ((run.masks[end - 1] as number) | CASE_BIT) === 0xff ? known + 1 : 0;
      const hash = known >= width ? hashAt(run, end - width, width) : undefined;
      hashes = hash === undefined ? [] : [...hashes.slice(1 - STRIDE), hash];
      if (hashes.length < STRIDE) continue;
      const crowding = Math.max(...hashes.map((each) => this.#entriesPerHash.get(each) ?? 0));
      if (crowding >= (best?.crowding ?? MAX_ENTRIES_PER_HASH)) continue;
      best = { run, offset: end - width - (STRIDE - 1), hashes, crowding };
    }
    return best;
  }
}
