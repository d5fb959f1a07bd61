// Loads the tables of several databases into memory that all threads share, as one index, so that the number of passes
// over a file does not grow with the number of databases.
import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sharedWords } from '#formats';
import { TARGET_COUNT } from '../syntax/target-block.js';
import { ATOM_HASH, SHAPES, type Shape } from './atom-hash.js';
import { type Contents, FILES, MAX_WORDS } from './layout.js';

const { filterBits, indexShift } = ATOM_HASH;

const ENTRY_BYTES = 8;
const ENTRIES_PER_BUCKET = 4;
const ENTRIES_PER_FILTER_WORD = 2;
/** Small filters can afford to be sparse. */
const MIN_FILTER_WORDS = 4096;
const CHUNK_ENTRIES = 1 << 15;

export interface AtomTable {
  /** By the top bits of a hash, where its entries start. The next bucket's start is their end. */
  readonly buckets: Int32Array;
  /** Pairs of words: a part's address above two bits of phase, and a hash. */
  readonly entries: Int32Array;
}

/** All atoms of one shape that apply to a target type: its own, and those for any type. */
export interface Pass extends Shape {
  /** A Bloom filter. By the top bits of a hash, a word in which it sets two. */
  readonly filter: Int32Array;
  readonly tables: readonly AtomTable[];
}

export interface TargetTables {
  readonly passes: readonly Pass[];
  /** The signatures to look at in every file. */
  readonly unindexed: readonly number[];
}

export interface SharedBody {
  readonly records: SharedArrayBuffer;
  /** The address at which each database's records start. */
  readonly bases: readonly number[];
  /** The target types that have signatures. */
  readonly targets: ReadonlySet<number>;
  readonly byTarget: readonly TargetTables[];
}

/** A section of a file of atoms. */
interface Source {
  readonly file: string;
  readonly position: number;
  readonly entries: number;
  readonly base: number;
}

const powerOfTwoFrom = (count: number): number => 2 ** Math.ceil(Math.log2(Math.max(count, 2)));

function readInto(bytes: Uint8Array, file: string, position: number): void {
  const descriptor = openSync(file, 'r');
  try {
    for (let done = 0; done < bytes.length; ) {
      const count = readSync(descriptor, bytes, done, bytes.length - done, position + done);
      if (count === 0) throw new Error(`${file} is cut short: import its database again`);
      done += count;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** In chunks, since memory that was taken once is seldom given back. */
function eachChunk(sources: readonly Source[], use: (entries: Int32Array, base: number) => void): void {
  const memory = new ArrayBuffer(CHUNK_ENTRIES * ENTRY_BYTES);
  for (const { file, position, entries, base } of sources) {
    for (let done = 0; done < entries; done += CHUNK_ENTRIES) {
      const count = Math.min(CHUNK_ENTRIES, entries - done);
      readInto(new Uint8Array(memory, 0, count * ENTRY_BYTES), file, position + done * ENTRY_BYTES);
      use(new Int32Array(memory, 0, count * 2), base);
    }
  }
}

/** A counting sort. Each source is sorted, so it runs through memory in order. */
function mergeTable(sources: readonly Source[]): AtomTable {
  const count = sources.reduce((sum, { entries }) => sum + entries, 0);
  const buckets = sharedWords(powerOfTwoFrom(count / ENTRIES_PER_BUCKET) + 1);
  const entries = sharedWords(count * 2);
  const shift = indexShift(buckets.length - 1);
  eachChunk(sources, (chunk) => {
    for (let at = 1; at < chunk.length; at += 2) {
      const bucket = (chunk[at] as number) >>> shift;
      buckets[bucket] = (buckets[bucket] as number) + 2;
    }
  });
  for (let bucket = 1; bucket < buckets.length; bucket++) {
    buckets[bucket] = (buckets[bucket] as number) + (buckets[bucket - 1] as number);
  }
  eachChunk(sources, (chunk, base) => {
    for (let at = 0; at < chunk.length; at += 2) {
      const hash = chunk[at + 1] as number;
      const place = (buckets[hash >>> shift] as number) - 2;
      buckets[hash >>> shift] = place;
      entries[place] = (chunk[at] as number) + (base << 2);
      entries[place + 1] = hash;
    }
  });
  return { buckets, entries };
}

function passOver(shape: Shape, tables: readonly AtomTable[]): Pass {
  const count = tables.reduce((sum, { entries }) => sum + entries.length / 2, 0);
  const filter = sharedWords(powerOfTwoFrom(Math.max(count / ENTRIES_PER_FILTER_WORD, MIN_FILTER_WORDS)));
  const shift = indexShift(filter.length);
  for (const { entries } of tables) {
    for (let at = 1; at < entries.length; at += 2) {
      const hash = entries[at] as number;
      filter[hash >>> shift] = (filter[hash >>> shift] as number) | filterBits(hash);
    }
  }
  return { ...shape, filter, tables };
}

export function shareBody(directories: readonly string[]): SharedBody {
  const sizes = directories.map((directory) => statSync(join(directory, FILES.records)).size);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (total > MAX_WORDS * 4) throw new Error('All body signatures together may take at most 2 GB');
  const records = new SharedArrayBuffer(total);
  const bases: number[] = [];
  const targets = new Set<number>();
  const unindexed = Array.from({ length: TARGET_COUNT }, (): number[] => []);
  const sources = unindexed.map(() => SHAPES.map((): Source[] => []));
  let base = 0;
  for (const [index, directory] of directories.entries()) {
    const contents: Contents = JSON.parse(readFileSync(join(directory, FILES.contents), 'utf8'));
    readInto(new Uint8Array(records, base * 4, sizes[index]), join(directory, FILES.records), 0);
    for (const target of contents.targets) {
      targets.add(target);
      for (const signature of contents.unindexed[target] ?? []) unindexed[target]?.push(base + signature);
    }
    let position = 0;
    for (const { target, shape, entries } of contents.sections) {
      sources[target]?.[shape]?.push({ file: join(directory, FILES.atoms), position, entries, base });
      position += entries * ENTRY_BYTES;
    }
    bases.push(base);
    base += (sizes[index] as number) / 4;
  }

  const tables = sources.map((shapes) => shapes.map((each) => (each.length > 0 ? [mergeTable(each)] : [])));
  const forAnyType = SHAPES.map((shape, index) => passOver(shape, tables[0]?.[index] ?? []));
  const byTarget = tables.map((own, target) => ({
    passes: forAnyType
      .map((pass, index) => (target > 0 && own[index]?.length ? passOver(pass, [...own[index], ...pass.tables]) : pass))
      .filter((pass) => pass.tables.length > 0),
    unindexed: [...(unindexed[target] ?? []), ...((target > 0 && unindexed[0]) || [])],
  }));
  return { records, bases, targets, byTarget };
}
