import { type Dictionary, Keyword, Reference, type Value } from './values.js';

const MAX_NESTING_DEPTH = 100;
/** Words up to this length are built by hand, which beats a call into Buffer. */
const SHORT_WORD_BYTES = 12;

/** What a dictionary, an array, a string or a numbered object takes in memory, counted in plain values. */
export const LARGE_VALUE_WEIGHT = 8;

const REGULAR = 0;
const SPACE = 1;
const DELIMITER = 2;
const CLASSES = new Uint8Array(256);
for (const byte of Buffer.from('\0\t\n\f\r ')) CLASSES[byte] = SPACE;
for (const byte of Buffer.from('()<>[]{}/%')) CLASSES[byte] = DELIMITER;

const HEX_DIGITS = new Int8Array(256).fill(-1);
for (const digit of '0123456789abcdefABCDEF') HEX_DIGITS[digit.charCodeAt(0)] = Number.parseInt(digit, 16);

const ESCAPES: Record<number, number> = { 110: 0x0a, 114: 0x0d, 116: 0x09, 98: 0x08, 102: 0x0c };
const END_OF_ARRAY = new Keyword(']');
const END_OF_DICTIONARY = new Keyword('>>');

export const isSpace = (byte: number | undefined): boolean => byte !== undefined && CLASSES[byte] === SPACE;
export const isDigit = (byte: number | undefined): boolean => byte !== undefined && byte >= 0x30 && byte <= 0x39;

/** Reads hexadecimal digits, skipping all else. A lone last digit is a high half. */
export function decodeHexDigits(source: Buffer, start: number, end: number): Buffer {
  const output = Buffer.allocUnsafe((end - start + 1) >> 1);
  let digits = 0;
  for (let at = start; at < end; at++) {
    const digit = HEX_DIGITS[source[at] as number] as number;
    if (digit < 0) continue;
    const index = digits >> 1;
    output[index] = digits++ & 1 ? (output[index] as number) | digit : digit << 4;
  }
  const length = (digits + 1) >> 1;
  return length === output.length ? output : output.subarray(0, length);
}

/** Reads the values and keywords of PDF syntax. It is as forgiving as viewers are, and never throws. */
export class Lexer {
  /** Set once something was nested too deeply to keep. */
  tooDeep = false;
  /** How many values have been read, so that a caller can bound its memory. Large kinds count as several. */
  values = 0;

  constructor(
    readonly bytes: Buffer,
    public position = 0,
    /** Reading ends after this many values. */
    readonly maxValues = Number.POSITIVE_INFINITY,
  ) {}

  /** The next whole value or keyword, or undefined at the end. */
  next(depth = 0): Value | Keyword | undefined {
    this.#skipSpace();
    const byte = this.bytes[this.position];
    if (byte === undefined || ++this.values > this.maxValues) return undefined;
    if (CLASSES[byte] === REGULAR) return byte <= 0x39 && byte >= 0x2b ? this.#number() : this.#keyword();
    this.position++;
    if (byte === 0x28 || byte === 0x5b || byte === 0x3c) this.values += LARGE_VALUE_WEIGHT;
    switch (byte) {
      case 0x2f:
        return this.#name();
      case 0x28:
        return this.#literalString();
      case 0x5b:
        return this.#sequence(END_OF_ARRAY, depth);
      case 0x5d:
        return END_OF_ARRAY;
      case 0x3c:
        return this.#take(0x3c) ? this.#dictionary(depth) : this.#hexString();
      case 0x3e:
        return this.#take(0x3e) ? END_OF_DICTIONARY : new Keyword('>');
      default:
        return new Keyword(String.fromCharCode(byte));
    }
  }

  /** Steps over `word` if it comes next. */
  takeWord(word: string): boolean {
    this.#skipSpace();
    for (let index = 0; index < word.length; index++) {
      if (this.bytes[this.position + index] !== word.charCodeAt(index)) return false;
    }
    this.position += word.length;
    return true;
  }

