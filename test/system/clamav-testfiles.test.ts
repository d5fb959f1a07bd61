// Each of Debian's harmless ClamAV test files holds clam.exe in another wrapping. One hash must find it.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importFolder } from '../support/import-folder.js';
import { testScanner } from '../support/scanner.js';

const FOLDER = '/usr/share/clamav-testfiles';
/** Programs under a packer. Those that are not opened are flagged as packed instead. */
const PACKED = /^clam-(?!nsis)/;

const read = (name: string) => readFileSync(join(FOLDER, name));
const program = read('clam.exe');
const hashLine = `${createHash('md5').update(program).digest('hex')}:${program.length}:Clam.Test\n`;
const scanner = await testScanner({ imports: [importFolder({ 'clam.hdb': hashLine })] });
const names = readdirSync(FOLDER);

async function scan(name: string) {
  const { safetyScore, findings } = await scanner.file(read(name), name);
  return { safetyScore, findings, isFound: findings.some(({ engine }) => engine === 'clamav') };
}

test('all 44 files are there', () => expect(names).toHaveLength(44));

test.each(names.filter((name) => !PACKED.test(name)))('finds the hash in %s', async (name) => {
  expect(await scan(name)).toMatchObject({ isFound: true, safetyScore: { threatLevel: 'Malicious' } });
});

test.each(names.filter((name) => PACKED.test(name)))('finds the hash in %s, or flags it as packed', async (name) => {
  const { isFound, findings } = await scan(name);
  expect(isFound || findings.some(({ rule }) => rule.includes('pack'))).toBe(true);
});
