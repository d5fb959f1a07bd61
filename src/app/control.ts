// How a command reaches the server that holds the data directory: one JSON line each way on a socket inside it.
import { once } from 'node:events';
import { chmodSync, closeSync, existsSync, openSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { codeOf, messageOf } from '../base/errors.js';

const SOCKET_NAME = 'control.sock';
const MAX_SOCKET_PATH_BYTES = 100;

export type ControlHandler = (command: string, input: unknown) => Promise<unknown>;
type Answer = { result: unknown } | { error: string };

/** A socket's path is limited to about a hundred bytes, so a deep directory is reached through a descriptor. */
function socketPathIn(dataDir: string): { path: string; release: () => void } {
  const path = join(dataDir, SOCKET_NAME);
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return { path, release: () => {} };
  const descriptor = openSync(dataDir, 'r');
  return { path: `/proc/self/fd/${descriptor}/${SOCKET_NAME}`, release: () => closeSync(descriptor) };
}

/** Unlike `text(socket)` alone, this leaves the socket open for the answer. */
const readToEnd = (socket: Socket): Promise<string> =>
  text(socket.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>);

/** Only the directory's owner can connect. Returns the function that stops listening. */
export async function listenForCommands(dataDir: string, handle: ControlHandler): Promise<() => void> {
  const answer = async (socket: Socket): Promise<Answer> => {
    const { command, input } = JSON.parse(await readToEnd(socket)) as { command: string; input: unknown };
    return { result: (await handle(command, input)) ?? null };
  };
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    void answer(socket)
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((reply) => socket.end(JSON.stringify(reply)));
  });
  // We hold the directory's lock, so a socket that is there was left by a crash.
  rmSync(join(dataDir, SOCKET_NAME), { force: true });
  const { path, release } = socketPathIn(dataDir);
  await once(server.listen(path), 'listening');
  chmodSync(path, 0o600);
  return () => {
    server.close();
    release();
  };
}

async function connectToServer(dataDir: string, signal?: AbortSignal): Promise<Socket | undefined> {
  if (!existsSync(join(dataDir, SOCKET_NAME))) return undefined;
  const { path, release } = socketPathIn(dataDir);
  const socket = connect({ path, signal });
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    if (codeOf(error) === 'ECONNREFUSED' || codeOf(error) === 'ENOENT') return undefined;
    throw error;
  } finally {
    release();
  }
}

export async function isServed(dataDir: string): Promise<boolean> {
  return (await connectToServer(dataDir))?.destroy() !== undefined;
}

/** The server's answer, or undefined when no server is running. */
export async function askServer(
  dataDir: string,
  command: string,
  input: unknown,
  signal?: AbortSignal,
): Promise<{ result: unknown } | undefined> {
  const socket = await connectToServer(dataDir, signal);
  if (!socket) return undefined;
  const reply = await text(socket.end(JSON.stringify({ command, input })));
  if (reply === '') throw new Error('The server ended before it answered.');
  const answer = JSON.parse(reply) as Answer;
  if ('error' in answer) throw new Error(answer.error);
  return answer;
}
