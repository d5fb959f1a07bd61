import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tar, zip } from '../support/archives.js';
import { autoItArchive, GIF, installShieldFiles, JPEG, PNG, pyInstallerArchive } from '../support/carriers.js';
import { mutationsOf } from '../support/mutations.js';
import { cab, packed, rar } from '../support/other-archives.js';
import { buildElf, buildPe } from '../support/programs.js';
import { unpacked } from '../support/unpacked.js';

const join = (...pieces: (Buffer | string)[]) =>
  Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? Buffer.from(piece, 'latin1') : piece)));
const noise = (outputLength: number) => createHash('shake256', { outputLength }).digest();

const DATA = Buffer.from('The carried file, which is long enough to count.');
const PE: Buffer = buildPe();
const ELF: Buffer = buildElf();
const ZIP = zip({ file: DATA });
const CARRIED: [string, Buffer][] = [
  ['pe', PE],
  ['elf', ELF],
  ['elf', buildElf({ is64Bit: false, bigEndian: true })],
  ['zip', ZIP],
  ['zip', zip([{ name: 'inner.zip', content: ZIP, method: 0 }], { offset: 1001 })],
  ['cab', cab('file', DATA)],
  ['7z', await packed({ file: DATA }, '-t7z')],
  ['xz', await packed({ file: DATA }, '-txz')],
];
const INSTALLERS: [string, Buffer][] = [
  ['PyInstaller', pyInstallerArchive('file', DATA)],
  ['AutoIt', autoItArchive('file', DATA)],
  ['InstallShield', installShieldFiles('file', DATA)],
];

test.each(CARRIED)('finds %s, byte for byte, at odd and even offsets', async (format, file) => {
  for (const offset of [1000, 1001]) {
    expect(await unpacked(join(noise(offset), file, noise(500)))).toMatchObject({
      members: [[`(${format} at ${offset})`, file]],
      gaps: [],
    });
  }
});

test.each([
  ['pe', PE],
  ['elf', ELF],
  ['png', PNG],
  ['gif', GIF],
  ['jpeg', JPEG],
  ['pdf', join('%PDF-1.4\n%\xe2\xe3\n1 0 obj<<>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n')],
  ['shell', join('#!/bin/sh\ntail -n +4 "$0" | tar x\nexit\n')],
])('hands back whatever archive is appended to %s', async (_, carrier) => {
  for (const archive of [ZIP, ZIP.subarray(0, 60), rar('file', DATA), gzipSync(DATA), tar({ file: DATA })]) {
    expect((await unpacked(join(carrier, archive))).members).toEqual([['(appended data)', archive]]);
  }
});

test('finds a zip file at the end of a compound file', async () => {
  const compound = Buffer.concat([join('\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1')], 1536);
  expect((await unpacked(join(compound, ZIP))).members).toEqual([['(appended data)', ZIP]]);
});

test('unpacks gzip streams and lone zip entries that prove themselves', async () => {
  const { members, gaps } = await unpacked(join(noise(99), gzipSync(DATA), noise(99), ZIP.subarray(0, -72), noise(99)));
  expect([members.map(([, bytes]) => bytes), gaps]).toEqual([[DATA, DATA], []]);
});

test.each(INSTALLERS)('unpacks %s', async (_, archive) => {
  expect(await unpacked(join(PE, archive))).toMatchObject({ members: [['file', DATA]], gaps: [] });
});

test('an installer that cannot be unpacked is a gap', async () => {
  expect((await unpacked(join(PE, 'zlb\x1a', noise(99)))).gaps).toEqual([expect.stringContaining('Inno Setup')]);
});

test('a file of false starts is given up early, as a gap', async () => {
  const starts = Buffer.alloc(4_000_000, join(ZIP.subarray(0, 40), noise(9)));
  expect((await unpacked(join(noise(9), starts))).gaps).toEqual([expect.stringContaining('too many places')]);
});

const MAGICS = ['MZ', '\x7fELF', 'PK\x03\x04', 'PK\x05\x06', 'Rar!\x1a\x07\0', "7z\xbc\xaf'\x1c", 'MSCF\0\0\0\0']
  .concat('\x1f\x8b\x08\0', '\xfd7zXZ\0', 'ustar', '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1', 'AU3!EA06', 'InstallShield\0')
  .concat('\xef\xbe\xad\xdeNullsoftInst', 'MEI\x0c\x0b\x0a\x0b\x0e');

test('magic numbers that are only constants, or chance, yield nothing', async () => {
  const constants = MAGICS.flatMap((magic) => [magic, noise(40), magic, Buffer.alloc(40)]);
  expect(await unpacked(join(ELF, noise(4_000_000), ...constants))).toMatchObject({ members: [], gaps: [] });
});

test.each([
  ['carried files', CARRIED.map(([, file]) => join(noise(9), file.subarray(0, 1500)))],
  ['installers', INSTALLERS.map(([, archive]) => join(PE, archive))],
  ['carriers', [PNG, GIF, JPEG].map((image) => join(image, ZIP))],
  ['bare magic numbers', MAGICS.map((magic) => join(noise(9), magic, Buffer.alloc(100, 1)))],
])('damaged %s stay within the budget', (_, samples) =>
  fc.assert(
    fc.asyncProperty(mutationsOf(...samples), async (bytes) => {
      const { members } = await unpacked(bytes, '', 65_536);
      return members.every(([, data]) => data.length <= Math.max(65_536, bytes.length));
    }),
  ),
);
