// Outlook's compressed RTF (MS-OXRTFCP): [stored size, size, "LZFu" or "MELA", CRC], then LZ77 over a 4 KB ring.

const HEADER_BYTES = 16;
const RING_BYTES = 4096;
/** A flag byte and eight references give at most 8 × 17 bytes. */
const MAX_RATIO = 8;
/** What the format puts in the ring to begin with. */
const PRESET =
  '{\\rtf1\\ansi\\mac\\deff0\\deftab720{\\fonttbl;}{\\f0\\fnil \\froman \\fswiss \\fmodern \\fscript \\fdecor ' +
  'MS Sans SerifSymbolArialTimes New RomanCourier{\\colortbl\\red0\\green0\\blue0\r\n\\par \\pard\\plain\\f0\\fs20\\b\\i\\u\\tab\\tx';

/** Undefined when the bytes are not in this format, or would give more than `maxBytes`. */
export function decompressRtf(bytes: Buffer, maxBytes: number): Buffer | undefined {
  const form = bytes.toString('latin1', 8, 12);
  if (form === 'MELA') return bytes.subarray(HEADER_BYTES);
  if (form !== 'LZFu') return undefined;

  const output = Buffer.alloc(PRESET.length + Math.min(maxBytes + 1, bytes.length * MAX_RATIO));
  let length = output.write(PRESET, 'latin1');
  for (let at = HEADER_BYTES, flags = 1; at < bytes.length && length < output.length; flags >>= 1) {
    if (flags === 1) flags = 0x100 | (bytes[at++] as number);
    if ((flags & 1) === 0) {
      output[length++] = bytes[at++] ?? 0;
      continue;
    }
    const reference = ((bytes[at++] ?? 0) << 8) | (bytes[at++] ?? 0);
    const distance = (length - (reference >> 4)) & (RING_BYTES - 1);
    if (distance === 0) break;
    for (let left = (reference & 0xf) + 2; left > 0; left--, length++) output[length] = output[length - distance] ?? 0;
  }
  return length - PRESET.length > maxBytes ? undefined : output.subarray(PRESET.length, length);
}
