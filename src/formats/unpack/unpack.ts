// Chooses the reader for an archive.

import { unpackedName } from '../archive/member-name.js';
import type { Part } from '../archive/part.js';
import { type ArchiveBudget, unpackUnlocking } from '../archive/unlock.js';
import { parseZip } from '../archive/zip.js';
import type { Content } from '../content.js';
import type { FileType } from '../file-type/file-type.js';
import { arParts } from './ar.js';
import { gzipParts } from './gzip.js';
import { pkcs7Parts } from './pkcs7-parts.js';
import { rpmParts } from './rpm.js';
import { sisParts } from './sis.js';
import { tarParts } from './tar.js';
import { zipParts } from './zip-parts.js';

type Reader = (content: Content, budget: ArchiveBudget) => Iterable<Part> | AsyncIterable<Part>;

const namesOf = (parts: Iterable<Part>): string[] => Array.from(parts, ({ name }) => name ?? '').filter(Boolean);

const among = (siblings: readonly string[], part: Part): Part =>
  part.kind === 'member' ? { ...part, siblings } : part;

/** Tells each member the names of them all. */
const listed = (read: Reader, list: (...input: Parameters<Reader>) => string[]): Reader =>
  async function* (content, budget) {
    const siblings = list(content, budget);
    for await (const part of read(content, budget)) yield among(siblings, part);
  };

const zip = listed(zipParts, (content) => content.parse(parseZip).entries.map(({ name }) => name));
// With no room, a sparse member is named and not expanded.
const tar = listed(tarParts, (content, { timeIsUp }) => namesOf(tarParts(content, { maxChildBytes: 0, timeIsUp })));

const sevenZip = (format: string | ((bytes: Buffer) => string)): Reader =>
  async function* ({ bytes }, budget) {
    const parts = await unpackUnlocking(bytes, typeof format === 'string' ? format : format(bytes), budget);
    const siblings = namesOf(parts);
    // Taken off the list, a member is freed as soon as it has been scanned.
    for (parts.reverse(); parts.length > 0; ) yield among(siblings, parts.pop() as Part);
  };

/** A compressed stream holds one file, and no name for it. */
const stream = (format: string): Reader =>
  async function* (content, budget) {
    for await (const part of sevenZip(format)(content, budget)) {
      const isStray = part.kind === 'member' && part.origin === 'appended';
      yield part.name === undefined || isStray ? part : { ...part, name: unpackedName(content.name) };
    }
  };

const READERS: Readonly<Record<string, Reader>> = {
  zip,
  jar: zipParts,
  apk: zipParts,
  docx: zipParts,
  xlsx: zipParts,
  pptx: zipParts,
  odf: zipParts,
  epub: zipParts,
  tar,
  gzip: gzipParts,
  ar: arParts,
  deb: arParts,
  rpm: rpmParts,
  sis: sisParts,
  pkcs7: pkcs7Parts,
  bzip2: stream('bzip2'),
  xz: stream('xz'),
  lzma: stream('lzma'),
  zstd: stream('zstd'),
  compress: stream('z'),
  szdd: stream('mslz'),
  '7z': sevenZip('7z'),
  rar: sevenZip((bytes) => (bytes[6] === 0 ? 'rar' : 'rar5')),
  cab: sevenZip('cab'),
  arj: sevenZip('arj'),
  lha: sevenZip('lzh'),
  cpio: sevenZip('cpio'),
  chm: sevenZip('chm'),
  xar: sevenZip('xar'),
  wim: sevenZip('wim'),
  squashfs: sevenZip('squashfs'),
  iso: sevenZip('*'),
  dmg: sevenZip('*'),
  'disk-image': sevenZip('*'),
};

/** Whether `unpackArchive` answers for this type. MSI is a compound file, and is read as documents are. */
export function isArchive(type: FileType): boolean {
  return Object.hasOwn(READERS, type.id) || (type.family === 'archive' && type.id !== 'msi');
}

/** The members of an archive, one at a time, and whatever could not be read. Bad input never makes it throw. */
export function unpackArchive(content: Content, budget: ArchiveBudget): Iterable<Part> | AsyncIterable<Part> {
  const { id } = content.type;
  return READERS[id]?.(content, budget) ?? [{ kind: 'gap', reason: `archives of the type ${id} cannot be opened` }];
}
