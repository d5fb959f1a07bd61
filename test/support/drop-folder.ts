import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { eventually } from './client.js';

/** The ordinary files below a folder, by path, with their text. */
export function filesIn(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}

export const reportsIn = (root: string) =>
  readdirSync(join(root, 'reports'))
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(readFileSync(join(root, 'reports', name), 'utf8')));

export const entriesIn = (root: string, prefix = '') =>
  reportsIn(root)
    .flatMap(({ files }) => files)
    .filter(({ path }) => path.startsWith(prefix));

/** Waits until the reports have `count` entries whose path starts with `prefix`. */
export const reported = (root: string, prefix: string, count: number): Promise<any[]> =>
  eventually(() => {
    const entries = entriesIn(root, prefix);
    return entries.length >= count && entries;
  });
