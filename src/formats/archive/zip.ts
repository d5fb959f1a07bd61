// Lists a zip file. Extractors disagree on whether to trust the directory or the local headers, so this lists both.
import { crc32 } from 'node:zlib';
import { inflate } from './inflate-member.js';
import { MAX_ENTRIES, REASONS, type Unpacked } from './part.js';
import {
  DESCRIPTOR_FLAG,
  ENCRYPTED_FLAG,
  END_MAGIC,
  isPlausible,
  LOCAL_MAGIC,
  measureStreamed,
  readCentralHeader,
  readEnd,
  readLocalHeader,
  type ZipEnd,
  type ZipHeader,
} from './zip-records.js';

export const STORED = 0;
export const DEFLATED = 8;
/** A few entries that overlap are still listed, since one may be hiding inside another. */
const MAX_OVERLAPPING_ENTRIES = 16;
const OVERLAP = 'its entries overlap, as those of a zip bomb do';
const MAX_END_CANDIDATES = 64;
/** With the zip64 end record and its locator. */
const MAX_END_RECORDS_BYTES = 98;

export interface ZipEntry extends Pick<ZipHeader, 'time' | 'aesField'> {
  /** With forward slashes. Names need not be unique. */
  readonly name: string;
  readonly method: number;
  readonly flags: number;
  readonly crc: number;
  /** The unpacked size, as stated. */
  readonly size: number;
  /** The bytes as stored. */
  readonly data: Buffer;
  readonly isTruncated: boolean;
  readonly isEncrypted: boolean;
  /** False when only a local header describes it. */
  readonly isListed: boolean;
  /** Whether it shares its bytes with an earlier entry, as those of a zip bomb do. */
  readonly overlaps: boolean;
}

export interface ZipArchive {
  readonly entries: readonly ZipEntry[];
  /** Why some entries may be missing. */
  readonly problems: readonly string[];
  /** The comment, and any other bytes that belong to no entry. */
  readonly unclaimed: readonly Buffer[];
}

function findEnd(bytes: Buffer): ZipEnd | undefined {
  let at = bytes.lastIndexOf(END_MAGIC);
  for (let tries = 0; at >= 0 && tries < MAX_END_CANDIDATES; tries++) {
    const end = readEnd(bytes, at);
    if (end || at === 0) return end;
    at = bytes.lastIndexOf(END_MAGIC, at - 1);
  }
  return undefined;
}

