// An open folder on the share. Others write there, and may swap any name for a link at any moment. So each call names
// one entry of a folder that is held open, by way of /proc/self/fd, and never follows that entry.
import { type BigIntStats, constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import PQueue from 'p-queue';
import { codeOf } from '../base/errors.js';
import { KB } from '../base/units.js';
import { bytesOf, numbered } from './names.js';

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants;
const CHUNK_BYTES = 256 * KB;
/** Node has four threads for files. A share that hangs must leave some for the rest of the server. */
const MAX_CALLS = 2;
const FOLDER_MODE_BITS = 0o3777;
const FILE_MODE_BITS = 0o666;

/** How FAT and some shares say that they lack a feature. */
const UNSUPPORTED = ['EPERM', 'EACCES', 'EINVAL', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS'];
/** The name is gone, or now belongs to another sort of thing. */
export const GONE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO'];

/** A handler for `catch`. */
export const unless =
  (codes: readonly string[]) =>
  (error: unknown): undefined => {
    if (!codes.includes(String(codeOf(error)))) throw error;
    return undefined;
  };

export interface OpenFile {
  stat(): Promise<BigIntStats>;
  /** The first `size` bytes, so that a file that keeps growing is not read for ever. */
  chunks(size: number): AsyncGenerator<Buffer>;
}

export class Share {
  readonly path: string;
  /** Those that first look whether a name is free take turns. */
  readonly renames = new PQueue({ concurrency: 1 });
  readonly #calls = new PQueue({ concurrency: MAX_CALLS });
  readonly #signal: AbortSignal | undefined;

  constructor(path: string, signal?: AbortSignal) {
    this.path = path;
    this.#signal = signal;
  }

  call<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#calls.add(() => {
      this.#signal?.throwIfAborted();
      return work();
    });
  }

  /** Closes it even after a stop. */
  async holding<Result>(handle: fs.FileHandle, work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } finally {
      await this.#calls.add(() => handle.close());
    }
  }

  /** Opened anew each time, since the share may have been mounted again. */
  async open<Result>(work: (root: Folder) => Promise<Result>): Promise<Result> {
    const handle = await this.call(() => fs.open(this.path, O_RDONLY | O_DIRECTORY));
    return this.holding(handle, () => work(new Folder(this, handle)));
  }

  within<Result>(name: string, work: (folder: Folder) => Promise<Result>): Promise<Result> {
    return this.open((root) => root.within([name], work));
  }
}

export class Folder {
  readonly #share: Share;
  readonly #handle: fs.FileHandle;

  constructor(share: Share, handle: fs.FileHandle) {
    this.#share = share;
    this.#handle = handle;
  }

  async within<Result>([name, ...rest]: readonly string[], work: (folder: Folder) => Promise<Result>): Promise<Result> {
    if (name === undefined) return work(this);
    const handle = await this.#share.call(() => fs.open(this.#at(name), O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    return this.#share.holding(handle, () => new Folder(this.#share, handle).within(rest, work));
  }

  /** Makes the folders that are missing. Where a file or a link has a folder's name, the folder gets a number. */
  async withinMade<Result>(
    [wanted, ...rest]: readonly string[],
    work: (folder: Folder, prefix: string) => Promise<Result>,
  ): Promise<Result> {
    if (wanted === undefined) return work(this, '');
    for (let number = 1; ; number++) {
      const name = numbered(wanted, number);
      const stats = await this.stat(name);
      if (!stats) await this.makeFolder(name);
      else if (!stats.isDirectory()) continue;
      return this.within([name], (inner) => inner.withinMade(rest, (it, prefix) => work(it, `${name}/${prefix}`)));
    }
  }

  names(): Promise<string[]> {
    return this.#share.call(() => fs.readdir(this.#at('.'), 'latin1'));
  }

  stat(name: string): Promise<BigIntStats | undefined> {
    return this.#share.call(() => fs.lstat(this.#at(name), { bigint: true })).catch(unless(['ENOENT']));
  }

