// Runs a program in a network namespace that has only loopback, with strace on all its threads and children.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { atEnd, temporaryFolder } from '../../support/temporary.js';

/** A packet or a connection for any address, or a question to the C library's resolver or its cache. */
const REACHES_OUT = /\b(connect|sendto|sendmsg|sendmmsg)\(.*AF_INET|"\/etc\/(hosts|host\.conf)"|\/nscd\//;

export function observed(command: string[], variables: Record<string, string>) {
  const log = join(temporaryFolder(), 'trace');
  const isolate = ['unshare', '--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const calls = 'trace=socket,connect,sendto,sendmsg,sendmmsg,open,openat,execve';
  const environment = Object.entries(variables).flatMap(([name, value]) => ['-E', `${name}=${value}`]);
  const lines = () => readFileSync(log, 'utf8').split('\n');
  return {
    commandLine: [...isolate, 'strace', '-f', '--seccomp-bpf', '-e', calls, '-o', log, ...environment, ...command],
    /** The traced program's own process. */
    pid: () => Number.parseInt(lines()[0]!, 10),
    attempts: () => lines().filter((line) => REACHES_OUT.test(line)),
    /** The distinct captures of a pattern in the trace. */
    seen: (pattern: RegExp) => [...new Set(lines().flatMap((line) => pattern.exec(line)?.[1] ?? []))].sort(),
  };
}

export const inNamespaceOf = (pid: number) => ['--target', String(pid), '--user', '--net', '--preserve-credentials'];

/** A URL on our loopback that leads to a port in the namespace of a process. */
export async function tunnelTo(pid: number, port: string) {
  const relay = `exec 3<>/dev/tcp/127.0.0.1/${port}; cat <&0 >&3 & exec cat <&3`;
  const server = createServer((socket) => {
    const child = spawn('nsenter', [...inNamespaceOf(pid), 'bash', '-c', relay], { stdio: ['pipe', 'pipe', 'ignore'] });
    child.stdin.on('error', () => {});
    child.stdout
      .pipe(socket)
      .on('error', () => {})
      .on('close', () => child.kill())
      .pipe(child.stdin);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
