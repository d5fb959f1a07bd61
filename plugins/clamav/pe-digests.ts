// What .mdb and .imp signatures are digests of.
import { type Content, parsePe } from 'sallyport/formats';
import { nameOfOrdinal } from '#formats';
import { peSectionsOf } from './pe-sections.js';

const LIBRARY_WITH_EXTENSION = /^([^.]*)\.(?:dll|ocx|sys)/i;

/** The bytes of each distinct section. */
export function sectionsOf(content: Content): Buffer[] {
  const { bytes } = content;
  const pe = content.parse(parsePe);
  const sections = pe ? peSectionsOf(pe, bytes.length).filter(({ size }) => size > 0) : [];
  return [
    ...new Map(sections.map(({ start, size }) => [`${start} ${size}`, bytes.subarray(start, start + size)])).values(),
  ];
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
