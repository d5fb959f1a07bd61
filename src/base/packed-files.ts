// Trees of files as a gzipped tar stream, for content bundles and backups. Nothing here holds a whole file in memory.
import { createWriteStream } from 'node:fs';
import { type FileHandle, mkdir, open, symlink } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { extract, pack } from 'tar-stream';
import { codeOf, invalid } from './errors.js';
import { KB } from './units.js';

export const CHUNK_BYTES = 256 * KB;
const MAX_PATH_BYTES = 4096;
const OWNER_EXECUTES = 0o100;

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

export interface Member {
  /** With forward slashes. */
  readonly name: string;
  /** As tar names them. Only `file`, `directory` and `symlink` are ever written to disk. */
  readonly type: string;
  readonly size: number;
  readonly isExecutable?: boolean;
  /** Where a link leads. */
  readonly target?: string;
  /** To be read to its end before the next member is asked for. */
  readonly content: Chunks;
}

const modeOf = ({ type, isExecutable }: Member): number => (type === 'directory' || isExecutable ? 0o700 : 0o600);

export function textMember(name: string, text: string): Member {
  const bytes = Buffer.from(text);
  return { name, type: 'file', size: bytes.length, content: [bytes] };
}

/** Up to `length` bytes of an open file, from `start`. */
export async function* chunksOf(file: FileHandle, start = 0, length = Infinity): AsyncGenerator<Buffer> {
  for (let done = 0; done < length; ) {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, length - done));
    const { bytesRead } = await file.read(chunk, 0, chunk.length, start + done);
    if (bytesRead === 0) return;
    done += bytesRead;
    yield chunk.subarray(0, bytesRead);
  }
}

/**
 * Yields the one member for a file, which stays open until the next is asked for. Reading it fails if it changes,
 * except that with `mayGrow`, as for a log, what is appended is left out.
 */
export async function* fileMember(name: string, path: string, { mayGrow = false } = {}): AsyncGenerator<Member> {
  const file = await open(path);
  try {
    const { size, mode, mtimeMs } = await file.stat();
    async function* content(): AsyncGenerator<Buffer> {
      yield* chunksOf(file, 0, size);
      const after = await file.stat();
      if (mayGrow && after.size > size) return;
      if (after.size !== size || after.mtimeMs !== mtimeMs) throw new Error(`${path} changed while it was read.`);
    }
    yield { name, type: 'file', size, isExecutable: (mode & OWNER_EXECUTES) !== 0, content: content() };
  } finally {
    await file.close();
  }
}

/** Hands the stream to `consume`, and resolves once both have finished. */
export async function packMembers(
  members: AsyncIterable<Member> | Iterable<Member>,
  consume: (packed: AsyncIterable<Buffer>) => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  const tar = pack();
  const feed = async (): Promise<void> => {
    for await (const member of members) {
      const { name, size, target: linkname } = member;
      const header = { name, size, linkname, type: member.type as 'file', mode: modeOf(member) };
      await pipeline(member.content, tar.entry(header) as unknown as Writable);
    }
    tar.finalize();
  };
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES });
  // The side that fails first names the cause; the other only sees its stream end.
  let failure: { cause: unknown } | undefined;
  const fail = (cause: unknown): void => {
    failure ??= { cause };
    tar.destroy(cause as Error);
  };
  const drain = (packed: AsyncIterable<Buffer>): Promise<void> => consume(packed).catch(fail);
  await Promise.all([feed().catch(fail), pipeline(tar as unknown as Readable, gzip, drain, { signal }).catch(fail)]);
  if (failure) throw failure.cause;
}

/** Throws when the stream is damaged or stops short, at the latest after its last member. */
export async function* readMembers(packed: Chunks, signal?: AbortSignal): AsyncGenerator<Member> {
  const tar = extract();
  const feeding = pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), tar as unknown as Writable, { signal });
  feeding.catch(() => {});
  async function* contentOf(entry: AsyncIterable<unknown>): AsyncGenerator<Buffer> {
    try {
      yield* entry as AsyncIterable<Buffer>;
    } catch (error) {
      await feeding;
      throw error;
    }
  }
  for await (const entry of tar) {
    const { name, type, size, mode, linkname } = entry.header;
    const isExecutable = type === 'file' && (mode & OWNER_EXECUTES) !== 0;
    yield { name, type, size, isExecutable, target: linkname || undefined, content: contentOf(entry) };
    entry.resume();
  }
  await feeding;
}

/** Whether `path` is relative, and names something below where it starts with no detour. */
export const isPlainPath = (path: string): boolean =>
  Buffer.byteLength(path) <= MAX_PATH_BYTES &&
  !path.includes('\0') &&
  path.split('/').every((part) => !['', '.', '..'].includes(part));

/** Writes members below a new folder, private to their owner, and refuses any that would lead elsewhere. */
export class Unpacker {
  readonly #folder: string;
  readonly #links: { readonly name: string; readonly target: string }[] = [];

  constructor(folder: string) {
    this.#folder = folder;
  }

  async write(member: Member): Promise<void> {
    const { name, type, target = '' } = member;
    if (!isPlainPath(name)) throw invalid(`it has an entry with an unsafe path, ${JSON.stringify(name)}`);
    const path = join(this.#folder, name);
    await this.#create(name, async () => {
      await mkdir(type === 'directory' ? path : dirname(path), { recursive: true, mode: 0o700 });
      if (type === 'file') {
        await pipeline(member.content, createWriteStream(path, { flags: 'wx', mode: modeOf(member) }));
      } else if (type === 'symlink') {
        if (!posix.isAbsolute(target) && isPlainPath(posix.join(posix.dirname(name), target))) {
          this.#links.push({ name, target: posix.normalize(target) });
        } else throw invalid(`it has a link with an unsafe path, ${JSON.stringify(name)}`);
      } else if (type !== 'directory') {
        throw invalid(`its entry ${JSON.stringify(name)} is neither a file nor a folder`);
      }
    });
  }

  /** Links are made last, so that nothing is written through one. */
  async finish(): Promise<void> {
    for (const { name, target } of this.#links) {
      await this.#create(name, () => symlink(target, join(this.#folder, name)));
    }
  }

  async #create(name: string, create: () => Promise<void>): Promise<void> {
    try {
      await create();
    } catch (error) {
      if (codeOf(error) !== 'EEXIST' && codeOf(error) !== 'ENOTDIR') throw error;
      throw invalid(`its entry ${JSON.stringify(name)} collides with another`);
    }
  }
}
