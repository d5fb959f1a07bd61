// What an import of feeds leaves on disk:
//
//   feed.json    the Manifest
//   entries.bin  records, each padded to four bytes: key length (2), label length (2), file size (6), key, label.
//                A label may be followed by a NUL and the entry's Conditions in JSON, which its length includes
//   TABLE.index  sorted pairs of 32-bit words: a record's offset divided by four, and the fingerprint of its key
//
// Numbers are little-endian. Only the indexes are held in memory; a record is read when its fingerprint matches.
import type { HashAlgorithm } from 'sallyport/formats';

/** Format 1 is this one without conditions and versions. */
export const FORMAT = 2;
export const MANIFEST_FILE = 'feed.json';
export const ENTRIES_FILE = 'entries.bin';
export const RECORD_HEADER_BYTES = 10;
export const RECORD_ALIGNMENT = 4;
export const FILE_SIZE_BYTES = 6;
export const ANY_SIZE = 2 ** (8 * FILE_SIZE_BYTES) - 1;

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

export const indexFile = (table: TableName): string => `${table}.index`;

export const FINGERPRINT_SEED = 0x811c9dc5;

/** One step of FNV-1a. Keys are read backwards, so that a host's fingerprint passes through those of its parents. */
export function extendFingerprint(fingerprint: number, byte: number): number {
  return Math.imul(fingerprint ^ byte, 0x01000193) >>> 0;
}

export function fingerprintOf(bytes: Uint8Array, start = 0, end = bytes.length): number {
  let fingerprint = FINGERPRINT_SEED;
  for (let at = end - 1; at >= start; at--) fingerprint = extendFingerprint(fingerprint, bytes[at] as number);
  return fingerprint;
}