  #take(byte: number): boolean {
    if (this.bytes[this.position] !== byte) return false;
    this.position++;
    return true;
  }

  #skipSpace(): void {
    const { bytes } = this;
    let at = this.position;
    let inComment = false;
    for (; at < bytes.length; at++) {
      const byte = bytes[at] as number;
      if (inComment) inComment = byte !== 0x0a && byte !== 0x0d;
      else if (byte === 0x25) inComment = true;
      else if (CLASSES[byte] !== SPACE) break;
    }
    this.position = at;
  }

  #word(): string {
    const { bytes, position: start } = this;
    let end = start;
    while (end < bytes.length && CLASSES[bytes[end] as number] === REGULAR) end++;
    this.position = end;
    if (end - start > SHORT_WORD_BYTES) return bytes.toString('latin1', start, end);
    let word = '';
    for (let at = start; at < end; at++) word += String.fromCharCode(bytes[at] as number);
    return word;
  }

  #keyword(): Value | Keyword {
    const word = this.#word();
    if (word === 'true' || word === 'false') return word === 'true';
    return word === 'null' ? null : new Keyword(word);
  }

  #name(): string {
    const word = this.#word();
    if (!word.includes('#')) return word;
    return word.replace(/#([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  }

  #number(): number {
    const { bytes } = this;
    const sign = bytes[this.position] === 0x2d ? -1 : 1;
    let value = 0;
    let divisor = 0;
    for (; this.position < bytes.length; this.position++) {
      const byte = bytes[this.position] as number;
      if (byte < 0x2b || byte > 0x39 || byte === 0x2f) break;
      if (byte === 0x2e) divisor = 1;
      if (byte < 0x30) continue;
      value = value * 10 + (byte - 0x30);
      divisor *= 10;
    }
    return (sign * value) / (divisor || 1);
  }

  #hexString(): Buffer {
    const { bytes, position: start } = this;
    let end = start;
    while (end < bytes.length && bytes[end] !== 0x3e) end++;
    this.position = end + 1;
    return decodeHexDigits(bytes, start, end);
  }

  #literalString(): Buffer {
    const { bytes, position: start } = this;
    let end = start;
    let hasEscapes = false;
    for (let open = 1; end < bytes.length; end++) {
      const byte = bytes[end];
      if (byte === 0x5c) {
        hasEscapes = true;
        end++;
      } else if (byte === 0x28) open++;
      else if (byte === 0x29 && --open === 0) break;
    }
    this.position = end + 1;
    const written = bytes.subarray(start, end);
    return hasEscapes ? undoEscapes(written) : written;
  }

  #sequence(closer: Keyword, depth: number): Value[] {
    const values: Value[] = [];
    if (depth >= MAX_NESTING_DEPTH) {
      this.tooDeep = true;
      return values;
    }
    for (;;) {
      const before = this.position;
      const token = this.next(depth + 1);
      if (token === undefined || token === closer) return values;
      if (!(token instanceof Keyword)) values.push(token);
      else if (token.word === 'R' && typeof values.at(-2) === 'number') {
        values.pop();
        values.push(new Reference(values.pop() as number));
      } else if (token === END_OF_DICTIONARY || token.word === 'endobj' || token.word === 'stream') {
        // The closing bracket is missing: leave the word for whoever encloses this.
        this.position = before;
        if (closer === END_OF_DICTIONARY || depth > 0 || token !== END_OF_DICTIONARY) return values;
        this.next();
      }
    }
  }

  #dictionary(depth: number): Dictionary {
    const values = this.#sequence(END_OF_DICTIONARY, depth);
    const dictionary: Dictionary = new Map();
    for (let index = 0; index + 1 < values.length; index++) {
      const key = values[index];
      if (typeof key === 'string') dictionary.set(key, values[++index] as Value);
    }
    return dictionary;
  }
}

function undoEscapes(written: Buffer): Buffer {
  const output = Buffer.allocUnsafe(written.length);
  const isOctal = (at: number): boolean => isDigit(written[at]) && (written[at] as number) < 0x38;
  let length = 0;
  for (let at = 0; at < written.length; ) {
    const byte = written[at++] as number;
    if (byte !== 0x5c) {
      output[length++] = byte;
    } else if (isOctal(at)) {
      let code = 0;
      for (const end = at + 3; at < end && isOctal(at); at++) code = code * 8 + ((written[at] as number) - 0x30);
      output[length++] = code;
    } else if (at < written.length) {
      const escaped = written[at++] as number;
      if (escaped === 0x0d && written[at] === 0x0a) at++;
      if (escaped !== 0x0d && escaped !== 0x0a) output[length++] = ESCAPES[escaped] ?? escaped;
    }
  }
  return output.subarray(0, length);
}
