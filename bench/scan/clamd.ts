// Debian's clamd as the peer, started on loopback with the benchmark's signatures and its cache off.
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort } from '../free-port.js';
import { type Peer, startPeer } from '../peer-process.js';

export interface Clamd extends Peer {
  readonly port: number;
  readonly version: string;
  /** Resolves with clamd's answer, such as `stream: OK`. */
  scan(bytes: Buffer): Promise<string>;
}

async function ask(port: number, ...parts: readonly (string | Buffer)[]): Promise<string> {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true });
  socket.cork();
  for (const part of parts) socket.write(part);
  socket.uncork();
  return (await text(socket)).replace(/\0$/, '');
}

function lengthPrefix(length: number): Buffer {
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32BE(length);
  return prefix;
}

/** `more` holds further lines of clamd.conf. */
export async function startClamd(
  folder: string,
  signatures: string,
  threads: number,
  more: object = {},
): Promise<Clamd> {
  const port = await freePort();
  const settings = {
    Foreground: 'yes',
    DatabaseDirectory: signatures,
    TemporaryDirectory: folder,
    TCPAddr: '127.0.0.1',
    TCPSocket: port,
    MaxThreads: threads,
    DisableCache: 'yes',
    StreamMaxLength: '200M',
    ...more,
  };
  const config = join(folder, 'clamd.conf');
  writeFileSync(
    config,
    Object.entries(settings)
      .map(([name, value]) => `${name} ${value}\n`)
      .join(''),
  );
  const peer = await startPeer('clamd', ['--config-file', config], port);
  return {
    ...peer,
    port,
    version: await ask(port, 'zVERSION\0'),
    scan: (bytes) =>
      ask(port, 'zINSTREAM\0', ...(bytes.length > 0 ? [lengthPrefix(bytes.length), bytes] : []), lengthPrefix(0)),
  };
}
