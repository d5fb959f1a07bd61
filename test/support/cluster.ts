// A real nats-server, and workers as processes of their own.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { type Client, eventually } from './client.js';
import { puppetDataDir } from './puppet.js';
import { spawnCommand } from './server.js';
import { atEnd, temporaryFolder } from './temporary.js';

/** Server settings under which a worker that a busy machine holds up keeps its scans. */
export const PATIENT = { workerTimeoutMs: 100_000 };

/** `config` is further lines of nats.conf, and `jetstream` further entries of that block; false leaves it off. */
export async function natsServer({
  config = '',
  jetstream = '',
}: {
  config?: string;
  jetstream?: string | false;
} = {}) {
  const storeDir = temporaryFolder();
  const block = jetstream === false ? '' : `jetstream {\nstore_dir: "${storeDir}"\n${jetstream}\n}`;
  const configPath = join(temporaryFolder({ 'nats.conf': `${block}\n${config}\n` }), 'nats.conf');
  let port = -1;
  let kill = async (): Promise<unknown> => undefined;

  /** Again on the same port, with the same disk. */
  async function start() {
    const child = spawn('nats-server', ['-a', '127.0.0.1', '-p', String(port), '-c', configPath]);
    const exited = once(child, 'close');
    kill = async () => child.kill('SIGKILL') && exited;
    let log = '';
    child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
    await Promise.race([eventually(() => child.exitCode !== null || log.includes('Server is ready')), exited]);
    if (child.exitCode !== null) throw new Error(`nats-server ended: ${log}`);
    port = Number(/client connections on \S+:(\d+)/.exec(log)?.[1]);
  }

  async function client() {
    const connection = await connect({ servers: `127.0.0.1:${port}`, reconnect: false });
    atEnd(() => connection.close());
    return connection;
  }

  /** How many messages its streams hold, those of objects included. */
  async function stored() {
    const connection = await client();
    const manager = await jetstreamManager(connection);
    const streams = await manager.streams.list().next();
    await connection.close();
    return streams.reduce((sum, { state }) => sum + state.messages, 0);
  }

  atEnd(() => kill());
  await start();
  /** The broker's own count of bytes matters too, since its limit is held against that. */
  async function emptied() {
    const manager = await jetstreamManager(await client());
    await eventually(async () => (await stored()) === 0 && (await manager.getAccountInfo()).storage === 0);
  }
  return { url: `nats://127.0.0.1:${port}`, port, storeDir, start, kill: () => kill(), client, stored, emptied };
}

export function workerProcess(
  url: string,
  name: string,
  { dataDir = puppetDataDir(), args = [] as string[], env = {} as Record<string, string> } = {},
) {
  const started = spawnCommand(
    ['worker', '--nats', url, '--data-dir', dataDir, '--threads', '1', '--worker-name', name, ...args],
    env,
  );
  const kill = (signal: NodeJS.Signals = 'SIGKILL') => {
    started.child.kill(signal);
    return started.exited;
  };
  return { ...started, name, dataDir, kill };
}

export const statusOf = async (admin: Client) => (await admin.get('/api/workers')).body;

/** Waits until the server lists each of these workers in this state, and returns the first. */
export function workersAre(admin: Client, state: string, ...names: string[]) {
  return eventually(async () => {
    const { workers } = await statusOf(admin);
    const found = names.map((name) => workers.find((it: any) => it.name === name && it.state === state));
    return found.every(Boolean) && found[0];
  });
}

/** The name of a worker that is scanning, other than `except`. */
export function busyWorker(admin: Client, except?: string): Promise<string> {
  return eventually(
    async () => (await statusOf(admin)).workers.find((it: any) => it.running > 0 && it.name !== except)?.name,
  );
}

/** Too large to travel in a message, and unlike any other file. */
export const largeFile = (start = '', bytes = 700_000) => Buffer.concat([Buffer.from(start), randomBytes(bytes)]);
