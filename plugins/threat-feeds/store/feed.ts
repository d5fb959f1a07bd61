import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import type { ContentSet } from 'sallyport/plugin';
import {
  ANY_SIZE,
  type Conditions,
  ENTRIES_FILE,
  FILE_SIZE_BYTES,
  FORMAT,
  fingerprintOf,
  indexFile,
  MANIFEST_FILE,
  type Manifest,
  RECORD_ALIGNMENT,
  RECORD_HEADER_BYTES,
  type TableName,
} from './layout.js';

/** One imported set, as every thread receives it. */
export interface SharedFeed {
  readonly set: ContentSet;
  readonly prefixes: Manifest['prefixes'];
  readonly indexes: ReadonlyMap<TableName, SharedArrayBuffer>;
}

export interface Listing {
  readonly feed: string;
  readonly label: string;
  readonly conditions: Conditions;
}

function readExactly<Target extends Uint8Array>(file: number, target: Target, position: number): Target {
  for (let done = 0; done < target.length; ) {
    const count = readSync(file, target, done, target.length - done, position + done);
    if (count === 0) throw new Error('An imported feed is cut short; import it again');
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

export function shareFeed(set: ContentSet): SharedFeed {
  const { format, tables, prefixes }: Manifest = JSON.parse(readFileSync(join(set.directory, MANIFEST_FILE), 'utf8'));
  if (format > FORMAT) throw new Error(`The feed ${set.name} is in format ${format}: upgrade Sallyport`);
  const indexes = new Map(tables.map((table) => [table, readShared(join(set.directory, indexFile(table)))]));
  return { set, prefixes, indexes };
}

/** The entries of one kind in one feed. */
export class Table {
  readonly #feed: string;
  readonly #entriesFile: number;
  readonly #words: Uint32Array;

  constructor(feed: string, entriesFile: number, index: SharedArrayBuffer) {
    this.#feed = feed;
    this.#entriesFile = entriesFile;
    this.#words = new Uint32Array(index);
  }

  /** False is certain; true is wrong about once in 2^32 / entries. */
  mayHold(fingerprint: number): boolean {
    return this.#words[this.#firstAtLeast(fingerprint) * 2 + 1] === fingerprint;
  }

  /** An entry that names a size fits only a file of that size. */
  *listings(key: Buffer, fileSize?: number): Generator<Listing> {
    const fingerprint = fingerprintOf(key);
    for (let at = this.#firstAtLeast(fingerprint); this.#words[at * 2 + 1] === fingerprint; at++) {
      const offset = (this.#words[at * 2] as number) * RECORD_ALIGNMENT;
      const header = readExactly(this.#entriesFile, Buffer.allocUnsafe(RECORD_HEADER_BYTES), offset);
      const size = header.readUIntLE(4, FILE_SIZE_BYTES);
      if (header.readUInt16LE(0) !== key.length || (size !== ANY_SIZE && size !== fileSize)) continue;
      const body = Buffer.allocUnsafe(key.length + header.readUInt16LE(2));
      readExactly(this.#entriesFile, body, offset + RECORD_HEADER_BYTES);
      if (!key.equals(body.subarray(0, key.length))) continue;
      const [label = '', conditions = '{}'] = body.toString('utf8', key.length).split('\0');
      yield { feed: this.#feed, label, conditions: JSON.parse(conditions) };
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

/** All imported feeds, as one thread reads them. */
export class Feeds {
  readonly #tables = new Map<TableName, Table[]>();
  readonly #prefixes = new Map<number, number[]>();

  constructor(feeds: readonly SharedFeed[]) {
    for (const { set, indexes, prefixes } of feeds) {
      // Open for the life of the thread, which may outlast the removal of the set.
      const file = openSync(join(set.directory, ENTRIES_FILE), 'r');
      for (const [name, index] of indexes) {
        this.#tables.set(name, [...this.tables(name), new Table(set.name, file, index)]);
      }
      for (const [addressBytes, lengths] of Object.entries(prefixes)) {
        this.#prefixes.set(Number(addressBytes), [...new Set([...this.prefixes(Number(addressBytes)), ...lengths])]);
      }
    }
  }

  has(name: TableName): boolean {
    return this.#tables.has(name);
  }

  tables(name: TableName): readonly Table[] {
    return this.#tables.get(name) ?? [];
  }

  prefixes(addressBytes: number): readonly number[] {
    return this.#prefixes.get(addressBytes) ?? [];
  }
}
