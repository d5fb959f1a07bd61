// A page as ClamAV's normaliser reads it.
import { isSpace } from './ascii.js';

export const END = -1;
const CARRIAGE_RETURN = 0x0d;
const PIECE_BYTES = 8191;

const IS_PLAIN = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte > 0x20 && byte < 0x80 && !`<>&"'=`.includes(String.fromCharCode(byte))),
);

function withoutNuls(bytes: Buffer): Buffer {
  const output = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) if (bytes[at] !== 0) output[length++] = bytes[at] as number;
  return output.subarray(0, length);
}

/** A page is read in pieces that end at white space where they can. White space that starts a piece is lost. */
function blankPieceStarts(source: Buffer): Buffer {
  const bytes = Buffer.from(source);
  for (let start = 0; start < bytes.length; ) {
    let end = Math.min(start + PIECE_BYTES, bytes.length);
    if (end < bytes.length && !isSpace(bytes[end] as number)) {
      let cut = end;
      while (cut > start && !isSpace(bytes[cut - 1] as number)) cut--;
      if (cut > start) end = cut;
    }
    while (start < end && isSpace(bytes[start] as number)) bytes[start++] = CARRIAGE_RETURN;
    start = end;
  }
  return bytes;
}

export class HtmlInput {
  /** What scripts are cut from. Offsets are those of `bytes`. */
  readonly source: Buffer;
  readonly bytes: Buffer;
  at = 0;

  constructor(page: Buffer) {
    this.source = page.includes(0) ? withoutNuls(page) : page;
    this.bytes = blankPieceStarts(this.source);
  }

  /** The next byte, or END. Carriage returns are passed over. */
  peek(): number {
    while (this.at < this.bytes.length) {
      const byte = this.bytes[this.at] as number;
      if (byte !== CARRIAGE_RETURN) return byte;
      this.at++;
    }
    return END;
  }

  /** Returns the byte that follows. */
  skipSpace(): number {
    while (isSpace(this.peek())) this.at++;
    return this.peek();
  }

  /** Moves past the bytes that mean nothing in markup. */
  skipPlain(): number {
    const { bytes } = this;
    let { at } = this;
    while (at < bytes.length && IS_PLAIN[bytes[at] as number] === 1) at++;
    this.at = at;
    return at;
  }

  /** Whether `word` comes next. */
  has(word: string): boolean {
    for (let index = 0; index < word.length; index++)
      if (this.bytes[this.at + index] !== word.charCodeAt(index)) return false;
    return true;
  }
}
