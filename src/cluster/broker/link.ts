// Keeps a connection to one of the brokers, for as long as the process runs.
import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';
import { codeOf, invalid, messageOf } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import { SECOND_MS } from '../../base/units.js';
import { accessTo, type BrokerSettings } from './access.js';
import { type BrokerAddress, parseBrokerAddress } from './address.js';
import { AccessError, dial } from './dial.js';

const REDIAL_MS = 500;
/** After a broker was reached and was of no use. A server that stands by thus loses the race after a broker's restart. */
const REUSE_MS = 4 * SECOND_MS;
const CLOSE_TIMEOUT_MS = 2 * SECOND_MS;

export interface LinkUser {
  /** Shown in the broker's list of connections. */
  readonly name: string;
  /** Whether `run` rejects when the first broker that it reaches will not have it. */
  readonly endsWhenRefused: boolean;
  /** Works with a connection until `ended` aborts. Throwing gives the connection up. */
  use(connection: NatsConnection, ended: AbortSignal): Promise<void>;
}

export class BrokerLink {
  readonly #settings: BrokerSettings;
  readonly #addresses: readonly BrokerAddress[];
  readonly #log: Logger;
  readonly #stop = new AbortController();
  /** By broker, what was last logged, so that an outage costs one line. */
  readonly #problems = new Map<BrokerAddress, string>();
  #address: BrokerAddress;
  #wasAdmitted = false;

  /** Throws when the settings cannot work with any broker. */
  constructor(settings: BrokerSettings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
    this.#addresses = settings.nats.flatMap((url) => parseBrokerAddress(url) ?? []);
    const [first] = this.#addresses;
    if (!first) throw invalid('Name a broker with --nats, as in --nats nats://127.0.0.1:4222.');
    this.#address = first;
    for (const address of this.#addresses) accessTo(address, settings);
  }

  /** The broker in use, or the one last tried. */
  get broker(): string {
    return this.#address.shown;
  }

  get address(): BrokerAddress {
    return this.#address;
  }

  get problem(): string | undefined {
    return this.#problems.get(this.#address);
  }

  /** For the user to call once the connection is of use. */
  confirm(): void {
    this.#problems.clear();
    this.#log.info({ broker: this.broker, namespace: this.#settings.natsNamespace }, 'connected to the broker');
  }

  /** Resolves after `stop`. */
  async run(user: LinkUser): Promise<void> {
    const { signal } = this.#stop;
    for (let turn = 0; !signal.aborted; turn++) {
      this.#address = this.#addresses[turn % this.#addresses.length] as BrokerAddress;
      const pauseMs = await this.#attempt(user);
      await sleep(pauseMs * (1 + Math.random()), undefined, { signal }).catch(() => {});
    }
  }

  stop(): void {
    this.#stop.abort();
  }

  /** Returns how long to pause before the next. */
  async #attempt(user: LinkUser): Promise<number> {
    let connection: NatsConnection;
    try {
      connection = await dial(this.#address, accessTo(this.#address, this.#settings), user.name, this.#stop.signal);
    } catch (error) {
      const isRefused = error instanceof AccessError;
      if (isRefused && user.endsWhenRefused && !this.#wasAdmitted) {
        throw invalid(`Cannot use the broker at ${this.broker}: ${error.message}.`);
      }
      this.#note(messageOf(error) || String(codeOf(error)));
      return isRefused ? REUSE_MS : REDIAL_MS;
    }
    this.#wasAdmitted = true;
    const ended = new AbortController();
    const end = (): void => ended.abort();
    void connection.closed().then(end);
    this.#stop.signal.addEventListener('abort', end);
    try {
      if (!this.#stop.signal.aborted) await user.use(connection, ended.signal);
    } catch (error) {
      if (!connection.isClosed()) {
        this.#note(messageOf(error));
        return REUSE_MS;
      }
    } finally {
      end();
      this.#stop.signal.removeEventListener('abort', end);
      await Promise.race([connection.close(), sleep(CLOSE_TIMEOUT_MS, undefined, { ref: false })]);
    }
    this.#note('the connection was lost');
    return REDIAL_MS;
  }

  #note(reason: string): void {
    if (this.#stop.signal.aborted || reason === this.problem) return;
    this.#problems.set(this.#address, reason);
    this.#log.warn({ broker: this.broker, reason }, 'cannot use the broker');
  }
}
