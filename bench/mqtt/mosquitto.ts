// Debian's Mosquitto as a process of its own, for the benchmark and the system tests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { freePort } from '../free-port.js';

export interface Mosquitto {
  readonly port: number;
  readonly pid: number;
  stop(): Promise<unknown>;
}

/** It stores nothing, and lets anybody in. */
export async function startMosquitto(folder: string, ...settings: readonly string[]): Promise<Mosquitto> {
  const port = await freePort();
  const config = join(folder, 'mosquitto.conf');
  const basics = [`user ${userInfo().username}`, `listener ${port} 127.0.0.1`, 'allow_anonymous true'];
  writeFileSync(config, [...basics, 'set_tcp_nodelay true', 'connection_messages false', ...settings, ''].join('\n'));
  const child = spawn('/usr/sbin/mosquitto', ['-c', config], { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  await new Promise<void>((resolve, reject) => {
    const lines: string[] = [];
    createInterface({ input: child.stderr }).on('line', (line) =>
      /running$/.test(line) ? resolve() : lines.push(line),
    );
    exited.then(() => reject(new Error(`Mosquitto ended:\n${lines.join('\n')}`)), reject);
  });
  const stop = (): Promise<unknown> => {
    child.kill();
    return exited;
  };
  return { port, pid: child.pid as number, stop };
}
