import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

const cleanUps: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

/** Runs when the test file ends, latest first, so that a server stops before its folder goes. */
export function atEnd(cleanUp: () => unknown) {
  cleanUps.push(cleanUp);
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function temporaryFolder(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-test-'));
  atEnd(() => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

/** Folders that every server and command of this test file lets its engines write to. */
export const grantedFolders: string[] = [];
