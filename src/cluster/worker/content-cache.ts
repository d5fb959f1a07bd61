// A worker's copy of the server's content. A set's folder is named by the digest of its files, and is checked against
// that digest whenever it is about to be loaded.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { NatsConnection } from '@nats-io/transport-node';
import { ask } from '../broker/requests.js';
import { digestOfList, listFiles } from '../manifest/digests.js';
import type { ListedFile } from '../manifest/manifest.js';
import type { BlobName, Protocol } from '../protocol.js';

export type BlobReader = (name: BlobName) => AsyncIterable<Uint8Array>;

/** Reads from the server, and throws at the end unless the bytes have the digest that was asked for. */
export function blobReader(connection: NatsConnection, protocol: Protocol): BlobReader {
  return async function* read({ digest, size }) {
    const seen = createHash('sha256');
    for (let offset = 0; offset < size; ) {
      const { bytes } = await ask(connection, protocol.blob, { head: { digest, offset } });
      if (bytes.length === 0) break;
      offset += bytes.length;
      seen.update(bytes);
      yield bytes;
    }
    if (seen.digest('hex') !== digest) throw new Error('content from the server does not match its digest');
  };
}

const discard = (path: string): Promise<void> => rm(path, { recursive: true, force: true });

export class ContentCache {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Returns the folder that holds exactly these files. */
  async obtain(files: readonly ListedFile[], read: BlobReader): Promise<string> {
    const digest = digestOfList(files);
    const directory = join(this.#folder, digest);
    if (existsSync(directory) && digestOfList(await listFiles(directory)) === digest) return directory;
    const draft = join(this.#folder, 'draft');
    await discard(draft);
    await mkdir(draft, { recursive: true, mode: 0o700 });
    for (const file of files) {
      const path = join(draft, file.path);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, read(file));
    }
    await discard(directory);
    await rename(draft, directory);
    return directory;
  }

  async keepOnly(directories: readonly string[]): Promise<void> {
    const names = existsSync(this.#folder) ? await readdir(this.#folder) : [];
    for (const name of names) {
      const path = join(this.#folder, name);
      if (!directories.includes(path)) await discard(path);
    }
  }
}
