// Where a file ends by its own account. Each function gets the bytes from the file's start onwards, and answers
// undefined when they are not such a file, or not all of one.
import { crc32 } from 'node:zlib';
import { statedReader } from '../elf/elf-reader.js';
import { hasMagic } from '../file-type/signatures.js';

export type Measure = (bytes: Buffer) => number | undefined;

const MAX_PE_SECTIONS = 256;
const MAX_PE_HEADER_OFFSET = 64 * 1024;
const MAX_ELF_SECTIONS = 0xff00;
const ELF_SECTION_WITHOUT_DATA = 8;
const OLE_FREE_SECTOR = 0xffffffff;
const OLE_HEADER_TABLE_SECTORS = 109;

const within = (bytes: Buffer, end: number): number | undefined => (end <= bytes.length ? end : undefined);

export interface PeExtent {
  readonly sectionsEnd: number;
  /** Where the Authenticode signature starts and ends; both 0 without one. */
  readonly signature: readonly [number, number];
}

export function peExtent(bytes: Buffer): PeExtent | undefined {
  const header = bytes.length >= 64 ? bytes.readUInt32LE(0x3c) : Number.NaN;
  if (!(header <= MAX_PE_HEADER_OFFSET) || !hasMagic(bytes, 'PE\0\0', header)) return undefined;
  if (header + 26 > bytes.length) return undefined;
  const count = bytes.readUInt16LE(header + 6);
  const table = header + 24 + bytes.readUInt16LE(header + 20);
  let sectionsEnd = table + 40 * count;
  if (count === 0 || count > MAX_PE_SECTIONS || sectionsEnd > bytes.length) return undefined;
  for (let at = table; at < table + 40 * count; at += 40) {
    const size = bytes.readUInt32LE(at + 16);
    if (size > 0) sectionsEnd = Math.max(sectionsEnd, bytes.readUInt32LE(at + 20) + size);
  }
  const entry = header + (bytes.readUInt16LE(header + 24) === 0x20b ? 168 : 152);
  const start = entry + 8 <= table ? bytes.readUInt32LE(entry) : 0;
  const end = start >= sectionsEnd ? start + bytes.readUInt32LE(entry + 4) : 0;
  return { sectionsEnd, signature: end > start && end <= bytes.length ? [start, end] : [0, 0] };
}

export const measurePe: Measure = (bytes) => {
  const extent = peExtent(bytes);
  return extent && within(bytes, Math.max(extent.sectionsEnd, extent.signature[1]));
};

export const measureElf: Measure = (bytes) => {
  const reader = bytes.length >= 64 && bytes[6] === 1 ? statedReader(bytes) : undefined;
  if (!reader) return undefined;
  const width = reader.wordBytes;
  const counts = 28 + 3 * width;
  const segments = { start: reader.word(24 + width), entryBytes: 8 + 6 * width, count: reader.u16(counts + 4) };
  const sections = { start: reader.word(24 + 2 * width), entryBytes: 16 + 6 * width, count: reader.u16(counts + 8) };
  const endOf = (table: typeof segments): number =>
    table.count > 0 ? table.start + table.entryBytes * table.count : 0;
  let end = Math.max(endOf(segments), endOf(sections));
  if (reader.u16(counts) !== counts + 12 || end === 0 || end > bytes.length || sections.count > MAX_ELF_SECTIONS) {
    return undefined;
  }
  for (let at = segments.start; at < endOf(segments); at += segments.entryBytes) {
    end = Math.max(end, reader.word(at + width) + reader.word(at + 4 * width));
  }
  for (let at = sections.start; at < endOf(sections); at += sections.entryBytes) {
    if (reader.u32(at + 4) === ELF_SECTION_WITHOUT_DATA) continue;
    end = Math.max(end, reader.word(at + 8 + 2 * width) + reader.word(at + 8 + 3 * width));
  }
  return within(bytes, end);
};

/** The start header has a checksum, so a cut archive is still known for one. */
export const measure7z: Measure = (bytes) => {
  if (bytes.length < 32 || crc32(bytes.subarray(12, 32)) !== bytes.readUInt32LE(8)) return undefined;
  return Math.min(bytes.length, 32 + Number(bytes.readBigUInt64LE(12) + bytes.readBigUInt64LE(20)));
};

/** Only confirms the first header: the unpacker finds the end, and hands back what follows it. */
export const measureRar: Measure = (bytes) => {
  if (bytes.length < 20) return undefined;
  const isSound =
    bytes[6] === 0
      ? bytes[9] === 0x73 && (crc32(bytes.subarray(9, 7 + (bytes[12] as number))) & 0xffff) === bytes.readUInt16LE(7)
      : crc32(bytes.subarray(12, 13 + (bytes[12] as number))) === bytes.readUInt32LE(8);
  return isSound ? bytes.length : undefined;
};

export const measureCab: Measure = (bytes) => {
  if (bytes.length < 44 || !hasMagic(bytes, '\x03\x01', 24) || bytes.readUInt16LE(28) === 0) return undefined;
  const size = bytes.readUInt32LE(8);
  return bytes.readUInt32LE(16) < size ? within(bytes, size) : undefined;
};

export const measureXz: Measure = (bytes) => {
  if (bytes.length < 32 || crc32(bytes.subarray(6, 8)) !== bytes.readUInt32LE(8)) return undefined;
  const footer = Buffer.concat([bytes.subarray(6, 8), Buffer.from('YZ')]);
  for (let at = bytes.indexOf(footer, 20); at >= 0; at = bytes.indexOf(footer, at + 1)) {
    if (crc32(bytes.subarray(at - 4, at + 2)) === bytes.readUInt32LE(at - 8)) return at + footer.length;
  }
  return undefined;
};

/** A compound file ends with the last sector that its allocation table has in use. */
export const measureOle: Measure = (bytes) => {
  if (bytes.length < 1536 || !hasMagic(bytes, '\xfe\xff', 28) || bytes[32] !== 6) return undefined;
  const sectorBytes = bytes[30] === 12 ? 4096 : 512;
  const tableSectors = bytes.readUInt32LE(44);
  if (tableSectors === 0) return undefined;
  const perSector = sectorBytes / 4;
  if (tableSectors > OLE_HEADER_TABLE_SECTORS) {
    const most = (1 + tableSectors * perSector) * sectorBytes;
    return most - perSector * sectorBytes <= bytes.length ? Math.min(most, bytes.length) : undefined;
  }
  const lastTable = (bytes.readUInt32LE(72 + 4 * tableSectors) + 1) * sectorBytes;
  if (lastTable + sectorBytes > bytes.length) return undefined;
  let used = perSector;
  while (used > 0 && bytes.readUInt32LE(lastTable + 4 * (used - 1)) === OLE_FREE_SECTOR) used--;
  const end = (1 + (tableSectors - 1) * perSector + used) * sectorBytes;
  return within(bytes, Math.max(end, lastTable + sectorBytes));
};

export const measurePdf: Measure = (bytes) => {
  if (!/^%PDF-\d\.\d[ \t]*[\r\n]/.test(bytes.toString('latin1', 0, 16))) return undefined;
  if (!/(^|[\r\n])\d+ \d+ obj/.test(bytes.toString('latin1', 0, 1024))) return undefined;
  const pdf = bytes.subarray(0, bytes.lastIndexOf('%%EOF') + '%%EOF\n'.length);
  return pdf.includes('/Root') && pdf.includes('endobj') ? pdf.length : undefined;
};
