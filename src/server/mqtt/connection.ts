// A connection's life. Its packets queue up, are applied in order inside a write, and are answered after the commit.
import { randomUUID } from 'node:crypto';
import type { IConnectPacket, Packet } from 'mqtt-packet';
import type { Appliance } from '../../app/appliance.js';
import { MB, SECOND_MS } from '../../base/units.js';
import type { Batch } from '../../messaging/publisher.js';
import { refusalOf } from '../answers.js';
import type { Commits, Participant } from './commits.js';
import { Device } from './device.js';
import type { Link } from './link.js';
import { PacketReader, type PacketSink, type ReaderPool } from './packets.js';
import { Disconnection, isBadPacket } from './reasons.js';
import { Session } from './session.js';
import { RECEIVE_MAXIMUM } from './uplink.js';

/** Past either of these the socket is not read, and TCP holds the client back. */
const MAX_QUEUED_PACKETS = 2 * RECEIVE_MAXIMUM;
const MAX_QUEUED_BYTES = MB;
/** The protocol allows a client half its keep-alive time again. */
const KEEP_ALIVE_GRACE = 1.5;

/** A `Disconnection` ends the connection once all before it is answered. */
type Queued = Packet | Disconnection | { readonly cmd: 'skipped'; readonly refusal: Disconnection };

function isSentOnce(item: Queued): boolean {
  if (item instanceof Disconnection) return false;
  return item.cmd === 'publish' ? item.qos === 0 : item.cmd === 'puback' || item.cmd === 'disconnect';
}

/** What a connection needs of its listener. */
export interface Host {
  readonly appliance: Appliance;
  readonly commits: Commits;
  readonly readers: ReaderPool;
  /** False once the shutdown has begun. */
  readonly isServing: boolean;
  /** Returns the connection that had the client id until now. */
  admit(connection: Connection, name: string): Connection | undefined;
  /** Its socket is closed, and all that it sent is stored. */
  forget(connection: Connection, name: string | undefined): void;
}

interface Client {
  readonly device: Device;
  readonly session: Session;
  readonly name: string;
  readonly releasePresence: () => void;
}

export class Connection implements PacketSink, Participant {
  readonly #host: Host;
  readonly #link: Link;
  readonly #reader: PacketReader;
  #client: Client | undefined;
  #queue: Queued[] = [];
  #queuedBytes = 0;
  /** `ending`: no more is read. `left`: all is applied but a will. `over`: nothing remains to be done. */
  #phase: 'open' | 'ending' | 'left' | 'over' = 'open';
  /** Why the connection is to be closed after the commit. */
  #ending: Disconnection | undefined;
  /** These times are from `performance.now`. A rate limit or a will's delay holds the connection until `resumeAt`. */
  #resumeAt = 0;
  #heardAt = performance.now();
  #silenceMs: number;
  /** Whether it is for our own slowness that the client is not heard. */
  #isBacklogged = false;

