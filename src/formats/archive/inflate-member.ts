// A container's reader needs more than `inflateBounded` tells: where the stream ends, and what is left of a bad one.
import { constants, type InflateRaw, inflateRawSync } from 'node:zlib';
import { inflateBounded } from '../inflate.js';
import { OVERSIZE_START_BYTES, type Unpacked } from './part.js';

/** Deflate cannot do better than this. */
const MAX_RATIO = 1032;
const DEFAULT_CHUNK_BYTES = 64 * 1024;
const MAX_SALVAGE_STEPS = 20;
/** Bounds the output of all the attempts at one damaged stream. */
const MAX_SALVAGE_WORK_BYTES = 128 * 1024 * 1024;

export interface Inflated extends Unpacked {
  /** How many compressed bytes the stream took. All of them when there is a problem. */
  readonly consumed: number;
}

/** Inflates as far as the input goes. Undefined when it is corrupt, or gives more than `maxBytes`. */
function inflatePrefix(compressed: Buffer, maxBytes: number): Buffer | undefined {
  const bytes = inflateBounded(compressed, maxBytes);
  return typeof bytes === 'string' ? undefined : bytes;
}

/** zlib drops its output when it fails, so this looks for the longest input on which it does not. */
function salvage(compressed: Buffer, maxBytes: number): Buffer {
  let best: Buffer = Buffer.alloc(0);
  let good = 0;
  let bad = compressed.length + 1;
  let work = 0;
  for (let step = 0; step < MAX_SALVAGE_STEPS && bad - good > 1 && work < MAX_SALVAGE_WORK_BYTES; step++) {
    const length = (good + bad) >>> 1;
    const bytes = inflatePrefix(compressed.subarray(0, length), maxBytes);
    work += bytes?.length ?? Math.min(maxBytes, best.length * 2);
    if (bytes) [best, good] = [bytes, length];
    else bad = length;
  }
  return best;
}

/** A stream with zlib's two-byte header. */
export const inflateZlib = (compressed: Buffer, maxBytes: number): Inflated =>
  inflate(compressed.subarray(2), maxBytes);

/** Inflates a raw deflate stream. `expectedBytes` is only a hint, which saves a copy when it is right. */
export function inflate(compressed: Buffer, maxBytes: number, expectedBytes = DEFAULT_CHUNK_BYTES): Inflated {
  const likelyBytes = Math.min(expectedBytes, maxBytes, compressed.length * MAX_RATIO);
  const chunkSize = Math.max(likelyBytes + 1, Math.min(DEFAULT_CHUNK_BYTES, compressed.length), constants.Z_MIN_CHUNK);
  try {
    const options = { chunkSize, maxOutputLength: Math.max(1, maxBytes), info: true };
    const { buffer, engine } = inflateRawSync(compressed, options) as unknown as { buffer: Buffer; engine: InflateRaw };
    return { bytes: buffer, consumed: engine.bytesWritten };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const consumed = compressed.length;
    if (code === 'ERR_BUFFER_TOO_LARGE') {
      return { bytes: salvage(compressed, Math.min(maxBytes, OVERSIZE_START_BYTES)), consumed, problem: 'too-large' };
    }
    if (code === 'Z_BUF_ERROR') {
      return { bytes: inflatePrefix(compressed, maxBytes) ?? Buffer.alloc(0), consumed, problem: 'truncated' };
    }
    return { bytes: salvage(compressed, maxBytes), consumed, problem: 'damaged' };
  }
}
