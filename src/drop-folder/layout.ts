// The folders of a drop folder.
import { chmod, mkdir, realpath } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { type Folder, GONE, type Share, unless } from './folder.js';

export const IN = 'in';
export const OUT = 'out';
export const REPORTS = 'reports';
export const FOLDERS = [IN, OUT, REPORTS];
const TAKEN = '.sallyport-taken';
const PRIVATE = 0o700;

/** Where taken files lie aside. `work` gets no folder if the server may not make one. */
export function withinTaken<Result>(share: Share, work: (taken?: Folder) => Promise<Result>): Promise<Result> {
  return share.open(async (root) => {
    const canOpen = (): Promise<unknown> => root.within([TAKEN], async () => true).catch(unless([...GONE, 'EACCES']));
    const isUsable = (await canOpen()) ?? (await root.makeFolder(TAKEN, PRIVATE).then(canOpen, () => false));
    return isUsable ? root.within([TAKEN], work) : work();
  });
}

/**
 * Makes those that are missing, and throws if one is not a folder. When all are missing, the share has probably gone
 * and left its mount point, so they are made only at the start.
 */
export function mendLayout(share: Share, isStart = false): Promise<void> {
  return share.open(async (root) => {
    const found = await Promise.all(FOLDERS.map((name) => root.stat(name)));
    if (!isStart && !found.some(Boolean)) throw new Error('its folders are gone. Is the share mounted?');
    for (const [index, name] of FOLDERS.entries()) {
      if (!found[index]) await root.makeFolder(name);
      else if (!found[index].isDirectory()) throw new Error(`${name} is not a folder, and links are not followed`);
    }
  });
}

export async function createLayout(share: Share, dataDir: string): Promise<void> {
  if (await mkdir(share.path, { recursive: true })) await chmod(share.path, 0o770);
  const [root, data] = [await realpath(share.path), (await realpath(dataDir)) + sep];
  if (FOLDERS.some((name) => data.startsWith(join(root, name, sep)))) throw new Error('the data directory lies in it');
  await mendLayout(share, true);
}
