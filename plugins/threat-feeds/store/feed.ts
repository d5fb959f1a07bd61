import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HashAlgorithm } from 'sallyport/formats';
import type { ContentSet, HashedFile } from 'sallyport/plugin';
import { fingerprintOfHex, openRecords, type RecordTable, type SharedRecords, shareRecords } from '#detection';
import { type Conditions, FORMAT, MANIFEST_FILE, type Manifest, type TableName } from './layout.js';

/** One imported set, as every thread receives it. */
export interface SharedFeed {
  readonly set: ContentSet;
  readonly prefixes: Manifest['prefixes'];
  readonly records: SharedRecords<TableName>;
}

export interface Listing {
  readonly feed: string;
  readonly label: string;
  readonly conditions: Conditions;
}

export function shareFeed(set: ContentSet): SharedFeed {
  const { format, tables, prefixes }: Manifest = JSON.parse(readFileSync(join(set.directory, MANIFEST_FILE), 'utf8'));
  if (format > FORMAT) throw new Error(`The feed ${set.name} is in format ${format}: upgrade Sallyport`);
  return { set, prefixes, records: shareRecords(set.directory, tables) };
}

/** The entries of one kind in one feed. */
export interface Table {
  readonly feed: string;
  readonly records: RecordTable;
}

export function* listingsIn({ feed, records }: Table, key: Buffer, fileSize?: number): Generator<Listing> {
  for (const stored of records.labels(key, fileSize)) {
    const [label = '', conditions = '{}'] = stored.split('\0');
    yield { feed, label, conditions: JSON.parse(conditions) };
  }
}

const ALGORITHMS: readonly HashAlgorithm[] = ['sha256', 'sha1', 'md5'];

export interface HashTable {
  readonly name: TableName;
  readonly algorithm: HashAlgorithm;
}

/** All imported feeds, as one thread reads them. */
export class Feeds {
  readonly allowedHashes: readonly HashTable[];
  readonly blockedHashes: readonly HashTable[];
  readonly hasAddresses: boolean;
  readonly #hashRecords: readonly { readonly algorithm: HashAlgorithm; readonly records: RecordTable }[];
  readonly #tables = new Map<TableName, Table[]>();
  readonly #prefixes = new Map<number, number[]>();

  constructor(feeds: readonly SharedFeed[]) {
    for (const { set, records, prefixes } of feeds) {
      for (const [name, table] of openRecords(records)) {
        this.#tables.set(name, [...this.tables(name), { feed: set.name, records: table }]);
      }
      for (const [addressBytes, lengths] of Object.entries(prefixes)) {
        this.#prefixes.set(Number(addressBytes), [...new Set([...this.prefixes(Number(addressBytes)), ...lengths])]);
      }
    }
    const hashTables = (prefix: '' | 'allowed-'): HashTable[] =>
      ALGORITHMS.map((algorithm): HashTable => ({ name: `${prefix}${algorithm}`, algorithm })).filter(({ name }) =>
        this.has(name),
      );
    this.allowedHashes = hashTables('allowed-');
    this.blockedHashes = hashTables('');
    this.#hashRecords = [...this.allowedHashes, ...this.blockedHashes].flatMap(({ name, algorithm }) =>
      this.tables(name).map(({ records }) => ({ algorithm, records })),
    );
    this.hasAddresses = this.has('url') || this.has('domain') || this.has('network');
  }

  /** False for nearly every file that no list names by a hash. */
  mayList(file: HashedFile): boolean {
    return this.#hashRecords.some(({ algorithm, records }) => records.mayHold(fingerprintOfHex(file.hash(algorithm))));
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
