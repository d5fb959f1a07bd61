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

/** A folder's tables, as every thread receives them. */
export interface SharedRecords<Table> {
  readonly directory: string;
  readonly indexes: ReadonlyMap<Table, SharedArrayBuffer>;
}

function readExactly<Target extends Uint8Array>(file: number, target: Target, position: number): Target {
  for (let done = 0; done < target.length; ) {
    const count = readSync(file, target, done, target.length - done, position + done);
    if (count === 0) throw new Error('Imported content is cut short; import it again');
    done += count;
  }
  return target;
}

function readShared(path: string): SharedArrayBuffer {
  const file = openSync(path, 'r');
  try {
    return readExactly(file, new Uint8Array(new SharedArrayBuffer(fstatSync(file).size)), 0).buffer;
  } finally {
    closeSync(file);
  }
}

export function shareRecords<Table extends string>(directory: string, tables: readonly Table[]): SharedRecords<Table> {
  return { directory, indexes: new Map(tables.map((table) => [table, readShared(join(directory, indexFile(table)))])) };
}

export class RecordTable {
  readonly #entriesFile: number;
  readonly #words: Uint32Array;

  constructor(entriesFile: number, index: SharedArrayBuffer) {
    this.#entriesFile = entriesFile;
    this.#words = new Uint32Array(index);
  }

  /** False is certain; true is wrong about once in 2^32 / entries. */
  mayHold(fingerprint: number): boolean {
    return this.#words[this.#firstAtLeast(fingerprint) * 2 + 1] === fingerprint;
  }

  /** Of the records with this key. One that names a size fits only a file of that size. */
  *labels(key: Buffer, fileSize?: number): Generator<string> {
    const fingerprint = fingerprintOf(key);
    for (let at = this.#firstAtLeast(fingerprint); this.#words[at * 2 + 1] === fingerprint; at++) {
      const offset = (this.#words[at * 2] as number) * RECORD_ALIGNMENT;
      const header = readExactly(this.#entriesFile, Buffer.allocUnsafe(RECORD_HEADER_BYTES), offset);
      const size = header.readUIntLE(4, FILE_SIZE_BYTES);
      if (header.readUInt16LE(0) !== key.length || (size !== ANY_SIZE && size !== fileSize)) continue;
      const body = Buffer.allocUnsafe(key.length + header.readUInt16LE(2));
      readExactly(this.#entriesFile, body, offset + RECORD_HEADER_BYTES);
      if (key.equals(body.subarray(0, key.length))) yield body.toString('utf8', key.length);
    }
  }

  #firstAtLeast(fingerprint: number): number {
    const words = this.#words;
    let low = 0;
    let high = words.length / 2;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((words[middle * 2 + 1] as number) < fingerprint) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export function openRecords<Table>({ directory, indexes }: SharedRecords<Table>): Map<Table, RecordTable> {
  // Open for the life of the thread, which may outlast the removal of the folder.
  const file = openSync(join(directory, ENTRIES_FILE), 'r');
  return new Map([...indexes].map(([table, index]) => [table, new RecordTable(file, index)]));
}
