// The dynamic segment is a list of (tag, value) words that locates the libraries and symbols which the loader uses.
import { readCString } from '../binary/c-string.js';
import type { ElfReader } from './elf-reader.js';
import { type ElfSection, SEGMENT, type SegmentHeader } from './layout.js';

const MAX_DYNAMIC_ENTRIES = 4096;
const MAX_SYMBOLS = 100_000;
const MAX_NAME_CHARACTERS = 256;
const TAG = { end: 0, needed: 1, strings: 5, symbols: 6, stringsSize: 10 };
/** The tags that give the address of hashes, strings, relocations or symbol versions. */
const TABLE_TAGS: ReadonlySet<number> = new Set([4, 5, 7, 17, 23, 0x6ffffef5, 0x6ffffff0, 0x6ffffffc, 0x6ffffffe]);
const SYMBOL_TABLE = 2;
const DYNAMIC_SYMBOL_TABLE = 11;

export interface Linkage {
  readonly libraries: string[];
  readonly imports: string[];
}

interface SymbolTable {
  readonly start: number;
  readonly end: number;
  readonly strings: Buffer;
}

const symbolBytes = (reader: ElfReader): number => (reader.is64Bit ? 24 : 16);

function readUndefinedSymbols(reader: ElfReader, { start, end, strings }: SymbolTable): string[] {
  const step = symbolBytes(reader);
  const sectionField = reader.is64Bit ? 6 : 14;
  const limit = Math.min(end, reader.bytes.length, start + MAX_SYMBOLS * step);
  const names: string[] = [];
  for (let at = start + step; at + step <= limit; at += step) {
    const nameOffset = reader.u32(at);
    if (nameOffset >= strings.length) break;
    if (nameOffset !== 0 && reader.u16(at + sectionField) === 0) {
      names.push(readCString(strings, nameOffset, MAX_NAME_CHARACTERS));
    }
  }
  return names;
}

function readDynamicEntries(reader: ElfReader, dynamic: SegmentHeader): [tag: number, value: number][] {
  const entries: [number, number][] = [];
  const step = reader.wordBytes * 2;
  for (let at = 0; at + step <= dynamic.fileSize && entries.length < MAX_DYNAMIC_ENTRIES; at += step) {
    const tag = reader.word(dynamic.offset + at);
    if (tag === TAG.end) break;
    entries.push([tag, reader.word(dynamic.offset + at + reader.wordBytes)]);
  }
  return entries;
}

function readDynamicLinkage(reader: ElfReader, segments: readonly SegmentHeader[], dynamic: SegmentHeader): Linkage {
  const entries = readDynamicEntries(reader, dynamic);
  const values = new Map(entries);
  const offsetOf = (address = -1): number | undefined => {
    const segment = segments.find(
      (one) => one.type === SEGMENT.load && address >= one.address && address < one.address + one.fileSize,
    );
    return segment && address - segment.address + segment.offset;
  };
  const stringsStart = offsetOf(values.get(TAG.strings));
  if (stringsStart === undefined) return { libraries: [], imports: [] };
  const strings = reader.bytes.subarray(stringsStart).subarray(0, values.get(TAG.stringsSize));
  const needed = entries.filter(([tag]) => tag === TAG.needed);
  const libraries = needed.map(([, offset]) => readCString(strings, offset, MAX_NAME_CHARACTERS));

  const address = values.get(TAG.symbols);
  const start = offsetOf(address);
  if (address === undefined || start === undefined) return { libraries, imports: [] };
  // Nothing states the table's length, so it is taken to end where the next of the loader's tables begins.
  const later = entries.filter(([tag, value]) => TABLE_TAGS.has(tag) && value > address).map(([, value]) => value);
  const end = start + Math.min(...later) - address;
  return { libraries, imports: readUndefinedSymbols(reader, { start, end, strings }) };
}

/** For a file that is not loaded as it is: an object file or a kernel module. */
function readStaticLinkage(reader: ElfReader, sections: readonly ElfSection[]): Linkage {
  const table = sections.find(({ type }) => type === SYMBOL_TABLE || type === DYNAMIC_SYMBOL_TABLE);
  const names = table && sections[table.link];
  if (!table || !names) return { libraries: [], imports: [] };
  const strings = reader.bytes.subarray(names.offset, names.offset + names.fileSize);
  const end = table.offset + table.fileSize;
  return { libraries: [], imports: readUndefinedSymbols(reader, { start: table.offset, end, strings }) };
}

export function readLinkage(
  reader: ElfReader,
  segments: readonly SegmentHeader[],
  sections: readonly ElfSection[],
): Linkage {
  const dynamic = segments.find(({ type }) => type === SEGMENT.dynamic);
  return dynamic ? readDynamicLinkage(reader, segments, dynamic) : readStaticLinkage(reader, sections);
}
