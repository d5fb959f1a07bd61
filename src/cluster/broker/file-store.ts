// Files on the broker's object store. Each is encrypted under a key of its own, which the broker never stores.
// The cipher need not authenticate: a worker gets the file's SHA-256 together with the key.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { type JetStreamManager, StorageType } from '@nats-io/jetstream';
import { type ObjectInfo, type ObjectStore, Objm } from '@nats-io/obj';
import { type NatsConnection, nanos } from '@nats-io/transport-node';
import { HOUR_MS } from '../../base/units.js';
import { partBytes } from './requests.js';

const CIPHER = 'aes-256-ctr';
const KEY_BYTES = 32;
/** No key is used twice. */
const COUNTER_START = Buffer.alloc(16);
/** The broker drops by itself what a server that never came back has left. */
export const ABANDONED_AFTER_MS = HOUR_MS;

export interface StoredFile {
  readonly key: string;
  readonly info: ObjectInfo;
}

export class FileStore {
  readonly #connection: NatsConnection;
  readonly #manager: JetStreamManager;
  readonly #bucket: string;
  #objects: ObjectStore | undefined;

  constructor(connection: NatsConnection, manager: JetStreamManager, bucket: string) {
    this.#connection = connection;
    this.#manager = manager;
    this.#bucket = bucket;
  }

  /** The stream that holds the bucket. */
  get stream(): string {
    return `OBJ_${this.#bucket}`;
  }

  async create(): Promise<void> {
    const options = { storage: StorageType.File, ttl: nanos(ABANDONED_AFTER_MS) };
    this.#objects = await new Objm(this.#manager.jetstream()).create(this.#bucket, options);
  }

  async put(
    name: string,
    chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
    signal: AbortSignal,
  ): Promise<StoredFile> {
    const key = randomBytes(KEY_BYTES);
    const cipher = createCipheriv(CIPHER, key, COUNTER_START);
    async function* encrypt(): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks) {
        signal.throwIfAborted();
        yield cipher.update(chunk);
      }
    }
    const objects = await this.#open();
    const encrypted = encrypt();
    try {
      const meta = { name, options: { max_chunk_size: partBytes(this.#connection) } };
      return { key: key.toString('hex'), info: await objects.put(meta, ReadableStream.from(encrypted)) };
    } finally {
      // The library does not let go of its source after an error.
      await encrypted.return(undefined);
    }
  }

  /**
   * Asks for one chunk after another. The library's `get` has no backpressure, waits for ever for an object that is
   * deleted meanwhile, and leaves a consumer on the broker for minutes.
   */
  async *read(name: string, key: string): AsyncGenerator<Uint8Array> {
    const info = await (await this.#open()).info(name);
    if (!info) throw new Error('the file is no longer on the broker');
    const decipher = createDecipheriv(CIPHER, Buffer.from(key, 'hex'), COUNTER_START);
    for (let count = 0, seq = 1; count < info.chunks; count++) {
      const chunk = await this.#manager.direct.getMessage(this.stream, { seq, next_by_subj: this.#chunksOf(info) });
      if (!chunk) throw new Error('a part of the file is no longer on the broker');
      seq = chunk.seq + 1;
      yield decipher.update(chunk.data);
    }
  }

  /** The library's `delete` would leave a marker behind for every file. */
  async remove({ info }: StoredFile): Promise<void> {
    await this.#manager.streams.purge(this.stream, { filter: this.#chunksOf(info) });
    await this.#manager.streams.deleteMessage(this.stream, info.revision, false);
  }

  #chunksOf({ nuid }: ObjectInfo): string {
    return `$O.${this.#bucket}.C.${nuid}`;
  }

  async #open(): Promise<ObjectStore> {
    this.#objects ??= await new Objm(this.#manager.jetstream()).open(this.#bucket, false);
    return this.#objects;
  }
}
