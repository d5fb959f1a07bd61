// The HTTP or HTTPS port: its certificate, and the limits on connections and on slow clients.
import { once } from 'node:events';
import { createServer, type Server, type ServerOptions } from 'node:http';
import { createServer as createSecureServer, type Server as SecureServer } from 'node:https';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';
import type { Appliance } from '../app/appliance.js';
import type { DropReason } from '../app/metrics.js';
import { plainAddress } from '../base/addresses.js';
import { codeOf, conflict, invalid, messageOf } from '../base/errors.js';
import { MINUTE_MS } from '../base/units.js';
import { addressLimit } from './address-limit.js';
import { sendError } from './answers.js';
import { type Certificate, lapseOf, namesOf, readCertificate } from './certificate.js';
import { messageClasses } from './message-classes.js';
import { checkIntervalFor, SlowClients } from './slow-clients.js';

const IDLE_CHECK_INTERVAL_MS = 50;
/** Longer than proxies' usual minute, so that we never close a connection as they reuse it. */
const KEEP_ALIVE_MS = 65_000;

type ListenerParts = Pick<Appliance, 'settings' | 'log' | 'clock' | 'metrics'>;

export const isLoopback = (host: string): boolean => /^(127(\.\d+){3}|::1|localhost)$/.test(host);

export function listenFailure(error: unknown, host: string, port: number, flagPrefix = '--'): Error {
  const code = String(codeOf(error));
  if (code === 'EADDRINUSE')
    return conflict(`Port ${port} on ${host} is in use. Choose another with ${flagPrefix}port.`);
  if (code === 'EACCES')
    return invalid(`This user may not listen on port ${port}. Choose one above 1023 with ${flagPrefix}port.`);
  const isUnknown = ['EADDRNOTAVAIL', 'ENOTFOUND', 'EAI_AGAIN', 'EAFNOSUPPORT'].includes(code);
  return isUnknown
    ? invalid(`${host} is no address of this machine. Choose another with ${flagPrefix}host.`)
    : (error as Error);
}

/** A name that reaches the port, and if possible one that the certificate is for. */
function hostToShow(host: string, certificate: Certificate | undefined): string {
  const isEverywhere = host === '0.0.0.0' || host === '::';
  const reachable = isEverywhere ? '127.0.0.1' : host;
  const names = (certificate ? namesOf(certificate) : []).filter((name) => !isLoopback(host) || name === 'localhost');
  const isCovered = certificate && namesOf(certificate).includes(reachable);
  const shown = isCovered ? reachable : (names[0] ?? reachable);
  return isIPv6(shown) ? `[${shown}]` : shown;
}

export class Listener {
  readonly classes = messageClasses();
  readonly server: Server;
  readonly #parts: ListenerParts;
  readonly #slowClients: SlowClients;
  /** Unlike Node's own list, this has the connections that are still in their TLS handshake. */
  readonly #sockets = new Set<Socket>();
  readonly #warnedAt = new Map<DropReason, number>();
  #certificate: Certificate | undefined;

