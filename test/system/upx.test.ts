// UPX itself packs harmless programs, which are never run.
import { execFileSync } from 'node:child_process';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { createContent } from 'sallyport/formats';
import { expect, it } from 'vitest';
import { unpackUpx } from '#formats';
import { mutationsOf } from '../support/mutations.js';
import { testScanner } from '../support/scanner.js';
import { temporaryFolder } from '../support/temporary.js';

const METHODS = ['--nrv2b', '--nrv2d', '--nrv2e', '--lzma'];
const elf = readFileSync(realpathSync('/bin/ls'));
const unpack = (bytes: Buffer) => unpackUpx(createContent(bytes));
const withoutMarks = (bytes: Buffer) => Buffer.from(bytes.toString('latin1').replaceAll('UPX!', 'abcd'), 'latin1');

function upx(program: Buffer, ...flags: string[]) {
  const path = join(temporaryFolder(), 'program');
  writeFileSync(path, program, { mode: 0o700 });
  execFileSync('upx', ['-qq', ...flags, path]);
  return readFileSync(path);
}

it.each(METHODS)('restores an ELF program byte for byte after %s, also without the marks', (method) => {
  const packed = upx(elf, method);
  expect(unpack(packed)?.equals(elf)).toBe(true);
  expect(unpack(withoutMarks(packed))?.equals(elf)).toBe(true);
});

it('unpacks a PE program to the same image after LZMA as after NRV', () => {
  const pe = upx(readFileSync('/usr/share/clamav-testfiles/clam.ea06.exe'), '-d');
  const image = unpack(upx(pe, '--nrv2b', '--no-filter'))!;
  const packed = upx(pe, '--lzma', '--no-filter');
  expect(unpack(packed)?.equals(image)).toBe(true);
  expect(unpack(withoutMarks(packed))?.subarray(0, image.length).equals(image)).toBe(true);
});

it('has what was packed scanned', async () => {
  const feed = join(temporaryFolder(), 'hashes.txt');
  writeFileSync(feed, `${createContent(elf).hash('sha256')}\n`);
  const scanner = await testScanner({ engines: ['static-analysis', 'threat-feeds'], imports: [feed] });
  const { findings } = await scanner.file(upx(elf, '--lzma'));
  expect(findings).toContainEqual(expect.objectContaining({ rule: 'known-bad-hash', path: 'unpacked-image' }));
});

it('survives damage', () => {
  fc.assert(
    fc.property(mutationsOf(upx(elf, '--lzma'), upx(elf, '--nrv2e')), (bytes) => {
      expect(unpack(bytes)?.length ?? 0).toBeLessThanOrEqual(bytes.length * 64);
    }),
  );
});
