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

  /** The last chunk is held back until the tag has been checked, so a damaged file never reads as whole. */
  async *read(id: string): AsyncGenerator<Buffer> {
    const file = await open(join(this.#folder, id));
    const bytesAt = async (position: number, length: number): Promise<Buffer> =>
      (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
    try {
      const end = (await file.stat()).size - TAG_BYTES;
      const header = await bytesAt(0, HEADER_BYTES);
      if (header[0] !== FORMAT || end < HEADER_BYTES) throw new Error(`The stored file ${id} is damaged.`);
      const decipher = createDecipheriv(CIPHER, this.#secrets.keyFor(`file ${id}`), header.subarray(1));
      decipher.setAuthTag(await bytesAt(end, TAG_BYTES));
      let held: Buffer | undefined;
      for (let at = HEADER_BYTES; at < end; at += CHUNK_BYTES) {
        if (held) yield held;
        held = decipher.update(await bytesAt(at, Math.min(CHUNK_BYTES, end - at)));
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
