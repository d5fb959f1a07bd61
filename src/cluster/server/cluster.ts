// The server's side of scanning on more machines. Whenever the broker or the workers are of no use, files simply go to
// the server's own pool.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { createInbox, type NatsConnection, TimeoutError } from '@nats-io/transport-node';
import type { Clock } from '../../base/clock.js';
import type { Logger } from '../../base/log.js';
import { VERSION } from '../../base/package.js';
import { SECOND_MS } from '../../base/units.js';
import type { ScanPool } from '../../engines/pool/pool.js';
import type { BrokerSettings } from '../broker/access.js';
import { BrokerLink } from '../broker/link.js';
import { ask, isUnheard, listen, maxMessageBytes, Publisher, partBytes, serve } from '../broker/requests.js';
import type { Manifest } from '../manifest/manifest.js';
import { type Protocol, protocolOf } from '../protocol.js';
import type { ClusterStatus } from '../status.js';
import { ClusterDispatcher, type Crew } from './cluster-dispatcher.js';
import { ManifestSource } from './manifest-source.js';
import { type OfferParts, Offers } from './offers.js';
import { Roster } from './roster.js';
import { MIN_SCANS_PER_THREAD } from './send-window.js';
import { ThreadedBucket } from './threaded-bucket.js';

/** Silence is counted in ticks, so that a pause of the server itself is not held against its workers. */
const TICK_MS = 250;
const CHECK_INTERVAL_MS = 3 * SECOND_MS;
const RIVAL_TIMEOUT_MS = 5 * SECOND_MS;
const TIDY_TIMEOUT_MS = 3 * SECOND_MS;

export interface ClusterParts {
  readonly settings: BrokerSettings & { readonly queueLimit: number; readonly workerTimeoutMs: number };
  readonly pool: ScanPool;
  readonly limits: Manifest['limits'];
  readonly clock: Clock;
  readonly log: Logger;
}

export class Cluster {
  readonly dispatcher: ClusterDispatcher;
  readonly #parts: ClusterParts;
  readonly #protocol: Protocol;
  readonly #roster: Roster;
  readonly #manifests: ManifestSource;
  #link: BrokerLink | undefined;
  #linked: Promise<void> | undefined;
  #ticker: NodeJS.Timeout | undefined;
  /** Set while there is a working connection. */
  #offers: Offers | undefined;

  constructor(parts: ClusterParts) {
    const { settings, pool, limits, clock, log } = parts;
    this.#parts = parts;
    this.#protocol = protocolOf(settings.natsNamespace);
    this.#roster = new Roster(settings.workerTimeoutMs, clock, log);
    this.#manifests = new ManifestSource(pool, limits, log);
    this.dispatcher = new ClusterDispatcher(pool, settings.queueLimit, () => this.#crew());
  }

  /** Does not wait for the broker. `onCapacity` hears how many scans the workers can hold, when that changes. */
  start(onCapacity: (scans: number) => void): void {
    const { settings, pool, log } = this.#parts;
    this.#link = new BrokerLink(settings, log);
    const use = (connection: NatsConnection, ended: AbortSignal): Promise<void> => this.#use(connection, ended);
    this.#linked = this.#link.run({ name: 'sallyport server', endsWhenRefused: false, use });
    // Whoever starts the server reports a host that does not start.
    pool.ready().catch(() => {});
    let capacity = 0;
    this.#ticker = setInterval(() => {
      void this.#manifests.refresh();
      this.#roster.age(TICK_MS);
      this.#offers?.age(TICK_MS);
      this.dispatcher.place();
      const before = capacity;
      capacity = (this.#crew()?.threads ?? 0) * MIN_SCANS_PER_THREAD;
      if (capacity !== before) onCapacity(capacity);
    }, TICK_MS);
  }

