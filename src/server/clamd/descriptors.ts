// The open files that a client passes over a Unix socket. native/descriptors.c reads the socket in Node's place.
import { close } from 'node:fs';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { nativePath } from '../../base/package.js';
import { KB } from '../../base/units.js';

/** Past this, the socket is not read until a command has taken one. */
export const MAX_WAITING_DESCRIPTORS = 8;

interface Addon {
  open(socket: number, onReadable: () => void): object;
  /** A `descriptor` of -1 was sent and could not be received. */
  receive(receiver: object, into: Buffer): { length: number; descriptor?: number } | undefined;
  close(receiver: object): void;
}

export const loadAddon = (): Addon => createRequire(import.meta.url)(nativePath('descriptors.node')) as Addon;

/** All sockets share it, since its bytes are copied out at once. */
const scratch = Buffer.allocUnsafe(64 * KB);

export class Descriptors {
  readonly #socket: Socket;
  readonly #addon: Addon;
  readonly #waiting: number[] = [];
  #receiver: object | undefined;
  #isReadWanted = false;

  /** The socket must have been accepted with `pauseOnConnect`, so that Node has read none of it. */
  constructor(socket: Socket, addon: Addon) {
    this.#socket = socket;
    this.#addon = addon;
    socket._read = (): void => {
      this.#isReadWanted = true;
      this.#receive();
    };
    socket.once('close', () => {
      if (this.#receiver) addon.close(this.#receiver);
      for (const descriptor of this.#waiting.splice(0)) if (descriptor >= 0) close(descriptor, () => {});
    });
  }

  /** The oldest one, which the caller must close. */
  take(): number | undefined {
    const descriptor = this.#waiting.shift();
    this.#receive();
    return descriptor === -1 ? undefined : descriptor;
  }

  #receive(): void {
    const socket = this.#socket;
    if (!this.#isReadWanted || socket.destroyed || this.#waiting.length >= MAX_WAITING_DESCRIPTORS) return;
    try {
      this.#receiver ??= this.#addon.open((socket as Socket & { _handle: { fd: number } })._handle.fd, () =>
        this.#receive(),
      );
      const received = this.#addon.receive(this.#receiver, scratch);
      if (!received) return;
      if (received.descriptor !== undefined) this.#waiting.push(received.descriptor);
      this.#isReadWanted = false;
      socket.push(received.length > 0 ? Buffer.copyBytesFrom(scratch, 0, received.length) : null);
    } catch (error) {
      socket.destroy(error as Error);
    }
  }
}
