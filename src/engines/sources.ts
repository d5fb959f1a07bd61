// Finds engines on disk. Nothing here runs their code, so the server may call it.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtPath } from '../base/package.js';

export interface EngineSource {
  /** What the engine is called until its module says otherwise. */
  readonly label: string;
  /** Its folder, or its only file. */
  readonly path: string;
  readonly builtIn: boolean;
}

const PLUGINS_BESIDE_US = fileURLToPath(new URL('../../plugins', import.meta.url));
const INDEX_FILES = ['index.js', 'index.mjs', 'index.ts'];
const SCRIPT_EXTENSION = /\.m?js$/;

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
const indexFileIn = (folder: string): string | undefined =>
  INDEX_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));

export function sourceAt(path: string, builtIn = false): EngineSource {
  return { label: basename(resolve(path)).replace(SCRIPT_EXTENSION, ''), path: resolve(path), builtIn };
}

function namesIn(folder: string): string[] {
  if (!isFolder(folder)) return [];
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .sort();
}

/** By default in the caller's own form, source or built. A child process can run only the built one. */
export function builtInSources(folder = PLUGINS_BESIDE_US): EngineSource[] {
  return namesIn(folder)
    .map((name) => sourceAt(join(folder, name), true))
    .filter((source) => indexFileIn(source.path));
}

function packageSource(specifier: string, dataDir: string): EngineSource {
  if (isAbsolute(specifier) || specifier.startsWith('.')) return sourceAt(resolve(dataDir, specifier));
  const folders = [join(dataDir, 'config.json'), import.meta.url].flatMap(
    (from) => createRequire(from).resolve.paths(specifier) ?? [],
  );
  const found = folders.map((folder) => join(folder, specifier)).find(isFolder);
  return { label: specifier, path: found ?? join(dataDir, 'node_modules', specifier), builtIn: false };
}

/** The built-in engines, those in the data directory's `plugins` folder, and the named packages. */
export function findSources(dataDir: string, packages: readonly string[]): EngineSource[] {
  const folder = join(dataDir, 'plugins');
  // A link that leads nowhere stays in the list, so that it fails loudly.
  const dropped = namesIn(folder)
    .map((name) => join(folder, name))
    .filter((path) => isFolder(path) || SCRIPT_EXTENSION.test(path) || !existsSync(path));
  return [
    ...builtInSources(builtPath('../plugins')),
    ...dropped.map((path) => sourceAt(path)),
    ...packages.map((name) => packageSource(name, dataDir)),
  ];
}

function exportedEntry(exports: unknown): string | undefined {
  if (typeof exports === 'string') return exports;
  if (typeof exports !== 'object' || exports === null) return undefined;
  const conditions = exports as Record<string, unknown>;
  return exportedEntry(conditions['.'] ?? conditions.node ?? conditions.import ?? conditions.default);
}

/** The module to import. Throws when there is none. */
export function entryOf({ path }: EngineSource): string {
  if (!existsSync(path)) throw new Error(`${path} does not exist`);
  if (!isFolder(path)) return path;
  const manifestPath = join(path, 'package.json');
  if (existsSync(manifestPath)) {
    const manifest = JSON.parse(readFileSync(manifestPath, 'utf8')) as { exports?: unknown; main?: string };
    const entry = exportedEntry(manifest.exports) ?? manifest.main;
    if (entry) return join(path, entry);
  }
  const index = indexFileIn(path);
  if (!index) throw new Error(`${path} has no index.js, and no package.json that names an entry`);
  return index;
}

/** Changes whenever an engine's files do, since an author may edit one and leave its version alone. */
export function stampOf(sources: readonly EngineSource[]): string {
  const digest = createHash('sha256');
  const add = (path: string, levelsLeft: number): void => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) digest.update(`${path} ${stats?.size} ${stats?.mtimeMs}\n`);
    else if (levelsLeft > 0) for (const name of namesIn(path)) add(join(path, name), levelsLeft - 1);
  };
  for (const source of sources) add(source.path, 4);
  return digest.digest('hex');
}
