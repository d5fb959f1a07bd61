// ClamAV tells its signature files apart by extension. A .cvd or .cld is a 512-byte header, then a tar of such files,
// which in a .cvd is gzipped.
import { createReadStream } from 'node:fs';
import { extname } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { SourceFile } from 'sallyport/plugin';

const MAGIC = 'ClamAV-VDB:';
const HEADER_BYTES = 512;
const MAX_UNPACKED_BYTES = 8 * 1024 ** 3;

const USES = {
  block: 'hdb hsb',
  allow: 'fp sfp',
  skip: 'ndb ndu ldb ldu mdb mdu msb msu hdu hsu imp cdb idb crb cbc pdb gdb wdb ftm ign ign2 pwdb zmd rmd sdb',
} as const;

export const extensionOf = (name: string): string => extname(name.replace(/\.gz$/i, '')).slice(1).toLowerCase();

/** What becomes of a ClamAV file of this name, or undefined when it holds no signatures. */
export function clamavUse(name: string): keyof typeof USES | undefined {
  const uses = Object.keys(USES) as (keyof typeof USES)[];
  return uses.find((use) => USES[use].split(' ').includes(extensionOf(name)));
}

export function isDatabase(file: SourceFile): boolean {
  return file.head().toString('latin1', 0, MAGIC.length) === MAGIC && extensionOf(file.name) !== 'info';
}

/** `visit` has to read each member to its end. */
export async function eachMember(
  file: SourceFile,
  visit: (name: string, chunks: AsyncIterable<Buffer>) => Promise<void>,
): Promise<void> {
  const { extract } = await import('tar-stream');
  // ClamAV writes tar headers without the ustar mark.
  const members = extract({ allowUnknownFormat: true } as Parameters<typeof extract>[0]);
  const isGzipped = file.head()[HEADER_BYTES] === 0x1f && file.head()[HEADER_BYTES + 1] === 0x8b;
  const body = createReadStream(file.path, { start: HEADER_BYTES });
  pipeline([body, ...(isGzipped ? [createGunzip()] : []), members], (error) => error && members.destroy(error));
  let unpacked = 0;
  try {
    for await (const member of members) {
      unpacked += member.header.size ?? 0;
      if (unpacked > MAX_UNPACKED_BYTES) throw new Error('it unpacks to more than 8 GB');
      await visit(member.header.name, member as AsyncIterable<Buffer>);
    }
  } catch (cause) {
    throw new Error(`The ClamAV database ${file.name} cannot be read: ${(cause as Error).message}`, { cause });
  }
}
