import { createHash } from 'node:crypto';
import { importFolder } from './import-folder.js';
import { testScanner } from './scanner.js';

export const BAD = 'a file that the lists know';
export const OTHER = 'another file';
export const digest = (algorithm: string, text = BAD) => createHash(algorithm).update(text).digest('hex');
export const [md5, sha1, sha256] = [digest('md5'), digest('sha1'), digest('sha256')];

type Files = Record<string, string | Buffer>;

/** A scanner that has imported each of `imports`, and the report on the first. */
export async function scannerWith(...imports: (string | { path: string; kind: string })[]) {
  const scanner = await testScanner({ engines: ['threat-feeds', 'archives'], imports });
  return {
    scanner,
    set: scanner.reports[0]!.sets[0]!,
    verdict: async (content: Buffer | string) => (await scanner.file(content)).safetyScore.threatLevel,
  };
}

export const load = (files: Files, allowed?: Files) =>
  scannerWith(importFolder(files), ...(allowed ? [{ path: importFolder(allowed), kind: 'allow-list' }] : []));

/** An import with no usable entry is refused, so this one has a list of something else beside `files`. */
export const loadBeside = (files: Files) => load({ ...files, 'unrelated.txt': 'unrelated.example\n' });
