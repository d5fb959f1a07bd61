// Files on the broker's object store. Each is encrypted under a key of its own, which the broker never stores.
// The cipher need not authenticate: a worker gets the file's SHA-256 together with the key.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { type JetStreamManager, StorageType } from '@nats-io/jetstream';
import { type ObjectStore, Objm } from '@nats-io/obj';
import { nanos } from '@nats-io/transport-node';
import { HOUR_MS } from '../../base/units.js';

const CIPHER = 'aes-256-ctr';
const KEY_BYTES = 32;
/** No key is used twice. */
const COUNTER_START = Buffer.alloc(16);
/** The broker drops by itself what a server that never came back has left. */
const ABANDONED_AFTER_MS = HOUR_MS;

export interface StoredFile {
  readonly key: string;
  /** Their sequence numbers in the bucket's stream. */
  readonly messages: readonly number[];
}

const paddedBase64Url = (bytes: Buffer): string => bytes.toString('base64').replaceAll('+', '-').replaceAll('/', '_');

export class FileStore {
  readonly #manager: JetStreamManager;
  readonly #bucket: string;
  #objects: ObjectStore | undefined;

  constructor(manager: JetStreamManager, bucket: string) {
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

  /**
   * Writes the object as the library would. Its own `put` hashes in JavaScript on the server's one thread, and after
   * an error purges by subject, which `remove` must not do either. No chunk may be larger than a message.
   */
  async put(name: string, chunks: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<StoredFile> {
    const client = this.#manager.jetstream();
    const key = randomBytes(KEY_BYTES);
    const cipher = createCipheriv(CIPHER, key, COUNTER_START);
    const digest = createHash('sha256');
    const messages: number[] = [];
    let size = 0;
    try {
      for await (const chunk of chunks) {
        signal.throwIfAborted();
        const encrypted = cipher.update(chunk);
        digest.update(encrypted);
        size += encrypted.length;
        messages.push((await client.publish(this.#chunksOf(name), encrypted)).seq);
      }
      const info = {
        name,
        bucket: this.#bucket,
        nuid: name,
        size,
        chunks: messages.length,
        mtime: new Date().toISOString(),
        digest: `SHA-256=${paddedBase64Url(digest.digest())}`,
      };
      const subject = `$O.${this.#bucket}.M.${paddedBase64Url(Buffer.from(name))}`;
      messages.push((await client.publish(subject, JSON.stringify(info))).seq);
      return { key: key.toString('hex'), messages };
    } catch (error) {
      await this.remove({ messages }).catch(() => {});
      throw error;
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
      const chunk = await this.#manager.direct.getMessage(this.stream, {
        seq,
        next_by_subj: this.#chunksOf(info.nuid),
      });
      if (!chunk) throw new Error('a part of the file is no longer on the broker');
      seq = chunk.seq + 1;
      yield decipher.update(chunk.data);
    }
  }

  /**
   * Message by message. The library's `delete` leaves a marker for every file and purges by subject, and nats-server
   * 2.9.10 goes on counting what is purged that way against its storage limit, until it refuses everything.
   */
  async remove({ messages }: Pick<StoredFile, 'messages'>): Promise<void> {
    for (const sequence of messages) await this.#manager.streams.deleteMessage(this.stream, sequence, false);
  }

  #chunksOf(nuid: string): string {
    return `$O.${this.#bucket}.C.${nuid}`;
  }

  async #open(): Promise<ObjectStore> {
    this.#objects ??= await new Objm(this.#manager.jetstream()).open(this.#bucket, false);
    return this.#objects;
  }
}
