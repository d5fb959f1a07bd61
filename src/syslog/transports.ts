// Syslog over UDP (RFC 5426), TCP (RFC 6587) and TLS (RFC 5425).
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, isIP, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls, createSecureContext, type SecureContext } from 'node:tls';
import { invalid, messageOf } from '../base/errors.js';
import { SECOND_MS } from '../base/units.js';
import type { SyslogAddress } from './address.js';

const SILENCE_TIMEOUT_MS = 15 * SECOND_MS;
/** With four round trips, the time in which a live receiver reacts. */
const REACTION_MS = 250;
/** Between bursts of datagrams, which a receiver drops when its buffer is full. */
const UDP_PAUSE_MS = 10;

export interface TransportSettings {
  readonly syslogFraming?: 'newline' | 'octet-counting';
  readonly syslogCa?: string;
  readonly syslogCert?: string;
  readonly syslogKey?: string;
}

export interface Connection {
  send(lines: readonly string[]): Promise<void>;
  /** Resolves if the receiver has read all that was sent, as far as the protocol can tell. */
  confirm(): Promise<void>;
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
          await Promise.all(lines.map(sendOne));
          await sleep(UDP_PAUSE_MS);
        },
        confirm: async () => {},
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
 * Syslog has no acknowledgement, and a write to a dead connection succeeds. But a receiver closes its side when it has
 * read up to the end of ours, so that counts as one. A close before ours does not, and neither does a late one, which
 * may be that of a receiver that hung and was killed.
 */
class StreamTransport implements Transport {
  /** Below the 8 KB of RFC 5425, and the 8,096 bytes of rsyslog. */
  readonly maxLineBytes = 8000;
  readonly #dial: () => Socket;
  readonly #readyEvent: string;
  readonly #frame: (line: string) => string;
  /** A receiver that was slow to close last time is given twice as long. */
  #lastCloseMs = 0;

  constructor({ protocol, host, port }: SyslogAddress, settings: TransportSettings) {
    const isTls = protocol === 'tls';
    const isCounted = settings.syslogFraming ? settings.syslogFraming === 'octet-counting' : isTls;
    const servername = isIP(host) ? undefined : host;
    this.#frame = (line) => (isCounted ? `${Buffer.byteLength(line)} ${line}` : `${line}\n`);
    this.#readyEvent = isTls ? 'secureConnect' : 'connect';
    this.#dial = () =>
      isTls
        ? connectTls({ host, port, servername, secureContext: secureContextOf(settings) })
        : connect({ host, port });
  }

  async open(signal: AbortSignal): Promise<Connection> {
    const startedAt = performance.now();
    const socket = this.#dial().setNoDelay().resume();
    signal.addEventListener('abort', () => socket.destroy(new Error('the server is stopping')));
    socket.setTimeout(SILENCE_TIMEOUT_MS, () => {
      const problem = socket.writableFinished ? 'did not close the connection after reading' : 'does not respond';
      socket.destroy(new Error(`the receiver ${problem}`));
    });
    const ended = new Promise<void>((resolve, reject) => socket.once('end', resolve).on('error', reject));
    const broken = ended.then(() => Promise.reject(new Error('the receiver closed the connection')));
    const whileOpen = (work: Promise<unknown>): Promise<unknown> => Promise.race([broken, work]);
    await whileOpen(once(socket, this.#readyEvent));
    const reactionMs = REACTION_MS + 4 * (performance.now() - startedAt);
    let sentAt = 0;
    return {
      send: async (lines) => {
        await whileOpen(new Promise((resolve) => socket.write(lines.map(this.#frame).join(''), resolve)));
        sentAt = performance.now();
      },
      confirm: async () => {
        // A close that crossed the last write has arrived by then.
        await whileOpen(sleep(Math.max(0, sentAt + reactionMs - performance.now())));
        const allowedMs = reactionMs + 2 * this.#lastCloseMs;
        const endedAt = performance.now();
        socket.end();
        await ended;
        this.#lastCloseMs = performance.now() - endedAt;
        if (this.#lastCloseMs > allowedMs) throw new Error('the receiver was late to close the connection');
      },
    };
  }
}

/** Throws when the settings do not fit the address, or name files that cannot be used. */
export function transportTo(address: SyslogAddress, settings: TransportSettings): Transport {
  if (address.protocol === 'tls') secureContextOf(settings);
  else if (settings.syslogCa || settings.syslogCert || settings.syslogKey) {
    throw invalid('syslogCa, syslogCert and syslogKey need a syslog address that starts with tls://.');
  }
  return address.protocol === 'udp' ? udpTransport(address) : new StreamTransport(address, settings);
}
