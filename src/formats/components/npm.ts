import { entriesOf, field, matchPairs, type Pair } from './component.js';

const EXACT_VERSION = /^\s*(?:=\s*)?v?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)\s*$/;
const MODULES_FOLDER = 'node_modules/';

/** `npm:other@1.2.3` installs another package under this name. */
function unalias(name: string, version: unknown): Pair {
  const alias = typeof version === 'string' ? /^npm:(@?[^@]+)@(.*)$/.exec(version) : null;
  return alias ? [alias[1], alias[2]] : [name, version];
}

export function readPackageLock(text: string): Pair[] {
  const lock: unknown = JSON.parse(text);
  const packages = entriesOf(field(lock, 'packages')).filter(([path]) => path.includes(MODULES_FOLDER));
  if (packages.length > 0) {
    return packages.map(([path, entry]) => [
      field(entry, 'name') ?? path.slice(path.lastIndexOf(MODULES_FOLDER) + MODULES_FOLDER.length),
      field(entry, 'version'),
    ]);
  }
  // Version 1 is a tree.
  const tree = entriesOf(field(lock, 'dependencies'));
  for (const [, entry] of tree) for (const nested of entriesOf(field(entry, 'dependencies'))) tree.push(nested);
  return tree.map(([name, entry]) => unalias(name, field(entry, 'version')));
}

export function readPackageJson(text: string, path: string): Pair[] {
  const manifest: unknown = JSON.parse(text);
  // Installing a published package leaves out what it was developed with.
  const isPublished = path.includes(MODULES_FOLDER) || path.startsWith('package/');
  const sections = ['dependencies', 'optionalDependencies', ...(isPublished ? [] : ['devDependencies'])];
  const pinned = sections
    .flatMap((section) => entriesOf(field(manifest, section)))
    .map(([name, range]) => unalias(name, range))
    .map(([name, range]): Pair => [name, typeof range === 'string' && EXACT_VERSION.exec(range.trim())?.[1]]);
  return field(manifest, 'private') ? pinned : [[field(manifest, 'name'), field(manifest, 'version')], ...pinned];
}

export function readYarnLock(text: string): Pair[] {
  const pairs: Pair[] = [];
  let name: string | undefined;
  for (const line of text.split('\n')) {
    if (/^[^\s#]/.test(line)) {
      const [, declared, aliased] = /^"?(@?[^@\s]+)@(?:npm:(@?[^@\s",]+)@)?/.exec(line) ?? [];
      name = /@(workspace|link|file|portal):/.test(line) ? undefined : (aliased ?? declared);
    }
    const version = /^ {2}version:? "?([^"\s]+)/.exec(line)?.[1];
    if (version) pairs.push([name, version]);
  }
  return pairs;
}

/** The keys of `packages`: `/name/1.2.3` up to format 5, then `name@1.2.3`. */
export function readPnpmLock(text: string): Pair[] {
  return matchPairs(text, /^ {2}['"]?\/?((?:@[\w.-]+\/)?[\w.-]+)[@/](\d+\.\d+\.\d[a-z\d.+-]*)/gim);
}

export function readBunLock(text: string): Pair[] {
  return matchPairs(text, /^ {4}"[^"\n]+": \["(@?[^@"\n]+)@(\d[^"\n]*)"/gm);
}
