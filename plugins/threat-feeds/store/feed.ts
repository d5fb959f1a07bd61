import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ContentSet } from 'sallyport/plugin';
import { openRecords, type RecordTable, type SharedRecords, shareRecords } from '#detection';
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

/** All imported feeds, as one thread reads them. */
export class Feeds {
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
