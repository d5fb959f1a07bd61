// A compiled AutoIt 3 script: a marker, the format's name, 16 key bytes, then masked records
//   "FILE", tag, path, is compressed, stored size, size, checksum, two times, data
import { gap, type Part, partsOf, type UnpackBudget, type Unpacked } from '../archive/part.js';
import { type KeyStream, ranrotStream, twisterStream } from './autoit-ciphers.js';
import type { Carved, Carver } from './carver.js';

interface Format {
  readonly stream: (seed: number) => KeyStream;
  readonly encoding: 'latin1' | 'utf-16le';
  readonly recordSeed: number;
  /** The mask of a string's length, and the seed of its characters. */
  readonly tag: readonly [number, number];
  readonly path: readonly [number, number];
  readonly sizeMask: number;
  readonly dataSeed: (key: Buffer) => number;
  readonly literalBit: number;
}

const FORMATS: Readonly<Record<string, Format>> = {
  'AU3!EA05': {
    stream: twisterStream,
    encoding: 'latin1',
    recordSeed: 0x16fa,
    tag: [0x29bc, 0xa25e],
    path: [0x29ac, 0xf25e],
    sizeMask: 0x45aa,
    dataSeed: (key) => key.reduce((sum, byte) => sum + byte, 0x22af),
    literalBit: 0,
  },
  'AU3!EA06': {
    stream: ranrotStream,
    encoding: 'utf-16le',
    recordSeed: 0x18ee,
    tag: [0xadbc, 0xb33f],
    path: [0xf820, 0xf479],
    sizeMask: 0x87bc,
    dataSeed: () => 0x2477,
    literalBit: 1,
  },
};

const KEY_BYTES = 16;
const RECORD_FIELDS_BYTES = 29;
const MAX_STRING_CHARACTERS = 4096;
const PACKED_HEADER_BYTES = 8;
/** A match's length is the sum of fields of these widths, up to the first that is not all ones; the last repeats. */
const LENGTH_FIELD_BITS = [2, 3, 5, 8];
const MIN_MATCH_BYTES = 3;
const MAX_RATIO = 256;

function unmask(bytes: Buffer, stream: KeyStream): Buffer {
  return Buffer.from(bytes.map((byte) => byte ^ stream()));
}

function decompress(packed: Buffer, size: number, literalBit: number): Unpacked {
  const output = Buffer.alloc(Math.min(size, packed.length * MAX_RATIO));
  let position = 8 * PACKED_HEADER_BYTES;
  const bits = (count: number): number => {
    const at = Math.floor(position / 8);
    const window = ((packed[at] ?? 0) << 16) | ((packed[at + 1] ?? 0) << 8) | (packed[at + 2] ?? 0);
    const value = (window >> (24 - (position % 8) - count)) & ((1 << count) - 1);
    position += count;
    return value;
  };
  let length = 0;
  while (length < output.length && position < 8 * packed.length) {
    if (bits(1) === literalBit) {
      output[length++] = bits(8);
      continue;
    }
    const distance = bits(15);
    let count = MIN_MATCH_BYTES;
    for (let field = 0, isFull = true; isFull; field++) {
      const width = LENGTH_FIELD_BITS[field] ?? 8;
      const value = bits(width);
      count += value;
      isFull = value === (1 << width) - 1;
    }
    if (distance === 0 || distance > length) break;
    for (; count > 0 && length < output.length; count--, length++) output[length] = output[length - distance] as number;
  }
  return { bytes: output.subarray(0, length), problem: length < size ? 'damaged' : undefined };
}

/** The names and strings of a script that is stored as tokens, which is what rules and feeds look for. */
function wordsOfScript(tokens: Buffer): Buffer {
  const words: string[] = [];
  for (let at = 4; at < tokens.length; ) {
    const kind = tokens[at++] as number;
    if (kind === 0x7f) words.push('\n');
    else if (kind < 0x30) at += kind < 0x10 ? 4 : 8;
    else if (kind < 0x40 && at + 4 <= tokens.length) {
      const length = tokens.readUInt32LE(at);
      const masked = tokens.subarray(at + 4, at + 4 + 2 * length);
      const plain = Buffer.from(masked.map((byte, index) => byte ^ (length >> (8 * (index % 2)))));
      words.push(`${plain.toString('utf-16le')} `);
      at += 4 + 2 * length;
    }
  }
  return Buffer.from(words.join(''));
}

interface FileRecord {
  readonly tag: string;
  readonly path: string;
  readonly isCompressed: boolean;
  readonly size: number;
  readonly data: Buffer;
  readonly end: number;
}

const startsRecord = (bytes: Buffer, at: number, format: Format): boolean =>
  unmask(bytes.subarray(at, at + 4), format.stream(format.recordSeed)).toString('latin1') === 'FILE';

function readRecord(bytes: Buffer, start: number, format: Format): FileRecord | undefined {
  let at = start + 4;
  const word = (offset: number, mask: number): number =>
    offset + 4 <= bytes.length ? (bytes.readUInt32LE(offset) ^ mask) >>> 0 : Number.POSITIVE_INFINITY;
  const [tag = '', path = ''] = [format.tag, format.path].map(([mask, seed]) => {
    const length = word(at, mask);
    const masked = bytes.subarray(at + 4, at + 4 + (format.encoding === 'latin1' ? length : 2 * length));
    at = length > MAX_STRING_CHARACTERS ? bytes.length : at + 4 + masked.length;
    return at === bytes.length ? '' : unmask(masked, format.stream(seed + length)).toString(format.encoding);
  });
  const end = at + RECORD_FIELDS_BYTES + word(at + 1, format.sizeMask);
  if (end > bytes.length) return undefined;
  const data = bytes.subarray(at + RECORD_FIELDS_BYTES, end);
  return { tag, path, isCompressed: bytes[at] === 1, size: word(at + 5, format.sizeMask), data, end };
}

function* filesOf(bytes: Buffer, keyAt: number, format: Format, budget: UnpackBudget): Generator<Part> {
  const seed = format.dataSeed(bytes.subarray(keyAt, keyAt + KEY_BYTES));
  for (let at = keyAt + KEY_BYTES; startsRecord(bytes, at, format) && !budget.timeIsUp; ) {
    const record = readRecord(bytes, at, format);
    if (!record) {
      yield gap('damaged', 'script.au3');
      return;
    }
    at = record.end;
    if (record.data.length === 0) continue;
    const name = record.tag.startsWith('>') ? 'script.au3' : record.tag.replaceAll('\\', '/');
    if (record.size > budget.maxChildBytes) {
      yield gap('too-large', name);
      continue;
    }
    const data = unmask(record.data, format.stream(seed));
    const file = record.isCompressed ? decompress(data, record.size, format.literalBit) : { bytes: data };
    yield* partsOf(name, record.tag === '>>>AUTOIT SCRIPT<<<' ? { ...file, bytes: wordsOfScript(file.bytes) } : file);
  }
}

export const AUTOIT_CARVERS: readonly Carver[] = Object.entries(FORMATS).map(([magic, format]) => ({
  magic,
  carve(bytes, start, budget): Carved | undefined {
    const keyAt = start + magic.length;
    if (!startsRecord(bytes, keyAt + KEY_BYTES, format)) return undefined;
    return { format: 'autoit', start, end: keyAt, parts: filesOf(bytes, keyAt, format, budget) };
  },
}));
