// Debian's clamd as the peer, started on loopback with the benchmark's signatures and its cache off.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../free-port.js';

export interface Clamd {
  readonly pid: number;
  readonly port: number;
  readonly version: string;
  /** Resolves with clamd's answer, such as `stream: OK`. */
  scan(bytes: Buffer): Promise<string>;
  stop(): Promise<unknown>;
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
  const child = spawn('clamd', ['--config-file', config], {
    stdio: 'ignore',
    env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` },
  });
  await once(child, 'spawn').catch(() => {
    throw new Error("The benchmark needs clamd: install Debian's clamav-daemon.");
  });
  const exited = once(child, 'exit');
  while ((await ask(port, 'zPING\0').catch(() => '')) !== 'PONG') {
    if (child.exitCode !== null) throw new Error(`clamd ended with code ${child.exitCode}.`);
    await sleep(20);
  }
  return {
    pid: child.pid as number,
    port,
    version: await ask(port, 'zVERSION\0'),
    scan: (bytes) =>
      ask(port, 'zINSTREAM\0', ...(bytes.length > 0 ? [lengthPrefix(bytes.length), bytes] : []), lengthPrefix(0)),
    stop: () => {
      child.kill('SIGKILL');
      return exited;
    },
  };
}
