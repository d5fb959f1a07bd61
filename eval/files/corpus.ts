import { createHash } from 'node:crypto';
import { closeSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { detectType } from 'sallyport/formats';
import { fetchDebianPackage, type UnpackedPackage } from './debian-archive.js';
import { fetchNpmPackage } from './npm-registry.js';
import { DEBIAN_PACKAGES, NPM_PACKAGES } from './packages.js';

const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** Keeps one large package from standing for a whole kind. */
const MAX_FILES_OF_A_KIND_A_PACKAGE = 100;
const HEAD_BYTES = 16 * 1024;
const MINIFIED_LINE_CHARACTERS = 1000;
const INSTALL_SCRIPT = /^DEBIAN\/(config|(pre|post)(inst|rm))$|(^|\/)(pre|post)?install\.(js|sh|mjs|ps1)$/;

export interface Sample {
  readonly path: string;
  /** Its file name. */
  readonly name: string;
  /** Its package and its path there. */
  readonly origin: string;
  readonly kind: string;
}

function readHead(path: string): Buffer {
  const head = Buffer.alloc(HEAD_BYTES);
  const file = openSync(path, 'r');
  const length = readSync(file, head);
  closeSync(file);
  return head.subarray(0, length);
}

/** Undefined for the kinds that are left out: plain text, data and media. */
function kindOf(path: string, member: string): string | undefined {
  if (INSTALL_SCRIPT.test(member)) return 'install script';
  const head = readHead(path);
  const guess = detectType(head, member);
  // What a container is shows only from the whole of it.
  const { id, family } = guess.isText || guess.family === 'executable' ? guess : detectType(readFileSync(path), member);
  if (['pe', 'elf', 'jar', 'pdf', 'html'].includes(id)) return id.toUpperCase();
  if (id === 'javascript') {
    const lines = head.toString('latin1').split('\n');
    return lines.some(({ length }) => length > MINIFIED_LINE_CHARACTERS) ? 'minified JavaScript' : 'JavaScript';
  }
  return ({ document: 'Office', script: 'other script', archive: 'archive' } as Record<string, string>)[family];
}

const digest = (data: string | Buffer): string => createHash('sha256').update(data).digest('hex');
const hasUsualSize = ({ path }: { path: string }): boolean => statSync(path).size <= MAX_FILE_BYTES;

/** The package file itself, and a choice of its members that depends on nothing but their paths. */
function sampleFrom(label: string, { archive, root }: UnpackedPackage): Sample[] {
  const members = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => ({ path, member: relative(root, path), order: digest(relative(root, path)) }))
    .sort((left, right) => (left.order < right.order ? -1 : 1));
  const samples = [{ path: archive, name: basename(archive), origin: label, kind: 'whole package' }].filter(
    hasUsualSize,
  );
  const counts = new Map<string, number>();
  for (const { path, member } of members.filter(hasUsualSize)) {
    const kind = kindOf(path, member);
    if (!kind || counts.get(kind) === MAX_FILES_OF_A_KIND_A_PACKAGE) continue;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    samples.push({ path, name: basename(member), origin: `${label} ${member}`, kind });
  }
  return samples;
}

/** Distinct ordinary files. Their packages are downloaded on first use. */
export function collectCorpus(): Sample[] {
  const debian = DEBIAN_PACKAGES.flatMap((label) => {
    const [name = '', architecture] = label.split(':');
    return sampleFrom(label, fetchDebianPackage({ name, architecture }));
  });
  const npm = NPM_PACKAGES.flatMap((label) => sampleFrom(label, fetchNpmPackage(label)));
  return [...new Map([...debian, ...npm].map((sample) => [digest(readFileSync(sample.path)), sample])).values()];
}
