import { randomUUID } from 'node:crypto';
import { lstatSync, realpathSync, statSync } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { dirname, resolve, sep } from 'node:path';
import { moveDurably } from './durable-file.js';
import { codeOf, invalid } from './errors.js';

export const isDiskFull = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'EFBIG', 'SQLITE_FULL'].includes(String(codeOf(error)));

/** Whether a file that is to be written at `path` would lie below `folder`. Both folders must exist. */
export const isInside = (path: string, folder: string): boolean =>
  (realpathSync(dirname(path)) + sep).startsWith(realpathSync(folder) + sep);

/** The absolute path for an argument that names a file to write. `resolve` alone would make a file of either slip. */
export function outputPathOf(given: string): string {
  if (given === '-') throw invalid('This cannot be written to standard output. Name a file.');
  if (given.endsWith(sep)) throw invalid(`${given} names a folder. Name a file in it.`);
  return resolve(given);
}

/** A slip in the arguments must not destroy a file, so only an empty one or one of the same sort is replaced. */
export async function assertReplaceable(
  path: string,
  sort: string,
  isOfSort: (path: string) => boolean | Promise<boolean>,
): Promise<void> {
  if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()) {
    throw invalid(`The folder ${dirname(path)} does not exist.`);
  }
  const stats = lstatSync(path, { throwIfNoEntry: false });
  // The rename would replace the link itself, be it /dev/stdout, and leave what it leads to as it was.
  if (stats?.isSymbolicLink()) throw invalid(`${path} is a link, so it is not replaced. Name a file.`);
  if (stats?.isDirectory()) throw invalid(`${path} is a folder. Name a file in it.`);
  if (!stats || (stats.isFile() && (stats.size === 0 || (await isOfSort(path))))) return;
  throw invalid(`${path} exists and is not a ${sort}, so it is not replaced. Name another file.`);
}

/** Has `write` fill a draft beside `path`, which takes that name only once it is whole and on disk. Returns its size. */
export async function writeOutput(
  path: string,
  mode: number,
  write: (draft: FileHandle) => Promise<void>,
): Promise<number> {
  const draftPath = `${path}.${randomUUID()}.tmp`;
  try {
    const draft = await open(draftPath, 'wx', mode);
    await write(draft).finally(() => draft.close());
    await moveDurably(draftPath, path);
    return statSync(path).size;
  } catch (error) {
    await rm(draftPath, { force: true });
    throw error;
  }
}
