import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder, writeFiles } from './temporary.js';

/** A temporary folder with a fixed name, `content`, which import reports then show. */
export function importFolder(files: Record<string, string | Uint8Array>): string {
  const folder = join(temporaryFolder(), 'content');
  mkdirSync(folder);
  return writeFiles(folder, files);
}
