// Archives in the formats that 7-Zip unpacks: written by its own encoder where it has one, and by hand otherwise.
import { createRequire } from 'node:module';
import { crc32 } from 'node:zlib';
import type { SevenZipModuleFactory } from '7z-wasm';
import { fields } from './archives.js';

const createSevenZip: SevenZipModuleFactory = createRequire(import.meta.url)('7z-wasm');

/** `packed(files, '-t7z', '-psecret')`. */
export async function packed(files: Record<string, Uint8Array | string>, ...switches: string[]): Promise<Buffer> {
  const program = await createSevenZip({ print: () => undefined });
  for (const [name, content] of Object.entries(files)) program.FS.writeFile(name, content);
  const { exitCode } = process;
  program.callMain(['a', '-mx3', ...switches, 'packed.out', ...Object.keys(files)]);
  process.exitCode = exitCode;
  return Buffer.from(program.FS.readFile('packed.out'));
}

const ZSTD_BLOCK_BYTES = 128 * 1024;

/** One frame: `content` stored, then `zeroBlocks` runs of 128 KB. */
export function zstd(content: Buffer, zeroBlocks = 0): Buffer {
  const header = (size: number, kind: number, isLast: boolean): Buffer =>
    fields([4, (size << 3) | (kind << 1) | Number(isLast)]).subarray(0, 3);
  const run = Buffer.concat([header(ZSTD_BLOCK_BYTES, 1, false), Buffer.alloc(1)]);
  const start = Buffer.from('28b52ffd0050', 'hex');
  return Buffer.concat([
    start,
    header(content.length, 0, false),
    content,
    Buffer.alloc(4 * zeroBlocks, run),
    header(0, 0, true),
  ]);
}

/** RAR 4 with one stored member. */
export function rar(name: string, content: Buffer): Buffer {
  const block = (kind: number, flags: number, body: Buffer): Buffer => {
    const rest = Buffer.concat([fields([1, kind], [2, flags], [2, 7 + body.length]), body]);
    return Buffer.concat([fields([2, crc32(rest) & 0xffff]), rest]);
  };
  const sizes = fields([4, content.length], [4, content.length], [1, 2], [4, crc32(content)], [4, 0x00210000]);
  const file = Buffer.concat([sizes, fields([1, 20], [1, 0x30], [2, name.length], [4, 0x20]), Buffer.from(name)]);
  const marker = Buffer.from('Rar!\x1a\x07\0');
  return Buffer.concat([
    marker,
    block(0x73, 0, Buffer.alloc(6)),
    block(0x74, 0x8000, file),
    content,
    block(0x7b, 0x4000, Buffer.alloc(0)),
  ]);
}

/** A cabinet with one stored member of up to 32 KB. */
export function cab(name: string, content: Buffer): Buffer {
  const file = Buffer.concat([
    fields([4, content.length], [4, 0], [2, 0], [4, 0x21], [2, 0x20]),
    Buffer.from(`${name}\0`),
  ]);
  const dataStart = 44 + file.length;
  return Buffer.concat([
    Buffer.from('MSCF'),
    fields([4, 0], [8, dataStart + 8 + content.length], [8, 44], [2, 0x103], [2, 1], [2, 1], [2, 0], [4, 0]),
    fields([4, dataStart], [2, 1], [2, 0]),
    file,
    fields([4, 0], [2, content.length], [2, content.length]),
    content,
  ]);
}

export function cpio(name: string, content: Buffer): Buffer {
  const aligned = (bytes: Buffer): Buffer => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3)]);
  const entry = (path: string, data: Buffer): Buffer[] => {
    const numbers = [1, 0o100644, 0, 0, 1, 0, data.length, 0, 0, 0, 0, path.length + 1, 0];
    const header = `070701${numbers.map((value) => value.toString(16).padStart(8, '0')).join('')}${path}\0`;
    return [aligned(Buffer.from(header)), aligned(data)];
  };
  return Buffer.concat([...entry(name, content), ...entry('TRAILER!!!', Buffer.alloc(0))]);
}

export function rpm(postInstall: string, payload: Buffer): Buffer {
  const words = (...values: number[]): Buffer => fields(...values.map((value): [4, number] => [4, value])).swap32();
  const script = Buffer.from(`${postInstall}\0`);
  const lead = Buffer.concat([words(0xedabeedb)], 96);
  return Buffer.concat([
    lead,
    words(0x8eade801, 0, 0, 0),
    words(0x8eade801, 0, 1, script.length, 1024, 6, 0, 1),
    script,
    payload,
  ]);
}
