// Durable one-transform runs beside Node-RED's, which store nothing. They take turns, so that drift treats all alike.
import { deepStrictEqual } from 'node:assert';
import { SECOND_MS } from '../../src/base/units.js';
import type { BenchServer } from '../appliance.js';
import { cpuMicrosecondsOf } from '../appliance.js';
import { call, during, getAs, load, percentile, postAs, rounded } from '../messaging/load.js';
import { defineWorkflow, transform } from './definitions.js';
import { NODE_RED_VERSION, nodeRedPath, startNodeRed } from './node-red.js';

const CONNECTIONS = 64;
const ROUNDS = 3;
const WARM_UP_ROUNDS = 1;
const INPUT = {
  device: 'probe-7',
  celsius: 21.5,
  readings: Array.from({ length: 10 }, (_, sensor) => ({ sensor, celsius: 17 + sensor })),
};

/** DATA is the request's body. */
const EXPRESSIONS = {
  arithmetic: '{"device": DATA.device, "fahrenheit": DATA.celsius * 9 / 5 + 32}',
  filter: 'DATA.readings[celsius > 21].sensor',
  lambda: '$map(DATA.readings, function($reading) { $reading.celsius * 9 / 5 + 32 })',
  'regular expression, in a child process': '{"number": $match(DATA.device, /\\d+/).match}',
};

interface Contender {
  readonly name: string;
  readonly isPeer: boolean;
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
  let peerRate = 0;
  const rows = [...tallies].map(([{ name, isPeer }, { latencies: rounds, seconds, cpuMicroseconds }]) => {
    const latencies = rounds.flat();
    const rate = latencies.length / seconds;
    if (isPeer) peerRate = rate;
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
  const sources = Object.values(EXPRESSIONS).map((source) => source.replaceAll('DATA', 'payload'));
  const peer = await startNodeRed(folder, sources);
  try {
    const contenders: Contender[] = [];
    for (const [flow, [kind, source]] of Object.entries(EXPRESSIONS).entries()) {
      const path = await defineWorkflow(server, { nodes: [transform('step', source.replaceAll('DATA', 'input'))] });
      const request = postAs(server.key, path, INPUT);
      const peerRequest = postAs('unused', nodeRedPath(flow), INPUT);
      const { output } = await call<{ output: unknown }>(server.port, request);
      deepStrictEqual(output, await call(peer.port, peerRequest));
      contenders.push(
        { name: `${kind}: Node-RED ${NODE_RED_VERSION}`, isPeer: true, server: peer, request: peerRequest },
        { name: `${kind}: Sallyport`, isPeer: false, server, request },
      );
    }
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
