// Whole files that lie inside others. Each is confirmed by its structure, so an ordinary binary yields nothing.
import { crc32 } from 'node:zlib';
import { inflate } from '../archive/inflate-member.js';
import { member, type Part, partsOf } from '../archive/part.js';
import { isTarHeader } from '../archive/tar-header.js';
import { DEFLATED, STORED } from '../archive/zip.js';
import {
  DESCRIPTOR_FLAG,
  END_MAGIC,
  isPlausible,
  readCentralHeader,
  readEnd,
  readLocalHeader,
} from '../archive/zip-records.js';
import { readGzipHeader } from '../unpack/gzip.js';
import { type Carved, type Carver, carvedName, type SearchBudget } from './carver.js';
import * as extents from './extents.js';

const TAR_MAGIC_OFFSET = 257;
const GZIP_RESERVED_FLAGS = 0xe0;
const MAX_GZIP_HEADER_BYTES = 4096;
/** What these take, counted in bytes searched. */
const FAILED_INFLATE_COST_BYTES = 1024 * 1024;
const HEADER_COST_FACTOR = 16;
/** How many end records of archives stored inside a zip file are passed over in search of its own. */
const MAX_INNER_ZIPS = 1000;
const ONENOTE_FILE_GUID = '\xe7\x16\xe3\xbd\x65\x26\x11\x45\xa4\xc4\x8d\x4d\x0b\x7a\x9e\xac';
const ONENOTE_FILE_HEADER_BYTES = 36;

function wholeFile(format: string, bytes: Buffer, start: number, end: number): Carved {
  return { format, start, end, parts: [member(carvedName(format, start), bytes.subarray(start, end))] };
}

const measured = (format: string, magic: string, measure: extents.Measure): Carver => ({
  magic,
  carve(bytes, at): Carved | undefined {
    const length = measure(bytes.subarray(at));
    return length === undefined ? undefined : wholeFile(format, bytes, at, at + length);
  },
});

/** For a format whose end has to be searched for. */
const searched = (format: string, magic: string, measure: extents.Measure): Carver => ({
  magic,
  carve(bytes, at, budget): Carved | undefined {
    const carved = measured(format, magic, measure).carve(bytes, at, budget);
    if (!carved) budget.waste(bytes.length - at);
    return carved;
  },
});

/** The end of the zip file whose directory lists the entry at `start` first. */
function zipEnd(bytes: Buffer, start: number): number | undefined {
  let at = bytes.indexOf(END_MAGIC, start);
  for (let passed = 0; at >= 0 && passed < MAX_INNER_ZIPS; passed++, at = bytes.indexOf(END_MAGIC, at + 1)) {
    const end = readEnd(bytes, at);
    const first = end && readCentralHeader(bytes, end.directoryOffset);
    if (end && first && first.headerOffset + end.shift <= start) return end.end;
  }
  return undefined;
}

function carveZip(bytes: Buffer, start: number, budget: SearchBudget): Carved | undefined {
  const header = readLocalHeader(bytes, start);
  if (!header) return undefined;
  budget.waste(HEADER_COST_FACTOR * (header.end - start));
  if (!isPlausible(bytes, header)) return undefined;
  const end = zipEnd(bytes, start);
  if (end !== undefined) return wholeFile('zip', bytes, start, end);

  budget.waste(bytes.length - start);
  // Without a directory, an entry counts only if it unpacks.
  const isStreamed = (header.flags & DESCRIPTOR_FLAG) !== 0;
  const data = bytes.subarray(header.end, isStreamed ? undefined : header.end + header.compressedSize);
  if (header.method !== STORED && header.method !== DEFLATED) return undefined;
  const entry =
    header.method === STORED
      ? { bytes: data, consumed: data.length }
      : inflate(data, budget.maxChildBytes, header.size);
  const isSound = isStreamed ? header.method === DEFLATED && !entry.problem : crc32(entry.bytes) === header.crc;
  if (entry.problem !== 'too-large' && (!isSound || entry.bytes.length === 0)) return undefined;
  return { format: 'zip', start, end: header.end + (isSound ? entry.consumed : 0), parts: partsOf(header.name, entry) };
}

function carveGzip(bytes: Buffer, start: number, budget: SearchBudget): Carved | undefined {
  if ((bytes[start + 3] ?? GZIP_RESERVED_FLAGS) & GZIP_RESERVED_FLAGS) return undefined;
  const header = readGzipHeader(bytes.subarray(start, start + MAX_GZIP_HEADER_BYTES), 0);
  const content = inflate(bytes.subarray(start + header.end), budget.maxChildBytes);
  if (content.problem) budget.waste(FAILED_INFLATE_COST_BYTES + content.bytes.length);
  const trailer = start + header.end + content.consumed;
  const isSound =
    !content.problem && trailer + 8 <= bytes.length && crc32(content.bytes) === bytes.readUInt32LE(trailer);
  if (content.problem !== 'too-large' && (!isSound || content.bytes.length === 0)) return undefined;
  const parts = partsOf(header.name || carvedName('gzip', start), content);
  return { format: 'gzip', start, end: isSound ? trailer + 8 : start + header.end, parts };
}

function carveTar(bytes: Buffer, magicAt: number): Carved | undefined {
  const start = magicAt - TAR_MAGIC_OFFSET;
  return start > 0 && isTarHeader(bytes, start) ? wholeFile('tar', bytes, start, bytes.length) : undefined;
}

function carveOneNoteFile(bytes: Buffer, at: number): Carved | undefined {
  const start = at + ONENOTE_FILE_HEADER_BYTES;
  const end = start <= bytes.length ? start + Number(bytes.readBigUInt64LE(at + 16)) : Number.NaN;
  return end > start && end <= bytes.length ? wholeFile('attachment', bytes, start, end) : undefined;
}

/** A web server runs the PHP in an image that it is tricked into including. */
export const PHP_CARVER: Carver = {
  magic: '<?php',
  carve(bytes, start): Carved | undefined {
    if (!/\s/.test(bytes.toString('latin1', start + 5, start + 6))) return undefined;
    const close = bytes.indexOf('?>', start);
    const end = close < 0 ? bytes.length : close + 2;
    const code: Part = {
      kind: 'member',
      name: `code-at-${start}.php`,
      bytes: bytes.subarray(start, end),
      role: 'code',
      type: 'php',
    };
    return { format: 'php', start, end, parts: [code] };
  },
};

export const PDF_CARVER = searched('pdf', '%PDF-', extents.measurePdf);

export const FILE_CARVERS: readonly Carver[] = [
  measured('pe', 'MZ', extents.measurePe),
  measured('elf', '\x7fELF', extents.measureElf),
  measured('7z', "7z\xbc\xaf'\x1c", extents.measure7z),
  measured('rar', 'Rar!\x1a\x07', extents.measureRar),
  measured('cab', 'MSCF\0\0\0\0', extents.measureCab),
  searched('xz', '\xfd7zXZ\0', extents.measureXz),
  measured('ole', '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1', extents.measureOle),
  { magic: 'PK\x03\x04', carve: carveZip },
  { magic: '\x1f\x8b\x08', carve: carveGzip },
  { magic: 'ustar', carve: carveTar },
  { magic: ONENOTE_FILE_GUID, carve: carveOneNoteFile },
];
