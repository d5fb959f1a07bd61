// Syslog over UDP (RFC 5426), TCP (RFC 6587) and TLS (RFC 5425).
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, isIP, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls, createSecureContext, type SecureContext } from 'node:tls';
import { invalid, messageOf } from '../base/errors.js';
import { unacknowledgedBytes } from '../base/send-queue.js';
import { SECOND_MS } from '../base/units.js';
import type { SyslogAddress } from './address.js';

const SILENCE_TIMEOUT_MS = 30 * SECOND_MS;
/** Keeps a firewall from forgetting an idle connection, and shows a receiver that has gone. */
const KEEP_ALIVE_MS = 60 * SECOND_MS;
/** With four round trips, the time in which a live receiver reacts. */
const REACTION_MS = 250;
/** Between bursts of datagrams, which a receiver drops when its buffer is full. */
const UDP_PAUSE_MS = 10;
const UDP_BURST = 50;

export interface TransportSettings {
  readonly syslogFraming?: 'newline' | 'octet-counting';
  readonly syslogCa?: string;
  readonly syslogCert?: string;
  readonly syslogKey?: string;
}

export interface Connection {
  /** Resolves once the lines have arrived, as far as the protocol can tell. */
  send(lines: readonly string[]): Promise<void>;
  /** Aborts when no more can be sent. */
  readonly closed: AbortSignal;
  /** Set if it broke instead of closing, so that what has arrived may not have been read. */
  readonly fault?: Error;
}

export interface Transport {
  readonly maxLineBytes: number;
  /** The connection lasts until `signal` aborts. */
  open(signal: AbortSignal): Promise<Connection>;
}

function udpTransport({ host, port }: SyslogAddress): Transport {
  return {
    // What RFC 5426 asks every receiver to take.
    maxLineBytes: 2048,
    async open(signal): Promise<Connection> {
      const { address, family } = await lookup(host);
      signal.throwIfAborted();
      const socket = createSocket({ type: family === 6 ? 'udp6' : 'udp4', signal });
      await once(socket.bind(), 'listening', { signal });
      const sendOne = (line: string): Promise<void> =>
        new Promise((resolve, reject) => {
          socket.send(line, port, address, (error) => (error ? reject(error) : resolve()));
        });
      return {
        async send(lines): Promise<void> {
          for (let at = 0; at < lines.length; at += UDP_BURST) {
            await Promise.all(lines.slice(at, at + UDP_BURST).map(sendOne));
            await sleep(UDP_PAUSE_MS, undefined, { signal });
          }
        },
        // It serves for one batch, so that the name is looked up again.
        closed: AbortSignal.abort(),
      };
    },
  };
}

/** The files are read for each connection, so a renewed certificate needs no restart. */
function secureContextOf({ syslogCa, syslogCert, syslogKey }: TransportSettings): SecureContext {
  const read = (path: string | undefined): Buffer | undefined => (path === undefined ? undefined : readFileSync(path));
  try {
    const ca = read(syslogCa);
    if (ca && !ca.includes('CERTIFICATE-----')) throw new Error(`${syslogCa} holds no PEM certificate`);
    if (!syslogCert !== !syslogKey) throw new Error('a certificate and its key go together');
    return createSecureContext({ ca, cert: read(syslogCert), key: read(syslogKey) });
  } catch (error) {
    throw invalid(`Cannot use syslogCa, syslogCert and syslogKey: ${messageOf(error)}`);
  }
}

/**
 * Syslog has no acknowledgement, and a write to a dead connection succeeds. So TCP's own has to do, and the way in which
 * the connection ends: a receiver that closes it with data unread resets it.
 */
class StreamConnection implements Connection {
  fault: Error | undefined;
  readonly #socket: Socket;
  readonly #frame: (line: string) => string;
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;
  #reactionMs = REACTION_MS;
  #hasDelivered = false;

  constructor(socket: Socket, frame: (line: string) => string) {
    this.#socket = socket;
    this.#frame = frame;
    socket.once('end', () => this.#closing.abort(new Error('the receiver closed the connection')));
    socket.on('error', (error) => {
      if (!this.closed.aborted) this.fault = error;
      this.#closing.abort(error);
    });
  }

  async ready(event: string): Promise<void> {
    const [socket, startedAt] = [this.#socket, performance.now()];
    socket.setTimeout(SILENCE_TIMEOUT_MS, () => this.#giveUp());
    await once(socket, event, { signal: this.closed }).catch(() => this.closed.throwIfAborted());
    socket.setTimeout(0).setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS).resume();
    this.#reactionMs += 4 * (performance.now() - startedAt);
  }

  async send(lines: readonly string[]): Promise<void> {
    const socket = this.#socket;
    socket.write(lines.map(this.#frame).join(''));
    for (let left = -1, movedAt = 0; left !== 0; ) {
      await sleep(this.#reactionMs);
      const buffered = socket.writableLength;
      const unacknowledged = await unacknowledgedBytes(socket);
      // A proxy with nobody behind it, or a receiver that refuses our certificate, reads and then closes at once.
      if (socket.destroyed || !this.#hasDelivered || unacknowledged !== 0) this.closed.throwIfAborted();
      const now = buffered + (unacknowledged ?? 0);
      if (now !== left) [left, movedAt] = [now, performance.now()];
      else if (performance.now() - movedAt > SILENCE_TIMEOUT_MS) this.#giveUp();
    }
    this.#hasDelivered = true;
  }

  #giveUp(): void {
    this.#socket.destroy(new Error('the receiver does not respond'));
  }
}

function streamTransport({ protocol, host, port }: SyslogAddress, settings: TransportSettings): Transport {
  const isTls = protocol === 'tls';
  const isCounted = settings.syslogFraming ? settings.syslogFraming === 'octet-counting' : isTls;
  const frame = (line: string): string => (isCounted ? `${Buffer.byteLength(line)} ${line}` : `${line}\n`);
  // Our side stays open after the receiver's close, to learn whether a write crossed it.
  const options = { host, port, allowHalfOpen: true };
  return {
    // Below the 8 KB of RFC 5425, and the 8,096 bytes of rsyslog.
    maxLineBytes: 8000,
    async open(signal): Promise<Connection> {
      const socket = isTls
        ? connectTls({
            ...options,
            servername: isIP(host) ? undefined : host,
            secureContext: secureContextOf(settings),
          })
        : connect(options);
      signal.addEventListener('abort', () => socket.destroy(new Error('the server is stopping')));
      const connection = new StreamConnection(socket, frame);
      await connection.ready(isTls ? 'secureConnect' : 'connect');
      return connection;
    },
  };
}

/** Throws when the settings do not fit the address, or name files that cannot be used. */
export function transportTo(address: SyslogAddress, settings: TransportSettings): Transport {
  if (address.protocol === 'tls') secureContextOf(settings);
  else if (settings.syslogCa || settings.syslogCert || settings.syslogKey) {
    throw invalid('syslogCa, syslogCert and syslogKey need a syslog address that starts with tls://.');
  }
  return address.protocol === 'udp' ? udpTransport(address) : streamTransport(address, settings);
}
