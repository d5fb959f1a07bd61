// The connections of a protocol that has no keys, from binding to shutdown.
import { once } from 'node:events';
import { type AddressInfo, createServer, isIPv6, type Server, type ServerOpts, type Socket } from 'node:net';
import type { Appliance } from '../../app/appliance.js';
import { codeOf } from '../../base/errors.js';
import { listenFailure } from '../listener.js';
import { Peer } from './peer.js';

const TOO_MANY_CONNECTIONS = 'There are too many connections. Try again shortly.';

/** What a protocol does with one connection. */
export interface Dialogue {
  /** Never rejects. With a `refusal`, that is the answer to whatever the client asks. */
  run(refusal?: string): Promise<void>;
  /** Lets the requests that have begun finish, and takes no further one. */
  stop(): void;
}

type Begin = (peer: Peer, socket: Socket) => Dialogue;

export class KeylessListener {
  /** Where it listens: `host:port`, a socket's path, both, or nothing when it is off. */
  readonly addresses: string[] = [];
  protected readonly appliance: Appliance;
  readonly #protocol: 'clamd' | 'icap';
  readonly #servers: Server[] = [];
  readonly #dialogues = new Map<Peer, Dialogue>();
  /** Dialogues that arrived before `serve`. */
  #held: (() => void)[] | undefined = [];

  constructor(appliance: Appliance, protocol: 'clamd' | 'icap') {
    this.appliance = appliance;
    this.#protocol = protocol;
  }

  serve(): void {
    for (const start of this.#held ?? []) start();
    this.#held = undefined;
  }

  /** Answers the requests that have begun, and cuts off what is left after `shutdownTimeoutMs`. */
  async stop(): Promise<void> {
    const closing = this.#servers.map((server) => new Promise((closed) => server.close(closed)));
    for (const dialogue of this.#dialogues.values()) dialogue.stop();
    this.serve();
    const deadline = setTimeout(() => {
      for (const peer of this.#dialogues.keys()) peer.destroy();
    }, this.appliance.settings.shutdownTimeoutMs);
    await Promise.all(closing);
    clearTimeout(deadline);
  }

  protected async listenOnPort(port: number, host: string, begin: Begin): Promise<void> {
    const server = this.newServer(begin);
    await once(server.listen(port, host), 'listening').catch((error: unknown) => {
      throw listenFailure(error, host, port, `--${this.#protocol}-`);
    });
    const bound = server.address() as AddressInfo;
    this.addresses.push(`${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`);
  }

  protected newServer(begin: Begin, options?: ServerOpts): Server {
    const server = createServer({ allowHalfOpen: true, noDelay: true, ...options }, (socket) =>
      this.#accept(socket, begin),
    );
    // As many again are told that there are too many. Beyond those, a connection is just closed.
    server.maxConnections = 2 * this.#maxConnections;
    server.once('listening', () => {
      server.on('error', (error) =>
        this.appliance.log.error({ protocol: this.#protocol, code: codeOf(error) }, 'a connection was lost'),
      );
    });
    this.#servers.push(server);
    return server;
  }

  get #maxConnections(): number {
    return this.appliance.settings[`${this.#protocol}MaxConnections`];
  }

  #accept(socket: Socket, begin: Begin): void {
    const refusal = this.#dialogues.size < this.#maxConnections ? undefined : TOO_MANY_CONNECTIONS;
    const peer = new Peer(socket);
    const dialogue = begin(peer, socket);
    this.#dialogues.set(peer, dialogue);
    void peer.closed.then(() => this.#dialogues.delete(peer));
    const start = (): void => void dialogue.run(refusal);
    if (this.#held) this.#held.push(start);
    else start();
  }
}
