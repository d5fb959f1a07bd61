// Digests of files and folders, which are equal on two machines when the bytes are.
import { createHash, hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { builtPath, PACKAGE_ROOT } from '../../base/package.js';
import { MB } from '../../base/units.js';
import type { ListedFile } from './manifest.js';

const BUILD_FOLDERS = [
  ...['base', 'cluster', 'detection', 'engines', 'formats', 'plugin', '../plugins'].map(builtPath),
  join(PACKAGE_ROOT, 'models'),
];
/** What a checkout has and a package may lack, or the other way round. */
const NOT_PART_OF_BUILD = /^\.|^training$|\.(md|map|d\.ts)$/;
const NOT_PART_OF_PLUGIN = /^\.|^node_modules$/;

async function digestOfFile(path: string): Promise<string> {
  const digest = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: MB })) digest.update(chunk);
  return digest.digest('hex');
}

/** The files under `root`, sorted, through links. A lone file has the empty path. */
export async function listFiles(root: string, leftOut?: RegExp): Promise<ListedFile[]> {
  const files: ListedFile[] = [];
  const visit = async (path: string, above: readonly string[]): Promise<void> => {
    const place = join(root, path);
    const stats = await stat(place);
    if (stats.isFile()) files.push({ path, digest: await digestOfFile(place), size: stats.size });
    if (!stats.isDirectory()) return;
    const folder = await realpath(place);
    if (above.includes(folder)) return;
    for (const name of (await readdir(place)).sort()) {
      if (!leftOut?.test(name)) await visit(posix.join(path, name), [...above, folder]);
    }
  };
  await visit('', []);
  return files;
}

export const digestOfList = (files: readonly ListedFile[]): string =>
  hash('sha256', JSON.stringify(files.map(({ path, digest }) => [path, digest])));

export async function digestOfPlugin(path: string): Promise<string> {
  return digestOfList(await listFiles(path, NOT_PART_OF_PLUGIN));
}

/** Two builds of one version differ while it is being developed, and when a site has patched or retrained one. */
export async function digestOfBuild(): Promise<string> {
  const files: ListedFile[] = [];
  for (const folder of BUILD_FOLDERS) files.push(...(await listFiles(folder, NOT_PART_OF_BUILD)));
  return digestOfList(files);
}
