// A .cvd or .cld is a 512-byte header, then a tar of signature files, which in a .cvd is gzipped.
//
//   ClamAV-VDB:build time:version:signatures:level:MD5 of what follows:digital signature:builder:seconds
//
// A .cld is what freshclam makes of a .cvd and its updates, so its header's MD5 means nothing. In both, the member
// NAME.info lists the others as `name:size:SHA-256`.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { SourceFile } from 'sallyport/plugin';
import { extract } from 'tar-stream';
import { eachLine, extensionOf } from '#formats';
import { OFFICIAL_NAMES, type Release } from '../store/layout.js';

const HEADER_BYTES = 512;
const HEADER = /^ClamAV-VDB:[^:]*:(\d+):[^:]*:[^:]*(?::([^:]*))?/;
const INFO_LINE = /^([^:]+):\d+:([\da-f]{64})$/;
const MAX_INFO_LINE_LENGTH = 1024;
const MAX_MEMBERS = 100_000;
const MAX_UNPACKED_BYTES = 8 * 1024 ** 3;

const isGzipped = (file: SourceFile): boolean => file.head().toString('hex', HEADER_BYTES, HEADER_BYTES + 2) === '1f8b';

function readHeader(file: SourceFile): { version: number; md5: string } {
  const [, version, md5 = ''] = HEADER.exec(file.head().toString('latin1', 0, HEADER_BYTES)) ?? [];
  if (!version || file.size <= HEADER_BYTES) throw new Error(`${file.name} is not a ClamAV database, or is cut short`);
  return { version: Number(version), md5: md5.trim().toLowerCase() };
}

export function releaseOf(file: SourceFile): Release {
  const { dir, name } = posix.parse(file.name.toLowerCase());
  return { name: OFFICIAL_NAMES.includes(name) ? name : posix.join(dir, name), version: readHeader(file).version };
}

export async function assertChecksum(file: SourceFile): Promise<void> {
  const extension = extensionOf(file.name);
  if (extension !== 'cvd' && (extension === 'cld' || extension === 'cud' || !isGzipped(file))) return;
  const digest = createHash('md5');
  for await (const chunk of createReadStream(file.path, { start: HEADER_BYTES })) digest.update(chunk);
  if (digest.digest('hex') !== readHeader(file).md5) {
    throw new Error(`${file.name} does not match the MD5 checksum in its header. Download it again`);
  }
}

/** `visit` has to read each member to its end. */
export async function eachMember(
  file: SourceFile,
  visit: (name: string, chunks: AsyncIterable<Buffer>) => Promise<void>,
): Promise<void> {
  // ClamAV writes tar headers without the ustar mark.
  const members = extract({ allowUnknownFormat: true } as Parameters<typeof extract>[0]);
  const body = createReadStream(file.path, { start: HEADER_BYTES });
  pipeline([body, ...(isGzipped(file) ? [createGunzip()] : []), members], (error) => error && members.destroy(error));
  const listed = new Map<string, string>();
  const found = new Map<string, string>();
  const list = (line: string): void => {
    const [, name, sha256] = INFO_LINE.exec(line) ?? [];
    if (name && sha256 && listed.size < MAX_MEMBERS) listed.set(name, sha256);
  };
  async function* hashed(name: string, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const digest = createHash('sha256');
    for await (const chunk of chunks) {
      digest.update(chunk);
      yield chunk;
    }
    found.set(name, digest.digest('hex'));
  }
  let unpacked = 0;
  try {
    for await (const member of members) {
      const { name, size = 0 } = member.header;
      unpacked += size;
      if (unpacked > MAX_UNPACKED_BYTES) throw new Error('it unpacks to more than 8 GB');
      if (found.size === MAX_MEMBERS) throw new Error(`it has more than ${MAX_MEMBERS} members`);
      const chunks = hashed(name, member as AsyncIterable<Buffer>);
      await (extensionOf(name) === 'info' ? eachLine(chunks, MAX_INFO_LINE_LENGTH, list) : visit(name, chunks));
    }
    for (const [name, sha256] of listed) {
      if (found.get(name) !== sha256) throw new Error(`its member ${name} is missing or has the wrong checksum`);
    }
  } catch (cause) {
    throw new Error(`${file.name} cannot be read: ${(cause as Error).message}`, { cause });
  }
}
