// Durable publishes beside a bare Express route.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { BenchServer } from '../appliance.js';
import { load, PUBLISH, postAs, register } from './load.js';
import { type Contender, compare, type Load } from './turns.js';

const CONNECTIONS = 64;
const BATCH_SIZE = 100;

export async function comparePublishing(server: BenchServer, seconds: number): Promise<void> {
  const keys = await register(server, CONNECTIONS);
  const posting = (name: string, to: Pick<BenchServer, 'port' | 'pid'>, path: string, body: unknown): Contender => {
    const requests = keys.map((key) => postAs(key, path, body));
    const post = async (goesOn: () => boolean): Promise<Load> => {
      const latencies = await load(to.port, requests, goesOn);
      return { latencies, messages: latencies.length * (Array.isArray(body) ? body.length : 1) };
    };
    return { name, pid: to.pid, load: post };
  };
  const peer = fork(new URL('./bare-express.js', import.meta.url));
  try {
    const [port] = (await once(peer, 'message')) as [number];
    const contenders = [
      posting('bare Express', { port, pid: peer.pid as number }, '/message', PUBLISH),
      posting('single publish', server, '/api/entities/message', PUBLISH),
      posting(`batch of ${BATCH_SIZE}`, server, '/api/entities/messages', Array(BATCH_SIZE).fill(PUBLISH)),
    ];
    await compare(`${CONNECTIONS} connections, each its own entity`, server, contenders, seconds);
  } finally {
    peer.kill();
  }
}
