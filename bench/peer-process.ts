// One of Debian's servers as a peer, on a free port of loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Peer {
  readonly pid: number;
  stop(): Promise<unknown>;
}

function isListening(port: number): Promise<boolean> {
  const probe = connect(port, '127.0.0.1');
  return once(probe, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => probe.destroy());
}

/** Resolves once it takes connections. */
export async function startPeer(command: string, flags: readonly string[], port: number): Promise<Peer> {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn(command, flags, { stdio: 'ignore', env });
  await once(child, 'spawn').catch(() => {
    throw new Error(`This needs ${command}: install the packages of .ci/packages.txt.`);
  });
  const exited = once(child, 'exit');
  const pid = child.pid as number;
  while (!(await isListening(port))) {
    if (child.exitCode !== null) throw new Error(`${command} ended with code ${child.exitCode}.`);
    await sleep(20);
  }
  const stop = (): Promise<unknown> => {
    child.kill();
    return exited;
  };
  return { pid, stop };
}
