// A 40-byte directory points to three tables: function addresses, name addresses, and each name's index in the first.
import { DIRECTORY } from './headers.js';
import type { PeImage } from './image.js';

const EXPORT_DIRECTORY_BYTES = 40;
/** For names, and again for bare ordinals. */
const MAX_EXPORTS = 8192;
const MAX_ORDINALS = 65_536;
const MAX_ORDINALS_A_FUNCTION = 120;
const VALID_NAME = /^[\w!"#$%&'()*+,./:<>?[\\\]^`{|}~@-]*$/;

interface ExportTables {
  readonly functions: Buffer;
  readonly names: Buffer;
  readonly nameIndexes: Buffer;
}

/** Names by their index among the functions. Undefined when the tables do not fit together. */
function readNames(image: PeImage, { functions, names, nameIndexes }: ExportTables): [number, string][] | undefined {
  const found: [number, string][] = [];
  for (let entry = 0; entry * 4 + 4 <= names.length; entry++) {
    if (entry * 2 + 2 > nameIndexes.length) return undefined;
    const index = nameIndexes.readUInt16LE(entry * 2);
    if (index * 4 + 4 > functions.length) return undefined;
    if (functions.readUInt32LE(index * 4) === 0) continue;
    const name = image.nameAt(names.readUInt32LE(entry * 4));
    if (name === undefined || !VALID_NAME.test(name) || found.length === MAX_EXPORTS) {
      image.defects.add(found.length === MAX_EXPORTS ? 'too-many-exports' : 'export-names-invalid');
      break;
    }
    found.push([index, name]);
  }
  return found;
}

function readUnnamedIndexes(image: PeImage, functions: Buffer, named: ReadonlySet<number>): number[] {
  const indexes: number[] = [];
  const uses = new Map<number, number>();
  for (let index = 0; index * 4 + 4 <= functions.length; index++) {
    const address = functions.readUInt32LE(index * 4);
    if (address === 0 || named.has(index)) continue;
    const count = (uses.get(address) ?? 0) + 1;
    uses.set(address, count);
    if (count > MAX_ORDINALS_A_FUNCTION || uses.size > MAX_EXPORTS) {
      image.defects.add('export-addresses-repeated');
      break;
    }
    indexes.push(index);
  }
  return indexes;
}

/** Names, then the ordinals that have none. */
export function readExports(image: PeImage): (string | number)[] {
  const address = image.directory(DIRECTORY.exports)?.address;
  const directory = address && image.structure(address, EXPORT_DIRECTORY_BYTES, 'export-directory-unreadable');
  if (!directory) return [];
  const firstOrdinal = directory.readUInt32LE(16);
  const functionCount = Math.min(directory.readUInt32LE(20), MAX_ORDINALS);
  const nameCount = Math.min(directory.readUInt32LE(24), MAX_ORDINALS);
  const functions = image.read(directory.readUInt32LE(28), functionCount * 4);
  const names = image.read(directory.readUInt32LE(32), nameCount * 4);
  const nameIndexes = image.read(directory.readUInt32LE(36), nameCount * 2);
  if (!functions || !names || !nameIndexes) {
    image.defects.add('export-directory-unreadable');
    return [];
  }
  if (functions.length < functionCount * 4) image.defects.add('export-addresses-invalid');
  const named = readNames(image, { functions, names, nameIndexes });
  if (!named) return [];
  const unnamed = readUnnamedIndexes(image, functions, new Set(named.map(([index]) => index)));
  return [...named.map(([, name]) => name), ...unnamed.map((index) => firstOrdinal + index)];
}
