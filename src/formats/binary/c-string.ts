/** The Latin-1 text from `start` up to a NUL, `maxLength` characters or the end of `bytes`. */
export function readCString(bytes: Buffer, start: number, maxLength: number): string {
  const limit = Math.min(bytes.length, start + maxLength);
  let end = start;
  while (end < limit && bytes[end] !== 0) end++;
  return end > start ? bytes.toString('latin1', start, end) : '';
}
