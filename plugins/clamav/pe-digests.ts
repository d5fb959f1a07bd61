// What .mdb and .imp signatures are digests of.
import { type Content, parsePe } from 'sallyport/formats';

const LIBRARY_EXTENSION = /\.(?:dll|ocx|sys)$/i;

/** The bytes of each section, rounded outwards to the file's alignment. */
export function sectionsOf(content: Content): Buffer[] {
  const pe = content.parse(parsePe);
  if (!pe) return [];
  const unit = pe.headers.fileAlignment || 1;
  const sections = new Map<string, Buffer>();
  for (const { pointerToRawData, sizeOfRawData } of pe.sections) {
    const start = Math.floor(pointerToRawData / unit) * unit;
    const bytes = content.bytes.subarray(start, start + Math.ceil(sizeOfRawData / unit) * unit);
    if (bytes.length > 0) sections.set(`${start} ${bytes.length}`, bytes);
  }
  return [...sections.values()];
}

/** `library.function,library.function`, in lower case. */
export function importListOf(content: Content): Buffer {
  const libraries = content.parse(parsePe)?.imports.filter(({ delayed }) => !delayed) ?? [];
  const names = libraries.flatMap(({ library, functions }) => {
    const prefix = library.replace(LIBRARY_EXTENSION, '');
    return functions.map((entry) => `${prefix}.${typeof entry === 'number' ? `ord${entry}` : entry}`);
  });
  return Buffer.from(names.join(',').toLowerCase(), 'latin1');
}
