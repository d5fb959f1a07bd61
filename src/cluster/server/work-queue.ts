// The server's streams on the broker. They hold nothing that the server lacks, so each connection makes them anew,
// which also clears whatever a crash or an outage has left.
import { createReadStream } from 'node:fs';
import {
  AckPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
  RetentionPolicy,
  StorageType,
} from '@nats-io/jetstream';
import { type NatsConnection, nanos } from '@nats-io/transport-node';
import type { ScanJob } from '../../engines/job.js';
import { ABANDONED_AFTER_MS, FileStore, type StoredFile } from '../broker/file-store.js';
import { partBytes, REQUEST_TIMEOUT_MS } from '../broker/requests.js';
import type { Protocol } from '../protocol.js';

export class WorkQueue {
  readonly #connection: NatsConnection;
  readonly #manager: JetStreamManager;
  readonly #client: JetStreamClient;
  readonly #names: Protocol['queue'];
  readonly #files: FileStore;
  /** Files that are on the broker, or on their way to it. */
  #filesHeld = 0;
  /** An upload or a removal has failed, and may have left something. */
  #mayHaveLitter = false;
  #sweeping: Promise<unknown> | undefined;

  private constructor(connection: NatsConnection, manager: JetStreamManager, { queue, bucket }: Protocol) {
    this.#connection = connection;
    this.#manager = manager;
    this.#client = manager.jetstream();
    this.#names = queue;
    this.#files = new FileStore(manager, bucket);
  }

  /** A scan that its worker has not spoken of for `ackWaitMs` goes to another. */
  static async create(connection: NatsConnection, protocol: Protocol, ackWaitMs: number): Promise<WorkQueue> {
    if (!connection.info?.jetstream) throw new Error('JetStream is not enabled on it; start nats-server with -js');
    const manager = await jetstreamManager(connection, { timeout: REQUEST_TIMEOUT_MS });
    const queue = new WorkQueue(connection, manager, protocol);
    const { stream, subject, consumer } = protocol.queue;
    await queue.destroy();
    await queue.#files.create();
    await manager.streams.add({
      name: stream,
      subjects: [subject],
      retention: RetentionPolicy.Workqueue,
      storage: StorageType.File,
      max_age: nanos(ABANDONED_AFTER_MS),
    });
    // Deliveries are bounded by the server, which also has to act when the bound is met.
    await manager.consumers.add(stream, {
      durable_name: consumer,
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ackWaitMs),
      max_ack_pending: -1,
      max_waiting: 4096,
      mem_storage: true,
    });
    return queue;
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

  /** The id is all that the queue holds of a scan. Returns its place there. */
  async push(id: string): Promise<number> {
    return (await this.#client.publish(this.#names.subject, id)).seq;
  }

  /** An id that stays behind is harmless: the worker that gets it is told to drop it. */
  async withdraw(place: number): Promise<void> {
    await this.#manager.streams.deleteMessage(this.#names.stream, place, false).catch(() => {});
  }

  /** Throws when the streams are gone, as after a fault of the broker's disk. */
  async check(): Promise<void> {
    await this.#manager.consumers.info(this.#names.stream, this.#names.consumer);
    await this.#manager.streams.info(this.#files.stream);
    if (!this.#mayHaveLitter || this.#filesHeld > 0) return;
    this.#mayHaveLitter = false;
    this.#sweeping = this.#manager.streams.purge(this.#files.stream);
    await this.#sweeping;
  }

  async destroy(): Promise<void> {
    for (const stream of [this.#files.stream, this.#names.stream]) {
      await this.#manager.streams.delete(stream).catch((error: unknown) => {
        if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound)) throw error;
      });
    }
  }

  /** A generator, so that the file is opened only once it is read. */
  async *#chunksOf(source: ScanJob['source']): AsyncGenerator<Uint8Array> {
    const step = partBytes(this.#connection);
    if ('path' in source) yield* createReadStream(source.path, { highWaterMark: step });
    else for (let at = 0; at < source.bytes.length; at += step) yield source.bytes.subarray(at, at + step);
  }
}
