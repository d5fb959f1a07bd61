// The loader reads only the segments. Sections are for linkers and debuggers, and may be missing or false.
import { readCString } from '../binary/c-string.js';
import type { ElfReader } from './elf-reader.js';

const MAX_SEGMENTS = 1024;
const MAX_SECTIONS = 65_536;
const MAX_NAME_CHARACTERS = 256;
const NO_BITS = 8;
const EXTENDED_INDEX = 0xffff;

export const SEGMENT = { load: 1, dynamic: 2, interpreter: 3, stack: 0x6474e551 } as const;

export interface SegmentHeader {
  readonly type: number;
  readonly offset: number;
  readonly fileSize: number;
  readonly address: number;
  readonly memorySize: number;
  readonly executable: boolean;
  readonly writable: boolean;
}

export interface ElfSegment extends SegmentHeader {
  /** In bits a byte. */
  readonly entropy: number;
}

export interface ElfSection {
  readonly name: string;
  readonly type: number;
  readonly offset: number;
  /** Zero for a section that takes no room in the file. */
  readonly fileSize: number;
  /** The index of a related section, such as a symbol table's names. */
  readonly link: number;
  readonly executable: boolean;
  readonly writable: boolean;
}

export interface Table<Entry> {
  readonly entries: Entry[];
  /** Where the table ends in the file. */
  readonly end: number;
  /** False when the table is announced but cannot be read. */
  readonly sound: boolean;
}

/** Where the header's six 16-bit sizes and counts begin. */
const countsOffset = (reader: ElfReader): number => 28 + reader.wordBytes * 3;

export function readSegments(reader: ElfReader): Table<SegmentHeader> {
  const { wordBytes, is64Bit } = reader;
  const start = reader.word(24 + wordBytes);
  const entryBytes = is64Bit ? 56 : 32;
  const count = reader.u16(countsOffset(reader) + 4);
  const end = start + count * entryBytes;
  if (count === 0) return { entries: [], end: 0, sound: true };
  if (count > MAX_SEGMENTS || end > reader.bytes.length) return { entries: [], end: 0, sound: false };
  const entries = Array.from({ length: count }, (_, index): SegmentHeader => {
    const at = start + index * entryBytes;
    const flags = reader.u32(at + (is64Bit ? 4 : 24));
    return {
      type: reader.u32(at),
      offset: reader.word(at + wordBytes),
      fileSize: reader.word(at + wordBytes * 4),
      address: reader.word(at + wordBytes * 2),
      memorySize: reader.word(at + wordBytes * 5),
      executable: (flags & 1) !== 0,
      writable: (flags & 2) !== 0,
    };
  });
  return { entries, end, sound: true };
}

export function readSections(reader: ElfReader): Table<ElfSection> {
  const { bytes, wordBytes } = reader;
  const start = reader.word(24 + wordBytes * 2);
  if (start === 0) return { entries: [], end: 0, sound: true };
  const entryBytes = 16 + wordBytes * 6;
  const offsetField = 8 + wordBytes * 2;
  const sizeField = offsetField + wordBytes;
  const linkField = sizeField + wordBytes;
  // A count or an index too large for the header is kept in the first section.
  const count = reader.u16(countsOffset(reader) + 8) || reader.word(start + sizeField);
  const statedIndex = reader.u16(countsOffset(reader) + 10);
  const namesIndex = statedIndex === EXTENDED_INDEX ? reader.u32(start + linkField) : statedIndex;
  const end = start + count * entryBytes;
  if (end > bytes.length || reader.u16(countsOffset(reader) + 6) !== entryBytes) {
    return { entries: [], end: 0, sound: false };
  }
  const names = reader.word(start + namesIndex * entryBytes + offsetField);
  const entries = Array.from({ length: Math.min(count, MAX_SECTIONS) }, (_, index): ElfSection => {
    const at = start + index * entryBytes;
    const type = reader.u32(at + 4);
    const flags = reader.word(at + 8) % 8;
    return {
      name: names === 0 ? '' : readCString(bytes, names + reader.u32(at), MAX_NAME_CHARACTERS),
      type,
      offset: reader.word(at + offsetField),
      fileSize: type === NO_BITS || index === 0 ? 0 : reader.word(at + sizeField),
      link: reader.u32(at + linkField),
      executable: (flags & 4) !== 0,
      writable: (flags & 1) !== 0,
    };
  });
  return { entries, end, sound: true };
}
