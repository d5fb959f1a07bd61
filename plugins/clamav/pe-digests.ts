// What .mdb and .imp signatures are digests of.
import { type Content, parsePe } from 'sallyport/formats';
import { nameOfOrdinal } from '#formats';

const SECTOR_BYTES = 512;
const LIBRARY_WITH_EXTENSION = /^([^.]*)\.(?:dll|ocx|sys)/i;

/** The bytes of each section, rounded outwards to the file's alignment, or to sectors where they break that. */
export function sectionsOf(content: Content): Buffer[] {
  const pe = content.parse(parsePe);
  if (!pe) return [];
  const stated = pe.headers.fileAlignment || 1;
  const isBroken = pe.sections.some(
    ({ pointerToRawData: at, sizeOfRawData }) => sizeOfRawData > 0 && at % stated !== 0 && at % SECTOR_BYTES === 0,
  );
  const unit = isBroken ? SECTOR_BYTES : stated;
  const sections = new Map<string, Buffer>();
  for (const { pointerToRawData, sizeOfRawData } of pe.sections) {
    const start = Math.floor(pointerToRawData / unit) * unit;
    const bytes = content.bytes.subarray(start, start + Math.ceil(sizeOfRawData / unit) * unit);
    if (bytes.length > 0) sections.set(`${start} ${bytes.length}`, bytes);
  }
  return [...sections.values()];
}

/** ClamAV numbers both socket libraries as ws2_32, and knows few of its ordinals above 116. */
function ordinalName(library: string, ordinal: number): string {
  const isSockets = /^(?:ws2_32|wsock32)\.dll$/i.test(library);
  const isKnown = !isSockets || ordinal <= 116 || ordinal === 151 || ordinal === 500;
  return (isKnown && nameOfOrdinal(isSockets ? 'ws2_32.dll' : library, ordinal)) || `ord${ordinal}`;
}

/** `library.function,library.function`, in lower case. Empty for a 64-bit program, whose imports clamscan leaves alone. */
export function importListOf(content: Content): Buffer {
  const pe = content.parse(parsePe);
  const libraries = pe && !pe.headers.is64Bit ? pe.imports.filter(({ delayed }) => !delayed) : [];
  const names = libraries.flatMap(({ library, stated }) => {
    const prefix = LIBRARY_WITH_EXTENSION.exec(library)?.[1] ?? library;
    return stated.map((entry) => `${prefix}.${typeof entry === 'number' ? ordinalName(library, entry) : entry}`);
  });
  return Buffer.from(names.join(',').toLowerCase(), 'latin1');
}
