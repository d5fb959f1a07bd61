import { isUtf8 } from 'node:buffer';
import { decodeText } from '../encoding.js';
import { isProgramName } from '../script/program-name.js';

/** Archives seldom say which code page they use. What is not UTF-8 is read in that of DOS, as the zip format asks. */
export function decodeName(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : decodeText(bytes, 'cp437');
}

export function untilNul(bytes: Buffer): Buffer {
  const end = bytes.indexOf(0);
  return end < 0 ? bytes : bytes.subarray(0, end);
}

const TAR_SUFFIX = /\.(tgz|tbz2?|txz|tlz|tzst|taz|crate)$/i;
const COMPRESSED_SUFFIX = /\.(gz|gzip|bz2|xz|lzma|zst|z|lz4|lz|szdd|p7m)$/i;

/** What a compressed file is called once it is unpacked. `stored` is the name in its header, if it has one. */
export function unpackedName(name: string, stored = ''): string {
  // 7-Zip and WinRAR go by the header, so the outer name must not hide a program's.
  if (isProgramName(stored)) return stored;
  const base = name.slice(name.lastIndexOf('/') + 1);
  if (TAR_SUFFIX.test(base)) return base.replace(TAR_SUFFIX, '.tar');
  const stem = COMPRESSED_SUFFIX.test(base) ? base.replace(COMPRESSED_SUFFIX, '') : '';
  return (stem.includes('.') ? stem : stored || stem) || '(content)';
}
