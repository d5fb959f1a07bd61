import type { HashAlgorithm } from 'sallyport/formats';
import type { HashedFile } from 'sallyport/plugin';
import { type Feeds, type Listing, listingsIn } from './feed.js';
import type { Conditions, TableName } from './layout.js';

/** Finds the entries that are in force at one time. */
export class Lookup {
  readonly feeds: Feeds;
  readonly #now: number;
  readonly #onTemporary: () => void;

  /** `onTemporary` is called when an answer will change, because an entry is yet to start or to expire. */
  constructor(feeds: Feeds, now: number, onTemporary: () => void) {
    this.feeds = feeds;
    this.#now = now;
    this.#onTemporary = onTemporary;
  }

  /** `file` is the one whose digest `key` is. An entry that blocks comes before one that only suspects. */
  find(name: TableName, key: Buffer, file?: HashedFile): Listing | undefined {
    let suspect: Listing | undefined;
    for (const table of this.feeds.tables(name)) {
      for (const listing of listingsIn(table, key, file?.size)) {
        if (!this.#holds(listing.conditions, file)) continue;
        if (!listing.conditions.isSuspect) return listing;
        suspect ??= listing;
      }
    }
    return suspect;
  }

  #holds({ from = 0, until = Infinity, digests = {}, id, modified = 0 }: Conditions, file?: HashedFile): boolean {
    if (until <= this.#now || (id !== undefined && this.#hasLaterVersion(id, modified))) return false;
    // An old scan has only its SHA-256.
    const differs = ([algorithm, hex]: [string, string]): boolean =>
      ![hex, ''].some((value) => value === file?.hash(algorithm as HashAlgorithm));
    if (Object.entries(digests).some(differs)) return false;
    if (from > this.#now || until < Infinity) this.#onTemporary();
    return from <= this.#now;
  }

  #hasLaterVersion(id: string, modified: number): boolean {
    const versions = this.feeds.tables('version').flatMap((table) => [...listingsIn(table, Buffer.from(id, 'latin1'))]);
    return versions.some(({ conditions }) => (conditions.modified ?? 0) > modified);
  }
}
