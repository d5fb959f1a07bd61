import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { crc32, deflateSync } from 'node:zlib';
import fc from 'fast-check';
import jpeg from 'jpeg-js';
import { createContent } from 'sallyport/formats';
import { expect, it, vi } from 'vitest';
import { prepareZXingModule, writeBarcode } from 'zxing-wasm/writer';
import { openPicture, pdfPictures } from '#formats';
import { mayHoldCode } from '../../plugins/qr-codes/finder-patterns.js';
import { decodeFax } from '../../src/formats/picture/fax.js';
import { importFolder } from '../support/import-folder.js';
import { rulesOf } from '../support/marker.js';
import { mutationsOf } from '../support/mutations.js';
import { docx } from '../support/office.js';
import { deflatedStream, pdf, stream } from '../support/pdf.js';
import { testScanner } from '../support/scanner.js';

const fetched = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('offline'));
const wasm = readFileSync(createRequire(import.meta.url).resolve('zxing-wasm/writer/zxing_writer.wasm'));
prepareZXingModule({ overrides: { wasmBinary: new Uint8Array(wasm).buffer } });

const LISTED = 'https://listed.example/sign-in';
const PROGRAM = 'https://files.example/Invoice.exe';
const imports = [importFolder({ 'urls.txt': `${LISTED}\n` })];
const scanner = await testScanner({ engines: ['qr-codes', 'threat-feeds', 'archives', 'pdf'], imports });

/** Rows of cells, true where dark. */
async function cellsOf(text: string, scale = 1, margin = 0) {
  const { width, data } = (await writeBarcode(text, { format: 'QRCode' })).symbol;
  const cell = (at: number) => Math.floor(at / scale) - margin;
  const side = { length: (width + 2 * margin) * scale };
  const isDark = (x: number, y: number) => x >= 0 && x < width && data[y * width + x] === 0;
  return Array.from(side, (_, y) => Array.from(side, (_, x) => isDark(cell(x), cell(y))));
}

const big = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer).swap32();

function pngOf(side: number, colourType: number, rows: number[]) {
  const chunk = (name: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(name), data]);
    return Buffer.concat([big(data.length), body, big(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([big(side, side), Buffer.of(8, colourType, 0, 0, 0)])),
    chunk('IDAT', deflateSync(Buffer.from(rows))),
    chunk('IEND', Buffer.of()),
  ]);
}

async function png(text: string, colourType = 0, dark = [0], light = [255], cells = cellsOf(text, 4, 4)) {
  const rows = (await cells).map((row) => [0, ...row.flatMap((isDark) => (isDark ? dark : light))]);
  return pngOf(rows.length, colourType, rows.flat());
}

async function jpegOf(text: string) {
  const cells = await cellsOf(text, 4, 4);
  const data = Buffer.from(cells.flat().flatMap((isDark) => Array(4).fill(isDark ? 0 : 255)));
  return { side: cells.length, bytes: jpeg.encode({ width: cells.length, height: cells.length, data }, 70).data };
}

const image = (side: number) => `/Subtype /Image /Width ${side} /Height ${side} /BitsPerComponent 8`;

async function drawn(text: string, draw = (x: number, y: number) => `${x} ${y} 1 1 re f`) {
  const shapes = (await cellsOf(text)).flatMap((row, y) => row.map((isDark, x) => (isDark ? draw(x, y) : '')));
  return `0 0 m 500 0 l S q 2 0 0 -2 100 500 cm\n${shapes.join('\n')}\nQ`;
}

const FORMS: Record<string, (text: string) => Promise<Buffer>> = {
  'a PNG': png,
  'a PNG with a transparent background': (text) => png(text, 6, [0, 0, 0, 255], [0, 0, 0, 0]),
  'a light code on a dark PNG': (text) => png(text, 2, [255, 255, 0], [0, 0, 90]),
  'a PNG of one pixel a cell': (text) => png(text, 0, [0], [255], cellsOf(text)),
  'a JPEG': async (text) => (await jpegOf(text)).bytes,
  "a PDF's JPEG": async (text) => {
    const { side, bytes } = await jpegOf(text);
    return pdf({ objects: { 3: stream(`${image(side)} /Filter /DCTDecode`, bytes) } });
  },
  "a PDF's indexed image": async (text) => {
    const cells = await cellsOf(text);
    const keys = `${image(cells.length)} /ColorSpace [/Indexed /DeviceRGB 1 <ffffff000000>]`;
    return pdf({ objects: { 3: deflatedStream(keys, Buffer.from(cells.flat().map(Number))) } });
  },
  "a PDF's rectangles": async (text) => pdf({ pages: [await drawn(text)] }),
  "a PDF's lines": async (text) => pdf({ pages: [await drawn(text, (x, y) => `${x} ${y} m ${x + 1} ${y} l S`)] }),
};

