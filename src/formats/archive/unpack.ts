// Chooses the reader for an archive.
import type { Content } from '../content.js';
import type { FileType } from '../file-type/file-type.js';
import { arParts } from './ar.js';
import { gzipParts } from './gzip.js';
import { unpackedName } from './member-name.js';
import type { Part, UnpackBudget } from './part.js';
import { rpmParts } from './rpm.js';
import { unpackWithSevenZip } from './seven-zip.js';
import { sisParts } from './sis.js';
import { tarParts } from './tar.js';
import { zipParts } from './zip-parts.js';

type Reader = (content: Content, budget: UnpackBudget) => Iterable<Part> | AsyncIterable<Part>;

const sevenZip = (format: string | ((bytes: Buffer) => string)): Reader =>
  async function* ({ bytes }, budget) {
    const parts = await unpackWithSevenZip(bytes, typeof format === 'string' ? format : format(bytes), budget);
    // Taken off the list, a member is freed as soon as it has been scanned.
    for (parts.reverse(); parts.length > 0; ) yield parts.pop() as Part;
  };

/** A compressed stream holds one file, and no name for it. */
const stream = (format: string): Reader =>
  async function* (content, budget) {
    for await (const part of sevenZip(format)(content, budget)) {
      yield part.name === undefined || part.name.startsWith('(') ? part : { ...part, name: unpackedName(content.name) };
    }
  };

const READERS: Readonly<Record<string, Reader>> = {
  zip: zipParts,
  jar: zipParts,
  apk: zipParts,
  docx: zipParts,
  xlsx: zipParts,
  pptx: zipParts,
  odf: zipParts,
  epub: zipParts,
  tar: tarParts,
  gzip: gzipParts,
  ar: arParts,
  deb: arParts,
  rpm: rpmParts,
  sis: sisParts,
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
export function unpackArchive(content: Content, budget: UnpackBudget): Iterable<Part> | AsyncIterable<Part> {
  const { id } = content.type;
  return READERS[id]?.(content, budget) ?? [{ kind: 'gap', reason: `archives of the type ${id} cannot be opened` }];
}
