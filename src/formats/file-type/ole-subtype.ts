// Tells compound files apart by the root's class and its direct children; embedded documents lie deeper.
import type { TypeId } from './types.js';

const ENTRY_BYTES = 128;
const HEADER_FAT_SECTORS = 109;
const MAX_DIRECTORY_SECTORS = 16_384;
const MAX_ROOT_CHILDREN = 4096;
/** The class ids of installer databases, patches and transforms differ in their first byte only. */
const INSTALLER_CLASS = /^8[246]100c0000000000c000000000000046$/;

const BY_STREAM: readonly (readonly [string, TypeId])[] = [
  ['worddocument', 'doc'],
  ['powerpoint document', 'ppt'],
  ['workbook', 'xls'],
  ['book', 'xls'],
  ['__properties_version1.0', 'msg'],
];

function directorySectors(bytes: Buffer, sectorBytes: number): number[] {
  const word = (at: number): number => (at + 4 <= bytes.length ? bytes.readUInt32LE(at) : 0xffffffff);
  const startOf = (sector: number): number => (sector + 1) * sectorBytes;
  const perSector = sectorBytes / 4;
  const fatSectors = Array.from({ length: HEADER_FAT_SECTORS }, (_, index) => word(76 + 4 * index));
  const mostFatSectors = bytes.length / sectorBytes / perSector + 1;
  for (let list = word(68); startOf(list) < bytes.length && fatSectors.length < mostFatSectors; ) {
    for (let index = 0; index < perSector - 1; index++) fatSectors.push(word(startOf(list) + 4 * index));
    list = word(startOf(list) + sectorBytes - 4);
  }

  const starts: number[] = [];
  for (let sector = word(48); startOf(sector) < bytes.length && starts.length < MAX_DIRECTORY_SECTORS; ) {
    starts.push(startOf(sector));
    const fat = fatSectors[Math.floor(sector / perSector)] ?? 0xffffffff;
    sector = word(startOf(fat) + 4 * (sector % perSector));
  }
  return starts;
}

export function oleSubtype(bytes: Buffer): TypeId {
  if (bytes.length < 512) return 'ole';
  const sectorBytes = bytes.readUInt16LE(30) === 12 ? 4096 : 512;
  const sectors = directorySectors(bytes, sectorBytes);
  const entryAt = (id: number): Buffer | undefined => {
    const offset = id * ENTRY_BYTES;
    const start = (sectors[Math.floor(offset / sectorBytes)] ?? bytes.length) + (offset % sectorBytes);
    return start + ENTRY_BYTES <= bytes.length ? bytes.subarray(start, start + ENTRY_BYTES) : undefined;
  };

  const root = entryAt(0);
  if (!root) return 'ole';
  const names = new Set<string>();
  const ids = new Set([root.readUInt32LE(76)]);
  for (const id of ids) {
    const entry = entryAt(id);
    if (!entry) continue;
    names.add(entry.toString('utf-16le', 0, Math.min(64, entry.readUInt16LE(64)) - 2).toLowerCase());
    if (ids.size < MAX_ROOT_CHILDREN) ids.add(entry.readUInt32LE(68)).add(entry.readUInt32LE(72));
  }
  const byStream = BY_STREAM.find(([stream]) => names.has(stream));
  return byStream?.[1] ?? (INSTALLER_CLASS.test(root.toString('hex', 80, 96)) ? 'msi' : 'ole');
}