  status(): ClusterStatus {
    const manifest = this.#manifests.current?.digest;
    const { waiting, here } = this.dispatcher;
    return {
      broker: {
        url: this.#link?.broker ?? '',
        namespace: this.#parts.settings.natsNamespace,
        connected: this.#offers !== undefined,
        reason: this.#link?.problem,
      },
      edition: manifest,
      scans: { waiting, onWorkers: this.#offers?.count ?? 0, onServer: here },
      workers: this.#roster.list(manifest),
    };
  }

  /** Scans that are out go to the pool, and end as its own do when it closes. */
  async stop(): Promise<void> {
    clearInterval(this.#ticker);
    this.#link?.stop();
    await this.#linked;
  }

  #crew(): Crew | undefined {
    const manifest = this.#manifests.current?.digest;
    const threads = this.#roster.threadsFor(manifest);
    return this.#offers && manifest && threads > 0 ? { offers: this.#offers, manifest, threads } : undefined;
  }

  async #use(connection: NatsConnection, ended: AbortSignal): Promise<void> {
    // We answer before we ask, so that of two servers that start together at least one sees the other.
    serve(connection, this.#protocol.rival, () => ({ head: { isActive: this.#offers !== undefined } }));
    await this.#assertAlone(connection);
    const { address } = this.#link as BrokerLink;
    const bucket = new ThreadedBucket({ address, settings: this.#parts.settings, name: this.#protocol.bucket });
    try {
      await Promise.race([bucket.check(), ended.aborted || once(ended, 'abort')]);
      if (!ended.aborted) await this.#feedWorkers(connection, bucket, ended);
      // Without the connection, the namespace and its store may be another server's by now.
      if (connection.isClosed()) return;
      await Promise.race([bucket.destroy(), sleep(TIDY_TIMEOUT_MS, undefined, { ref: false })]);
    } finally {
      await bucket.close();
    }
  }

  async #feedWorkers(connection: NatsConnection, bucket: ThreadedBucket, ended: AbortSignal): Promise<void> {
    const { settings, log } = this.#parts;
    const offers = new Offers({
      bucket,
      send: this.#sender(connection),
      roster: this.#roster,
      currentManifest: () => this.#manifests.current?.digest,
      maxMessageBytes: maxMessageBytes(connection),
      timeoutMs: settings.workerTimeoutMs,
      log,
    });
    this.#answerWorkers(connection, offers);
    this.#offers = offers;
    this.#link?.confirm();
    try {
      await this.#watch(connection, bucket, ended);
    } finally {
      this.#offers = undefined;
      this.#roster.loseAll();
      offers.endAll();
      this.dispatcher.place();
    }
  }

  /** The broker answers an order that no worker listens for, so one that has died is missed at once. */
  #sender(connection: NatsConnection): OfferParts['send'] {
    const publisher = new Publisher(connection);
    const inbox = `${createInbox()}.`;
    connection.subscribe(`${inbox}*`, {
      callback: (fault, message) => {
        if (fault) return;
        const worker = message.subject.slice(inbox.length);
        this.#roster.lose(worker);
        this.#offers?.recallFrom(worker);
        this.dispatcher.place();
      },
    });
    return (worker, order) => publisher.publish(this.#protocol.orders(worker), order, inbox + worker);
  }

  /** Resolves as soon as `ended` aborts, and rejects when the broker has become unfit. */
  #watch(connection: NatsConnection, bucket: ThreadedBucket, ended: AbortSignal): Promise<void> {
    const checkForEver = async (): Promise<void> => {
      for (;;) {
        await sleep(CHECK_INTERVAL_MS, undefined, { signal: ended });
        await this.#assertAlone(connection);
        await bucket.check();
      }
    };
    return new Promise((resolve, reject) => {
      if (ended.aborted) return resolve();
      ended.addEventListener('abort', () => resolve());
      checkForEver().catch(reject);
    });
  }

  /** A server that has the namespace yields only to another that also has it, as after a split of the network. */
  async #assertAlone(connection: NatsConnection): Promise<void> {
    const rival = await ask(connection, this.#protocol.rival, { head: {} }, RIVAL_TIMEOUT_MS).catch(
      (error: unknown) => {
        // Silence is a connection that is dead, and that the broker has yet to notice.
        if (isUnheard(error) || error instanceof TimeoutError) return undefined;
        throw error;
      },
    );
    if (!rival || (this.#offers && !rival.head.isActive)) return;
    const namespace = this.#parts.settings.natsNamespace;
    throw new Error(`another server has the namespace "${namespace}"; give each its own --nats-namespace`);
  }

  #answerWorkers(connection: NatsConnection, offers: Offers): void {
    const { heartbeat, outcome, outcomePart, blob } = this.#protocol;
    const session = randomUUID();
    serve(connection, heartbeat, ({ head }) => {
      this.#roster.hear(head);
      offers.hear(head);
      return { head: { version: VERSION, session, edition: this.#manifests.current } };
    });
    listen(connection, outcome, ({ head, bytes }) => offers.receive(head, bytes), this.#parts.log);
    serve(connection, outcomePart, ({ head, bytes }) => ({ head: { isWanted: offers.receive(head, bytes) } }));
    serve(connection, blob, async ({ head: { digest, offset } }) => ({
      head: { offset },
      bytes: await this.#manifests.read(digest, offset, partBytes(connection)),
    }));
  }
}
