// Serves clamd's protocol on a port, a Unix socket or both. docs/clamd.md is its guide.
import { once } from 'node:events';
import { type AddressInfo, createServer, isIPv6, type Server, type Socket } from 'node:net';
import { resolve } from 'node:path';
import type { Appliance } from '../../app/appliance.js';
import { codeOf, conflict } from '../../base/errors.js';
import { Conversation } from './conversation.js';
import { Peer } from './peer.js';
import { ClamdService } from './service.js';
import { listenOnSocketFile } from './socket-file.js';

const TOO_MANY_CONNECTIONS = 'There are too many connections. Try again shortly.';

export class ClamdListener {
  /** Where it listens: `host:port`, a socket's path, both, or nothing when it is off. */
  readonly addresses: string[] = [];
  readonly #appliance: Appliance;
  readonly #servers: Server[] = [];
  readonly #conversations = new Map<Peer, Conversation>();
  /** Conversations that arrived before `serve`. */
  #held: (() => void)[] | undefined = [];

  constructor(appliance: Appliance) {
    this.#appliance = appliance;
  }

  /** Takes the addresses that the settings name. Clients wait until `serve`. */
  async bind(): Promise<void> {
    const { clamdPort, clamdHost, clamdSocket, clamdSocketMode } = this.#appliance.settings;
    if (clamdPort === undefined && clamdSocket === undefined) return;
    const service = new ClamdService(this.#appliance);
    if (clamdPort !== undefined) {
      const server = this.#newServer(service);
      await once(server.listen(clamdPort, clamdHost), 'listening').catch((error: unknown) => {
        if (codeOf(error) !== 'EADDRINUSE') throw error;
        throw conflict(`Port ${clamdPort} on ${clamdHost} is in use. Stop clamd, or choose another --clamd-port.`);
      });
      const { address, port } = server.address() as AddressInfo;
      this.addresses.push(`${isIPv6(address) ? `[${address}]` : address}:${port}`);
    }
    if (clamdSocket !== undefined) {
      await listenOnSocketFile(this.#newServer(service), resolve(clamdSocket), clamdSocketMode);
      this.addresses.push(resolve(clamdSocket));
    }
    for (const server of this.#servers) {
      server.on('error', (error) => this.#appliance.log.error({ code: codeOf(error) }, 'a clamd connection was lost'));
    }
  }

  serve(): void {
    for (const start of this.#held ?? []) start();
    this.#held = undefined;
  }

  /** Answers the streams that have begun, and cuts off what is left after `shutdownTimeoutMs`. */
  async stop(): Promise<void> {
    const closing = this.#servers.map((server) => new Promise((closed) => server.close(closed)));
    for (const conversation of this.#conversations.values()) conversation.stop();
    this.serve();
    const deadline = setTimeout(() => {
      for (const peer of this.#conversations.keys()) peer.destroy();
    }, this.#appliance.settings.shutdownTimeoutMs);
    await Promise.all(closing);
    clearTimeout(deadline);
  }

  #newServer(service: ClamdService): Server {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.#accept(socket, service));
    // As many again are told that there are too many. Beyond those, a connection is just closed.
    server.maxConnections = 2 * this.#appliance.settings.clamdMaxConnections;
    this.#servers.push(server);
    return server;
  }

  #accept(socket: Socket, service: ClamdService): void {
    const { clamdTimeoutMs, clamdMaxConnections } = this.#appliance.settings;
    const refusal = this.#conversations.size < clamdMaxConnections ? undefined : TOO_MANY_CONNECTIONS;
    const peer = new Peer(socket);
    const conversation = new Conversation(peer, service, clamdTimeoutMs);
    this.#conversations.set(peer, conversation);
    void peer.closed.then(() => this.#conversations.delete(peer));
    const start = (): void => void conversation.run(refusal);
    if (this.#held) this.#held.push(start);
    else start();
  }
}
