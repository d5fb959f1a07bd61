import type { Content } from '../content.js';

const MIN_STRING_CHARACTERS = 5;
const LINE_FEED = 0x0a;

const isPrintable = (byte: number): boolean => byte >= 0x20 && byte <= 0x7f;

/** In a printable byte, bit 7 is clear and bit 6 or 5 is set. */
const areFourPrintable = (word: number): boolean =>
  (((word | (word << 1)) & 0x40404040) | (word & 0x80808080)) === 0x40404040;

/** The runs of five or more bytes from 0x20 to 0x7f, each followed by a line feed. */
export function extractStrings({ bytes }: Content): Buffer {
  const { length } = bytes;
  const view = new DataView(bytes.buffer, bytes.byteOffset, length);
  // Pages that are never written cost no memory.
  const output = Buffer.allocUnsafe(length + 1);
  const outputView = new DataView(output.buffer, output.byteOffset, output.length);
  let kept = 0;
  // Every string holds four printable bytes at an even offset, which is rare in code and quick to test.
  for (let at = 0; at + 4 <= length; at += 2) {
    if (!areFourPrintable(view.getInt32(at, true))) continue;
    let end = kept;
    if (at > 0 && isPrintable(bytes[at - 1] as number)) output[end++] = bytes[at - 1] as number;
    for (; at + 4 <= length && areFourPrintable(view.getInt32(at, true)); at += 4, end += 4) {
      outputView.setInt32(end, view.getInt32(at, true), true);
    }
    while (at < length && isPrintable(bytes[at] as number)) output[end++] = bytes[at++] as number;
    at &= ~1;
    if (end - kept < MIN_STRING_CHARACTERS) continue;
    output[end] = LINE_FEED;
    kept = end + 1;
  }
  return output.subarray(0, kept);
}

/** The same for UTF-16LE at any alignment, narrowed to one byte a character. */
export function extractWideStrings({ bytes }: Content): Buffer {
  const output = Buffer.allocUnsafe(bytes.length);
  const isCharacterAt = (at: number): boolean => bytes[at + 1] === 0 && isPrintable(bytes[at] as number);
  let kept = 0;
  let previousEnd = 0;
  // A string of the least length spans ten bytes, so probes eight bytes apart cannot step over one.
  for (let probe = 0; probe + 2 < bytes.length; probe += 8) {
    let start = bytes[probe + 1] === 0 ? probe : probe + 1;
    if (!isCharacterAt(start)) continue;
    while (start - 2 >= previousEnd && isCharacterAt(start - 2)) start -= 2;
    let length = 0;
    while (start + length * 2 + 1 < bytes.length && isCharacterAt(start + length * 2)) {
      output[kept + length] = bytes[start + length * 2] as number;
      length++;
    }
    previousEnd = start + length * 2;
    probe = Math.max(probe, previousEnd - 8);
    if (length < MIN_STRING_CHARACTERS) continue;
    output[kept + length] = LINE_FEED;
    kept += length + 1;
  }
  return output.subarray(0, kept);
}