class ZipListing {
  readonly entries: ZipEntry[] = [];
  readonly problems = new Set<string>();
  readonly unclaimed: Buffer[] = [];
  readonly #bytes: Buffer;
  /** Everything before this offset is accounted for. */
  #covered = 0;
  #overlapping = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    const end = findEnd(bytes);
    if (end) this.#followDirectory(end);
    else this.problems.add('its directory is missing: it is cut short or corrupt');
    this.#searchUpTo(bytes.length);
    if (this.entries.length >= MAX_ENTRIES) this.problems.add(REASONS['too-many']);
  }

  #followDirectory(end: ZipEnd): void {
    const listed: ZipHeader[] = [];
    let directoryEnd = end.directoryOffset;
    while (listed.length < MAX_ENTRIES) {
      const header = readCentralHeader(this.#bytes, directoryEnd);
      if (!header) break;
      listed.push(header);
      directoryEnd = header.end;
    }
    if (end.isSplit) this.problems.add('it is one part of a split archive');
    else if (listed.length < end.entryCount) this.problems.add('its directory is corrupt');

    for (const header of listed.sort((a, b) => a.headerOffset - b.headerOffset)) this.#addListed(header, end.shift);
    this.#searchUpTo(end.directoryOffset);
    this.#covered = Math.max(this.#covered, directoryEnd);
    this.#searchUpTo(end.commentOffset - MAX_END_RECORDS_BYTES);
    this.#covered = Math.max(this.#covered, end.commentOffset);
  }

  #addListed(header: ZipHeader, shift: number): void {
    if (header.headerOffset + shift < this.#covered && ++this.#overlapping > MAX_OVERLAPPING_ENTRIES) return;
    const local = readLocalHeader(this.#bytes, header.headerOffset + shift);
    if (!local) {
      this.problems.add('its directory names entries that are not there');
      return;
    }
    this.#searchUpTo(local.headerOffset);
    const overlaps = local.headerOffset < this.#covered;
    if (overlaps) this.problems.add(OVERLAP);
    this.#add(header, local.end, true, overlaps);
    const hasSizes = (local.flags & DESCRIPTOR_FLAG) === 0 && local.compressedSize > 0;
    if (hasSizes && (local.compressedSize !== header.compressedSize || local.method !== header.method)) {
      this.#add(local, local.end, false, overlaps);
    }
  }

  /** Looks for local headers in bytes that the directory does not account for. */
  #searchUpTo(limit: number): void {
    if (limit <= this.#covered) return;
    const region = this.#bytes.subarray(0, limit);
    let at = region.indexOf(LOCAL_MAGIC, this.#covered);
    while (at >= 0 && this.entries.length < MAX_ENTRIES) {
      const local = readLocalHeader(region, at);
      if (local && isPlausible(region, local)) {
        this.#leave(at);
        const isStreamed = (local.flags & DESCRIPTOR_FLAG) !== 0 && local.compressedSize === 0;
        this.#add(isStreamed ? measureStreamed(region, local, limit) : local, local.end, false, false);
      }
      at = region.indexOf(LOCAL_MAGIC, Math.max(this.#covered, local?.end ?? at + LOCAL_MAGIC.length));
    }
    this.#leave(limit);
  }

  #leave(end: number): void {
    if (end <= this.#covered) return;
    this.unclaimed.push(this.#bytes.subarray(this.#covered, end));
    this.#covered = end;
  }

  #add(header: ZipHeader, start: number, isListed: boolean, overlaps: boolean): void {
    const { name, method, flags, time, aesField, crc, size, compressedSize } = header;
    const data = this.#bytes.subarray(start, start + compressedSize);
    const isTruncated = data.length < compressedSize;
    const isEncrypted = (flags & ENCRYPTED_FLAG) !== 0;
    this.entries.push({
      name,
      method,
      flags,
      time,
      aesField,
      crc,
      size,
      data,
      isTruncated,
      isEncrypted,
      isListed,
      overlaps,
    });
    this.#covered = Math.max(this.#covered, start + data.length);
  }
}

/** Never throws: what is wrong is in `problems`. Share the result with `item.parse(parseZip)`. */
export function parseZip({ bytes }: { readonly bytes: Buffer }): ZipArchive {
  const { entries, problems, unclaimed } = new ZipListing(bytes);
  return { entries, problems: [...problems], unclaimed };
}

export interface ZipEntryContent extends Unpacked {
  /** Bytes of the entry that lie past the end of its compressed stream. */
  readonly slack?: Buffer;
}

/** Unpacks a stored or deflated entry, to `maxBytes` at most. Never throws. */
export function readZipEntry(entry: ZipEntry, maxBytes: number): ZipEntryContent {
  const { data, method } = entry;
  if (entry.isEncrypted) return { bytes: Buffer.alloc(0), problem: 'encrypted' };
  if (data.length === 0 && entry.size === 0) return { bytes: data };
  if (method !== STORED && method !== DEFLATED) return { bytes: Buffer.alloc(0), problem: 'unsupported' };
  if (method === STORED && data.length > maxBytes) return { bytes: data.subarray(0, maxBytes), problem: 'too-large' };

  const { bytes, consumed, problem } =
    method === STORED ? { bytes: data, consumed: data.length } : inflate(data, maxBytes, entry.size);
  if (problem) return { bytes, problem };
  const slack = consumed < data.length ? data.subarray(consumed) : undefined;
  if (entry.isTruncated) return { bytes, slack, problem: 'truncated' };
  return { bytes, slack, problem: crc32(bytes) === entry.crc ? undefined : 'damaged' };
}
