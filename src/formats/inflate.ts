import { constants, inflateRawSync } from 'node:zlib';

/** Why some bytes could not be unpacked. */
export type UnpackFailure = 'corrupt' | 'too-large';

const MIN_CHUNK_BYTES = 1024;
const MAX_CHUNK_BYTES = 1024 * 1024;
const USUAL_RATIO = 4;

/** Inflates a bare deflate stream. One that is cut short yields what it holds. */
export function inflateBounded(deflated: Buffer, maxBytes: number): Buffer | UnpackFailure {
  try {
    return inflateRawSync(deflated, {
      finishFlush: constants.Z_SYNC_FLUSH,
      maxOutputLength: Math.max(1, Math.min(maxBytes, 2 ** 31 - 1)),
      chunkSize: Math.min(MAX_CHUNK_BYTES, Math.max(MIN_CHUNK_BYTES, deflated.length * USUAL_RATIO)),
    });
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? 'too-large' : 'corrupt';
  }
}
