// A list of descriptors, one a library, each pointing to two parallel tables of words (lookup and address). A word is
// an ordinal if its top bit is set, and otherwise the address of a 2-byte hint and a name.
import type { PeDefect } from './defects.js';
import { DIRECTORY } from './headers.js';
import type { PeImage } from './image.js';
import { nameOfOrdinal } from './ordinals.js';

/** Counts the words of both tables, and of ordinary and delayed imports together. */
const MAX_TABLE_WORDS = 8192;
const MAX_EMPTY_LIBRARIES = 5;
const MAX_REPEATED_NAMES = 15;
const MAX_NAME_SPREAD_BYTES = 128 * 1024 * 1024;
const VALID_FUNCTION = /^[\w.?@$()<>]+$/;
const VALID_LIBRARY = /^[\w!#$%&'()@^`{}~+,.;=[\]:\\/-]*$/;

export interface PeImport {
  readonly library: string;
  /** Names, and the ordinals that have no well-known name. */
  readonly functions: readonly (string | number)[];
  /** The same, as the file has them: no ordinal is named. */
  readonly stated: readonly (string | number)[];
  /** Whether the library is loaded at the first call. */
  readonly delayed: boolean;
}

interface DescriptorLayout {
  readonly directory: number;
  readonly bytes: number;
  readonly lookupTable: number;
  readonly addressTable: number;
  readonly name: number;
  readonly unreadable: PeDefect;
  readonly unreadableName: PeDefect;
  readonly tooManyErrors: PeDefect;
}

const ORDINARY: DescriptorLayout = {
  directory: DIRECTORY.imports,
  bytes: 20,
  lookupTable: 0,
  addressTable: 16,
  name: 12,
  unreadable: 'import-directory-unreadable',
  unreadableName: 'import-name-unreadable',
  tooManyErrors: 'too-many-import-errors',
};

const DELAYED: DescriptorLayout = {
  directory: DIRECTORY.delayImports,
  bytes: 32,
  lookupTable: 16,
  addressTable: 12,
  name: 4,
  unreadable: 'delay-imports-unreadable',
  unreadableName: 'delay-imports-unreadable',
  tooManyErrors: 'too-many-delay-import-errors',
};

/** An ordinal, or the address of a name. */
interface Word {
  readonly isOrdinal: boolean;
  readonly value: number;
}

class ImportReader {
  readonly imports: PeImport[] = [];
  readonly #image: PeImage;
  #wordsRead = 0;
  /** Old linkers wrote absolute addresses into delayed imports. */
  #absoluteAddresses = false;

  constructor(image: PeImage) {
    this.#image = image;
  }

  readDirectory(layout: DescriptorLayout): void {
    const image = this.#image;
    let address = image.directory(layout.directory)?.address;
    let emptyLibraries = 0;
    while (address !== undefined) {
      const descriptor = image.structure(address, layout.bytes, layout.unreadable);
      if (!descriptor || descriptor.every((byte) => byte === 0)) return;
      address += layout.bytes;
      this.#absoluteAddresses = layout === DELAYED && !image.headers.is64Bit && descriptor.readUInt32LE(0) === 0;
      const functions = this.#readFunctions(descriptor, layout, address);
      if (emptyLibraries > MAX_EMPTY_LIBRARIES) {
        image.defects.add(layout.tooManyErrors);
        return;
      }
      if (functions.length === 0) emptyLibraries++;
      else this.#add(this.#relative(descriptor.readUInt32LE(layout.name)), functions, layout === DELAYED);
    }
  }

  #add(nameAddress: number, functions: readonly (string | number)[], delayed: boolean): void {
    const name = this.#image.nameAt(nameAddress);
    if (!name) return;
    const library = VALID_LIBRARY.test(name) ? name : '*invalid*';
    const named = functions.map((entry) => (typeof entry === 'number' && nameOfOrdinal(library, entry)) || entry);
    this.imports.push({ library, functions: named, stated: functions, delayed });
  }

  #relative(address: number): number {
    const { imageBase, sizeOfImage } = this.#image.headers;
    const isAbsolute = this.#absoluteAddresses && address >= imageBase && address < imageBase + sizeOfImage;
    return isAbsolute ? address - imageBase : address;
  }

  #readFunctions(descriptor: Buffer, layout: DescriptorLayout, descriptorEnd: number): (string | number)[] {
    const image = this.#image;
    const lookupTable = this.#relative(descriptor.readUInt32LE(layout.lookupTable));
    const addressTable = this.#relative(descriptor.readUInt32LE(layout.addressTable));
    // A table that lies before its descriptor cannot run into it.
    const gap = descriptorEnd - Math.min(lookupTable, addressTable);
    const maxBytes = gap > 0 ? gap : image.bytes.length;
    const lookupWords = this.#readTable(lookupTable, maxBytes);
    const addressWords = this.#readTable(addressTable, maxBytes);
    const words = lookupWords.length > 0 ? lookupWords : addressWords;
    if (words.length === 0) image.defects.add('import-tables-empty');

    const functions: (string | number)[] = [];
    for (const { isOrdinal, value } of words) {
      const entry = isOrdinal ? value : image.nameAt(value + 2);
      if (entry === undefined) {
        image.defects.add(layout.unreadableName);
        return [];
      }
      if (typeof entry === 'number' ? entry !== 0 : VALID_FUNCTION.test(entry)) functions.push(entry);
    }
    return functions;
  }

  #readWord(data: Buffer, at: number): Word {
    const low = data.readUInt32LE(at);
    const top = this.#image.headers.is64Bit ? data.readUInt32LE(at + 4) : low;
    if (top >= 0x8000_0000) return { isOrdinal: true, value: low & 0x7fff_ffff };
    return { isOrdinal: false, value: this.#image.headers.is64Bit ? top * 2 ** 32 + low : this.#relative(low) };
  }

  /** Empty when the table is absent, or is plainly some other data. */
  #readTable(start: number, maxBytes: number): Word[] {
    const { defects, headers } = this.#image;
    const wordBytes = headers.is64Bit ? 8 : 4;
    const data = this.#image.read(start, (MAX_TABLE_WORDS + 1) * wordBytes);
    const words: Word[] = [];
    const stop = (defect: PeDefect, result: Word[]): Word[] => {
      defects.add(defect);
      return result;
    };
    for (let at = 0; start !== 0; at += wordBytes) {
      if (at >= maxBytes) return stop('import-table-overrun', plausible(words));
      if (this.#wordsRead++ > MAX_TABLE_WORDS) return stop('too-many-imports', plausible(words));
      if (!data || at + wordBytes > data.length) return stop('import-table-unreadable', []);
      const word = this.#readWord(data, at);
      if (word.isOrdinal && word.value > 0xffff) return [];
      if (!word.isOrdinal && word.value === 0) break;
      const pointsIntoTable = !word.isOrdinal && word.value >= start && word.value <= start + at;
      if (pointsIntoTable) return stop('import-table-overlaps-names', plausible(words));
      words.push(word);
    }
    return plausible(words);
  }
}

/** Real names are distinct and lie close together. */
function plausible(words: Word[]): Word[] {
  const addresses = words.filter((word) => !word.isOrdinal).map((word) => word.value);
  if (addresses.length - new Set(addresses).size >= MAX_REPEATED_NAMES) return [];
  return Math.max(...addresses) - Math.min(...addresses) > MAX_NAME_SPREAD_BYTES ? [] : words;
}

export function readImports(image: PeImage): PeImport[] {
  const reader = new ImportReader(image);
  reader.readDirectory(ORDINARY);
  reader.readDirectory(DELAYED);
  return reader.imports;
}
