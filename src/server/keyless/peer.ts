// A client's socket, as promises with deadlines.
import type { Socket } from 'node:net';
import { plainAddress } from '../../base/addresses.js';
import { SECOND_MS } from '../../base/units.js';

/** How long a client that is still sending gets to notice our last reply. */
const LINGER_MS = 10 * SECOND_MS;

export class TimedOut extends Error {}

export class Peer {
  /** Undefined on a Unix socket. */
  readonly address: string | undefined;
  /** Resolves once the socket is closed, by either side. */
  readonly closed: Promise<void>;
  readonly #socket: Socket;
  readonly #gone = new AbortController();
  #wake: (() => void) | undefined;

  constructor(socket: Socket) {
    this.#socket = socket;
    this.address = socket.remoteAddress && plainAddress(socket.remoteAddress);
    // An error closes the socket, and that is all there is to do about it.
    socket.on('error', () => {});
    for (const event of ['readable', 'end', 'drain']) socket.on(event, this.wake);
    this.closed = new Promise((resolve) => {
      socket.once('close', () => {
        this.#gone.abort();
        this.wake();
        resolve();
      });
    });
  }

  /** Aborts when no reply can reach the client. One that has only closed its sending half still gets replies. */
  get gone(): AbortSignal {
    return this.#gone.signal;
  }

  /** Whether the client has left so many replies unread that it should get no more for now. */
  get isBackedUp(): boolean {
    return this.#socket.writableNeedDrain;
  }

  /** The bytes that have arrived; `ended` when no more will, and undefined when there are none yet. */
  read(): Buffer | 'ended' | undefined {
    if (this.#socket.destroyed) return 'ended';
    return (this.#socket.read() as Buffer | null) ?? (this.#socket.readableEnded ? 'ended' : undefined);
  }

  /** Resolves when something happens on the socket, on `wake`, or after `timeoutMs`. */
  async wait(timeoutMs: number): Promise<void> {
    // Timers run before sockets are read, and a busy moment of ours must not look like the client's silence.
    const timer = setTimeout(() => setImmediate(this.wake), timeoutMs);
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    clearTimeout(timer);
  }

  /** As `wait`, but throws `TimedOut` once `performance.now()` is past the deadline. */
  async waitUntil(deadline: number): Promise<void> {
    const leftMs = deadline - performance.now();
    if (leftMs <= 0) throw new TimedOut();
    await this.wait(leftMs);
  }

  readonly wake = (): void => this.#wake?.();

  /** A text has one character a byte. */
  send(...parts: readonly (string | Uint8Array)[]): void {
    const socket = this.#socket;
    if (!socket.writable) return;
    socket.cork();
    for (const part of parts) socket.write(part, 'latin1');
    socket.uncork();
  }

  /** Closing with input unread would reset the connection, and the client could lose the reply that says why. */
  close({ linger }: { readonly linger: boolean }): void {
    const socket = this.#socket;
    const timer = setTimeout(() => socket.destroy(), LINGER_MS);
    void this.closed.then(() => clearTimeout(timer));
    socket.off('readable', this.wake).on('data', () => {});
    if (linger) socket.end();
    else socket.destroySoon();
  }

  destroy(): void {
    this.#socket.destroy();
  }
}
