// A worker tells the server how it stands, and scans what it is sent while it has the server's manifest.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../../base/errors.js';
import { VERSION } from '../../base/package.js';
import { SECOND_MS } from '../../base/units.js';
import type { Spool } from '../../store/spool.js';
import type { BrokerSettings } from '../broker/access.js';
import { FileStore } from '../broker/file-store.js';
import { BrokerLink } from '../broker/link.js';
import { ask, isUnheard, listen, type Message, Publisher, REQUEST_TIMEOUT_MS } from '../broker/requests.js';
import {
  type Directions,
  HEARTBEAT_MS,
  MAX_REASON_CHARS,
  MAX_SCANS_LISTED,
  type Order,
  type Protocol,
  protocolOf,
} from '../protocol.js';
import { blobReader } from './content-cache.js';
import { Follower, type FollowerParts } from './follower.js';
import { ScanQueue } from './scan-queue.js';
import { runScanTask, type ScanTask, type ScanTaskParts, sendOutcome } from './scan-task.js';

const FAREWELL_TIMEOUT_MS = 2 * SECOND_MS;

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
  readonly #queue: ScanQueue;
  /** By scan, from its arrival until its outcome has been sent. */
  readonly #held = new Map<string, { task: ScanTask; done: Promise<void> }>();
  #connection: NatsConnection | undefined;
  #beatsSent = 0;
  #lastBeatAnswered = 0;
  #leaving: 'stopping' | 'stopped' | undefined;

  constructor(parts: WorkerParts) {
    this.#parts = parts;
    this.#protocol = protocolOf(parts.settings.natsNamespace);
    this.#link = new BrokerLink(parts.settings, parts.log);
    this.#queue = new ScanQueue(parts.settings.threads);
    this.#follower = new Follower({ ...parts, idle: () => this.#idle(), onChange: () => void this.#beat() });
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
    void this.#beat();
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

  async #use(connection: NatsConnection, ended: AbortSignal): Promise<void> {
    const manager = await jetstreamManager(connection, { timeout: REQUEST_TIMEOUT_MS, checkAPI: false });
    const { spool, log } = this.#parts;
    const parts: ScanTaskParts = {
      worker: this.#id,
      connection,
      publisher: new Publisher(connection),
      protocol: this.#protocol,
      files: new FileStore(manager, this.#protocol.bucket),
      spool,
      queue: this.#queue,
      follower: this.#follower,
      log,
    };
    listen(connection, this.#protocol.orders(this.#id), (order) => this.#take(order, parts), log);
    this.#connection = connection;
    this.#link.confirm();
    const heart = setInterval(() => void this.#beat(), HEARTBEAT_MS);
    try {
      void this.#beat();
      if (!ended.aborted) await once(ended, 'abort');
    } finally {
      clearInterval(heart);
      this.#connection = undefined;
      if (!this.#leaving) this.#follower.wait('there is no connection to the broker');
    }
  }

  async #report(connection: NatsConnection, timeoutMs?: number): Promise<Directions> {
    const { name, settings } = this.#parts;
    const { state, reason, manifest } = this.#follower.standing;
    const { waiting } = this.#queue;
    const head = {
      id: this.#id,
      name,
      version: VERSION,
      threads: settings.threads,
      state: this.#leaving ?? state,
      reason: reason?.slice(0, MAX_REASON_CHARS),
      edition: manifest,
      scans: [...this.#held.keys()].filter((scan) => !waiting.has(scan)).slice(0, MAX_SCANS_LISTED),
    };
    return (await ask(connection, this.#protocol.heartbeat, { head }, timeoutMs)).head;
  }

  /** Tells the server that our scans are still under way, however long they take. */
  async #beat(): Promise<void> {
    const connection = this.#connection;
    if (!connection) return;
    const beat = ++this.#beatsSent;
    try {
      const directions = await this.#report(connection);
      this.#lastBeatAnswered = beat;
      if (!this.#leaving) this.#follower.follow(directions, blobReader(connection, this.#protocol));
    } catch (error) {
      // Heartbeats that a server took with it as it died time out while its successor is already answering.
      if (connection.isClosed() || this.#leaving || beat < this.#lastBeatAnswered) return;
      const absent = `no server has the namespace "${this.#parts.settings.natsNamespace}"`;
      this.#follower.wait(isUnheard(error) ? absent : `the server did not answer: ${messageOf(error)}`);
    }
  }

  #take({ head, bytes }: Required<Message<Order>>, parts: ScanTaskParts): void {
    if ('withdraw' in head) {
      const held = this.#held.get(head.withdraw);
      if (held) held.task.isWithdrawn = true;
      this.#queue.withdraw(head.withdraw);
      return;
    }
    // A scan may be sent again while we still have it.
    if (this.#held.has(head.scan)) return;
    const task = { ...head, isWithdrawn: false };
    const isFit = task.manifest === this.#manifest;
    const done = (isFit ? runScanTask(parts, task, bytes) : sendOutcome(parts, task.scan, { declined: true }))
      .catch((error: unknown) =>
        parts.log.warn({ reason: messageOf(error) }, 'lost touch with the server during a scan'),
      )
      .finally(() => this.#held.delete(task.scan));
    this.#held.set(task.scan, { task, done });
  }
}
