// BinHex 4.0: six bits a character between two colons, run-length coded. Decoded, it is
//   name length, name, 0, type, creator, flags, data length, resource length, CRC;  data, CRC;  resource, CRC
import { decodeName } from '../archive/member-name.js';
import { gap, type Part, partsOf, type UnpackBudget } from '../archive/part.js';

export const BINHEX = Buffer.from('BinHex');
const NOTICE = Buffer.from('(This file must be converted with BinHex');
const ALPHABET = '!"#$%&\'()*+,-012345689@ABCDEFGHIJKLMNPQRSTUVXYZ[`abcdefhijklmpqr';
const DIGITS = Int8Array.from({ length: 256 }, (_, byte) => ALPHABET.indexOf(String.fromCharCode(byte)));
const RUN_MARK = 0x90;
const LONGEST_RUN = 255;
const FIELDS_BYTES = 21;
const CRC_BYTES = 2;

class BinHexStream {
  readonly #text: Buffer;
  #at = 0;
  #bits = 0;
  #held = 0;
  #last = 0;
  #repeats = 0;

  constructor(text: Buffer) {
    this.#text = text;
  }

  /** Fewer than `length` bytes when the text ends first. */
  read(length: number): Buffer {
    const bytes = Buffer.alloc(Math.min(length, this.#text.length * LONGEST_RUN));
    let written = 0;
    while (written < bytes.length) {
      if (this.#repeats === 0) {
        const byte = this.#nextByte();
        const count = byte === RUN_MARK ? this.#nextByte() : 0;
        if (byte < 0 || count < 0) break;
        if (count === 0) this.#last = byte;
        this.#repeats = count === 0 ? 1 : count - 1;
        continue;
      }
      bytes[written++] = this.#last;
      this.#repeats--;
    }
    return bytes.subarray(0, written);
  }

  #nextByte(): number {
    while (this.#held < 8) {
      if (this.#at === this.#text.length) return -1;
      const digit = DIGITS[this.#text[this.#at++] as number] as number;
      if (digit < 0) continue;
      this.#bits = (this.#bits << 6) | digit;
      this.#held += 6;
    }
    this.#held -= 8;
    return (this.#bits >> this.#held) & 0xff;
  }
}

function* forksOf(stream: BinHexStream, budget: UnpackBudget): Generator<Part> {
  const name = decodeName(stream.read(stream.read(1)[0] ?? 0));
  const fields = stream.read(FIELDS_BYTES);
  if (fields.length < FIELDS_BYTES || fields[0] !== 0) return;
  for (const [fork, size] of [
    [name, fields.readUInt32BE(11)],
    [`${name} (resource fork)`, fields.readUInt32BE(15)],
  ] as const) {
    if (size > budget.maxChildBytes) {
      yield gap('too-large', fork);
      return;
    }
    const bytes = stream.read(size);
    if (size > 0)
      yield* partsOf(fork, { bytes, problem: bytes.length < size ? 'truncated' : undefined }, { origin: 'attachment' });
    stream.read(CRC_BYTES);
  }
}

export function* binHexParts(bytes: Buffer, budget: UnpackBudget): Generator<Part> {
  for (let at = bytes.indexOf(NOTICE); at >= 0; at = bytes.indexOf(NOTICE, at + 1)) {
    const opening = /^[^\r\n]*[\r\n]\s*:/.exec(bytes.toString('latin1', at, at + 256));
    if (!opening) continue;
    const start = at + opening[0].length;
    const close = bytes.indexOf(':', start);
    at = close < 0 ? bytes.length : close;
    yield* forksOf(new BinHexStream(bytes.subarray(start, at)), budget);
  }
}