  constructor(host: Host, link: Link) {
    this.#host = host;
    this.#link = link;
    this.#reader = new PacketReader(host.readers, this);
    this.#silenceMs = host.appliance.settings.headersTimeoutMs;
    link.socket
      .on('data', (chunk: Buffer) => this.#read(chunk))
      .on('drain', this.#wake)
      .on('close', () => this.#onClose());
  }

  onPacket(packet: Packet): void {
    if (packet.cmd === 'connect') this.#connect(packet);
    // A ping is answered even while publishes wait for a rate limit.
    if (packet.cmd === 'pingreq' && this.#link.isAccepted) this.#link.send(this.#link.encode({ cmd: 'pingresp' }));
    else this.#queue.push(packet);
  }

  onOversized(refusal: Disconnection, isResentPublish: boolean): void {
    // As with any message that a 3.1.1 client resends although it was refused.
    if (!isResentPublish || this.#link.version === 5) throw refusal;
    this.#queue.push({ cmd: 'skipped', refusal });
  }

  /** Called every so often. */
  tick(now: number): void {
    if (this.#resumeAt > 0 && now >= this.#resumeAt) {
      this.#resumeAt = 0;
      this.#wake();
    }
    const session = this.#client?.session;
    if (session?.resendAt && this.#phase === 'open' && this.#host.appliance.clock() >= session.resendAt) {
      session.will = undefined;
      this.#end(new Disconnection('quota_exceeded', 'The client is to send its refused messages again.'));
    }
    if (this.#isBacklogged) this.#heardAt = now;
    const { bodyTimeoutMs } = this.#host.appliance.settings;
    const silenceMs = this.#reader.isInPacket ? Math.min(this.#silenceMs, bodyTimeoutMs) : this.#silenceMs;
    if (now - this.#heardAt <= silenceMs || !this.#link.socket.writable) return;
    this.#cut(new Disconnection('keep_alive_timeout', 'The client has been silent for too long.'));
  }

  /** Every write checks the key anyway. This ends a connection that is idle. */
  recheckKey(): void {
    try {
      if (this.#phase === 'open') this.#client?.device.authorise();
    } catch (error) {
      this.#cut(this.#disconnectionFor(error));
    }
  }

  /** Makes room for another. */
  evict(): void {
    this.#link.socket.destroy();
  }

  /** At shutdown, what has arrived is stored and answered. The device has not failed, so its will is void. */
  stop(): void {
    const cause = new Disconnection('server_shutting_down', 'The server is shutting down.');
    if (this.#client && this.#phase === 'open') this.#client.session.will = undefined;
    if (this.#resumeAt > 0 || this.#link.isBackedUp) this.#queue = [];
    this.#resumeAt = 0;
    if (this.#client && this.#queue.length > 0) this.#end(cause);
    else this.#cut(cause);
  }

  work(batch: Batch, deadline: number): void {
    const { device, session } = this.#client as Client;
    if (this.#phase === 'over') return;
    try {
      device.refresh();
    } catch (error) {
      if (!(error instanceof Disconnection)) throw error;
      session.leave();
      this.#abandon(error);
      return;
    }
    if (this.#resumeAt === 0) this.#applyQueue(batch, deadline);
    session.save();
    if (this.#phase === 'open' && this.#link.isTaking) session.downlink.fill();
    if (this.#phase !== 'left') this.#host.appliance.messaging.presence.markSeen(device.entity, batch.now);
    if (this.#phase === 'ending' && this.#queue.length === 0) this.#leave();
    if (this.#phase !== 'left' || this.#resumeAt > 0) return;
    session.publishWill(batch);
    this.#phase = 'over';
  }

  committed(): void {
    this.#link.flush();
    this.#settle();
  }

  /** Nothing of the write was stored or acknowledged, so the client sends it again when it reconnects. */
  failed(error: unknown): void {
    this.#link.discard();
    this.#abandon(this.#disconnectionFor(error));
    this.#settle();
  }

  readonly #wake = (): void => {
    if (this.#client && this.#phase !== 'over') this.#host.commits.join(this.#client.device.principal.account.id, this);
  };

  #settle(): void {
    if (this.#ending) this.#close(this.#ending);
    if (this.#phase === 'over') this.#forgetIfDone();
    else if (this.#queue.length > 0 && this.#resumeAt === 0 && !this.#link.isBackedUp) this.#wake();
    this.#regulate();
  }

  #read(chunk: Buffer): void {
    if (this.#phase !== 'open') return;
    try {
      this.#reader.read(chunk);
    } catch (error) {
      const cause = this.#disconnectionFor(error);
      if (this.#client) this.#end(cause);
      else this.#cut(cause);
    }
    // Until the CONNECT is whole, the time counts from the start.
    if (this.#client) this.#heardAt = performance.now();
    if (this.#queue.length > 0 && this.#resumeAt === 0) this.#wake();
    this.#regulate();
  }

  #regulate(): void {
    const queue = this.#queue;
    let bytes = 0;
    for (const item of queue) bytes += ('length' in item && item.length) || 0;
    const { readers } = this.#host;
    readers.bufferedBytes += bytes - this.#queuedBytes;
    this.#queuedBytes = bytes;
    const isLong = queue.length > MAX_QUEUED_PACKETS || bytes > (readers.hasRoomFor(0) ? MAX_QUEUED_BYTES : 0);
    const { isBackedUp, socket } = this.#link;
    this.#isBacklogged = isLong && !isBackedUp;
    if ((isLong || isBackedUp) && this.#phase === 'open') socket.pause();
    else if (socket.isPaused()) socket.resume();
  }

  #connect(packet: IConnectPacket): void {
    const { appliance } = this.#host;
    const link = this.#link;
    link.adopt(packet);
    const device = new Device(appliance, packet, link.address);
    const session = new Session({ appliance, device, link, wake: this.#wake }, packet);
    const name = `${session.key.no} ${session.key.clientId}`;
    this.#client = { device, session, name, releasePresence: appliance.messaging.presence.hold(device.entity) };
    this.#silenceMs = packet.keepalive ? packet.keepalive * SECOND_MS * KEEP_ALIVE_GRACE : Infinity;
    const earlier = this.#host.admit(this, name);
    if (earlier) earlier.#supersede(packet.clean === true);
  }

  #supersede(isCleanStart: boolean): void {
    const { session } = this.#client as Client;
    session.isSuperseded = true;
    if (session.willDelaySeconds > 0 && !isCleanStart) session.will = undefined;
    // The client repeats the rest on its new connection, and QoS 2 must not be applied by both.
    this.#queue = this.#queue.filter(isSentOnce);
    if (this.#phase === 'left') this.#resumeAt = 0;
    this.#cut(new Disconnection('session_taken_over', 'Another connection of this entity has the same client id.'));
  }

  #applyQueue(batch: Batch, deadline: number): void {
    const { device, session } = this.#client as Client;
    let applied = 0;
    try {
      for (const item of this.#queue) {
        if ((applied > 0 && performance.now() >= deadline) || this.#link.isBackedUp) break;
        if (item instanceof Disconnection) throw item;
        if (item.cmd === 'skipped') device.reportRefusal(item.refusal.reason, item.refusal.message);
        const waitMs = item.cmd === 'skipped' ? 0 : session.handle(item, batch);
        if (waitMs > 0) {
          this.#resumeAt = performance.now() + waitMs;
          break;
        }
        applied++;
      }
      this.#queue = this.#queue.slice(applied);
    } catch (error) {
      if (!(error instanceof Disconnection)) throw error;
      if (isBadPacket(error.reason)) device.reportRefusal(error.reason, error.message);
      this.#queue = [];
      this.#ending = error;
      this.#phase = 'ending';
    }
  }

  #leave(): void {
    const { session, releasePresence } = this.#client as Client;
    this.#phase = 'left';
    releasePresence();
    session.downlink.stop();
    session.leave();
    const delayMs = session.will && !session.isSuperseded ? session.willDelaySeconds * SECOND_MS : 0;
    this.#resumeAt = delayMs > 0 && this.#host.isServing ? performance.now() + delayMs : 0;
  }

  /** Ends the connection once all that it has sent is answered. */
  #end(cause: Disconnection): void {
    if (this.#phase !== 'open') return;
    this.#phase = 'ending';
    this.#queue.push(cause);
    this.#wake();
  }

  /** Closes the connection now. What it has sent is still stored. */
  #cut(cause: Disconnection): void {
    if (this.#phase === 'open') this.#phase = 'ending';
    this.#close(cause);
    this.#wake();
  }

  /** Nothing more of the connection is stored, not even its will. */
  #abandon(cause: Disconnection): void {
    this.#client?.releasePresence();
    this.#client?.session.downlink.stop();
    this.#queue = [];
    this.#ending = cause;
    this.#phase = 'over';
  }

  #close(cause: Disconnection): void {
    const { metrics, log } = this.#host.appliance;
    const { reason, message } = cause;
    if (!this.#link.close(cause) || reason === 'success') return;
    metrics.mqttConnectionEnded(reason);
    const facts = { reason, detail: message, address: this.#link.address, entityId: this.#client?.device.entity.id };
    log.debug(facts, 'an MQTT connection was ended');
  }

  #onClose(): void {
    this.#reader.release();
    if (!this.#client) this.#phase = 'over';
    if (this.#phase === 'open') this.#phase = 'ending';
    this.#wake();
    this.#forgetIfDone();
  }

  #forgetIfDone(): void {
    if (this.#phase === 'over' && this.#link.socket.closed) this.#host.forget(this, this.#client?.name);
  }

  #disconnectionFor(error: unknown): Disconnection {
    if (error instanceof Disconnection) return error;
    return new Disconnection('server_busy', refusalOf(error, randomUUID(), this.#host.appliance.log).message);
  }
}
