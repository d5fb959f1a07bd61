import type { Content } from '../content.js';

const MIN_STRING_CHARACTERS = 5;
const LINE_FEED = 0x0a;

/** 1 for 0x20 to 0x7f. In machine code that test is a coin toss, so the loops below compute with it and do not branch. */
const PRINTABLE = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 0x20 && byte <= 0x7f ? 1 : 0));

/** The runs of five or more bytes from 0x20 to 0x7f, each followed by a line feed. */
export function extractStrings({ bytes }: Content): Buffer {
  // Pages that are never written cost no memory.
  const output = Buffer.allocUnsafe(bytes.length + 1);
  let kept = 0;
  let run = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    const printable = PRINTABLE[byte] as number;
    output[kept + run] = byte;
    if (run >= MIN_STRING_CHARACTERS && printable === 0) {
      output[kept + run] = LINE_FEED;
      kept += run + 1;
    }
    run = (run + 1) & -printable;
  }
  if (run >= MIN_STRING_CHARACTERS) {
    output[kept + run] = LINE_FEED;
    kept += run + 1;
  }
  return output.subarray(0, kept);
}

/** The same for UTF-16LE at any alignment, narrowed to one byte a character. */
export function extractWideStrings({ bytes }: Content): Buffer {
  const output = Buffer.allocUnsafe((bytes.length >> 1) + 1);
  const isCharacterAt = (at: number): boolean => bytes[at + 1] === 0 && PRINTABLE[bytes[at] as number] === 1;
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
