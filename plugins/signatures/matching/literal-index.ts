// Finds the literals of all rule sets at once. YARA-X walks an automaton through each byte, and with thousands of rules
// most of its steps miss the processor's cache. Here a small Bloom filter turns nearly all offsets away.
//
// A long literal is indexed by four atoms that start a byte apart. Wherever it occurs, one of them lies at a multiple of
// four, so only those offsets are tried. A short one has a single atom, and takes a slower search of every offset.
import { growTo, instantiate, sharedWords, type WasmMemory } from '#formats';
import { ATOM, type Literals, RUN } from './atoms.js';

export type Search = 'long' | 'short';

/** In shared memory, so that the threads of a host hold one copy. */
interface AtomTable {
  readonly filter: Int32Array;
  /** By a hash's top bits, where the first of a chain of entries starts; -1 ends a chain. */
  readonly heads: Int32Array;
  readonly entries: Int32Array;
}

export type LiteralIndex = Readonly<Record<Search, AtomTable>>;
export type Runs = Pick<Literals, 'runs' | 'values' | 'masks'>;
/** By a rule set's number, the clauses that occur. */
export type Found = Map<number, Set<number>>;

type Kernel = { readonly memory: WasmMemory } & Record<
  Search,
  (filter: number, shift: number, length: number, hits: number) => number
>;

const ENTRY = { hash: 0, set: 1, run: 2, offset: 3, next: 4, size: 5 } as const;
/** An atom of three bytes fills its word. */
const FILTER_WORDS_PER_ATOM = { long: 0.8, short: 16 };
const MAX_FILTER_WORDS = 2 ** 20;

const WINDOW_BYTES = 32 * 1024;
/** An atom that starts in the window may end this far past it. */
const OVERLAP_BYTES = 8;
/** The kernel's memory holds its constants, the window, a hash and an offset for each hit, and the filters. */
const WINDOW = 64;
const HITS = WINDOW + WINDOW_BYTES + OVERLAP_BYTES;
const FILTERS = HITS + 8 * WINDOW_BYTES;

const powerOfTwoFrom = (count: number): number => 2 ** Math.ceil(Math.log2(Math.max(count, 16384)));
/** How far to shift a hash for it to be an index of `table`, whose length is a power of two. */
const shiftFor = (table: Int32Array): number => Math.clz32(table.length) + 1;

function tableOf(sets: readonly Int32Array[], search: Search): AtomTable {
  const count = sets.reduce((sum, atoms) => sum + atoms.length / ATOM.size, 0);
  const filter = sharedWords(Math.min(powerOfTwoFrom(count * FILTER_WORDS_PER_ATOM[search]), MAX_FILTER_WORDS));
  const heads = sharedWords(powerOfTwoFrom(count)).fill(-1);
  const entries = sharedWords(count * ENTRY.size);
  const [filterShift, headShift] = [shiftFor(filter), shiftFor(heads)];
  let entry = 0;
  for (const [set, atoms] of sets.entries()) {
    for (let atom = 0; atom < atoms.length; atom += ATOM.size, entry += ENTRY.size) {
      const hash = atoms[atom + ATOM.hash] as number;
      (filter[hash >>> filterShift] as number) |= atoms[atom + ATOM.bits] as number;
      entries[entry + ENTRY.hash] = hash;
      entries[entry + ENTRY.set] = set;
      entries[entry + ENTRY.run] = atoms[atom + ATOM.run] as number;
      entries[entry + ENTRY.offset] = atoms[atom + ATOM.offset] as number;
      entries[entry + ENTRY.next] = heads[hash >>> headShift] as number;
      heads[hash >>> headShift] = entry;
    }
  }
  return { filter, heads, entries };
}

export function indexLiterals(sets: readonly Literals[]): LiteralIndex {
  const [long, short] = [sets.map((set) => set.longAtoms), sets.map((set) => set.shortAtoms)];
  return { long: tableOf(long, 'long'), short: tableOf(short, 'short') };
}

const isAlphanumeric = (byte: number): boolean => (byte - 0x30) >>> 0 < 10 || ((byte | 0x20) - 0x61) >>> 0 < 26;

function standsAt({ runs, values, masks }: Runs, run: number, bytes: Buffer, start: number): boolean {
  const end = start + (runs[run + RUN.length] as number);
  if (start < 0 || end > bytes.length) return false;
  for (let at = start, index = runs[run + RUN.from] as number; at < end; at++, index++) {
    if (((bytes[at] as number) & (masks[index] as number)) !== values[index]) return false;
  }
  if (runs[run + RUN.isWord] === 0) return true;
  if (start > 0 && isAlphanumeric(bytes[start - 1] as number)) return false;
  return end === bytes.length || !isAlphanumeric(bytes[end] as number);
}

export class LiteralFinder {
  readonly #index: LiteralIndex;
  readonly #sets: readonly Runs[];
  readonly #kernel = instantiate<Kernel>('atoms');
  readonly #filterAt: Record<Search, number>;
  readonly #window: Uint8Array;
  readonly #hits: Int32Array;

  constructor(index: LiteralIndex, sets: readonly Runs[]) {
    this.#index = index;
    this.#sets = sets;
    const { memory } = this.#kernel;
    const [long, short] = [FILTERS, FILTERS + index.long.filter.byteLength];
    this.#filterAt = { long, short };
    growTo(memory, short + index.short.filter.byteLength);
    new Int32Array(memory.buffer, long).set(index.long.filter);
    new Int32Array(memory.buffer, short).set(index.short.filter);
    this.#window = new Uint8Array(memory.buffer, WINDOW);
    this.#hits = new Int32Array(memory.buffer);
  }

  /** Adds to `found`. */
  find(search: Search, bytes: Buffer, found: Found): void {
    const table = this.#index[search];
    const shift = shiftFor(table.filter);
    for (let from = 0; from < bytes.length; from += WINDOW_BYTES) {
      // What is left in the window past the last byte can only cause hits that are not confirmed.
      this.#window.set(
        bytes.length <= WINDOW_BYTES ? bytes : bytes.subarray(from, from + WINDOW_BYTES + OVERLAP_BYTES),
      );
      const length = Math.min(WINDOW_BYTES, bytes.length - from);
      const end = this.#kernel[search](this.#filterAt[search], shift, length, HITS);
      if (end > HITS) this.#confirm(table, end / 4, bytes, from, found);
    }
  }

  #confirm({ heads, entries }: AtomTable, end: number, bytes: Buffer, from: number, found: Found): void {
    const hits = this.#hits;
    const shift = shiftFor(heads);
    for (let hit = HITS / 4; hit < end; hit += 2) {
      const hash = hits[hit] as number;
      const at = from + (hits[hit + 1] as number);
      for (let entry = heads[hash >>> shift] as number; entry >= 0; entry = entries[entry + ENTRY.next] as number) {
        if (entries[entry + ENTRY.hash] !== hash) continue;
        const set = entries[entry + ENTRY.set] as number;
        const run = entries[entry + ENTRY.run] as number;
        const literals = this.#sets[set] as Runs;
        if (!standsAt(literals, run, bytes, at - (entries[entry + ENTRY.offset] as number))) continue;
        const clause = literals.runs[run + RUN.clause] as number;
        if (!found.get(set)?.add(clause)) found.set(set, new Set([clause]));
      }
    }
  }
}
