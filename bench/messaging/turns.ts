// Contenders take turns, so that a drifting machine treats all alike.
import { SECOND_MS } from '../../src/base/units.js';
import { type BenchServer, cpuMicrosecondsOf } from '../appliance.js';
import { call, during, getAs, percentile, rounded } from './load.js';

const ROUNDS = 5;

export interface Load {
  readonly messages: number;
  /** In milliseconds. */
  readonly latencies: readonly number[];
}

export interface Contender {
  readonly name: string;
  readonly pid: number;
  load(goesOn: () => boolean): Promise<Load>;
}

interface Round extends Load {
  readonly seconds: number;
  readonly cpuMicroseconds: number;
}

async function runRound({ pid, load }: Contender, seconds: number): Promise<Round> {
  const cpuBefore = cpuMicrosecondsOf(pid);
  const startedAt = performance.now();
  const done = await load(during(seconds * SECOND_MS));
  const cpuMicroseconds = cpuMicrosecondsOf(pid) - cpuBefore;
  return { ...done, cpuMicroseconds, seconds: (performance.now() - startedAt) / SECOND_MS };
}

const sum = (rounds: readonly Round[], field: 'messages' | 'seconds' | 'cpuMicroseconds'): number =>
  rounds.reduce((total, round) => total + round[field], 0);

function report(results: ReadonlyMap<Contender, readonly Round[]>): void {
  let peerRate: number | undefined;
  const rows = [...results].map(([{ name }, [_warmUp, ...rounds]]) => {
    const messages = sum(rounds, 'messages');
    const rate = messages / sum(rounds, 'seconds');
    const latencies = rounds.flatMap((round) => round.latencies);
    peerRate ??= rate;
    const row = {
      'messages/s': Math.round(rate),
      times: rounded(rate / peerRate),
      'p50 ms': rounded(percentile(latencies, 0.5)),
      'p99 ms': rounded(percentile(latencies, 0.99)),
      'server CPU µs a message': rounded(sum(rounds, 'cpuMicroseconds') / messages),
    };
    return [name, row];
  });
  console.table(Object.fromEntries(rows));
}

async function storedIn({ port, key }: BenchServer): Promise<number> {
  return (await call<{ messages: number }>(port, getAs(key, '/api/account/data-usage'))).messages;
}

/** Prints each one's rate beside the first's. Throws unless the server has stored all that it acknowledged. */
export async function compare(
  title: string,
  server: BenchServer,
  contenders: readonly Contender[],
  seconds: number,
): Promise<void> {
  const before = await storedIn(server);
  const results = new Map(contenders.map((contender): [Contender, Round[]] => [contender, []]));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [contender, rounds] of results) rounds.push(await runRound(contender, seconds));
  }
  console.log(`${title}; ${ROUNDS} rounds of ${seconds} s after a warm-up:`);
  report(results);
  const ours = [...results].flatMap(([{ pid }, rounds]) => (pid === server.pid ? rounds : []));
  const [sent, stored] = [sum(ours, 'messages'), (await storedIn(server)) - before];
  if (stored !== sent) throw new Error(`${sent} messages were acknowledged, but ${stored} were counted.`);
}