  constructor(parts: ListenerParts, certificate: Certificate | undefined) {
    const { settings, log, metrics } = parts;
    this.#parts = parts;
    const options: ServerOptions = {
      // A large upload may take any time, as long as it keeps coming.
      requestTimeout: 0,
      headersTimeout: settings.headersTimeoutMs,
      connectionsCheckingInterval: checkIntervalFor(settings.headersTimeoutMs),
      keepAliveTimeout: KEEP_ALIVE_MS,
      ...this.classes.options,
    };
    this.server = certificate
      ? createSecureServer({ ...options, ...certificate.options, handshakeTimeout: settings.headersTimeoutMs })
      : createServer(options);
    if (certificate) this.#adopt(certificate);
    this.#slowClients = new SlowClients(settings, {
      onSlowBody: (response, refusal) => {
        this.#noteDrop('slow_body', response.req.socket);
        if (response.headersSent) return;
        response.setHeader('Connection', 'close');
        sendError(response, refusal, String(response.getHeader('X-Request-ID')), log);
      },
      onSlowReader: (socket) => this.#noteDrop('slow_reader', socket),
    });
    this.server.on('request', (request, response) => this.#slowClients.watch(request, response));
    this.server.on('tlsClientError', (error) => {
      metrics.connectionDropped('tls_handshake');
      log.debug({ code: codeOf(error) }, 'a TLS handshake failed');
    });
    this.#limitConnections();
    metrics.watchListener(this);
  }

  get connections(): number {
    return this.#sockets.size;
  }

  /** The one in use, which may be older than the files. */
  get certificate(): Certificate | undefined {
    return this.#certificate;
  }

  /** Resolves to the server's URL. */
  async listen(): Promise<string> {
    const { settings, log } = this.#parts;
    const { host, port } = settings;
    await once(this.server.listen(port, host), 'listening').catch((error: unknown) => {
      throw listenFailure(error, host, port);
    });
    // Running out of descriptors fails an accept, which must not end the server.
    this.server.on('error', (error) => log.error({ code: codeOf(error) }, 'a connection could not be accepted'));
    const protocol = this.#certificate ? 'https' : 'http';
    return `${protocol}://${hostToShow(host, this.#certificate)}:${(this.server.address() as AddressInfo).port}`;
  }

  /** New connections get the certificate that is in the files now; open ones go on. A bad pair changes nothing. */
  reloadCertificate(): void {
    const { settings, log, clock, metrics } = this.#parts;
    const current = this.#certificate;
    if (!current) {
      log.info('there is no certificate to reload');
      return;
    }
    try {
      const next = readCertificate(settings) as Certificate;
      const lapse = lapseOf(next, clock());
      if (lapse && !lapseOf(current, clock())) throw invalid(lapse);
      (this.server as SecureServer).setSecureContext(next.options);
      this.#adopt(next);
      metrics.certificateReloaded('loaded');
    } catch (error) {
      metrics.certificateReloaded('refused');
      log.error({ reason: messageOf(error) }, 'the new certificate was refused, and the old one stays');
    }
  }

  /** Lets open requests finish, for up to `shutdownTimeoutMs`. */
  async stop(): Promise<void> {
    const { server } = this;
    // A kept-alive connection becomes idle only when its request ends, so one sweep is not enough.
    const sweep = setInterval(() => server.closeIdleConnections(), IDLE_CHECK_INTERVAL_MS);
    server.prependListener('request', (_request, response) => response.setHeader('Connection', 'close'));
    const deadline = setTimeout(() => {
      server.closeAllConnections();
      for (const socket of this.#sockets) socket.destroy();
    }, this.#parts.settings.shutdownTimeoutMs);
    await new Promise((resolve) => server.close(resolve));
    clearInterval(sweep);
    clearTimeout(deadline);
    this.#slowClients.stop();
  }

  #adopt(certificate: Certificate): void {
    const { log, clock } = this.#parts;
    this.#certificate = certificate;
    const facts = { fingerprint: certificate.leaf.fingerprint256, validTo: new Date(certificate.validTo) };
    const lapse = lapseOf(certificate, clock());
    if (lapse) log.warn({ ...facts, reason: lapse }, 'clients will refuse the certificate');
    else log.info(facts, 'certificate loaded');
  }

  #limitConnections(): void {
    const { settings } = this.#parts;
    const isWithinAddressLimit = addressLimit(settings);
    this.server.maxConnections = settings.maxConnections;
    this.server.on('drop', (peer) => this.#noteDrop('connection_limit', peer));
    this.server.on('connection', (socket: Socket) => {
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
      if (isWithinAddressLimit(socket)) return;
      this.#noteDrop('address_limit', socket);
      socket.destroy();
    });
  }

  /** Anybody can cause these, so each kind is logged once a minute at most. */
  #noteDrop(reason: DropReason, peer: { readonly remoteAddress?: string } | undefined): void {
    const { metrics, log, clock } = this.#parts;
    metrics.connectionDropped(reason);
    if (clock() - (this.#warnedAt.get(reason) ?? 0) < MINUTE_MS) return;
    this.#warnedAt.set(reason, clock());
    log.warn({ reason, address: plainAddress(peer?.remoteAddress ?? '') }, 'a connection was dropped');
  }
}
