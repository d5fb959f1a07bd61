// ClamAV tells its files apart by extension. The engine that imports them and the one that must leave them both ask here.
import { posix } from 'node:path';
import { createContent } from '../formats/content.js';
import { extensionOf } from '../formats/file-type/types.js';

const DATABASE_MAGIC = 'ClamAV-VDB:';

/** The extensions that share a syntax. */
const EXTENSIONS = {
  hdb: 'hdb hsb hdu hsu',
  mdb: 'mdb msb mdu msu',
  imp: 'imp',
  fp: 'fp sfp',
  db: 'db',
  ndb: 'ndb ndu sdb',
  ldb: 'ldb ldu',
  cdb: 'cdb',
  ign: 'ign ign2',
  bytecode: 'cbc',
  icon: 'idb',
  'phishing list': 'pdb gdb wdb',
  certificate: 'crb',
  'file type': 'ftm',
  'archive password': 'pwdb',
  'obsolete archive metadata': 'zmd rmd',
} as const;
export type ClamavKind = keyof typeof EXTENSIONS;

interface NamedFile {
  readonly name: string;
  head(): Buffer;
}

/** What a ClamAV file of this name holds. A variant whose extension ends in `u` is of potentially unwanted programs. */
export function clamavKindOf(name: string): { kind: ClamavKind; isPua: boolean } | undefined {
  const extension = extensionOf(name);
  const kind = (Object.keys(EXTENSIONS) as ClamavKind[]).find((one) => EXTENSIONS[one].split(' ').includes(extension));
  return kind && { kind, isPua: extension.endsWith('u') };
}

/** A .cvd or .cld, under any name. The .info file of an unpacked one opens in the same way. */
export function isClamavDatabase(file: NamedFile): boolean {
  const extension = extensionOf(file.name);
  if (extension === 'cvd' || extension === 'cld') return true;
  return extension !== 'info' && file.head().toString('latin1', 0, DATABASE_MAGIC.length) === DATABASE_MAGIC;
}

/** A database, or a loose file of signatures. A loose .fp is an allow-list like any other. */
export function isClamavFile(file: NamedFile): boolean {
  if (posix.basename(file.name).startsWith('.')) return false;
  if (isClamavDatabase(file)) return true;
  const kind = clamavKindOf(file.name)?.kind;
  if (kind === undefined || kind === 'fp') return false;
  const head = file.head();
  // Other programs use these extensions too, above all this one.
  if (kind === 'db') return /^[^\s=]{1,300}(?: \(Clam\))?=[\da-f?]{6}/im.test(head.toString('latin1', 0, 4096));
  return head.length === 0 || createContent(head).type.isText;
}
