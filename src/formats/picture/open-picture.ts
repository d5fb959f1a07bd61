import type { Content } from '../content.js';
import type { Picture } from './picture.js';
import { openPng } from './png.js';

/** Each scan of a progressive JPEG passes over the whole picture. Encoders write about ten. */
const MAX_JPEG_SCANS = 64;
const START_OF_SCAN = Buffer.from([0xff, 0xda]);

function hasFewScans(jpeg: Buffer, from: number): boolean {
  let at = from;
  for (let count = 0; at >= 0 && count <= MAX_JPEG_SCANS; count++) at = jpeg.indexOf(START_OF_SCAN, at + 1);
  return at < 0;
}

export function openJpeg(bytes: Buffer): Picture | undefined {
  for (let at = 2; at + 9 <= bytes.length && bytes[0] === 0xff; ) {
    const marker = bytes[at + 1] as number;
    if (bytes[at] !== 0xff || marker === 0xff) at++;
    else if (marker < 0xc0 || marker > 0xc2) at += 2 + bytes.readUInt16BE(at + 2);
    else {
      const read = (): Buffer | undefined => (hasFewScans(bytes, at) ? bytes : undefined);
      return { width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5), read };
    }
  }
  return undefined;
}

/** A PNG, JPEG, GIF or BMP file. Undefined for anything else. */
export function openPicture({ bytes, type }: Content): Picture | undefined {
  if (bytes.length < 26) return undefined;
  const read = (): Buffer => bytes;
  if (type.id === 'png') return openPng(bytes);
  if (type.id === 'jpeg') return openJpeg(bytes);
  if (type.id === 'gif') return { width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8), read };
  if (type.id !== 'bmp') return undefined;
  if (bytes[14] === 12) return { width: bytes.readUInt16LE(18), height: bytes.readUInt16LE(20), read };
  return { width: bytes.readUInt32LE(18), height: Math.abs(bytes.readInt32LE(22)), read };
}
