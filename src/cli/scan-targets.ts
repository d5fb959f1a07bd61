// From the paths on a command line to the files that they stand for.
import { isUtf8 } from 'node:buffer';
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { codeOf, messageOf } from '../base/errors.js';

export const STANDARD_INPUT = '-';

export interface Target {
  /** As the user would write it. */
  readonly path: string;
  /** What to open: bytes, where a name is not UTF-8. */
  readonly location: string | Buffer;
  /** Missing for what only this process can read, as a stream. */
  readonly size?: number;
}

export interface Targets {
  readonly files: Target[];
  readonly errors: { readonly path: string; readonly reason: string }[];
  /** Links, devices and sockets met inside folders. */
  readonly skipped: string[];
}

export function reasonOf(error: unknown): string {
  const known: Record<string, string> = {
    ENOENT: 'no such file or folder',
    EACCES: 'permission denied',
    EROFS: 'the file system is read-only',
    ELOOP: 'links lead in a circle',
    ENXIO: 'a socket or device that cannot be read',
  };
  return known[String(codeOf(error))] ?? messageOf(error);
}

/** The scan host opens the file, and to that process a path such as /dev/stdin means something else. */
function realPathOf(path: string): Buffer | undefined {
  try {
    return realpathSync.native(path, 'buffer');
  } catch {
    return undefined;
  }
}

function addTree(targets: Targets, path: string, realPath: Buffer): void {
  try {
    const stats = statSync(realPath);
    if (!stats.isDirectory()) {
      const location = isUtf8(realPath) ? realPath.toString() : realPath;
      targets.files.push({ path, location, size: stats.isFile() ? stats.size : undefined });
      return;
    }
    // Latin-1 keeps every byte of a name.
    const entries = readdirSync(realPath, { withFileTypes: true, encoding: 'latin1' });
    const folder = path.endsWith('/') ? path : `${path}/`;
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const name = Buffer.from(entry.name, 'latin1');
      if (!entry.isFile() && !entry.isDirectory()) targets.skipped.push(folder + name.toString());
      else addTree(targets, folder + name.toString(), Buffer.concat([realPath, Buffer.from('/'), name]));
    }
  } catch (error) {
    targets.errors.push({ path, reason: reasonOf(error) });
  }
}

/** A path that is named is followed wherever it leads. Inside a folder links are not, since they may loop or leave it. */
export function findTargets(paths: readonly string[]): Targets {
  if (paths.indexOf(STANDARD_INPUT) !== paths.lastIndexOf(STANDARD_INPUT)) {
    throw new Error('Standard input can be read only once.');
  }
  const targets: Targets = { files: [], errors: [], skipped: [] };
  for (const path of paths) {
    const realPath = path === STANDARD_INPUT ? undefined : realPathOf(path);
    if (realPath) addTree(targets, path, realPath);
    // A pipe or a deleted file has no real path. If there is nothing at all, reading says so.
    else targets.files.push({ path, location: path });
  }
  return targets;
}
