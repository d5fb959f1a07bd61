// Durable publishes beside a bare Express route. They take turns, so that a drifting machine treats all alike.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { SECOND_MS } from '../../src/base/units.js';
import { type BenchServer, cpuMicrosecondsOf } from '../appliance.js';
import { call, during, getAs, load, PUBLISH, percentile, postAs, register, rounded } from './load.js';

const CONNECTIONS = 64;
const BATCH_SIZE = 100;
const ROUNDS = 5;

interface Contender {
  readonly name: string;
  readonly server: Pick<BenchServer, 'port' | 'pid'>;
  readonly requests: readonly Buffer[];
  readonly messagesEach: number;
}

interface Round {
  readonly latencies: number[];
  readonly seconds: number;
  readonly cpuMicroseconds: number;
}

async function runRound({ server, requests }: Contender, seconds: number): Promise<Round> {
  const cpuBefore = cpuMicrosecondsOf(server.pid);
  const startedAt = performance.now();
  const latencies = await load(server.port, requests, during(seconds * SECOND_MS));
  const cpuMicroseconds = cpuMicrosecondsOf(server.pid) - cpuBefore;
  return { latencies, cpuMicroseconds, seconds: (performance.now() - startedAt) / SECOND_MS };
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const messagesIn = ({ messagesEach }: Contender, rounds: readonly Round[]): number =>
  messagesEach * sum(rounds.map(({ latencies }) => latencies.length));

function report(results: ReadonlyMap<Contender, readonly Round[]>): void {
  let bareRate: number | undefined;
  const rows = [...results].map(([contender, [_warmUp, ...rounds]]) => {
    const messages = messagesIn(contender, rounds);
    const rate = messages / sum(rounds.map(({ seconds }) => seconds));
    const latencies = rounds.flatMap((round) => round.latencies);
    bareRate ??= rate;
    const row = {
      'messages/s': Math.round(rate),
      'times bare': rounded(rate / bareRate),
      'p50 ms': rounded(percentile(latencies, 0.5)),
      'p99 ms': rounded(percentile(latencies, 0.99)),
      'server CPU µs a message': rounded(sum(rounds.map((round) => round.cpuMicroseconds)) / messages),
    };
    return [contender.name, row];
  });
  console.table(Object.fromEntries(rows));
}

export async function comparePublishing(server: BenchServer, seconds: number): Promise<void> {
  const keys = await register(server, CONNECTIONS);
  const peer = fork(new URL('./bare-express.js', import.meta.url));
  try {
    const [port] = (await once(peer, 'message')) as [number];
    const posts = (path: string, body: unknown): Buffer[] => keys.map((key) => postAs(key, path, body));
    const batches = posts('/api/entities/messages', Array(BATCH_SIZE).fill(PUBLISH));
    const bare = { port, pid: peer.pid as number };
    const contenders: Contender[] = [
      { name: 'bare Express', server: bare, requests: posts('/message', PUBLISH), messagesEach: 1 },
      { name: 'single publish', server, requests: posts('/api/entities/message', PUBLISH), messagesEach: 1 },
      { name: `batch of ${BATCH_SIZE}`, server, requests: batches, messagesEach: BATCH_SIZE },
    ];
    const results = new Map(contenders.map((contender): [Contender, Round[]] => [contender, []]));
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [contender, rounds] of results) rounds.push(await runRound(contender, seconds));
    }
    console.log(`${CONNECTIONS} connections, each its own entity; ${ROUNDS} rounds of ${seconds} s after a warm-up:`);
    report(results);
    const sent = sum([...results].map(([who, rounds]) => (who.server === server ? messagesIn(who, rounds) : 0)));
    const { messages } = await call<{ messages: number }>(server.port, getAs(server.key, '/api/account/data-usage'));
    if (messages !== sent) throw new Error(`${sent} messages were acknowledged, but ${messages} were counted.`);
  } finally {
    peer.kill();
  }
}
