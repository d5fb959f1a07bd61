// One question to a clamd, on a connection of its own.
import { connect, type NetConnectOpts } from 'node:net';

const MAX_REPLY_CHARS = 4096;

/** Undefined for an address that is not set. Throws on one that is neither an absolute path nor `host:port`. */
export function parseAddress(address: string): NetConnectOpts | undefined {
  if (address === '') return undefined;
  if (address.startsWith('/')) return { path: address };
  const [, bracketed, plain, digits] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(address) ?? [];
  const port = Number(digits);
  if (port >= 1 && port <= 65_535) return { host: bracketed ?? plain, port, noDelay: true };
  throw new Error(`the option "address" must be host:port or the absolute path of a socket, and is "${address}"`);
}

function ask(target: NetConnectOpts, parts: readonly (string | Uint8Array)[], signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const socket = connect({ ...target, signal });
    let reply = '';
    socket.setEncoding('latin1').on('data', (text: string) => {
      reply += text;
      const end = reply.indexOf('\0');
      if (end >= 0) resolve(reply.slice(0, end));
      else if (reply.length > MAX_REPLY_CHARS) reject(new Error('clamd sent a reply that does not end'));
      else return;
      socket.destroy();
    });
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      const isCutOff = code === 'EPIPE' || code === 'ECONNRESET';
      const problem = isCutOff ? 'closed the connection, as it does past its StreamMaxLength' : 'cannot be reached';
      reject(new Error(`clamd ${problem}: ${code}`));
    });
    socket.on('close', () => reject(new Error('clamd closed the connection without a whole reply')));
    // Not ended: clamd takes a closed half for a client that has gone.
    socket.cork();
    for (const part of parts) socket.write(part);
    socket.uncork();
  });
}

function lengthPrefix(length: number): Buffer {
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32BE(length);
  return prefix;
}

export const askVersion = (target: NetConnectOpts, signal: AbortSignal): Promise<string> =>
  ask(target, ['zVERSION\0'], signal);

/** Resolves with clamd's reply, such as `stream: OK`. */
export function askAbout(target: NetConnectOpts, bytes: Uint8Array, signal: AbortSignal): Promise<string> {
  const chunk = bytes.length > 0 ? [lengthPrefix(bytes.length), bytes] : [];
  return ask(target, ['zINSTREAM\0', ...chunk, lengthPrefix(0)], signal);
}
