import fc from 'fast-check';
import { expect, it } from 'vitest';
import { inflateNrv, NRV_VARIANTS } from '../../src/formats/upx/nrv.js';
import { mutationsOf } from '../support/mutations.js';
import { buildPe } from '../support/programs.js';
import { testScanner } from '../support/scanner.js';

/** NRV2B: `text` as literals, its last byte three more times, and the end mark. */
function pack(text: string) {
  const bytes: number[] = [];
  let wordAt = 0;
  let bitsUsed = 32;
  function writeBits(bits: string) {
    for (const bit of bits) {
      if (bitsUsed === 32) [wordAt, bitsUsed] = [bytes.push(0, 0, 0, 0) - 4, 0];
      bytes[wordAt + 3 - (bitsUsed >> 3)] |= Number(bit) << (7 - (bitsUsed++ & 7));
    }
  }
  const number = (value: number) => `${[...value.toString(2).slice(1)].join('0')}1`;
  for (const byte of Buffer.from(text)) {
    writeBits('1');
    bytes.push(byte);
  }
  writeBits(`0${number(2)}10`);
  writeBits(`0${number(0x1000002)}`);
  return Buffer.from([...bytes, 0xff]);
}

it('unpacks a whole stream, within the limit', () => {
  expect(inflateNrv(pack('abc'), '2b', 6)?.toString()).toBe('abcccc');
  expect(inflateNrv(pack('abc'), '2b', 5)).toBeUndefined();
  expect(inflateNrv(pack('abc').subarray(0, -1), '2b', 6)).toBeUndefined();
});

it('survives damage', () => {
  fc.assert(
    fc.property(mutationsOf(pack('some ordinary text')), fc.constantFrom(...NRV_VARIANTS), (bytes, variant) => {
      expect(inflateNrv(bytes, variant, 1000)?.length ?? 0).toBeLessThanOrEqual(1000);
    }),
  );
});

it('shows the behaviour engine the imports of a packed program', async () => {
  const parts = [
    { name: 'UPX0', access: 'rwx', fill: 'none' },
    { name: 'UPX1', access: 'rwx', fill: pack('\x01WriteProcessMemory\0\x01CreateRemoteThread\0') },
  ];
  const scanner = await testScanner({ engines: ['static-analysis', 'behaviour'] });
  const { findings } = await scanner.file(buildPe({ parts, entry: 1 }));
  expect(findings.map(({ rule }) => rule)).toEqual(expect.arrayContaining(['packed', 'remote-thread-injection']));
});
