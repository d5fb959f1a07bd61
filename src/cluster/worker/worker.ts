// A worker takes a scan from the queue whenever it has a free thread and the server's manifest, and at no other time.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Consumer,
  type ConsumerMessages,
  type JetStreamManager,
  type JsMsg,
  jetstreamManager,
} from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../../base/errors.js';
import { VERSION } from '../../base/package.js';
import { SECOND_MS } from '../../base/units.js';
import type { Spool } from '../../store/spool.js';
import type { BrokerSettings } from '../broker/access.js';
import { FileStore } from '../broker/file-store.js';
import { BrokerLink } from '../broker/link.js';
import { ask, isUnheard, REQUEST_TIMEOUT_MS } from '../broker/requests.js';
import { type Directions, HEARTBEAT_MS, MAX_REASON_CHARS, type Protocol, protocolOf } from '../protocol.js';
import { blobReader } from './content-cache.js';
import { Follower, type FollowerParts } from './follower.js';
import { runScanTask, type ScanTaskParts } from './scan-task.js';

const PULL_MS = 10 * SECOND_MS;
const FAREWELL_TIMEOUT_MS = 2 * SECOND_MS;
const SCAN_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export interface WorkerParts extends Omit<FollowerParts, 'idle' | 'onChange'> {
  readonly settings: BrokerSettings & { readonly threads: number };
  readonly name: string;
  readonly spool: Spool;
}

export class Worker {
  readonly #parts: WorkerParts;
  readonly #id = randomUUID();
  readonly #protocol: Protocol;
  readonly #link: BrokerLink;
  readonly #follower: Follower;
  /** By scan, from its delivery until its outcome has been sent. */
  readonly #held = new Map<string, { message: JsMsg; connection: NatsConnection; done: Promise<void> }>();
  /** The scans that have a thread. */
  readonly #running = new Set<string>();
  /** Emits `change` when there may be reason to pull. */
  readonly #events = new EventEmitter();
  #connection: NatsConnection | undefined;
  #session: string | undefined;
  #beatsSent = 0;
  #lastBeatAnswered = 0;
  #pull: ConsumerMessages | undefined;
  #leaving: 'stopping' | 'stopped' | undefined;

  constructor(parts: WorkerParts) {
    this.#parts = parts;
    this.#protocol = protocolOf(parts.settings.natsNamespace);
    this.#link = new BrokerLink(parts.settings, parts.log);
    this.#follower = new Follower({ ...parts, idle: () => this.#idle(), onChange: () => this.#onChange() });
  }

  /** Resolves after `stop`, and rejects when the broker will not have this worker at all. */
  async run(): Promise<void> {
    const use = (connection: NatsConnection, ended: AbortSignal): Promise<void> => this.#use(connection, ended);
    try {
      await this.#link.run({ name: `sallyport worker ${this.#parts.name}`, endsWhenRefused: true, use });
    } finally {
      await this.#follower.close();
      await this.#idle();
    }
  }

