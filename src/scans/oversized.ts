// A file above the size limit is not examined, but hashed as a stream, so that lists of hashes still apply to it.
import { createHash } from 'node:crypto';
import { KB, MB } from '../base/units.js';
import type { ScanJob } from '../engines/job.js';
import type { Spooled } from '../store/spool.js';

/** Enough to tell its type. */
const HEAD_BYTES = 64 * KB;

export async function hashOversized(
  chunks: AsyncIterable<Uint8Array>,
  maxBytes: number,
): Promise<Spooled & Pick<ScanJob, 'oversized'>> {
  const [md5, sha1, sha256] = [createHash('md5'), createHash('sha1'), createHash('sha256')];
  const head: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    if (size < HEAD_BYTES) head.push(chunk.subarray(0, HEAD_BYTES - size));
    size += chunk.length;
    for (const digest of [md5, sha1, sha256]) digest.update(chunk);
  }
  return {
    source: { bytes: Buffer.concat(head) },
    size,
    sha256: sha256.digest('hex'),
    oversized: { md5: md5.digest('hex'), sha1: sha1.digest('hex'), limitMb: maxBytes / MB },
  };
}
