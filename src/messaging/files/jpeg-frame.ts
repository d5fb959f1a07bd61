// Decodes one JPEG as cameras write it. It runs only in the rendering process.
import jpeg from 'jpeg-js';

export const MAX_MEGAPIXELS = 25;
export const RGBA = 4;
const MAX_DECODER_MB = 1024;

const MARKER = { start: 0xd8, end: 0xd9, huffman: 0xc4, scan: 0xda, exif: 0xe1 };
/** Baseline, extended and progressive. */
const FRAME_MARKERS = [0xc0, 0xc1, 0xc2];
const MARKER_BYTES = 2;
const EXIF_PREFIX = 'Exif\0\0';
const EXIF_ENTRY_BYTES = 12;
const ORIENTATION_TAG = 0x0112;
const UPRIGHT = 1;

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Picture extends Size {
  /** RGBA. */
  readonly data: Uint8Array;
}

/** The first segment with one of the markers that comes before the image data, without its marker and length. */
function segmentOf(bytes: Buffer, markers: readonly number[], prefix = ''): Buffer | undefined {
  for (let at = MARKER_BYTES; at + 4 <= bytes.length && bytes[at] === 0xff; ) {
    const marker = bytes.readUInt8(at + 1);
    if (marker === MARKER.scan) break;
    // A marker may be padded with more 0xff.
    const end = marker === 0xff ? at + 1 : at + MARKER_BYTES + bytes.readUInt16BE(at + 2);
    const content = bytes.subarray(at + 4, end);
    if (markers.includes(marker) && content.toString('latin1', 0, prefix.length) === prefix) return content;
    at = end;
  }
  return undefined;
}

/** Motion JPEG leaves out the standard's Huffman tables. The encoder writes exactly those, in one segment. */
function standardTables(): Buffer {
  const sample = jpeg.encode({ width: 1, height: 1, data: Buffer.alloc(RGBA) }).data;
  const tables = segmentOf(sample, [MARKER.huffman]) as Buffer;
  const length = tables.length + 2;
  return Buffer.concat([Buffer.of(0xff, MARKER.huffman, length >> 8, length & 0xff), tables]);
}

const STANDARD_TABLES = standardTables();

/** EXIF's 1 to 8. */
function orientationOf(bytes: Buffer): number {
  const tiff = segmentOf(bytes, [MARKER.exif], EXIF_PREFIX)?.subarray(EXIF_PREFIX.length);
  if (!tiff || tiff.length < 8) return UPRIGHT;
  const view = new DataView(tiff.buffer, tiff.byteOffset, tiff.length);
  const isLittleEndian = tiff.toString('latin1', 0, 2) === 'II';
  const first = view.getUint32(4, isLittleEndian) + 2;
  if (first > tiff.length) return UPRIGHT;
  const end = Math.min(tiff.length, first + view.getUint16(first - 2, isLittleEndian) * EXIF_ENTRY_BYTES);
  for (let at = first; at + EXIF_ENTRY_BYTES <= end; at += EXIF_ENTRY_BYTES) {
    if (view.getUint16(at, isLittleEndian) !== ORIENTATION_TAG) continue;
    const orientation = view.getUint16(at + 8, isLittleEndian);
    return orientation >= 1 && orientation <= 8 ? orientation : UPRIGHT;
  }
  return UPRIGHT;
}

const isSideways = (orientation: number): boolean => orientation >= 5;

const turned = ({ width, height }: Size, orientation: number): Size =>
  isSideways(orientation) ? { width: height, height: width } : { width, height };

function upright(source: Picture, orientation: number): Picture {
  if (orientation === UPRIGHT) return source;
  const { width, height } = turned(source, orientation);
  const flipsX = [2, 3, 6, 7].includes(orientation);
  const flipsY = [3, 4, 7, 8].includes(orientation);
  const pixels = new Uint32Array(source.data.buffer, source.data.byteOffset, width * height);
  const result = new Uint32Array(pixels.length);
  for (let y = 0; y < height; y++) {
    const row = flipsY ? height - 1 - y : y;
    for (let x = 0; x < width; x++) {
      const column = flipsX ? width - 1 - x : x;
      result[y * width + x] = pixels[isSideways(orientation) ? column * height + row : row * width + column] ?? 0;
    }
  }
  return { width, height, data: new Uint8Array(result.buffer) };
}

/** The size that `decodeFrame` would give, from the header alone. */
export function frameSize(bytes: Buffer): Size | undefined {
  const header = segmentOf(bytes, FRAME_MARKERS);
  if (!header || header.length < 5) return undefined;
  const size = { width: header.readUInt16BE(3), height: header.readUInt16BE(1) };
  const pixels = size.width * size.height;
  return pixels > 0 && pixels <= MAX_MEGAPIXELS * 1e6 ? turned(size, orientationOf(bytes)) : undefined;
}

/** Undefined for what is damaged, too large or no JPEG. */
export function decodeFrame(bytes: Buffer): Picture | undefined {
  if (bytes[0] !== 0xff || bytes[1] !== MARKER.start) return undefined;
  // A frame's own tables replace these, and some cameras leave out the end marker.
  const parts = [bytes.subarray(0, MARKER_BYTES), STANDARD_TABLES, bytes.subarray(MARKER_BYTES)];
  const whole = Buffer.concat([...parts, Buffer.of(0xff, MARKER.end)]);
  const limits = { maxResolutionInMP: MAX_MEGAPIXELS, maxMemoryUsageInMB: MAX_DECODER_MB };
  try {
    const picture = jpeg.decode(whole, { useTArray: true, ...limits });
    return picture.data.length > 0 ? upright(picture, orientationOf(bytes)) : undefined;
  } catch {
    return undefined;
  }
}
