import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MB } from '../src/base/units.js';

/** A file of the third-party test data, which is not part of the repository. CONTRIBUTING.md lists what it holds. */
export function testDataPath(name: string): string {
  const folder = process.env.SALLYPORT_TEST_DATA;
  if (!folder || !existsSync(join(folder, name)))
    throw new Error(`Set SALLYPORT_TEST_DATA to the folder that holds ${name}.`);
  return join(folder, name);
}

/** ReversingLabs' public YARA rules, as one text. */
export function publicRules(): string {
  const archive = testDataPath('data/yara/reversinglabs.tar.gz');
  return execFileSync('tar', ['-xzOf', archive, '--wildcards', '*.yara'], { encoding: 'utf8', maxBuffer: 64 * MB });
}
