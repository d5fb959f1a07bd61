// A page as ClamAV's normaliser reads it.
import { isSpace } from './ascii.js';
import type { ByteSink } from './byte-sink.js';

export const END = -1;
export const CARRIAGE_RETURN = 0x0d;
const PIECE_BYTES = 8191;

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
    const { bytes } = this;
    for (; this.at < bytes.length; this.at++) if (!isSpace(bytes[this.at] as number)) return bytes[this.at] as number;
    return END;
  }

  /** Copies bytes as `table` maps them, up to one that it maps to zero. Those that it maps to a return are dropped. */
  copy(table: Uint8Array, sink: ByteSink): void {
    const { bytes } = this;
    const output = sink.reserve(bytes.length - this.at);
    let { at } = this;
    let { length } = sink;
    for (; at < bytes.length; at++) {
      const byte = table[bytes[at] as number] as number;
      if (byte === 0) break;
      output[length] = byte;
      length += +(byte !== CARRIAGE_RETURN);
    }
    this.at = at;
    sink.length = length;
  }

  /** Whether `word` comes next. */
  has(word: string): boolean {
    for (let index = 0; index < word.length; index++)
      if (this.bytes[this.at + index] !== word.charCodeAt(index)) return false;
    return true;
  }
}
