// The records of a zip file:
//   [local header, data, descriptor?]...  [central header]...  [zip64 end record, locator]?  end record, comment
import { crc32 } from 'node:zlib';
import { decodeName } from './member-name.js';

export const LOCAL_HEADER = 0x04034b50;
export const CENTRAL_HEADER = 0x02014b50;
export const END_RECORD = 0x06054b50;
export const LOCAL_MAGIC = Buffer.from('PK\x03\x04', 'latin1');
export const END_MAGIC = Buffer.from('PK\x05\x06', 'latin1');
const DESCRIPTOR = 0x08074b50;
const ZIP64_LOCATOR = 0x07064b50;
const ZIP64_END_MAGIC = Buffer.from('PK\x06\x06', 'latin1');

export const LOCAL_HEADER_BYTES = 30;
export const CENTRAL_HEADER_BYTES = 46;
export const END_RECORD_BYTES = 22;
const LOCATOR_BYTES = 20;
const ZIP64_END_BYTES = 56;
const MAX_ZIP64_END_BYTES = 1024;

const IN_ZIP64 = 0xffffffff;
const ZIP64_FIELD = 0x0001;
const UNICODE_PATH_FIELD = 0x7075;
const AES_FIELD = 0x9901;
const AES_FIELD_BYTES = 11;
export const ENCRYPTED_FLAG = 0x01;
export const DESCRIPTOR_FLAG = 0x08;

export interface ZipHeader {
  name: string;
  flags: number;
  method: number;
  /** As DOS writes it. */
  time: number;
  /** The extra field that says how an entry is encrypted with AES, with its id and length. */
  aesField?: Buffer;
  crc: number;
  compressedSize: number;
  size: number;
  /** Where the local header lies; in a central header, as stated. */
  headerOffset: number;
  /** Where this header ends. */
  end: number;
}

export interface ZipEnd {
  readonly directoryOffset: number;
  /** What to add to stated offsets: data was put before the archive, or taken away. */
  readonly shift: number;
  readonly entryCount: number;
  readonly isSplit: boolean;
  readonly commentOffset: number;
  /** Where the comment ends. */
  readonly end: number;
}

const wordAt = (bytes: Buffer, at: number): number => (at >= 0 && at + 4 <= bytes.length ? bytes.readUInt32LE(at) : -1);
const longAt = (bytes: Buffer, at: number): number => bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

function applyExtraFields(header: ZipHeader, extra: Buffer, rawName: Buffer): void {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    const id = extra.readUInt16LE(at);
    if (id === AES_FIELD) header.aesField = extra.subarray(at, at + AES_FIELD_BYTES);
    if (id !== ZIP64_FIELD && id !== UNICODE_PATH_FIELD) continue;
    const field = extra.subarray(at + 4, at + 4 + extra.readUInt16LE(at + 2));
    if (id === UNICODE_PATH_FIELD) {
      if (field.length > 5 && field.readUInt32LE(1) === crc32(rawName)) header.name = field.toString('utf-8', 5);
      continue;
    }
    let next = 0;
    for (const key of ['size', 'compressedSize', 'headerOffset'] as const) {
      if (header[key] !== IN_ZIP64 || next + 8 > field.length) continue;
      header[key] = longAt(field, next);
      next += 8;
    }
  }
}

/** Both kinds of header share the fields from the flags to the length of the extra data. */
function readHeader(bytes: Buffer, fields: number, nameStart: number, headerOffset: number): ZipHeader | undefined {
  const extraStart = nameStart + bytes.readUInt16LE(fields + 20);
  const end = extraStart + bytes.readUInt16LE(fields + 22);
  if (end > bytes.length) return undefined;
  const rawName = bytes.subarray(nameStart, extraStart);
  const header = {
    name: decodeName(rawName),
    flags: bytes.readUInt16LE(fields),
    method: bytes.readUInt16LE(fields + 2),
    time: bytes.readUInt16LE(fields + 4),
    crc: bytes.readUInt32LE(fields + 8),
    compressedSize: bytes.readUInt32LE(fields + 12),
    size: bytes.readUInt32LE(fields + 16),
    headerOffset,
    end,
  };
  if (end > extraStart) applyExtraFields(header, bytes.subarray(extraStart, end), rawName);
  header.name = header.name.replaceAll('\\', '/');
  return header;
}

