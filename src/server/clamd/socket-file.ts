// Binds a Unix socket at a path that the operator chose, where a crash or the old clamd may have left one.
import { once } from 'node:events';
import { chmodSync, existsSync, lstatSync, rmSync } from 'node:fs';
import { connect, type Server } from 'node:net';
import { dirname } from 'node:path';
import { codeOf, conflict, invalid } from '../../base/errors.js';

/** Linux allows 107 and macOS 103. Node would cut a longer path short, and bind that. */
const MAX_PATH_BYTES = process.platform === 'linux' ? 107 : 103;

async function removeIfStale(path: string): Promise<void> {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return;
  if (!found.isSocket()) throw conflict(`${path} exists and is not a socket. Choose another --clamd-socket.`);
  const probe = connect({ path });
  try {
    await once(probe, 'connect');
  } catch (error) {
    if (codeOf(error) !== 'ECONNREFUSED') throw error;
    return rmSync(path);
  } finally {
    probe.destroy();
  }
  throw conflict(`Another program is listening on ${path}. Stop it, or choose another --clamd-socket.`);
}

/** `mode` is in octal. Closing the server removes the file. */
export async function listenOnSocketFile(server: Server, path: string, mode: string): Promise<void> {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    throw invalid(`The path of --clamd-socket has at most ${MAX_PATH_BYTES} bytes, and ${path} is longer.`);
  }
  if (!existsSync(dirname(path))) throw invalid(`The folder of --clamd-socket, ${dirname(path)}, does not exist.`);
  await removeIfStale(path);
  await once(server.listen({ path }), 'listening');
  chmodSync(path, Number.parseInt(mode, 8));
}
