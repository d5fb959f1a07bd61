export const TAR_BLOCK_BYTES = 512;

const CHECKSUM_START = 148;
const CHECKSUM_END = 156;
const SPACE = 0x20;

/** A number in octal digits or, with the top bit set, in base 256. NaN when it is neither. */
export function readTarNumber(bytes: Buffer, start: number, end: number): number {
  let at = start;
  let value = 0;
  if (bytes[at] === 0x80) {
    for (at++; at < end; at++) value = value * 256 + (bytes[at] as number);
    return value;
  }
  while (at < end && bytes[at] === SPACE) at++;
  for (; at < end && bytes[at] !== 0 && bytes[at] !== SPACE; at++) {
    const digit = (bytes[at] as number) - 0x30;
    if (digit < 0 || digit > 7) return Number.NaN;
    value = value * 8 + digit;
  }
  return value;
}

/** Old tar files have no magic, so the checksum decides. Some writers summed signed bytes. */
export function isTarHeader(bytes: Buffer, offset: number): boolean {
  if (offset + TAR_BLOCK_BYTES > bytes.length) return false;
  const stated = readTarNumber(bytes, offset + CHECKSUM_START, offset + CHECKSUM_END);
  if (!(stated > 0)) return false;
  let sum = 0;
  let highBytes = 0;
  for (let at = 0; at < TAR_BLOCK_BYTES; at++) {
    const byte = at >= CHECKSUM_START && at < CHECKSUM_END ? SPACE : (bytes[offset + at] as number);
    sum += byte;
    highBytes += byte >> 7;
  }
  return stated === sum || stated === sum - 256 * highBytes;
}
