// From the paths on a command line to the files that they stand for.
import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf } from '../base/errors.js';

export const STANDARD_INPUT = '-';

export interface Targets {
  /** A size is missing for what can only be read as a stream. */
  readonly files: { readonly path: string; readonly size?: number }[];
  readonly errors: { readonly path: string; readonly reason: string }[];
  /** Links, devices and sockets met inside folders. */
  skipped: number;
}

export function reasonOf(error: unknown): string {
  const known: Record<string, string> = { ENOENT: 'no such file or folder', EACCES: 'permission denied' };
  return known[String(codeOf(error))] ?? messageOf(error);
}

/** A path that is named is followed wherever it leads. Inside a folder links are not, since they may loop or leave it. */
export function findTargets(paths: readonly string[]): Targets {
  const targets: Targets = { files: [], errors: [], skipped: 0 };
  const add = (path: string, entry?: Dirent): void => {
    if (entry && !entry.isFile() && !entry.isDirectory()) {
      targets.skipped++;
      return;
    }
    try {
      const stats = statSync(path);
      if (!stats.isDirectory()) {
        targets.files.push({ path, size: stats.isFile() ? stats.size : undefined });
        return;
      }
      const entries = readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
      for (const child of entries) add(join(path, child.name), child);
    } catch (error) {
      targets.errors.push({ path, reason: reasonOf(error) });
    }
  };
  for (const path of paths) {
    if (path === STANDARD_INPUT) targets.files.push({ path });
    else add(path);
  }
  return targets;
}
