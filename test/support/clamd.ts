// Both ends of clamd's protocol: a client that sends exact bytes, and Debian's clamd with signatures of the test's own.
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { startClamd } from '../../bench/scan/clamd.js';
import { parseAddress } from '../../plugins/clamd/client.js';
import { eventually } from './client.js';
import { type ServerOptions, testServer } from './server.js';
import { atEnd, temporaryFolder } from './temporary.js';

type Bytes = string | Uint8Array;

export const joined = (...parts: Bytes[]) => Buffer.concat(parts.map((part) => Buffer.from(part)));

export function lengthOf(length: number) {
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32BE(length);
  return prefix;
}

export const chunk = (content: Bytes) => joined(lengthOf(Buffer.byteLength(content)), content);

/** Into packets of these sizes, in turn. */
export function cut(bytes: Buffer, sizes: number[]) {
  const packets: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += packets.at(-1)!.length) {
    packets.push(bytes.subarray(at, at + sizes[packets.length % sizes.length]!));
  }
  return packets;
}

export const instream = (content: Bytes, command = 'zINSTREAM\0') =>
  joined(command, content.length > 0 ? chunk(content) : '', lengthOf(0));

/** `address` is `host:port` or a socket's path. */
export async function dial(address: string) {
  const socket = connect(parseAddress(address)!);
  atEnd(() => socket.destroy());
  await once(socket, 'connect');
  let received = '';
  socket.setEncoding('latin1').on('data', (text) => (received += text));
  socket.on('error', () => {});
  return {
    socket,
    send: (...parts: Bytes[]) => new Promise((sent) => socket.write(joined(...parts), sent)),
    received: () => received,
    heard: (text: string) => eventually(() => received.includes(text)),
    /** All that the server said, once it has closed the connection. */
    closed: new Promise<string>((resolve) => socket.once('close', () => resolve(received))),
  };
}

export async function talk(address: string, ...parts: Bytes[]) {
  const line = await dial(address);
  await line.send(...parts);
  return line.closed;
}

/** A test server that serves the protocol on a port of its own. */
export async function listeningServer(options: ServerOptions = {}) {
  const server = await testServer({ ...options, settings: { clamdPort: 0, ...options.settings } });
  const address = server.clamd.addresses[0]!;
  return { ...server, address, scan: (content: Bytes) => talk(address, instream(content)) };
}

/** A line of an .ndb file. clamd adds `.UNOFFICIAL` to the name. */
export const signature = (name: string, content: Bytes) => `${name}:0:*:${Buffer.from(content).toString('hex')}\n`;

/** For system tests. */
export async function realClamd(signatures: Record<string, string>, settings: object = {}) {
  const [folder, database] = [temporaryFolder(), temporaryFolder(signatures)];
  const socket = join(folder, 'clamd.sock');
  const clamd = await startClamd(folder, database, 2, { LocalSocket: socket, ...settings });
  atEnd(clamd.stop);
  return { ...clamd, socket, database, address: `127.0.0.1:${clamd.port}` };
}
