import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { plainScanner } from './scanner.js';
import { temporaryFolder } from './temporary.js';

type Files = Record<string, string | Buffer>;

/** Expects the same signatures on each sample from both, and returns how many that is in all. */
export async function expectAgreement(signatures: Files, samples: Files, engines: string[] = []) {
  const [database, folder] = [temporaryFolder(signatures), temporaryFolder(samples)];
  const { stdout, stderr, status } = spawnSync('clamscan', ['--allmatch', '-d', database, folder], {
    encoding: 'utf8',
  });
  expect(status, stderr).toBe(1);
  const theirs = [...stdout.matchAll(/([^/]+): (.*)\.UNOFFICIAL FOUND$/gm)].map(([, file, rule]) => `${file} ${rule}`);
  const scanner = await plainScanner({ engines: ['clamav', ...engines], imports: [database] });
  const ours: string[] = [];
  for (const [name, content] of Object.entries(samples)) {
    const { findings } = await scanner.file(content);
    ours.push(...findings.filter(({ engine }) => engine === 'clamav').map(({ rule }) => `${name} ${rule}`));
  }
  const lacking = (from: string[], other: string[]) => [...new Set(from)].filter((it) => !other.includes(it));
  expect({ missed: lacking(theirs, ours), extra: lacking(ours, theirs) }).toEqual({ missed: [], extra: [] });
  return new Set(theirs).size;
}
