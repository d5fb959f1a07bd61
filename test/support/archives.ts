// Builds archives in memory, ordinary ones and odd ones.
import { crc32, deflateRawSync } from 'node:zlib';

type Data = Uint8Array | string;

export interface ZipMember {
  /** Bytes are written as they are, without the UTF-8 flag. */
  name: string | Buffer;
  content: Data;
  /** Default 8, deflate. For any method but 0 and 8, give `compressed` too. */
  method?: number;
  compressed?: Buffer;
  /** Only sets the flag and scrambles the data. */
  encrypted?: boolean;
  /** Left out of the central directory. */
  hidden?: boolean;
  /** Sizes follow the data, in a descriptor. */
  streamed?: boolean;
  /** A false size or checksum to state. */
  size?: number;
  crc?: number;
  /** More directory entries that point at the same data. */
  aliases?: string[];
}

export interface ZipOptions {
  zip64?: boolean;
  comment?: Data;
  /** What to add to every offset, as `zip -A` does for data that will precede the archive. */
  offset?: number;
}

/** Little-endian fields, each [width in bytes, value]. */
export function fields(...values: [1 | 2 | 4 | 8, number][]): Buffer {
  return Buffer.concat(
    values.map(([width, value]) => {
      const bytes = Buffer.alloc(8);
      bytes.writeBigUInt64LE(BigInt(value));
      return bytes.subarray(0, width);
    }),
  );
}

const toMembers = <Member>(members: Member[] | Record<string, Data>): Member[] =>
  Array.isArray(members) ? members : Object.entries(members).map(([name, content]) => ({ name, content }) as Member);

const IN_ZIP64 = 0xffffffff;

function zipEnd(count: number, directory: Buffer, offset: number, { zip64, comment = '' }: ZipOptions): Buffer {
  const size = directory.length;
  const wide = [
    fields([4, 0x06064b50], [8, 44], [2, 45], [2, 45], [8, 0], [8, count], [8, count], [8, size], [8, offset]),
    fields([4, 0x07064b50], [4, 0], [8, offset + size], [4, 1]),
  ];
  const stated = zip64
    ? fields([2, 0xffff], [2, 0xffff], [4, IN_ZIP64], [4, IN_ZIP64])
    : fields([2, count], [2, count], [4, size], [4, offset]);
  const text = Buffer.from(comment);
  return Buffer.concat([
    ...(zip64 ? wide : []),
    fields([4, 0x06054b50], [4, 0]),
    stated,
    fields([2, text.length]),
    text,
  ]);
}

/** `zip({ 'a.txt': 'hello' })`, or a list of members for anything odd. */
export function zip(members: ZipMember[] | Record<string, Data>, options: ZipOptions = {}): Buffer {
  const body: Buffer[] = [];
  const listing: Buffer[] = [];
  let offset = options.offset ?? 0;
  for (const member of toMembers(members)) {
    const content = Buffer.from(member.content);
    const { method = 8, size = content.length, crc = crc32(content) } = member;
    const packed = member.compressed ?? (method === 8 ? deflateRawSync(content) : content);
    const data = member.encrypted ? packed.map((byte, at) => byte ^ (at * 73 + 41)) : packed;
    const flags = (member.encrypted ? 1 : 0) | (member.streamed ? 8 : 0) | (Buffer.isBuffer(member.name) ? 0 : 0x800);
    const start = fields([2, 20], [2, flags], [2, method], [4, 0x00210000]);
    const sizes = fields([4, crc], [4, options.zip64 ? IN_ZIP64 : data.length], [4, options.zip64 ? IN_ZIP64 : size]);
    const extraWith = (...more: [8, number][]): Buffer =>
      options.zip64 ? fields([2, 1], [2, 16 + 8 * more.length], [8, size], [8, data.length], ...more) : Buffer.alloc(0);

    const name = Buffer.from(member.name);
    const local = Buffer.concat([
      fields([4, 0x04034b50]),
      start,
      member.streamed ? Buffer.alloc(12) : sizes,
      fields([2, name.length], [2, extraWith().length]),
      name,
      extraWith(),
      data,
      ...(member.streamed ? [fields([4, 0x08074b50]), sizes] : []),
    ]);
    for (const listed of member.hidden ? [] : [name, ...(member.aliases ?? []).map((alias) => Buffer.from(alias))]) {
      const extra = extraWith([8, offset]);
      const rest = fields(
        [2, listed.length],
        [2, extra.length],
        [2, 0],
        [8, 0],
        [4, options.zip64 ? IN_ZIP64 : offset],
      );
      listing.push(Buffer.concat([fields([4, 0x02014b50], [2, 20]), start, sizes, rest, listed, extra]));
    }
    body.push(local);
    offset += local.length;
  }
  const directory = Buffer.concat(listing);
  return Buffer.concat([...body, directory, zipEnd(listing.length, directory, offset, options)]);
}

export interface TarMember {
  name: string;
  content: Data;
  /** The type flag; default '0', a file. */
  kind?: string;
}

function tarEntry({ name, content, kind = '0' }: TarMember): Buffer {
  const data = Buffer.from(content);
  const header = Buffer.alloc(512);
  header.write(name, 0, 100);
  header.write(`0000644\0${'0000000\0'.repeat(2)}${data.length.toString(8).padStart(11, '0')}\0${'0'.repeat(11)}`, 100);
  header.write(`${' '.repeat(8)}${kind}`, 148);
  header.write('ustar\x0000', 257);
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  header.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
  const longName = Buffer.byteLength(name) > 100 ? [tarEntry({ name: '././@LongLink', content: name, kind: 'L' })] : [];
  return Buffer.concat([...longName, header, data, Buffer.alloc(-data.length & 511)]);
}

/** `tar({ 'a.txt': 'hello' })`; wrap it in `gzipSync` for a tarball. */
export function tar(members: TarMember[] | Record<string, Data>): Buffer {
  return Buffer.concat([...toMembers(members).map(tarEntry), Buffer.alloc(1024)]);
}

export function ar(members: Record<string, Data>): Buffer {
  const entries = Object.entries(members).flatMap(([name, content]) => {
    const data = Buffer.from(content);
    const header = `${name.padEnd(16)}${'0'.padEnd(12)}0     0     100644  ${String(data.length).padEnd(10)}\`\n`;
    return [Buffer.from(header), data, Buffer.from('\n'.repeat(data.length % 2))];
  });
  return Buffer.concat([Buffer.from('!<arch>\n'), ...entries]);
}
