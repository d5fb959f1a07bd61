// Durable one-transform runs beside Node-RED's, which store nothing. They take turns, so that drift treats all alike.
import { deepStrictEqual } from 'node:assert';
import { SECOND_MS } from '../../src/base/units.js';
import type { BenchServer } from '../appliance.js';
import { cpuMicrosecondsOf } from '../appliance.js';
import { call, during, getAs, load, percentile, postAs, rounded } from '../messaging/load.js';
import { defineWorkflow, transform } from './definitions.js';
import { NODE_RED_PATH, NODE_RED_VERSION, startNodeRed } from './node-red.js';

const CONNECTIONS = 64;
const ROUNDS = 5;
const WARM_UP_ROUNDS = 2;
const INPUT = { device: 'probe-7', celsius: 21.5 };
const OUTPUT = { device: 'probe-7', fahrenheit: 70.7 };

const conversion = (root: string): string => `{"device": ${root}.device, "fahrenheit": ${root}.celsius * 9 / 5 + 32}`;

interface Contender {
  readonly name: string;
  readonly server: Pick<BenchServer, 'port' | 'pid'>;
  readonly request: Buffer;
}

interface Tally {
  readonly latencies: number[][];
  seconds: number;
  cpuMicroseconds: number;
  /** The warm-up included. */
  answered: number;
}

async function runRound(
  { server, request }: Contender,
  tally: Tally,
  seconds: number,
  isCounted: boolean,
): Promise<void> {
  const cpuBefore = cpuMicrosecondsOf(server.pid);
  const startedAt = performance.now();
  const latencies = await load(server.port, Array(CONNECTIONS).fill(request), during(seconds * SECOND_MS));
  tally.answered += latencies.length;
  if (!isCounted) return;
  tally.latencies.push(latencies);
  tally.seconds += (performance.now() - startedAt) / SECOND_MS;
  tally.cpuMicroseconds += cpuMicrosecondsOf(server.pid) - cpuBefore;
}

function report(tallies: ReadonlyMap<Contender, Tally>): void {
  let peerRate: number | undefined;
  const rows = [...tallies].map(([{ name }, { latencies: rounds, seconds, cpuMicroseconds }]) => {
    const latencies = rounds.flat();
    const rate = latencies.length / seconds;
    peerRate ??= rate;
    const row = {
      'runs/s': Math.round(rate),
      'times Node-RED': rounded(rate / peerRate),
      'p50 ms': rounded(percentile(latencies, 0.5)),
      'p99 ms': rounded(percentile(latencies, 0.99)),
      'main process CPU µs a run': Math.round(cpuMicroseconds / latencies.length),
    };
    return [name, row];
  });
  console.table(Object.fromEntries(rows));
}

export async function compareRates(server: BenchServer, folder: string, seconds: number): Promise<void> {
  const ours = async (name: string, expression: string): Promise<Contender> => {
    const request = postAs(
      server.key,
      await defineWorkflow(server, { nodes: [transform('convert', expression)] }),
      INPUT,
    );
    deepStrictEqual((await call<{ output: unknown }>(server.port, request)).output, OUTPUT);
    return { name, server, request };
  };
  const peer = await startNodeRed(folder, conversion('payload'));
  try {
    const peerRequest = postAs('unused', NODE_RED_PATH, INPUT);
    deepStrictEqual(await call(peer.port, peerRequest), OUTPUT);
    const contenders = [
      { name: `Node-RED ${NODE_RED_VERSION}, nothing stored`, server: peer, request: peerRequest },
      await ours('Sallyport, durable', conversion('input')),
      // A variable is enough to send an expression to a child process.
      await ours('the same through a child process', `($reading := input; ${conversion('$reading')})`),
    ];
    const newTally = (): Tally => ({ latencies: [], seconds: 0, cpuMicroseconds: 0, answered: 1 });
    const tallies = new Map(contenders.map((contender) => [contender, newTally()]));
    for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      for (const [contender, tally] of tallies) await runRound(contender, tally, seconds, round >= 0);
    }
    console.log(
      `One transform with wait=true; ${CONNECTIONS} connections; ${ROUNDS} rounds of ${seconds} s after a warm-up:`,
    );
    report(tallies);
    const answered = [...tallies].reduce((sum, [who, tally]) => sum + (who.server === server ? tally.answered : 0), 0);
    const { total } = await call<{ total: number }>(server.port, getAs(server.key, '/api/runs?status=succeeded'));
    if (total !== answered) throw new Error(`${answered} runs were answered, but ${total} are stored as succeeded.`);
  } finally {
    await peer.stop();
  }
}
