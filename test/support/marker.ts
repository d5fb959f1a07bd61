import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { testScanner } from './scanner.js';

/** Harmless bytes that `markerScanner` knows by their hash, to show that a file was taken out whole. */
export const MARKER = Buffer.from(Array.from({ length: 300 }, (_, index) => (index * 7) % 31));

export async function markerScanner(engines: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'marker-'));
  const feed = join(folder, 'hashes.txt');
  writeFileSync(feed, `${createHash('sha256').update(MARKER).digest('hex')}\n`);
  try {
    return await testScanner({ engines: [...engines, 'threat-feeds'], imports: [feed] });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const rulesOf = (result: { findings: readonly { rule: string }[] }) => result.findings.map(({ rule }) => rule);

/** Where the marker was found. */
export const markerPaths = (result: { findings: readonly { engine: string; path?: string }[] }) =>
  result.findings.filter(({ engine }) => engine === 'threat-feeds').map(({ path }) => path);
