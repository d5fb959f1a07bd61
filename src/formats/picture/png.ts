// The barcode reader's own PNG decoder has no bound on what it inflates, and drops the transparency that many QR codes
// have for a background.
import { inflateBounded } from '../inflate.js';
import { type GreyImage, greyOfSamples, overWhite, type Picture, rowBytesOf, type SampleLayout } from './picture.js';
import { undoPngFilters } from './pixel-passes.js';

const CHANNELS_BY_COLOUR_TYPE = [1, 0, 3, 1, 2, 0, 4];
const INDEXED = 3;
const HEADER_END = 33;
const ZLIB_HEADER_BYTES = 2;
/** Where each pass of an interlaced image starts, and its steps. */
const PASSES = [
  [0, 0, 8, 8],
  [4, 0, 8, 8],
  [0, 4, 4, 8],
  [2, 0, 4, 4],
  [0, 2, 2, 4],
  [1, 0, 2, 2],
  [0, 1, 1, 2],
] as const;
const ONE_PASS = [[0, 0, 1, 1]] as const;

function readChunks(bytes: Buffer): (name: string) => Buffer {
  const chunks = new Map<string, Buffer[]>([
    ['IDAT', []],
    ['PLTE', []],
    ['tRNS', []],
  ]);
  for (let at = HEADER_END; at + 8 <= bytes.length; ) {
    const end = at + 8 + bytes.readUInt32BE(at);
    if (end > at + 8) chunks.get(bytes.toString('latin1', at + 4, at + 8))?.push(bytes.subarray(at + 8, end));
    at = end + 4;
  }
  return (name) => Buffer.concat(chunks.get(name) ?? []);
}

function decode(bytes: Buffer, width: number, height: number): GreyImage | undefined {
  const [bits = 0, colourType = 0, , , isInterlaced] = bytes.subarray(24, HEADER_END);
  const channels = CHANNELS_BY_COLOUR_TYPE[colourType];
  if (!channels || ![1, 2, 4, 8, 16].includes(bits)) return undefined;
  const chunk = readChunks(bytes);
  const opacity = chunk('tRNS');
  const colours = colourType === INDEXED ? greyOfSamples(chunk('PLTE'), 256, 1, { bits: 8, channels: 3 }) : undefined;
  const palette = colours?.pixels.map((grey, index) => overWhite(grey, opacity[index] ?? 255));
  const layout: SampleLayout = { bits, channels, palette, hasAlpha: colourType > INDEXED };
  const data = inflateBounded(
    chunk('IDAT').subarray(ZLIB_HEADER_BYTES),
    (rowBytesOf(width, layout) + 8) * (height + 8) * 2,
  );
  if (typeof data === 'string') return undefined;
  const pixels = new Uint8Array(width * height);
  let at = 0;
  for (const [left, top, across, down] of isInterlaced ? PASSES : ONE_PASS) {
    const [columns, rows] = [Math.ceil((width - left) / across), Math.ceil((height - top) / down)];
    if (columns <= 0 || rows <= 0) continue;
    const rowBytes = rowBytesOf(columns, layout);
    const filtered = data.subarray(at, at + (rowBytes + 1) * rows);
    at += filtered.length;
    const pass = greyOfSamples(undoPngFilters(filtered, rowBytes, rowBytesOf(1, layout)), columns, rows, layout);
    if (!isInterlaced) return pass;
    for (let index = 0; index < pass.pixels.length; index++) {
      const [x, y] = [left + (index % columns) * across, top + Math.floor(index / columns) * down];
      pixels[y * width + x] = pass.pixels[index] as number;
    }
  }
  return { width, height, pixels };
}

export function openPng(bytes: Buffer): Picture | undefined {
  if (bytes.length < HEADER_END) return undefined;
  const [width, height] = [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];
  return { width, height, read: () => decode(bytes, width, height) };
}
