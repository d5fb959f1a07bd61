// A .cdb signature describes an entry of an archive or a mail:
//
//   name:container type:container size:name pattern:packed size:size:encrypted:position:CRC:unused[:level[:level]]
//
// Any field may be *. A number may be a range, `low-high`, in which a high of 0 sets no limit.
import type { ListedEntry } from '#formats';
import { isForThisLevel, NOT_UNDERSTOOD, OTHER_LEVEL } from '../levels.js';
import { compileNamePattern } from './name-pattern.js';

const FIELDS = 10;
const RANGE = /^(\d{1,15})(?:-(\d{1,15}))?$/;

type Range = readonly [low: number, high: number];

export interface Entry extends Omit<ListedEntry, 'isFolder'> {
  readonly position: number;
}

export interface MetadataSignature {
  readonly name: string;
  fitsContainer(types: readonly string[], size: number): boolean;
  fitsEntry(entry: Entry): boolean;
}

function parseRange(field: string): Range | undefined {
  if (field === '*') return [0, Infinity];
  const [, low, high = low] = RANGE.exec(field) ?? [];
  if (low === undefined) return undefined;
  return [Number(low), Number(high) === 0 && Number(low) > 0 ? Infinity : Number(high)];
}

const holds = ([low, high]: Range, value: number): boolean => value >= low && value <= high;

/** A string is the reason to skip it. */
export function parseMetadataSignature(line: string): MetadataSignature | string {
  const fields = line.split(':');
  const [name = '', type = '', , pattern = '', , , encrypted = '', , crc = '', , ...levels] = fields;
  const [containerSize, packedSize, size, position] = [2, 4, 5, 7].map((at) => parseRange(fields[at] ?? ''));
  const isWellFormed =
    fields.length >= FIELDS &&
    name !== '' &&
    /^(?:\*|CL_TYPE_\w+)$/.test(type) &&
    /^[*01]$/.test(encrypted) &&
    /^(?:\*|[\da-f]{0,8})$/i.test(crc) &&
    /^\d*(?::\d*)?$/.test(levels.join(':'));
  if (!isWellFormed || !containerSize || !packedSize || !size || !position) return NOT_UNDERSTOOD;
  if (!isForThisLevel(...levels)) return OTHER_LEVEL;
  const fitsName = pattern === '*' ? () => true : compileNamePattern(pattern);
  if (!fitsName) return NOT_UNDERSTOOD;
  const checksum = Number.parseInt(crc, 16) || undefined;
  return {
    name,
    fitsContainer: (types, bytes) => ['*', 'CL_TYPE_ANY', ...types].includes(type) && holds(containerSize, bytes),
    fitsEntry: (entry) =>
      holds(packedSize, entry.packedSize) &&
      holds(size, entry.size) &&
      holds(position, entry.position) &&
      (encrypted === '*' || entry.isEncrypted === (encrypted === '1')) &&
      (checksum === undefined || entry.crc === checksum) &&
      fitsName(entry.name),
  };
}
