// Millions of keyed records, in little memory. A folder holds:
//
//   entries.bin  records, each padded to four bytes: key length (2), label length (2), file size (6), key, label
//   TABLE.index  sorted pairs of 32-bit words: a record's offset divided by four, and the fingerprint of its key
//
// Numbers are little-endian. Only the fingerprints are held in memory; a record is read when one matches.

export const ENTRIES_FILE = 'entries.bin';
export const RECORD_HEADER_BYTES = 10;
export const RECORD_ALIGNMENT = 4;
export const FILE_SIZE_BYTES = 6;
export const ANY_SIZE = 2 ** (8 * FILE_SIZE_BYTES) - 1;

export const indexFile = (table: string): string => `${table}.index`;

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

const DIGEST = Buffer.alloc(32);

/** Of a digest of up to 32 bytes. */
export const fingerprintOfHex = (hex: string): number => fingerprintOf(DIGEST, 0, DIGEST.write(hex, 'hex'));
