// Serves MQTT on a port, with TLS when the server has a certificate. docs/mqtt.md is its guide.
import { once } from 'node:events';
import { type AddressInfo, createServer, isIPv6, type Socket } from 'node:net';
import { createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import type { Appliance } from '../../app/appliance.js';
import { plainAddress } from '../../base/addresses.js';
import { codeOf } from '../../base/errors.js';
import { Periodic } from '../../base/periodic.js';
import { MINUTE_MS } from '../../base/units.js';
import { addressLimit } from '../address-limit.js';
import type { Certificate } from '../certificate.js';
import { type Listener, listenFailure } from '../listener.js';
import { Commits } from './commits.js';
import { Connection, type Host } from './connection.js';
import { Link } from './link.js';
import { ReaderPool } from './packets.js';

const TICK_MS = 250;
/** Often enough for an entity that may be silent for only a second. */
const PRESENCE_INTERVAL_MS = 500;
/** Idle connections take turns, so that a large fleet costs each tick the same. */
const KEY_CHECKS_PER_TICK = 250;
/** A whole fleet reconnects at once after a restart. */
const BACKLOG = 4096;

export class MqttListener implements Host {
  readonly appliance: Appliance;
  readonly commits: Commits;
  readonly readers = new ReaderPool();
  /** Undefined when it is off. */
  url: string | undefined;
  isServing = true;
  readonly #https: Pick<Listener, 'certificate'>;
  readonly #contexts = new WeakMap<Certificate, SecureContext>();
  readonly #isWithinAddressLimit: (socket: Socket) => boolean;
  // TCP's probes find a dead client that asked for no keep-alive of MQTT's.
  readonly #server = createServer({ noDelay: true, keepAlive: true, keepAliveInitialDelay: MINUTE_MS });
  readonly #connections = new Set<Connection>();
  /** Those with no CONNECT accepted, oldest first. */
  readonly #anonymous = new Set<Connection>();
  /** By entity and client id. */
  readonly #named = new Map<string, Connection>();
  readonly #presence: Periodic;
  #unchecked = this.#connections.values();
  #ticker: NodeJS.Timeout | undefined;
  #onEmpty: (() => void) | undefined;

  constructor(appliance: Appliance, https: Pick<Listener, 'certificate'>) {
    this.appliance = appliance;
    this.commits = new Commits(appliance);
    this.#https = https;
    const { log, messaging } = appliance;
    this.#presence = new Periodic('presence', PRESENCE_INTERVAL_MS, log, () => messaging.presence.renewConnected());
    this.#isWithinAddressLimit = addressLimit(appliance.settings);
    this.#server.on('connection', (socket) => this.#accept(socket));
  }

  async listen(): Promise<void> {
    const { settings, log, metrics } = this.appliance;
    const { mqttPort, mqttHost: host = settings.host } = settings;
    if (mqttPort === undefined) return;
    await once(this.#server.listen({ port: mqttPort, host, backlog: BACKLOG }), 'listening').catch((error: unknown) => {
      throw listenFailure(error, host, mqttPort, '--mqtt-');
    });
    this.#server.on('error', (error) => log.error({ code: codeOf(error) }, 'an MQTT connection could not be accepted'));
    const { address, port } = this.#server.address() as AddressInfo;
    this.url = `${this.#https.certificate ? 'mqtts' : 'mqtt'}://${isIPv6(address) ? `[${address}]` : address}:${port}`;
    // Timers run before sockets are read, and a busy moment of ours must not look like a client's silence.
    this.#ticker = setInterval(() => setImmediate(() => this.#tick()), TICK_MS);
    this.#presence.start();
    metrics.gauge('sallyport_mqtt_connections', 'Open MQTT connections.', () => this.#connections.size);
  }

  /** Stores and answers what has arrived, for up to `shutdownTimeoutMs`. */
  async stop(): Promise<void> {
    this.isServing = false;
    this.#server.close();
    this.#presence.stop();
    for (const connection of this.#connections) connection.stop();
    let deadline: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
      deadline = setTimeout(resolve, this.#connections.size > 0 ? this.appliance.settings.shutdownTimeoutMs : 0);
    });
    clearTimeout(deadline);
    clearInterval(this.#ticker);
    for (const connection of this.#connections) connection.evict();
  }

  admit(connection: Connection, name: string): Connection | undefined {
    const earlier = this.#named.get(name);
    this.#anonymous.delete(connection);
    this.#named.set(name, connection);
    return earlier;
  }

  forget(connection: Connection, name: string | undefined): void {
    this.#connections.delete(connection);
    this.#anonymous.delete(connection);
    if (name !== undefined && this.#named.get(name) === connection) this.#named.delete(name);
    if (this.#connections.size === 0) this.#onEmpty?.();
  }

  #accept(plain: Socket): void {
    const isWithinAddressLimit = this.#isWithinAddressLimit(plain);
    if (!isWithinAddressLimit || !this.#makeRoom()) {
      this.appliance.metrics.connectionDropped(isWithinAddressLimit ? 'connection_limit' : 'address_limit');
      plain.destroy();
      return;
    }
    const address = plainAddress(plain.remoteAddress ?? '');
    const secureContext = this.#secureContext();
    const socket = secureContext ? new TLSSocket(plain, { isServer: true, secureContext }) : plain;
    const connection = new Connection(this, new Link(socket, address));
    this.#connections.add(connection);
    this.#anonymous.add(connection);
  }

  /** Connections that show no key cannot keep out one that will. */
  #makeRoom(): boolean {
    if (this.#connections.size < this.appliance.settings.mqttMaxConnections) return true;
    const [oldest] = this.#anonymous;
    if (!oldest) return false;
    oldest.evict();
    this.forget(oldest, undefined);
    return true;
  }

  /** It follows the HTTPS port's certificate through each reload. */
  #secureContext(): SecureContext | undefined {
    const { certificate } = this.#https;
    if (!certificate) return undefined;
    const context = this.#contexts.get(certificate) ?? createSecureContext(certificate.options);
    this.#contexts.set(certificate, context);
    return context;
  }

  #tick(): void {
    const now = performance.now();
    for (const connection of this.#connections) connection.tick(now);
    for (let count = 0; count < KEY_CHECKS_PER_TICK; count++) {
      const { value: connection } = this.#unchecked.next();
      if (!connection) {
        this.#unchecked = this.#connections.values();
        return;
      }
      connection.recheckKey();
    }
  }
}
