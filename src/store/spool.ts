// Holds incoming content while it is hashed: in memory while small, in a temporary file beyond that.
import { createHash, hash, randomUUID } from 'node:crypto';
import { createReadStream, mkdirSync, rmSync } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { moveDurably, writeDurably } from '../base/durable-file.js';
import { tooLarge } from '../base/errors.js';
import { KB, MB } from '../base/units.js';

export const MAX_MEMORY_BYTES = 256 * KB;

export interface Spooled {
  readonly source: { readonly path: string } | { readonly bytes: Uint8Array };
  readonly size: number;
  readonly sha256: string;
}

export async function* chunksOf(
  source: { readonly path: string | Buffer } | { readonly bytes: Uint8Array },
): AsyncGenerator<Uint8Array> {
  yield* 'path' in source ? createReadStream(source.path, { highWaterMark: MAX_MEMORY_BYTES }) : [source.bytes];
}

export const fileTooLarge = (maxBytes: number): Error =>
  tooLarge(`The file is larger than the limit of ${maxBytes / MB} MB.`);

/** For content of up to `MAX_MEMORY_BYTES`. A lone chunk is not copied. */
export function inMemory(chunks: readonly Buffer[]): Spooled {
  const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
  return { source: { bytes }, size: bytes.length, sha256: hash('sha256', bytes) };
}

export class Spool {
  readonly #folder: string;

  /** Whatever a crash left in the folder was never acknowledged, and is deleted. */
  constructor(dataDir: string) {
    this.#folder = join(dataDir, 'spool');
    rmSync(this.#folder, { recursive: true, force: true });
    mkdirSync(this.#folder, { mode: 0o700 });
  }

  /** A path for a temporary file of the caller's own. */
  newPath(): string {
    return join(this.#folder, randomUUID());
  }

  /** Reads `chunks` to their end. On any failure, a 413 past `maxBytes` included, nothing is left behind. */
  async take(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, maxBytes: number): Promise<Spooled> {
    const digest = createHash('sha256');
    let path = '';
    let file: FileHandle | undefined;
    let held: Uint8Array[] = [];
    let heldBytes = 0;
    let size = 0;
    const flush = async (): Promise<void> => {
      path ||= this.newPath();
      file ??= await open(path, 'wx', 0o600);
      const { bytesWritten } = await file.writev(held);
      // A write that falls short reports no error; writing the rest brings it out.
      if (bytesWritten < heldBytes) await file.writeFile(Buffer.concat(held).subarray(bytesWritten));
      held = [];
      heldBytes = 0;
    };
    try {
      for await (const chunk of chunks) {
        size += chunk.length;
        if (size > maxBytes) throw fileTooLarge(maxBytes);
        digest.update(chunk);
        held.push(chunk);
        heldBytes += chunk.length;
        if (heldBytes > MAX_MEMORY_BYTES) await flush();
      }
      if (file) await flush();
      await file?.close();
      return { source: file ? { path } : { bytes: Buffer.concat(held) }, size, sha256: digest.digest('hex') };
    } catch (error) {
      await file?.close().catch(() => {});
      if (path) await rm(path, { force: true });
      throw error;
    }
  }

  /** Moves the content to a lasting path in the data directory, and resolves once it is on disk. */
  keep({ source }: Pick<Spooled, 'source'>, path: string): Promise<void> {
    return 'path' in source ? moveDurably(source.path, path) : writeDurably(path, source.bytes);
  }

  /** Harmless after `keep`. */
  async discard({ source }: Pick<Spooled, 'source'>): Promise<void> {
    if ('path' in source) await rm(source.path, { force: true });
  }
}