export function readLocalHeader(bytes: Buffer, at: number): ZipHeader | undefined {
  if (wordAt(bytes, at) !== LOCAL_HEADER || at + LOCAL_HEADER_BYTES > bytes.length) return undefined;
  return readHeader(bytes, at + 6, at + LOCAL_HEADER_BYTES, at);
}

export function readCentralHeader(bytes: Buffer, at: number): ZipHeader | undefined {
  if (wordAt(bytes, at) !== CENTRAL_HEADER || at + CENTRAL_HEADER_BYTES > bytes.length) return undefined;
  const header = readHeader(bytes, at + 8, at + CENTRAL_HEADER_BYTES, bytes.readUInt32LE(at + 42));
  if (header) header.end += bytes.readUInt16LE(at + 32);
  return header;
}

/** Whether a local header that no directory vouches for is more than four bytes of chance. */
export function isPlausible(bytes: Buffer, header: ZipHeader): boolean {
  const version = bytes[header.headerOffset + 4] as number;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a name does not hold
  return version <= 63 && header.method <= 99 && /^[^\x00-\x1f]+$/.test(header.name);
}

/** Fills in the sizes of a streamed entry from the descriptor that follows its data; without one it runs to `limit`. */
export function measureStreamed(bytes: Buffer, header: ZipHeader, limit: number): ZipHeader {
  const data = bytes.subarray(header.end, limit);
  for (let at = data.indexOf('PK'); at >= 0; at = data.indexOf('PK', at + 2)) {
    const signature = wordAt(data, at);
    const isNextHeader = signature === LOCAL_HEADER || signature === CENTRAL_HEADER;
    if (signature !== DESCRIPTOR && !isNextHeader) continue;
    const [compressedSize, fields] = isNextHeader ? [at - 12, at - 12] : [at, at + 4];
    if (fields < 0 || wordAt(data, fields + 4) !== compressedSize) continue;
    const size = wordAt(data, fields + 8) || wordAt(data, fields + 12);
    return { ...header, crc: wordAt(data, fields), compressedSize, size: compressedSize > 2 ? Math.max(0, size) : 0 };
  }
  return { ...header, compressedSize: data.length };
}

function zip64EndBefore(bytes: Buffer, at: number): number | undefined {
  const locator = at - LOCATOR_BYTES;
  if (wordAt(bytes, locator) !== ZIP64_LOCATOR || locator < ZIP64_END_BYTES) return undefined;
  const from = Math.max(0, locator - MAX_ZIP64_END_BYTES);
  const found = bytes.subarray(from, locator - ZIP64_END_BYTES + 4).lastIndexOf(ZIP64_END_MAGIC);
  return found < 0 ? undefined : from + found;
}

/** The end record at `at`, if a directory lies where it says. */
export function readEnd(bytes: Buffer, at: number): ZipEnd | undefined {
  if (at + END_RECORD_BYTES > bytes.length) return undefined;
  const wide = zip64EndBefore(bytes, at);
  const entryCount = wide === undefined ? bytes.readUInt16LE(at + 10) : longAt(bytes, wide + 32);
  const directoryBytes = wide === undefined ? bytes.readUInt32LE(at + 12) : longAt(bytes, wide + 40);
  const statedOffset = wide === undefined ? bytes.readUInt32LE(at + 16) : longAt(bytes, wide + 48);
  const disk = wide === undefined ? bytes.readUInt16LE(at + 4) : bytes.readUInt32LE(wide + 16);

  const isEmpty = directoryBytes === 0 && entryCount === 0;
  const directoryOffset = [(wide ?? at) - directoryBytes, statedOffset].find(
    (offset) => isEmpty || (offset < at && wordAt(bytes, offset) === CENTRAL_HEADER),
  );
  if (directoryOffset === undefined) return undefined;
  const commentOffset = at + END_RECORD_BYTES;
  const end = Math.min(bytes.length, commentOffset + bytes.readUInt16LE(at + 20));
  return { directoryOffset, shift: directoryOffset - statedOffset, entryCount, isSplit: disk > 0, commentOffset, end };
}
