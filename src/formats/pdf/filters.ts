import { brotliDecompressSync, constants } from 'node:zlib';
import { inflateBounded, type UnpackFailure } from '../inflate.js';
import { undoPngFilters } from '../picture/pixel-passes.js';
import { decodeHexDigits } from './lexer.js';
import { type Dictionary, numberOr } from './values.js';

export interface Filter {
  readonly name: string;
  readonly parameters: Dictionary | undefined;
}

/** `unsupported` is a picture codec or an unknown filter. */
export type DecodeFailure = UnpackFailure | 'unsupported';

const MAX_FILTERS = 16;
const ZLIB_HEADER_BYTES = 2;
const LZW_CLEAR = 256;
const LZW_END = 257;
const LZW_TABLE_SIZE = 4096;

/** A buffer that grows up to a limit. */
class Output {
  bytes = Buffer.allocUnsafe(1024);
  length = 0;

  constructor(readonly maxBytes: number) {}

  /** Makes room for `count` more bytes, or says that they would pass the limit. */
  reserve(count: number): boolean {
    const needed = this.length + count;
    if (needed > this.maxBytes) return false;
    if (needed > this.bytes.length) this.bytes = Buffer.concat([this.bytes], Math.min(needed * 2, this.maxBytes));
    return true;
  }

  get result(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}

function decodeAscii85(input: Buffer, maxBytes: number): Buffer | UnpackFailure {
  const output = new Output(maxBytes + 4);
  let group = 0;
  let digits = 0;
  const emit = (count: number): boolean => {
    if (!output.reserve(4)) return false;
    output.bytes.writeUInt32BE(group >>> 0, output.length);
    output.length += count;
    group = digits = 0;
    return true;
  };
  for (let at = input[0] === 0x3c && input[1] === 0x7e ? 2 : 0; at < input.length && input[at] !== 0x7e; at++) {
    const byte = input[at] as number;
    if (byte === 0x7a && digits === 0) digits = 5;
    else if (byte >= 0x21 && byte <= 0x75) {
      group = group * 85 + (byte - 0x21);
      digits++;
    }
    if (digits === 5 && !emit(4)) return 'too-large';
  }
  const rest = digits - 1;
  for (; digits < 5; digits++) group = group * 85 + 84;
  return rest > 0 && !emit(rest) ? 'too-large' : output.result;
}

function decodeRunLength(input: Buffer, maxBytes: number): Buffer | UnpackFailure {
  const output = new Output(maxBytes);
  for (let at = 0; at + 1 < input.length && input[at] !== 128; ) {
    const code = input[at++] as number;
    const count = code < 128 ? Math.min(code + 1, input.length - at) : 257 - code;
    if (!output.reserve(count)) return 'too-large';
    if (code < 128) at += input.copy(output.bytes, output.length, at, at + count);
    else output.bytes.fill(input[at++] as number, output.length, output.length + count);
    output.length += count;
  }
  return output.result;
}

/** Each table entry is a stretch of the output so far, so the table holds only offsets and lengths. */
function decodeLzw(input: Buffer, earlyChange: number, maxBytes: number): Buffer | UnpackFailure {
  const output = new Output(maxBytes);
  const starts = new Uint32Array(LZW_TABLE_SIZE);
  const lengths = new Uint32Array(LZW_TABLE_SIZE);
  let nextCode = LZW_END + 1;
  let previousLength = 0;
  let bits = 0;
  let bitCount = 0;
  for (const byte of input) {
    bits = (bits << 8) | byte;
    bitCount += 8;
    const width = Math.min(12, 32 - Math.clz32(nextCode + earlyChange));
    if (bitCount < width) continue;
    bitCount -= width;
    const code = (bits >>> bitCount) & ((1 << width) - 1);
    if (code === LZW_END) break;
    if (code === LZW_CLEAR) {
      nextCode = LZW_END + 1;
      previousLength = 0;
      continue;
    }
    if (previousLength > 0 && nextCode < LZW_TABLE_SIZE) {
      starts[nextCode] = output.length - previousLength;
      lengths[nextCode++] = previousLength + 1;
    }
    if (code >= nextCode) return 'corrupt';
    previousLength = code < LZW_CLEAR ? 1 : (lengths[code] as number);
    if (!output.reserve(previousLength)) return 'too-large';
    for (let index = 0; index < previousLength; index++) {
      output.bytes[output.length++] =
        code < LZW_CLEAR ? code : (output.bytes[(starts[code] as number) + index] as number);
    }
  }
  return output.result;
}

function decodeBrotli(input: Buffer, maxBytes: number): Buffer | UnpackFailure {
  try {
    return brotliDecompressSync(input, {
      finishFlush: constants.BROTLI_OPERATION_FLUSH,
      maxOutputLength: Math.max(1, Math.min(maxBytes, 2 ** 31 - 1)),
    });
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? 'too-large' : 'corrupt';
  }
}

/** Hundreds of times the row of any picture. Several rows are held at once. */
const MAX_ROW_BYTES = 16 * 1024 * 1024;

function undoPredictor(input: Buffer | UnpackFailure, parameters: Dictionary | undefined): Buffer | UnpackFailure {
  const predictor = numberOr(parameters?.get('Predictor'), 1);
  if (typeof input === 'string' || predictor < 2) return input;
  const pixelBits = numberOr(parameters?.get('Colors'), 1) * numberOr(parameters?.get('BitsPerComponent'), 8);
  const pixelBytes = Math.ceil(pixelBits / 8);
  const rowBytes = Math.ceil((pixelBits * numberOr(parameters?.get('Columns'), 1)) / 8);
  if (!(pixelBytes > 0 && rowBytes > 0) || Math.min(rowBytes, input.length) > MAX_ROW_BYTES) return 'corrupt';
  // The TIFF predictor is PNG's first method, without a byte at the start of each row to name it.
  return undoPngFilters(input, rowBytes, pixelBytes, predictor === 2 ? 1 : undefined);
}

function applyFilter(input: Buffer, { name, parameters }: Filter, maxBytes: number): Buffer | DecodeFailure {
  switch (name) {
    case 'FlateDecode':
    case 'Fl':
      // Viewers ignore a wrong checksum, so the zlib wrapper is skipped.
      return undoPredictor(inflateBounded(input.subarray(ZLIB_HEADER_BYTES), maxBytes), parameters);
    case 'BrotliDecode':
      return undoPredictor(decodeBrotli(input, maxBytes), parameters);
    case 'LZWDecode':
    case 'LZW':
      return undoPredictor(decodeLzw(input, parameters?.get('EarlyChange') === 0 ? 0 : 1, maxBytes), parameters);
    case 'ASCIIHexDecode':
    case 'AHx':
      return decodeHexDigits(input, 0, input.includes(0x3e) ? input.indexOf(0x3e) : input.length);
    case 'ASCII85Decode':
    case 'A85':
      return decodeAscii85(input, maxBytes);
    case 'RunLengthDecode':
    case 'RL':
      return decodeRunLength(input, maxBytes);
    case 'Crypt':
      return input;
    default:
      return 'unsupported';
  }
}

export function applyFilters(raw: Buffer, filters: readonly Filter[], maxBytes: number): Buffer | DecodeFailure {
  if (filters.length > MAX_FILTERS) return 'unsupported';
  let data = raw;
  for (const filter of filters) {
    const decoded = applyFilter(data, filter, maxBytes);
    if (typeof decoded === 'string') return decoded;
    data = decoded;
  }
  return data.length > maxBytes ? 'too-large' : data;
}
