import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import {
  ANY_SIZE,
  ENTRIES_FILE,
  FILE_SIZE_BYTES,
  fingerprintOf,
  indexFile,
  RECORD_ALIGNMENT,
  RECORD_HEADER_BYTES,
} from './layout.js';

const INDEX_ENTRY_BYTES = 8;
const CHUNK_ENTRIES = 8192;
const HALVES = 2 ** 16;

/** The sorted fingerprints of an index, in two bytes each. */
interface Fingerprints {
  /** By an upper half, where those that have it start. The next one's start is their end. */
  readonly starts: Uint32Array;
  /** The lower halves. */
  readonly lows: Uint16Array;
}

/** A folder's tables, as every thread receives them. */
export interface SharedRecords<Table> {
  readonly directory: string;
  readonly indexes: ReadonlyMap<Table, Fingerprints>;
}

function readExactly<Target extends Uint8Array>(file: number, target: Target, position: number): Target {
  for (let done = 0; done < target.length; ) {
    const count = readSync(file, target, done, target.length - done, position + done);
    if (count === 0) throw new Error('Imported content is cut short; import it again');
    done += count;
  }
  return target;
}

/** In chunks, since memory that was taken once is seldom given back. */
function readFingerprints(path: string): Fingerprints {
  const file = openSync(path, 'r');
  try {
    const count = Math.floor(fstatSync(file).size / INDEX_ENTRY_BYTES);
    const starts = new Uint32Array(new SharedArrayBuffer((HALVES + 1) * 4));
    const lows = new Uint16Array(new SharedArrayBuffer(count * 2));
    const words = new Uint32Array(CHUNK_ENTRIES * 2);
    let high = 0;
    for (let first = 0; first < count; first += CHUNK_ENTRIES) {
      const entries = Math.min(CHUNK_ENTRIES, count - first);
      readExactly(file, new Uint8Array(words.buffer, 0, entries * INDEX_ENTRY_BYTES), first * INDEX_ENTRY_BYTES);
      for (let at = 0; at < entries; at++) {
        const fingerprint = words[at * 2 + 1] as number;
        while (high < fingerprint >>> 16) starts[++high] = first + at;
        lows[first + at] = fingerprint;
      }
    }
    return { starts: starts.fill(count, high + 1), lows };
  } finally {
    closeSync(file);
  }
}

export function shareRecords<Table extends string>(directory: string, tables: readonly Table[]): SharedRecords<Table> {
  const indexes = new Map(tables.map((table) => [table, readFingerprints(join(directory, indexFile(table)))]));
  return { directory, indexes };
}

export class RecordTable {
  readonly #entriesFile: number;
  readonly #indexFile: number;
  readonly #fingerprints: Fingerprints;

  constructor(entriesFile: number, indexFile: number, fingerprints: Fingerprints) {
    this.#entriesFile = entriesFile;
    this.#indexFile = indexFile;
    this.#fingerprints = fingerprints;
  }

  /** False is certain; true is wrong about once in 2^32 / entries. */
  mayHold(fingerprint: number): boolean {
    return this.#isAt(this.#firstAtLeast(fingerprint), fingerprint);
  }

  /** Of the records with this key. One that names a size fits only a file of that size. */
  *labels(key: Buffer, fileSize?: number): Generator<string> {
    const fingerprint = fingerprintOf(key);
    for (let at = this.#firstAtLeast(fingerprint); this.#isAt(at, fingerprint); at++) {
      const entry = readExactly(this.#indexFile, Buffer.allocUnsafe(INDEX_ENTRY_BYTES), at * INDEX_ENTRY_BYTES);
      const offset = entry.readUInt32LE(0) * RECORD_ALIGNMENT;
      const header = readExactly(this.#entriesFile, Buffer.allocUnsafe(RECORD_HEADER_BYTES), offset);
      const size = header.readUIntLE(4, FILE_SIZE_BYTES);
      if (header.readUInt16LE(0) !== key.length || (size !== ANY_SIZE && size !== fileSize)) continue;
      const body = Buffer.allocUnsafe(key.length + header.readUInt16LE(2));
      readExactly(this.#entriesFile, body, offset + RECORD_HEADER_BYTES);
      if (key.equals(body.subarray(0, key.length))) yield body.toString('utf8', key.length);
    }
  }

  #isAt(at: number, fingerprint: number): boolean {
    const { starts, lows } = this.#fingerprints;
    return at < (starts[(fingerprint >>> 16) + 1] as number) && lows[at] === (fingerprint & 0xffff);
  }

  #firstAtLeast(fingerprint: number): number {
    const { starts, lows } = this.#fingerprints;
    let from = starts[fingerprint >>> 16] as number;
    let to = starts[(fingerprint >>> 16) + 1] as number;
    while (from < to) {
      const middle = (from + to) >>> 1;
      if ((lows[middle] as number) < (fingerprint & 0xffff)) from = middle + 1;
      else to = middle;
    }
    return from;
  }
}

export function openRecords<Table extends string>({
  directory,
  indexes,
}: SharedRecords<Table>): Map<Table, RecordTable> {
  // Open for the life of the thread, which may outlast the removal of the folder.
  const open = (name: string): number => openSync(join(directory, name), 'r');
  const entries = open(ENTRIES_FILE);
  return new Map(
    [...indexes].map(([table, index]) => [table, new RecordTable(entries, open(indexFile(table)), index)]),
  );
}
