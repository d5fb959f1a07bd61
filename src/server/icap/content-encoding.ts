// Undoes HTTP's content codings, with the readers that archives use.
import { type BrotliDecompress, brotliDecompressSync } from 'node:zlib';
import { codeOf } from '../../base/errors.js';
import { type Inflated, inflate } from '../../formats/archive/inflate-member.js';
import { type Part, partsOf, strayData, TRAILING_DATA, type UnpackBudget } from '../../formats/archive/part.js';
import { unpackWithSevenZip } from '../../formats/archive/seven-zip.js';
import { gzipParts } from '../../formats/unpack/gzip.js';

export const MAX_ENCODINGS = 5;

type Decoder = (bytes: Buffer, budget: UnpackBudget) => Iterable<Part> | Promise<Part[]>;

const withRest = (bytes: Buffer, stream: Inflated): Part[] => [
  ...partsOf('', stream),
  ...strayData(TRAILING_DATA, bytes.subarray(stream.consumed)),
];

/** The standard asks for zlib's header. Some servers leave it out, and browsers take both. */
function deflate(bytes: Buffer, { maxChildBytes }: UnpackBudget): Part[] {
  const hasHeader = bytes.length > 2 && (bytes.readUInt8(0) & 0x8f) === 8 && bytes.readUInt16BE(0) % 31 === 0;
  const stream = bytes.subarray(hasHeader ? 2 : 0);
  return withRest(stream, inflate(stream, maxChildBytes));
}

function brotli(bytes: Buffer, { maxChildBytes }: UnpackBudget): Part[] {
  try {
    const options = { maxOutputLength: maxChildBytes, info: true };
    const { buffer, engine } = brotliDecompressSync(bytes, options) as unknown as {
      buffer: Buffer;
      engine: BrotliDecompress;
    };
    return withRest(bytes, { bytes: buffer, consumed: engine.bytesWritten });
  } catch (error) {
    return [
      ...partsOf('', {
        bytes: Buffer.alloc(0),
        problem: codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? 'too-large' : 'damaged',
      }),
    ];
  }
}

const gzip: Decoder = (bytes, budget) =>
  bytes.toString('latin1', 0, 3) === '\x1f\x8b\x08'
    ? gzipParts({ bytes, name: '' }, budget)
    : partsOf('', { bytes: Buffer.alloc(0), problem: 'damaged' });

const DECODERS = new Map<string, Decoder>([
  ['gzip', gzip],
  ['x-gzip', gzip],
  ['deflate', deflate],
  ['br', brotli],
  ['zstd', (bytes, budget) => unpackWithSevenZip(bytes, 'zstd', budget)],
]);

export interface Decoded {
  /** As far as it could be decoded. */
  bytes: Buffer;
  /** What followed a compressed stream. */
  readonly trailing: Buffer[];
  unexamined?: string;
}

export async function decode(
  bytes: Buffer,
  encodings: readonly string[],
  budget: UnpackBudget,
): Promise<Decoded | 'too-large'> {
  const decoded: Decoded = { bytes, trailing: [] };
  if (encodings.length > MAX_ENCODINGS)
    return { ...decoded, unexamined: `it has more than ${MAX_ENCODINGS} encodings` };
  for (const encoding of encodings.toReversed()) {
    const decoder = DECODERS.get(encoding);
    if (!decoder) {
      return { ...decoded, unexamined: `its encoding ${encoding.replace(/[^\w-]/g, '_').slice(0, 32)} is not known` };
    }
    let content: Buffer | undefined;
    for (const part of await decoder(decoded.bytes, budget)) {
      if (part.kind === 'oversize') return 'too-large';
      if (part.kind === 'gap') decoded.unexamined ??= `${part.reason} (${encoding})`;
      else if (part.origin === 'appended') decoded.trailing.push(part.bytes);
      else content = part.bytes;
    }
    if (budget.timeIsUp) decoded.unexamined ??= 'it does not decode in the time allowed';
    // A client may ignore an encoding that does not fit, and take the bytes as they are.
    if (!content && decoded.unexamined) break;
    decoded.bytes = content ?? Buffer.alloc(0);
  }
  return decoded;
}
