// A PDF is a series of `12 0 obj VALUE [stream BYTES endstream] endobj`, with tables that say where each one is.
// Viewers rebuild those tables when they are wrong, so the tables are ignored here: every object in the file is read,
// also one that a later revision replaced or that lies inside another's bytes.
import { isDigit, isSpace, LARGE_VALUE_WEIGHT, Lexer } from './lexer.js';
import { type Dictionary, Keyword, Reference, Stream, type Value } from './values.js';

export interface PdfObject {
  readonly number: number;
  readonly generation: number;
  /** Where it starts in the file, or where the object stream that holds it does. */
  readonly offset: number;
  /** Whether it lies inside the bytes of another object, as those of an attached PDF do. */
  readonly nested: boolean;
  value: Value;
}

/** Bounds memory. A manual of 2,400 pages full of links has a tenth of this. */
const MAX_VALUES = 40_000_000;
/** A small file gets less, so that one whose object streams are a bomb is refused quickly. */
const BASE_VALUES = 2_000_000;
const VALUES_PER_BYTE = 8;
/** Overlapping objects could make reading quadratic, so the bytes read are limited to this many times the file. */
const MAX_READ_FACTOR = 8;
const MAX_HEADER_BYTES = 256;
const OBJ = Buffer.from('obj');
const END_STREAM = Buffer.from('endstream');
const TRAILER = Buffer.from('trailer');

/** Reads the two numbers before the `obj` at `keywordAt`, backwards. */
function headerBefore(bytes: Buffer, keywordAt: number): [number: number, generation: number] | undefined {
  const floor = Math.max(0, keywordAt - MAX_HEADER_BYTES);
  const numbers: number[] = [];
  let at = keywordAt;
  while (numbers.length < 2) {
    while (at > floor && isSpace(bytes[at - 1])) at--;
    if (!isDigit(bytes[at - 1])) return undefined;
    let number = 0;
    for (let weight = 1; at > floor && isDigit(bytes[at - 1]); weight *= 10) {
      number += ((bytes[--at] as number) - 0x30) * weight;
    }
    numbers.unshift(number);
  }
  return numbers as [number, number];
}

/** A comment may stand between the numbers and `obj`. Such an object is kept, under a number that nothing has. */
function followsComment(bytes: Buffer, keywordAt: number): boolean {
  return isSpace(bytes[keywordAt - 1]) && /^obj\s*<</.test(bytes.toString('latin1', keywordAt, keywordAt + 16));
}

/** Reads the bytes after the word `stream`. A stated length counts only if `endstream` follows it. */
function readStreamBytes(lexer: Lexer, length: Value | undefined): { raw: Buffer; searched: number } {
  const { bytes } = lexer;
  let start = lexer.position;
  while (bytes[start] === 0x20) start++;
  if (bytes[start] !== 0x0d && bytes[start] !== 0x0a) start = lexer.position;
  if (bytes[start] === 0x0d) start++;
  if (bytes[start] === 0x0a) start++;
  if (typeof length === 'number' && Number.isInteger(length) && length >= 0) {
    let after = start + length;
    for (const limit = after + 4; after < limit && isSpace(bytes[after]); ) after++;
    if (bytes.subarray(after, after + END_STREAM.length).equals(END_STREAM)) {
      lexer.position = after;
      return { raw: bytes.subarray(start, start + length), searched: 0 };
    }
  }
  const found = bytes.indexOf(END_STREAM, start);
  let end = found < 0 ? bytes.length : found;
  lexer.position = end;
  if (end > start && bytes[end - 1] === 0x0a) end--;
  if (end > start && bytes[end - 1] === 0x0d) end--;
  return { raw: bytes.subarray(start, end), searched: lexer.position - start };
}

/** Reads the whole value of an object, which may be a reference. */
export function readValue(lexer: Lexer): Value {
  lexer.values += LARGE_VALUE_WEIGHT;
  const value = lexer.next();
  if (value === undefined || value instanceof Keyword) return null;
  if (typeof value !== 'number') return value;
  const tail = lexer.bytes.toString('latin1', lexer.position, lexer.position + 12);
  return /^\s+\d+\s+R/.test(tail) ? new Reference(value) : value;
}

export interface FileObjects {
  readonly objects: PdfObject[];
  readonly trailers: Dictionary[];
  /** How many more values the document may hold. */
  readonly valuesLeft: number;
  /** False when a limit was reached. */
  readonly complete: boolean;
  /** Whether the file ends in the middle of an object. */
  readonly truncated: boolean;
}

export function readObjects(bytes: Buffer): FileObjects {
  const objects: PdfObject[] = [];
  const trailers: Dictionary[] = [];
  const lexer = new Lexer(bytes, 0, Math.min(MAX_VALUES, BASE_VALUES + bytes.length * VALUES_PER_BYTE));
  let bytesLeft = bytes.length * MAX_READ_FACTOR;
  const withinLimits = (): boolean => bytesLeft >= 0 && lexer.values <= lexer.maxValues;

  let coveredUntil = 0;
  let truncated = false;
  for (let at = bytes.indexOf(OBJ); at >= 0 && withinLimits(); at = bytes.indexOf(OBJ, at + OBJ.length)) {
    const header = headerBefore(bytes, at) ?? (followsComment(bytes, at) ? [-1, 0] : undefined);
    if (!header) continue;
    const [number, generation] = header;
    lexer.position = at + OBJ.length;
    let value = readValue(lexer);
    const isStream = value instanceof Map && lexer.takeWord('stream');
    bytesLeft -= lexer.position - at;
    if (isStream && value instanceof Map) {
      const { raw, searched } = readStreamBytes(lexer, value.get('Length'));
      bytesLeft -= searched;
      value = new Stream(value, raw, number, generation);
      if (value.dictionary.get('Type') === 'XRef' && at >= coveredUntil) trailers.push(value.dictionary);
    }
    objects.push({ number, generation, offset: at, nested: at < coveredUntil, value });
    truncated ||= at >= coveredUntil && lexer.position >= bytes.length;
    coveredUntil = Math.max(coveredUntil, lexer.position);
  }

  for (let at = bytes.indexOf(TRAILER); at >= 0 && withinLimits(); at = bytes.indexOf(TRAILER, at + 1)) {
    lexer.position = at + TRAILER.length;
    const trailer = lexer.next();
    bytesLeft -= lexer.position - at;
    if (trailer instanceof Map) trailers.push(trailer);
  }
  return {
    objects,
    trailers,
    truncated,
    valuesLeft: lexer.maxValues - lexer.values,
    complete: withinLimits() && !lexer.tooDeep,
  };
}
