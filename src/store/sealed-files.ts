// Files encrypted at rest, each under a key of its own:  format (1) | nonce (12) | AES-256-GCM ciphertext | tag (16)
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { createWriteStream, mkdirSync } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Deletions } from '../base/backup-hold.js';
import { syncPath } from '../base/durable-file.js';
import { KB } from '../base/units.js';
import type { SecretBox } from './secret-box.js';
import { chunksOf, type Spooled } from './spool.js';

const CIPHER = 'aes-256-gcm';
const FORMAT = 1;
const HEADER_BYTES = 13;
const TAG_BYTES = 16;
const CHUNK_BYTES = 256 * KB;

const BLOCK_BYTES = 16;
/** GCM encrypts as CTR does, with the nonce and a 32-bit block count that starts here. */
const FIRST_BLOCK = 2;

/** Up to but not including `end`. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** Decrypts from `start` on, and checks nothing. */
function decipherAt(key: Buffer, nonce: Buffer, start: number): ReturnType<typeof createDecipheriv> {
  const counter = Buffer.concat([nonce], BLOCK_BYTES);
  counter.writeUInt32BE(FIRST_BLOCK + Math.floor(start / BLOCK_BYTES), nonce.length);
  const decipher = createDecipheriv('aes-256-ctr', key, counter);
  decipher.update(Buffer.alloc(start % BLOCK_BYTES));
  return decipher;
}

export class SealedFiles {
  readonly #folder: string;
  readonly #secrets: SecretBox;
  readonly #deletions: Deletions;

  /** `folder` lies directly in the data directory. */
  constructor(folder: string, secrets: SecretBox) {
    this.#folder = folder;
    this.#secrets = secrets;
    this.#deletions = new Deletions(dirname(folder));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Resolves once the file is on disk. After a failure the caller removes it. */
  async put(id: string, source: Spooled['source'] | AsyncIterable<Uint8Array>): Promise<void> {
    const path = join(this.#folder, id);
    const header = Buffer.concat([Buffer.of(FORMAT), randomBytes(HEADER_BYTES - 1)]);
    const cipher = createCipheriv(CIPHER, this.#secrets.keyFor(`file ${id}`), header.subarray(1));
    async function* sealed(): AsyncGenerator<Buffer> {
      yield header;
      const chunks = Symbol.asyncIterator in source ? source : chunksOf(source);
      for await (const chunk of chunks) yield cipher.update(chunk);
      yield Buffer.concat([cipher.final(), cipher.getAuthTag()]);
    }
    await pipeline(sealed, createWriteStream(path, { flags: 'wx', mode: 0o600 }));
    await syncPath(path);
    await syncPath(this.#folder);
  }

  /**
   * The last chunk is held back until the tag has been checked, so a damaged file never reads as whole. The check takes
   * the whole file, so of the ranges only those with the last byte pay for it.
   */
  async *read(id: string, range?: ByteRange): AsyncGenerator<Buffer> {
    const file = await open(join(this.#folder, id));
    const bytesAt = async (position: number, length: number): Promise<Buffer> =>
      (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
    try {
      const end = (await file.stat()).size - TAG_BYTES;
      const header = await bytesAt(0, HEADER_BYTES);
      if (header[0] !== FORMAT || end < HEADER_BYTES) throw new Error(`The stored file ${id} is damaged.`);
      const [key, nonce] = [this.#secrets.keyFor(`file ${id}`), header.subarray(1)];
      const from = HEADER_BYTES + (range?.start ?? 0);
      const to = range ? HEADER_BYTES + range.end : end;
      if (to < end) {
        const unchecked = decipherAt(key, nonce, from - HEADER_BYTES);
        for (let at = from; at < to; at += CHUNK_BYTES)
          yield unchecked.update(await bytesAt(at, Math.min(CHUNK_BYTES, to - at)));
        return;
      }
      const decipher = createDecipheriv(CIPHER, key, nonce);
      decipher.setAuthTag(await bytesAt(end, TAG_BYTES));
      let held: Buffer | undefined;
      for (let at = HEADER_BYTES; at < end; at += CHUNK_BYTES) {
        if (held?.length) yield held;
        held = decipher.update(await bytesAt(at, Math.min(CHUNK_BYTES, end - at))).subarray(Math.max(0, from - at));
      }
      decipher.final();
      if (held) yield held;
    } finally {
      await file.close();
    }
  }

  ids(): Promise<string[]> {
    return readdir(this.#folder);
  }

  remove(id: string): Promise<void> {
    return this.#deletions.remove(join(this.#folder, id));
  }
}
