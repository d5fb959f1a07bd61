// The server's object store on the broker. It holds nothing that the server lacks, so each connection makes it anew,
// which also clears whatever a crash or an outage has left.
import { createReadStream } from 'node:fs';
import { JetStreamApiCodes, JetStreamApiError, type JetStreamManager, jetstreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import type { ScanJob } from '../../engines/job.js';
import { FileStore, type StoredFile } from '../broker/file-store.js';
import { partBytes, REQUEST_TIMEOUT_MS } from '../broker/requests.js';

export class Bucket {
  readonly #connection: NatsConnection;
  readonly #manager: JetStreamManager;
  readonly #files: FileStore;
  /** Files that are on the broker, or on their way to it. */
  #filesHeld = 0;
  /** An upload or a removal has failed, and may have left something. */
  #mayHaveLitter = false;
  #sweeping: Promise<unknown> | undefined;

  private constructor(connection: NatsConnection, manager: JetStreamManager, name: string) {
    this.#connection = connection;
    this.#manager = manager;
    this.#files = new FileStore(manager, name);
  }

  static async create(connection: NatsConnection, name: string): Promise<Bucket> {
    if (!connection.info?.jetstream) throw new Error('JetStream is not enabled on it; start nats-server with -js');
    const bucket = new Bucket(connection, await jetstreamManager(connection, { timeout: REQUEST_TIMEOUT_MS }), name);
    await bucket.destroy();
    await bucket.#files.create();
    return bucket;
  }

  async store(id: string, source: ScanJob['source'], signal: AbortSignal): Promise<StoredFile> {
    this.#filesHeld++;
    try {
      await this.#sweeping;
      return await this.#files.put(id, this.#chunksOf(source), signal);
    } catch (error) {
      this.#filesHeld--;
      this.#mayHaveLitter = true;
      throw error;
    }
  }

  async discard(file: StoredFile): Promise<void> {
    await this.#files.remove(file).catch(() => {
      this.#mayHaveLitter = true;
    });
    this.#filesHeld--;
  }

  /** Throws when the store is gone, as after a fault of the broker's disk. */
  async check(): Promise<void> {
    await this.#manager.streams.info(this.#files.stream);
    if (!this.#mayHaveLitter || this.#filesHeld > 0) return;
    this.#mayHaveLitter = false;
    this.#sweeping = this.#manager.streams.purge(this.#files.stream);
    await this.#sweeping;
  }

  async destroy(): Promise<void> {
    await this.#manager.streams.delete(this.#files.stream).catch((error: unknown) => {
      if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound)) throw error;
    });
  }

  /** A generator, so that the file is opened only once it is read. */
  async *#chunksOf(source: ScanJob['source']): AsyncGenerator<Uint8Array> {
    const step = partBytes(this.#connection);
    if ('path' in source) yield* createReadStream(source.path, { highWaterMark: step });
    else for (let at = 0; at < source.bytes.length; at += step) yield source.bytes.subarray(at, at + step);
  }
}