it.each(Object.entries(FORMS))('reads %s, offline', async (_, build) => {
  expect(rulesOf(await scanner.file(await build(PROGRAM)))).toEqual(['download-code']);
  expect((await scanner.file(await build(LISTED))).findings).toMatchObject([
    { rule: 'listed-url', path: 'qr-codes.txt' },
  ]);
  expect(fetched).not.toHaveBeenCalled();
});

it.each([
  'https://www.example.com',
  'WIFI:T:WPA;S:Guest;P:welcome.zip;;',
  'BCD\n002\n1\nSCT\n\nAcme\nDE89370400440532013000\nEUR12.50',
  'http://intranet/setup.exe',
])('leaves the code %j clean', async (text) => {
  const { safetyScore } = await scanner.file(await png(text));
  expect([safetyScore.threatLevel, safetyScore.enginesUsed]).toEqual(['Clean', expect.arrayContaining(['qr-codes'])]);
});

it('passes a code for a download in a manual', async () => {
  for (const file of [pdf({ pages: [await drawn(PROGRAM), '', ''] }), docx({ 'word/media/a.png': await png(PROGRAM) })])
    expect((await scanner.file(file)).findings).toMatchObject([{ rule: 'download-code', severity: 'info' }]);
});

it('says that it left out a huge picture', async () => {
  const { safetyScore } = await scanner.file(pngOf(50_000, 0, [0]));
  expect(safetyScore).toMatchObject({ threatLevel: 'Clean', coverageNote: expect.stringContaining('megapixels') });
});

it('lets a small code through to the reader at any angle, scale and contrast', async () => {
  const cells = await cellsOf('a');
  const between = (min: number, max: number) => fc.double({ min, max, noNaN: true });
  const shades = fc.uniqueArray(fc.nat(255), { minLength: 2, maxLength: 2 });
  fc.assert(
    fc.property(between(0, 7), between(1.5, 6), shades, (angle, scale, [dark, light]) => {
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      const side = Math.ceil((cells.length * (Math.abs(cos) + Math.abs(sin)) + 2) * scale);
      const pixels = Uint8Array.from({ length: side * side }, (_, at) => {
        const [x, y] = [at % side, Math.floor(at / side)].map((place) => (place + 0.5 - side / 2) / scale);
        const [column, row] = [x * cos + y * sin, y * cos - x * sin].map((it) => Math.floor(it + cells.length / 2));
        return cells[row]?.[column] ? dark : light;
      });
      return mayHoldCode({ width: side, height: side, pixels }, light);
    }),
  );
});

it('keeps a plain icon from the reader', () => {
  const isOnRing = (at: number) => Math.abs(Math.hypot((at % 48) - 24, at / 48 - 24) - 16) < 3;
  const pixels = Uint8Array.from({ length: 48 * 48 }, (_, at) => (isOnRing(at) ? 0 : 255));
  expect(mayHoldCode({ width: 48, height: 48, pixels }, 0)).toBe(false);
});

it('decodes each mode of a fax', () => {
  // Runs of 2 and 3, then to the end; one left and one right of the row above; a pass under it.
  const bits = ['001 0111 10 1', '010 011 1', '0001 1'].join('').replaceAll(' ', '').padEnd(24, '0');
  const { pixels } = decodeFax(Buffer.from(bits.match(/.{8}/g)!.map((byte) => Number.parseInt(byte, 2))), 8, 3, false);
  expect([...pixels].map((grey) => (grey ? '.' : '#')).join('')).toBe('..###....#####..........');
});

it('survives damage', async () => {
  const fax = stream(
    `${image(64)} /Filter /CCITTFaxDecode /DecodeParms << /K -1 >>`,
    Buffer.alloc(99, '2f5a70ff', 'hex'),
  );
  const plainDrawing = pdf({ objects: { 3: stream('/Subtype /Form', await drawn('a')), 4: fax } });
  const samples = [plainDrawing, ...(await Promise.all(Object.values(FORMS).map((build) => build('a'))))];
  fc.assert(
    fc.property(mutationsOf(...samples), (bytes) => {
      const content = createContent(bytes);
      for (const { width, height, read } of [...pdfPictures(content), openPicture(content) ?? []].flat()) {
        const picture = Math.min(width, height) > 0 && width * height < 1e6 ? read() : undefined;
        if (picture && 'pixels' in picture) expect(picture.pixels.length).toBe(width * height);
      }
    }),
  );
});
