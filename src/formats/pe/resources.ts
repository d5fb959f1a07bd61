// A tree (type, name, language) of 16-byte directories, each followed by 8-byte entries. An entry's top bit says whether
// it points to another directory or to a 16-byte leaf with the data's address and size.
import { DIRECTORY } from './headers.js';
import type { PeImage } from './image.js';

const MAX_DEPTH = 32;
const MAX_ENTRIES_A_DIRECTORY = 4096;
const MAX_ENTRIES = 32_768;
const TOP_BIT = 0x8000_0000;
const VERSION_TYPE = 16;
const VERSION_KEY = Buffer.from('VS_VERSION_INFO\0', 'utf16le');

export interface PeResource {
  /** Undefined for a type that has a name instead of a number. */
  readonly type: number | undefined;
  readonly offset: number;
  readonly size: number;
}

class ResourceReader {
  readonly resources: PeResource[] = [];
  readonly #image: PeImage;
  readonly #root: number;
  #entryCount = 0;
  #dataBytes = 0;

  constructor(image: PeImage, root: number) {
    this.#image = image;
    this.#root = root;
  }

  /** False when the directory is broken, which also ends the one above it. */
  readDirectory(address: number, type: number | undefined, ancestors: readonly number[]): boolean {
    const count = this.#countEntries(address, ancestors.length);
    if (count === undefined) return false;
    const path = [...ancestors, address];
    for (let index = 0; index < count; index++) {
      if (this.#dataBytes > this.#image.bytes.length) this.#image.defects.add('resources-overlap');
      const entry = this.#image.structure(address + 16 + index * 8, 8, 'resource-entry-unreadable');
      if (!entry) this.#image.defects.add('resource-entry-unreadable');
      if (!entry || !this.#readEntry(entry, type, path)) break;
    }
    return true;
  }

  #countEntries(address: number, depth: number): number | undefined {
    const { defects } = this.#image;
    const header = this.#image.structure(address, 16, 'resource-directory-unreadable');
    if (!header) {
      if (this.#image.read(address, 0)) defects.add('resource-directory-cut');
      return undefined;
    }
    const count = header.readUInt16LE(12) + header.readUInt16LE(14);
    if (depth > MAX_DEPTH) defects.add('resources-too-deep');
    else if (count > MAX_ENTRIES_A_DIRECTORY) defects.add('resource-directory-too-long');
    else if (this.#entryCount + count > MAX_ENTRIES) defects.add('too-many-resources');
    else {
      this.#entryCount += count;
      return count;
    }
    return undefined;
  }

  #readEntry(entry: Buffer, parentType: number | undefined, path: readonly number[]): boolean {
    const id = entry.readUInt32LE(0);
    const pointer = entry.readUInt32LE(4);
    const type = path.length === 1 && id < TOP_BIT ? id : parentType;
    const target = this.#root + (pointer % TOP_BIT);
    if (pointer >= TOP_BIT) return !path.includes(target) && this.readDirectory(target, type, path);

    const leaf = this.#image.structure(target, 16, 'resource-data-unreadable');
    if (!leaf) return false;
    const offset = this.#image.offsetOf(leaf.readUInt32LE(0));
    const size = leaf.readUInt32LE(4);
    this.#dataBytes += size;
    if (type === VERSION_TYPE) this.#checkVersionInfo(offset);
    if (offset !== undefined) this.resources.push({ type, offset, size });
    return true;
  }

  #checkVersionInfo(offset: number | undefined): void {
    const { bytes, defects } = this.#image;
    if (offset === undefined) defects.add('version-info-unreadable');
    else if (offset + 6 > bytes.length) defects.add('cut-structure');
    else if (!bytes.subarray(offset + 6, offset + 6 + VERSION_KEY.length).equals(VERSION_KEY)) {
      defects.add('version-info-invalid');
    }
  }
}

export function readResources(image: PeImage): PeResource[] {
  const root = image.directory(DIRECTORY.resources)?.address;
  if (root === undefined) return [];
  const reader = new ResourceReader(image, root);
  reader.readDirectory(root, undefined, []);
  return reader.resources;
}
