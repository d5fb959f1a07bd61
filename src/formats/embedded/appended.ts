// Finds the bytes that follow the end of a file's own structure.
import type { Content } from '../content.js';
import { type Measure, measureElf, peExtent } from './extents.js';

const JPEG_START_OF_SCAN = 0xda;
const JPEG_END = 0xd9;
const MAX_PADDING_BYTES = 4096;
const MAX_TAR_NAME_BYTES = 100;

const measurePng: Measure = (bytes) => {
  for (let at = 8; at + 12 <= bytes.length; at += 12 + bytes.readUInt32BE(at)) {
    if (bytes.readUInt32BE(at + 4) === 0x49454e44) return at + 12;
  }
  return undefined;
};

const measureJpeg: Measure = (bytes) => {
  let isInScan = false;
  for (let at = bytes.indexOf(0xff, 2); at >= 0 && at + 2 <= bytes.length; at = bytes.indexOf(0xff, at)) {
    const marker = bytes[at + 1] as number;
    if (marker === JPEG_END) return at + 2;
    isInScan ||= marker === JPEG_START_OF_SCAN;
    const hasLength = marker !== 0xff && marker >= 0xc0 && (marker < 0xd0 || marker > JPEG_END);
    if (hasLength && at + 4 <= bytes.length) at += 2 + bytes.readUInt16BE(at + 2);
    else if (isInScan || marker === 0xff) at++;
    else return undefined;
  }
  return undefined;
};

const measureGif: Measure = (bytes) => {
  const paletteBytes = (flags = 0): number => (flags & 0x80 ? 3 << ((flags & 7) + 1) : 0);
  let at = 13 + paletteBytes(bytes[10]);
  while (bytes[at] === 0x21 || bytes[at] === 0x2c) {
    at += bytes[at] === 0x21 ? 2 : 11 + paletteBytes(bytes[at + 9]);
    while (bytes[at]) at += 1 + (bytes[at] as number);
    at++;
  }
  return bytes[at] === 0x3b ? at + 1 : undefined;
};

const measureRiff: Measure = (bytes) => 8 + bytes.readUInt32LE(4);

const MEASURES: Readonly<Record<string, Measure>> = {
  elf: measureElf,
  png: measurePng,
  jpeg: measureJpeg,
  gif: measureGif,
  bmp: (bytes) => bytes.readUInt32LE(2) || undefined,
  webp: measureRiff,
  wav: measureRiff,
  avi: measureRiff,
  pdf: (bytes) => {
    const last = bytes.lastIndexOf('%%EOF');
    return last < 0 ? undefined : last + '%%EOF'.length;
  },
};

const COMPRESSED_START = /^(BZh[1-9]1AY&SY|\(\xb5\/\xfd|\xfd7zXZ)/;

/** A self-extracting script holds its archive from the start of a line. */
function scriptEnd(bytes: Buffer): number | undefined {
  const firstNul = bytes.indexOf(0);
  for (let at = bytes.indexOf(0x0a) + 1; at > 0 && at < firstNul; at = bytes.indexOf(0x0a, at) + 1) {
    const isNearBinary = firstNul - at <= MAX_TAR_NAME_BYTES;
    const mayBeMagic = bytes[at] === 0x42 || bytes[at] === 0x28;
    if ((mayBeMagic || isNearBinary) && COMPRESSED_START.test(bytes.toString('latin1', at, at + 10))) return at;
    if (isNearBinary && !bytes.subarray(at, firstNul).includes(0x0a)) return at;
  }
  return undefined;
}

const isPadding = (byte: number | undefined): boolean => byte === 0 || byte === 0x0a || byte === 0x0d;

/** The range of the appended data, without the padding before it or a signature after it. */
export function appendedRange({ bytes, type }: Content): { start: number; end: number } | undefined {
  let start = type.isText ? scriptEnd(bytes) : MEASURES[type.id]?.(bytes);
  let end = bytes.length;
  const pe = type.id === 'pe' ? peExtent(bytes) : undefined;
  if (pe) {
    const [signatureStart, signatureEnd] = pe.signature;
    start = signatureEnd > 0 && signatureStart - pe.sectionsEnd < 8 ? signatureEnd : pe.sectionsEnd;
    if (signatureStart > start) end = signatureStart;
  }
  if (start === undefined) return undefined;
  for (const limit = start + MAX_PADDING_BYTES; start < limit && isPadding(bytes[start]); ) start++;
  return start < end ? { start, end } : undefined;
}
