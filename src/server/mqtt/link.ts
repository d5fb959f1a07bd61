// A client's socket: what is sent on it, and how it is closed.
import type { Socket } from 'node:net';
import type { IConnackPacket, IConnectPacket, Packet } from 'mqtt-packet';
import { MB, SECOND_MS } from '../../base/units.js';
import { encode } from './packets.js';
import { type Disconnection, REASONS, type Reason, returnCodeOf } from './reasons.js';

/** How long a client that is still sending gets to notice our last packet. */
const LINGER_MS = 2 * SECOND_MS;
/** Of replies that wait for the commit. Past it, further packets wait for the next write. */
const MAX_UNSENT_BYTES = MB;

const NOT_FOR_CONNACK: readonly Reason[] = ['server_shutting_down', 'session_taken_over', 'keep_alive_timeout'];

const ignore = (): void => {};

export class Link {
  readonly socket: Socket;
  readonly address: string;
  /** 3 is MQTT 3.1, 4 is 3.1.1. */
  version = 4;
  /** Whether a CONNACK has gone out. */
  isAccepted = false;
  #maxPacketBytes = Infinity;
  #wantsProblems = true;
  #replies: Buffer[] = [];
  #replyBytes = 0;
  #isAccepting = false;
  #isClosing = false;

  constructor(socket: Socket, address: string) {
    // An error closes the socket, and that is all there is to do about it.
    this.socket = socket.on('error', ignore);
    this.address = address;
  }

  get isBackedUp(): boolean {
    return this.socket.writableNeedDrain || this.#replyBytes > MAX_UNSENT_BYTES;
  }

  /** Whether it makes sense to send what the client has not asked for. */
  get isTaking(): boolean {
    return this.socket.writable && !this.socket.writableNeedDrain;
  }

  adopt({ protocolVersion = 4, properties }: IConnectPacket): void {
    this.version = protocolVersion;
    this.#maxPacketBytes = properties?.maximumPacketSize || Infinity;
    this.#wantsProblems = properties?.requestProblemInformation ?? true;
  }

  encode(packet: Packet): Buffer {
    return encode(packet, this.version);
  }

  /** An MQTT 5 client says how large a packet it can take. */
  fits(bytes: Buffer): boolean {
    return bytes.length <= this.#maxPacketBytes;
  }

  /** The packet with the reason in words, if the client takes that. */
  explain(packet: Packet, reasonString: string): Buffer {
    const explained = this.#wantsProblems && this.encode({ ...packet, properties: { reasonString } } as Packet);
    return explained && this.fits(explained) ? explained : this.encode(packet);
  }

  send(bytes: Buffer): void {
    if (this.socket.writable) this.socket.write(bytes);
  }

  /** Holds a packet back until `flush`. */
  queue(bytes: Buffer): void {
    this.#replies.push(bytes);
    this.#replyBytes += bytes.length;
  }

  /** Queues the CONNACK. */
  accept(connack: Pick<IConnackPacket, 'sessionPresent' | 'properties'>): void {
    this.queue(this.encode({ cmd: 'connack', returnCode: 0, reasonCode: REASONS.success, ...connack }));
    this.#isAccepting = true;
  }

  flush(): void {
    const [first, second] = this.#replies;
    if (!first) return;
    this.isAccepted ||= this.#isAccepting;
    this.send(second ? Buffer.concat(this.#replies, this.#replyBytes) : first);
    this.discard();
  }

  discard(): void {
    this.#replies = [];
    this.#replyBytes = 0;
  }

  /** Returns whether it was open. It lingers, since closing with input unread would reset the connection. */
  close(cause: Disconnection): boolean {
    const { socket } = this;
    if (this.#isClosing || socket.destroyed) return false;
    this.#isClosing = true;
    const last = cause.reason !== 'success' && this.#lastPacket(cause);
    if (last) this.send(last);
    const timer = setTimeout(() => socket.destroy(), LINGER_MS);
    socket.once('close', () => clearTimeout(timer));
    socket.end().resume();
    return true;
  }

  #lastPacket({ reason, message }: Disconnection): Buffer | undefined {
    const returnCode = returnCodeOf(reason);
    const connack = { cmd: 'connack', sessionPresent: false } as const;
    if (this.version < 5) return this.isAccepted || !returnCode ? undefined : this.encode({ ...connack, returnCode });
    if (this.isAccepted) return this.explain({ cmd: 'disconnect', reasonCode: REASONS[reason] }, message);
    if (NOT_FOR_CONNACK.includes(reason)) return undefined;
    return this.explain({ ...connack, reasonCode: REASONS[reason] }, message);
  }
}
