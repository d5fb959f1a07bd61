// An import of feeds leaves a Manifest and tables of records. A record's label may be followed by a NUL and the entry's
// Conditions in JSON.
import type { HashAlgorithm } from 'sallyport/formats';

/** Format 1 is this one without conditions and versions. */
export const FORMAT = 2;
export const MANIFEST_FILE = 'feed.json';

/**
 * `url-host` holds the hosts of the listed URLs, so that other URLs are dismissed without reading their paths. `version`
 * holds the id of each STIX indicator and MISP attribute, with when it was modified.
 */
export type TableName =
  HashAlgorithm | `allowed-${HashAlgorithm}` | 'domain' | 'url' | 'url-host' | 'network' | 'version';

/** When an entry counts, and for what. Times are in milliseconds since 1970. */
export interface Conditions {
  readonly from?: number;
  readonly until?: number;
  /** Further digests that the file must have. */
  readonly digests?: Partial<Record<HashAlgorithm, string>>;
  /** The feed alerts on it, and does not block it. */
  readonly isSuspect?: boolean;
  /** The object that it came from. A later version, in any import, takes its place. */
  readonly id?: string;
  readonly modified?: number;
}

export interface Manifest {
  readonly format: number;
  readonly tables: readonly TableName[];
  /** The prefix lengths among the networks, by the number of bytes in an address. */
  readonly prefixes: { readonly [addressBytes: string]: readonly number[] };
}