  /** Takes no more scans, and gives those that it has `timeoutMs` to finish. The server takes back the rest. */
  async stop(timeoutMs: number): Promise<void> {
    this.#leaving = 'stopping';
    this.#onChange();
    await Promise.race([this.#idle(), sleep(timeoutMs, undefined, { ref: false })]);
    this.#leaving = 'stopped';
    if (this.#connection) await this.#report(this.#connection, FAREWELL_TIMEOUT_MS).catch(() => {});
    this.#link.stop();
  }

  /** The manifest under which a scan may be taken now. */
  get #manifest(): string | undefined {
    const { state, manifest } = this.#follower.standing;
    return state === 'ready' && !this.#leaving ? manifest : undefined;
  }

  async #idle(): Promise<void> {
    while (this.#held.size > 0) await Promise.all([...this.#held.values()].map(({ done }) => done));
  }

  #onChange(): void {
    void this.#pull?.close();
    this.#events.emit('change');
    void this.#beat();
  }

  async #use(connection: NatsConnection, ended: AbortSignal): Promise<void> {
    const manager = await jetstreamManager(connection, { timeout: REQUEST_TIMEOUT_MS, checkAPI: false });
    this.#connection = connection;
    this.#link.confirm();
    const heart = setInterval(() => void this.#beat(), HEARTBEAT_MS);
    ended.addEventListener('abort', () => void this.#pull?.close());
    try {
      void this.#beat();
      await this.#takeScans(connection, manager, ended);
    } finally {
      clearInterval(heart);
      this.#connection = undefined;
      if (!this.#leaving) this.#follower.wait('there is no connection to the broker');
    }
  }

  async #report(connection: NatsConnection, timeoutMs?: number): Promise<Directions> {
    const { name, settings } = this.#parts;
    const { state, reason, manifest } = this.#follower.standing;
    const head = {
      id: this.#id,
      name,
      version: VERSION,
      threads: settings.threads,
      state: this.#leaving ?? state,
      reason: reason?.slice(0, MAX_REASON_CHARS),
      edition: manifest,
      scans: [...this.#held.keys()],
    };
    return (await ask(connection, this.#protocol.heartbeat, { head }, timeoutMs)).head;
  }

  /** Tells both the broker and the server that our scans are still under way, however long they take. */
  async #beat(): Promise<void> {
    const connection = this.#connection;
    if (!connection) return;
    const beat = ++this.#beatsSent;
    try {
      for (const held of this.#held.values()) if (held.connection === connection) held.message.working();
      const directions = await this.#report(connection);
      this.#lastBeatAnswered = beat;
      if (!this.#leaving) this.#follower.follow(directions, blobReader(connection, this.#protocol));
      if (directions.session === this.#session) return;
      this.#session = directions.session;
      // A pull on the queue of an earlier session would only wait to expire.
      void this.#pull?.close();
    } catch (error) {
      // Heartbeats that a server took with it as it died time out while its successor is already answering.
      if (connection.isClosed() || this.#leaving || beat < this.#lastBeatAnswered) return;
      const absent = `no server has the namespace "${this.#parts.settings.natsNamespace}"`;
      this.#follower.wait(isUnheard(error) ? absent : `the server did not answer: ${messageOf(error)}`);
    }
  }

  async #takeScans(connection: NatsConnection, manager: JetStreamManager, signal: AbortSignal): Promise<void> {
    const { settings, spool, log } = this.#parts;
    const { queue, bucket } = this.#protocol;
    const files = new FileStore(manager, bucket);
    const parts: ScanTaskParts = { connection, files, spool, log, protocol: this.#protocol, follower: this.#follower };
    let consumer: Consumer | undefined;
    while (!signal.aborted) {
      try {
        const free = settings.threads - this.#running.size;
        if (this.#manifest === undefined || free <= 0) {
          await once(this.#events, 'change', { signal });
        } else if (!consumer) {
          consumer = await manager.jetstream().consumers.get(queue.stream, queue.consumer);
        } else {
          this.#pull = await consumer.fetch({ max_messages: free, expires: PULL_MS });
          for await (const message of this.#pull) this.#take(message, parts);
        }
      } catch (error) {
        if (!signal.aborted) log.debug({ reason: messageOf(error) }, 'cannot read the queue');
        await sleep(HEARTBEAT_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  #take(message: JsMsg, parts: ScanTaskParts): void {
    const scan = message.string();
    const manifest = this.#manifest;
    if (!SCAN_ID.test(scan)) message.term();
    else if (manifest === undefined) message.nak();
    // A scan may be delivered again while we are still at it.
    else if (!this.#held.has(scan)) this.#start(scan, manifest, message, parts);
  }

  #start(scan: string, manifest: string, message: JsMsg, parts: ScanTaskParts): void {
    const freeThread = (): void => {
      if (this.#running.delete(scan)) this.#events.emit('change');
    };
    this.#running.add(scan);
    const done = runScanTask(parts, { scan, manifest, worker: this.#id }, freeThread)
      .then(() => message.ack())
      .catch((error: unknown) =>
        parts.log.warn({ reason: messageOf(error) }, 'lost touch with the server during a scan'),
      )
      .finally(() => {
        this.#held.delete(scan);
        freeThread();
      });
    this.#held.set(scan, { message, connection: parts.connection, done });
  }
}
