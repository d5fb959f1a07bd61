// The paths that a confined process needs in order to run, and how a folder is granted without the secrets in it.
import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, sep } from 'node:path';
import { PACKAGE_ROOT } from '../package.js';

export const SYSTEM_PATHS = [
  '/dev/urandom',
  '/etc/ld.so.cache',
  '/etc/localtime',
  '/usr/share/zoneinfo',
  // Debian's Node keeps parts of itself here.
  '/usr/share/nodejs',
  // Node and onnxruntime size their heaps and threads by these.
  '/proc/cpuinfo',
  '/proc/meminfo',
  '/proc/stat',
  '/sys/devices/system/cpu',
  '/sys/fs/cgroup',
  ...['cgroup', 'maps', 'stat', 'statm', 'status'].map((name) => `/proc/self/${name}`),
];

function realPathOf(path: string): string[] {
  try {
    return [realpathSync.native(path)];
  } catch {
    return [];
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Those that this Node has loaded, and the folder of the C library, which has the others that addons need. */
function sharedLibraries(): string[] {
  const loaded = new Set(readFileSync('/proc/self/maps', 'utf8').match(/\/.*\.so[.\d]*(?=( \(deleted\))?$)/gm));
  return [...loaded].map((path) => (/^(libc[.-]|ld-|libstdc\+\+)/.test(basename(path)) ? dirname(path) : path));
}

/** The `node_modules` folders that code at `path` imports from, and the packages that are linked into them. */
export function dependenciesOf(path: string): string[] {
  const found = new Set<string>();
  const addLinksIn = (folder: string): void => {
    for (const entry of entriesOf(folder)) {
      const inner = join(folder, entry.name);
      if (entry.isDirectory() && entry.name.startsWith('@')) addLinksIn(inner);
      else if (entry.isSymbolicLink() && existsSync(join(inner, 'package.json'))) realPathOf(inner).forEach(add);
    }
  };
  const add = (code: string): void => {
    if (found.has(code)) return;
    found.add(code);
    for (const folder of createRequire(join(code, 'index.js')).resolve.paths('dependency') ?? []) {
      if (found.has(folder) || !existsSync(folder)) continue;
      found.add(folder);
      addLinksIn(folder);
    }
  };
  realPathOf(path).forEach(add);
  return [...found];
}

let ownCode: string[] | undefined;

/** Not the package's whole folder: a checkout may hold anything. */
export function ownPaths(): string[] {
  ownCode ??= [
    process.execPath,
    ...sharedLibraries(),
    ...['package.json', 'models'].map((name) => join(PACKAGE_ROOT, name)),
    ...dependenciesOf(join(PACKAGE_ROOT, 'dist')),
  ];
  return ownCode;
}

/** Landlock can only allow, so a folder that holds a secret gives way to its other entries. */
export function withoutSecrets(paths: readonly string[], secrets: readonly string[]): string[] {
  const hidden = secrets.flatMap(realPathOf);
  const around = (path: string): string[] => {
    if (hidden.includes(path)) return [];
    if (!hidden.some((secret) => secret.startsWith(join(path, sep)))) return [path];
    return entriesOf(path).flatMap((entry) => (entry.isSymbolicLink() ? [] : around(join(path, entry.name))));
  };
  return [...new Set(paths.flatMap(realPathOf).flatMap(around))];
}
