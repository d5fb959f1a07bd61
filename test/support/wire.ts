// HTTP written by hand, for clients that no library would be.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { type Client, eventually } from './client.js';
import { atEnd } from './temporary.js';

/** A connection to a test's own server. `ca` makes it TLS. */
export async function openWire(url: string, { ca, localAddress }: { ca?: Buffer; localAddress?: string } = {}) {
  const target = { host: '127.0.0.1', port: Number(new URL(url).port), localAddress };
  const socket: Socket = ca ? connectSecurely({ ...target, ca }) : connect(target);
  atEnd(() => socket.destroy());
  let received = '';
  socket.on('data', (chunk: Buffer) => (received += chunk.toString('latin1'))).on('error', () => {});
  const closed = new Promise<string>((resolve) => socket.once('close', () => resolve(received)));
  await once(socket, ca ? 'secureConnect' : 'connect');
  /** Everything so far, once it holds `expected`. */
  const heard = (expected: string) => eventually(() => received.includes(expected) && received);
  return { socket, closed, heard };
}

export const requestHead = (line: string, key?: string, ...headers: string[]) =>
  [`${line} HTTP/1.1`, 'Host: test', ...(key ? [`Authorization: Bearer ${key}`] : []), ...headers, '', ''].join('\r\n');

/** What goes before and after a file of `size` bytes. */
export function uploadFrame(path: string, key: string, size: number, fields: Record<string, string> = {}) {
  const named = (name: string) => `--cut\r\nContent-Disposition: form-data; name="${name}"`;
  const parts = Object.entries(fields).map(([name, value]) => `${named(name)}\r\n\r\n${value}\r\n`);
  const [before, after] = [`${parts.join('')}${named('file')}; filename="slow.txt"\r\n\r\n`, '\r\n--cut--\r\n'];
  const length = `Content-Length: ${before.length + size + after.length}`;
  const head = requestHead(`POST ${path}`, key, 'Content-Type: multipart/form-data; boundary=cut', length);
  return { before: head + before, after };
}

/** Writes a byte now and then, until the connection ends. */
export function trickle(socket: Socket, bytes: string | Buffer = 'x') {
  const timer = setInterval(() => socket.write(bytes), 20);
  socket.once('close', () => clearInterval(timer));
}

export function parseMetrics(text: string): Record<string, number> {
  const samples = text.split('\n').filter((line) => line !== '' && !line.startsWith('#'));
  return Object.fromEntries(samples.map((line) => [line.replace(/ \S+$/, ''), Number(line.split(' ').at(-1))]));
}

export const scrape = async (client: Client) => parseMetrics((await client.get('/metrics')).text);
