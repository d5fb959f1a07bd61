import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { DropFolderContents } from '../ledger.js';
import type { Actor, Turn } from './actor.js';
import { newFile, sha256Of } from './content.js';

/** Under a temporary name, as rsync copies. The folder needs no server, so files also come while it is down. */
async function drop(turn: Turn): Promise<void> {
  const { content, ...file } = newFile(turn);
  const path = join(turn.site.folders.drop, 'in', file.name);
  await writeFile(`${path}.part`, content);
  await rename(`${path}.part`, path);
  turn.ledger.drops.push(file);
}

export const DROPPER: Actor = { name: 'drop', pauseMs: 700, act: drop };

export function contentsOf(dropFolder: string): DropFolderContents {
  const namesIn = (folder: string): string[] =>
    existsSync(join(dropFolder, folder)) ? readdirSync(join(dropFolder, folder)) : [];
  const read = (folder: string, name: string): Buffer => readFileSync(join(dropFolder, folder, name));
  return {
    waiting: namesIn('in'),
    delivered: namesIn('out').map((name) => ({ name, sha256: sha256Of(read('out', name)) })),
    reported: namesIn('reports')
      .filter((name) => name.endsWith('.json'))
      .flatMap((name) => JSON.parse(String(read('reports', name))).files as { path: string; outcome: string }[])
      // A file that a full disk held up is reported as left, and again once it has moved.
      .filter(({ outcome }) => outcome !== 'left')
      .map(({ path }) => path),
  };
}