  /** `freeBytes` is infinite on a share that does not say. */
  async disk(): Promise<{ freeBytes: number }> {
    const disk = await this.#share.call(() => fs.statfs(this.#at('.'))).catch(unless(UNSUPPORTED));
    return { freeBytes: disk?.blocks ? disk.bavail * disk.bsize : Infinity };
  }

  /** With this folder's permissions, since the server's umask would shut everyone else out. */
  async makeFolder(name: string, modeBits = FOLDER_MODE_BITS): Promise<void> {
    const mode = await this.#mode(modeBits);
    const isNew = await this.#share.call(() => fs.mkdir(this.#at(name)).then(() => true, unless(['EEXIST'])));
    if (!isNew) return;
    await this.within([name], (made) => this.#share.call(() => made.#handle.chmod(mode).catch(unless(UNSUPPORTED))));
    await this.sync();
  }

  /** A FIFO that has taken the file's place does not block the call. */
  async reading<Result>(name: string, work: (file: OpenFile) => Promise<Result>): Promise<Result> {
    const share = this.#share;
    const handle = await share.call(() => fs.open(this.#at(name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY));
    async function* chunks(size: number): AsyncGenerator<Buffer> {
      for (let at = 0; at < size; ) {
        const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - at));
        const { bytesRead } = await share.call(() => handle.read(chunk, 0, chunk.length, at));
        if (bytesRead === 0) return;
        at += bytesRead;
        yield chunk.subarray(0, bytesRead);
      }
    }
    return share.holding(handle, () => work({ chunks, stat: () => share.call(() => handle.stat({ bigint: true })) }));
  }

  /** Resolves once the file and its name are on disk. Nobody else can read it before it is whole, and none can run it. */
  async write(name: string, chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, time?: Date): Promise<void> {
    const share = this.#share;
    const mode = await this.#mode(FILE_MODE_BITS);
    const handle = await share.call(() => fs.open(this.#at(name), 'wx', 0o600));
    try {
      await share.holding(handle, async () => {
        for await (const chunk of chunks) await share.call(() => handle.writeFile(chunk));
        await share.call(async () => {
          await handle.chmod(mode).catch(unless(UNSUPPORTED));
          if (time) await handle.utimes(time, time).catch(unless(UNSUPPORTED));
          await handle.sync();
        });
      });
    } catch (error) {
      await this.remove(name).catch(() => {});
      throw error;
    }
    await this.sync();
  }

  /** False when the new name is taken. After a crash within it, the file may have both names. */
  async moveIfFree(from: string, to: string): Promise<boolean> {
    try {
      await this.#share.call(() => fs.link(this.#at(from), this.#at(to)));
      await this.remove(from);
    } catch (error) {
      if (codeOf(error) === 'EEXIST') return false;
      unless(UNSUPPORTED)(error);
      // Without hard links there is no call that refuses to replace.
      const isMoved = await this.#share.renames.add(async () => {
        if (await this.stat(to)) return false;
        await this.rename(from, to);
        return true;
      });
      if (!isMoved) return false;
    }
    await this.sync();
    return true;
  }

  /** To that name, or the first free one with a number. `beforeMove` is told each that is tried. */
  async moveToFree(from: string, name: string, beforeMove?: (name: string) => Promise<void>): Promise<string> {
    for (let number = 1; ; number++) {
      const free = numbered(name, number);
      if (await this.stat(free)) continue;
      await beforeMove?.(free);
      if (await this.moveIfFree(from, free)) return free;
    }
  }

  rename(from: string, to: string, into: Folder = this): Promise<void> {
    return this.#share.call(() => fs.rename(this.#at(from), into.#at(to)));
  }

  remove(name: string): Promise<void> {
    return this.#share.call(() => fs.unlink(this.#at(name))).catch(unless(['ENOENT']));
  }

  sync(): Promise<void> {
    return this.#share.call(() => this.#handle.sync()).catch(unless(UNSUPPORTED));
  }

  async #mode(bits: number): Promise<number> {
    return (await this.#share.call(() => this.#handle.stat())).mode & bits;
  }

  #at(name: string): Buffer {
    return bytesOf(`/proc/self/fd/${this.#handle.fd}/${name}`);
  }
}
