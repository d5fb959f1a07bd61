// Base relocations are blocks of: page address | block size | 2-byte entries.
import { DIRECTORY } from './headers.js';
import type { PeImage } from './image.js';

const BLOCK_HEADER_BYTES = 8;
/** One a page of a 1 GB image. */
const MAX_BLOCKS = 262_144;

/** Scratch space for `hasRepeats`, all zeros between calls. */
const seen = new Uint8Array(65_536);

function hasRepeats(entries: Buffer): boolean {
  const entryAt = (at: number): number => (entries[at] as number) | ((entries[at + 1] as number) << 8);
  let end = 0;
  for (; end + 2 <= entries.length && seen[entryAt(end)] === 0; end += 2) seen[entryAt(end)] = 1;
  for (let at = 0; at < end; at += 2) seen[entryAt(at)] = 0;
  return end + 2 <= entries.length;
}

/** Checks the base relocations, and says whether at least one block is sound. */
export function checkRelocations(image: PeImage): boolean {
  const directory = image.directory(DIRECTORY.relocations);
  if (!directory) return false;
  const { sizeOfImage } = image.headers;
  const end = directory.address + Math.min(directory.size, image.bytes.length);
  let blocks = 0;
  for (let address = directory.address; address < end && blocks < MAX_BLOCKS; blocks++) {
    const header = image.structure(address, BLOCK_HEADER_BYTES, 'relocations-unreadable');
    if (!header) break;
    const outside = header.readUInt32LE(0) > sizeOfImage;
    const size = header.readUInt32LE(4);
    if (outside || size > sizeOfImage) {
      image.defects.add(outside ? 'relocation-outside-image' : 'relocation-block-huge');
      break;
    }
    if (size === 0) return true;
    const entries = image.read(address + BLOCK_HEADER_BYTES, Math.max(0, size - BLOCK_HEADER_BYTES));
    if (entries && hasRepeats(entries)) image.defects.add('relocation-repeated');
    address += size;
  }
  return blocks > 0;
}

/** Whether the load configuration names a table of relocations that the system applies at run time. */
export function hasDynamicRelocations(image: PeImage): boolean {
  const directory = image.directory(DIRECTORY.loadConfig);
  const field = image.headers.is64Bit ? 224 : 136;
  const config = directory && image.read(directory.address, field + 6);
  if (config?.length !== field + 6 || config.readUInt32LE(0) < field + 6) return false;
  const offset = config.readUInt32LE(field);
  const section = image.sections[config.readUInt16LE(field + 4) - 1];
  const table = offset !== 0 && section ? image.read(section.virtualAddress + offset, 8) : undefined;
  return table?.length === 8 && table.readUInt32LE(0) === 1 && table.readUInt32LE(4) > 0;
}
