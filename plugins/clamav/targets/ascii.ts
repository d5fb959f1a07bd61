// Classes of bytes, as the C locale has them.

export const SPACE = 0x20;

export const isSpace = (byte: number): boolean => byte === SPACE || (byte >= 0x09 && byte <= 0x0d);
export const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;
export const isLetter = (byte: number): boolean => (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a;
export const lower = (byte: number): number => (byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte);

/** What each byte becomes. */
export const byteTable = (map: (byte: number) => number): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => map(byte));
