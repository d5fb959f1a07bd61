import { readFileSync } from 'node:fs';
import { createContent } from 'sallyport/formats';
import { expect, it } from 'vitest';
import { unpackUpx } from '#formats';
import { testScanner } from '../support/scanner.js';

const scanner = await testScanner({ engines: ['static-analysis'] });

async function packingOf(name: string) {
  const { findings } = await scanner.file(readFileSync(`/usr/share/clamav-testfiles/${name}`), name);
  return findings.find(({ rule }) => rule === 'packed');
}

it.each([
  ['clam-aspack.exe', 'ASPack'],
  ['clam-mew.exe', 'MEW'],
  ['clam-pespin.exe', 'PESpin'],
  ['clam-petite.exe', 'Petite'],
  ['clam-upack.exe', 'Upack'],
  ['clam-upx.exe', 'UPX'],
  ['clam-wwpack.exe', 'WWPack32'],
  ['clam-yc.exe', "y0da's Crypter"],
  ['clam.ea05.exe', 'UPX'],
  ['clam.ea06.exe', 'UPX'],
])('knows %s both by name and by general signs', async (name, packer) => {
  expect((await packingOf(name))?.details).toEqual({ packer, signs: expect.any(Array) });
});

// Despite its name, Debian's clam-fsg.exe is not packed: it carries clam.exe as it is.
it.each(['clam.exe', 'clam-fsg.exe', 'clam-nsis.exe', 'clam_IScab_int.exe'])(
  'does not call %s packed',
  async (name) => {
    expect(await packingOf(name)).toBeUndefined();
  },
);

function adler32(bytes: Buffer) {
  let [low, high] = [1, 0];
  for (const byte of bytes) {
    low = (low + byte) % 65_521;
    high = (high + low) % 65_521;
  }
  return high * 65_536 + low;
}

it.each(['clam-upx.exe', 'clam.ea05.exe', 'clam.ea06.exe'])('unpacks %s to the checksum that UPX recorded', (name) => {
  const bytes = readFileSync(`/usr/share/clamav-testfiles/${name}`);
  expect(adler32(unpackUpx(createContent(bytes))!)).toBe(bytes.readUInt32LE(bytes.indexOf('UPX!') + 8));
});
