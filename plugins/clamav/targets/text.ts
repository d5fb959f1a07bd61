// Normalised text, which signatures of target 7 are written against.
import { byteTable, isSpace, lower, SPACE } from './ascii.js';

/** Zero drops a byte. */
const NORMAL = byteTable((byte) => {
  if (isSpace(byte)) return SPACE;
  return byte < SPACE || byte >= 0x80 ? 0 : lower(byte);
});

/** Lower case, with one space for each run of white space, and without control characters and bytes outside ASCII. */
export function normaliseText(bytes: Buffer): Buffer {
  const output = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  let last = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = NORMAL[bytes[at] as number] as number;
    if (byte === 0 || (byte === SPACE && last === SPACE)) continue;
    output[length++] = byte;
    last = byte;
  }
  return output.subarray(0, length);
}
