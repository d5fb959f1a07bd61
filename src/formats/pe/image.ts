import { readCString } from '../binary/c-string.js';
import type { PeDefect } from './defects.js';
import type { PeDirectory, PeHeaders } from './headers.js';
import type { PeSection } from './sections.js';

const MAX_NAME_CHARACTERS = 512;

const holds = (section: PeSection | undefined, address: number): boolean =>
  section !== undefined && address >= section.memoryStart && address < section.memoryEnd;

/** Reads a PE file by relative virtual address, as it would lie in memory. */
export class PeImage {
  readonly bytes: Buffer;
  readonly headers: PeHeaders;
  readonly sections: readonly PeSection[];
  readonly defects: Set<PeDefect>;

  constructor(bytes: Buffer, headers: PeHeaders, sections: readonly PeSection[], defects: Set<PeDefect>) {
    this.bytes = bytes;
    this.headers = headers;
    this.sections = sections;
    this.defects = defects;
  }

  /** Undefined when the file has no such directory. */
  directory(index: number): PeDirectory | undefined {
    const directory = this.headers.directories[index];
    return directory?.address ? directory : undefined;
  }

  sectionAt(address: number): PeSection | undefined {
    let low = 0;
    let high = this.sections.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.sections[middle] as PeSection).memoryStart <= address) low = middle;
      else high = middle - 1;
    }
    // Rounding can make neighbours overlap; the earlier one wins.
    if (low > 0 && holds(this.sections[low - 1], address)) return this.sections[low - 1];
    return holds(this.sections[low], address) ? this.sections[low] : undefined;
  }

  /** An address outside every section is taken for a file offset, which is right for the headers. */
  offsetOf(address: number): number | undefined {
    const section = this.sectionAt(address);
    if (section) return address - section.memoryStart + section.fileStart;
    return address < this.bytes.length ? address : undefined;
  }

  /** Up to `length` bytes: fewer where the section's data ends, and undefined where nothing is mapped. */
  read(address: number, length: number): Buffer | undefined {
    const section = this.sectionAt(address);
    if (!section) return address < this.bytes.length ? this.bytes.subarray(address, address + length) : undefined;
    const start = address - section.memoryStart + section.fileStart;
    return this.bytes.subarray(start, Math.min(start + length, section.pointerToRawData + section.sizeOfRawData));
  }

  /** Exactly `length` bytes. Otherwise it notes `unmapped`, or that the structure is cut short. */
  structure(address: number, length: number, unmapped: PeDefect): Buffer | undefined {
    const data = this.read(address, length);
    if (data?.length === length) return data;
    this.defects.add(data ? 'cut-structure' : unmapped);
    return undefined;
  }

  nameAt(address: number): string | undefined {
    const data = this.read(address, MAX_NAME_CHARACTERS);
    return data && readCString(data, 0, MAX_NAME_CHARACTERS);
  }
}
