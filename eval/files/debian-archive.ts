// Downloads Debian packages of any architecture without touching the system's package lists. Nothing is installed.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const CACHE = resolve('.cache/debian');
const LISTS = join(CACHE, 'lists');
const FOREIGN_ARCHITECTURES = ['arm64', 'armhf', 'mipsel', 's390x'];

export interface DebianPackage {
  readonly name: string;
  /** Default `amd64`, which also stands for `all`. */
  readonly architecture?: string;
  /** Taken when the archive still has it; otherwise the current version is. */
  readonly version?: string;
}

export interface UnpackedPackage {
  /** The package file itself. */
  readonly archive: string;
  /** Its files. Maintainer scripts lie under DEBIAN/. */
  readonly root: string;
}

const APT_OPTIONS = [
  `Dir::State::Lists=${LISTS}`,
  `Dir::State::status=${join(CACHE, 'status')}`,
  `Dir::Cache=${CACHE}`,
  'Dir::Cache::pkgcache=pkgcache.bin',
  'Acquire::Languages=none',
  'Acquire::GzipIndexes=false',
  'Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false',
  'APT::Architecture=amd64',
  ...['amd64', ...FOREIGN_ARCHITECTURES].map((architecture) => `APT::Architectures::=${architecture}`),
].flatMap((option) => ['-o', option]);

function aptGet(words: readonly string[], cwd: string): { ok: boolean; errors: string } {
  const { status, stderr, error } = spawnSync('apt-get', ['-qq', ...APT_OPTIONS, ...words], { cwd, encoding: 'utf8' });
  if (error) throw new Error('apt-get is needed to download Debian packages', { cause: error });
  return { ok: status === 0, errors: stderr };
}

let listsAreFresh = false;

function updateLists(): void {
  if (listsAreFresh) return;
  mkdirSync(join(LISTS, 'partial'), { recursive: true });
  writeFileSync(join(CACHE, 'status'), '');
  // A third party's source may fail without harm. A missing Debian list shows when a download fails.
  aptGet(['update'], CACHE);
  listsAreFresh = true;
}

function download(qualifiedName: string, version: string | undefined, folder: string): void {
  updateLists();
  const work = `${folder}.partial`;
  rmSync(work, { recursive: true, force: true });
  mkdirSync(work, { recursive: true });
  if (!version || !aptGet(['download', `${qualifiedName}=${version}`], work).ok) {
    const { ok, errors } = aptGet(['download', qualifiedName], work);
    if (!ok) throw new Error(`Could not download ${qualifiedName}: ${errors.trim()}`);
  }
  renameSync(join(work, readdirSync(work)[0] as string), join(work, 'package.deb'));
  execFileSync('dpkg-deb', ['--raw-extract', 'package.deb', 'root'], { cwd: work });
  renameSync(work, folder);
}

/** Downloads and unpacks a package, or finds it in the cache. */
export function fetchDebianPackage({ name, architecture = 'amd64', version }: DebianPackage): UnpackedPackage {
  const listedUnder = architecture === 'all' ? 'amd64' : architecture;
  const folder = join(CACHE, 'packages', `${name}_${listedUnder}`);
  if (!existsSync(folder)) download(`${name}:${listedUnder}`, version, folder);
  return { archive: join(folder, 'package.deb'), root: join(folder, 'root') };
}
