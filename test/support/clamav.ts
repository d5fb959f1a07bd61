import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { tar } from './archives.js';

type Data = string | Buffer;

/** A line of an .hdb, .hsb or .fp file. */
export const hashLine = (name: string, content: Data, algorithm = 'md5') =>
  `${hash(algorithm, content)}:${Buffer.byteLength(content)}:${name}\n`;

/** A database as freshclam leaves it, but with no digital signature. */
export function database(extension: 'cvd' | 'cld', version: number, members: Record<string, Data>) {
  const header = (md5: string) => `ClamAV-VDB:01 Jan 2026 00-00 +0000:${version}:1:90:${md5}:X:builder:1767225600`;
  const listing = Object.entries(members).map(([name, it]) => `${name}:${it.length}:${hash('sha256', it)}\n`);
  const packed = tar({ COPYING: 'A licence', 'daily.info': `${header('X')}\n${listing.join('')}`, ...members });
  const body = extension === 'cvd' ? gzipSync(packed) : packed;
  return Buffer.concat([Buffer.from(header(extension === 'cvd' ? hash('md5', body) : 'X').padEnd(512)), body]);
}
