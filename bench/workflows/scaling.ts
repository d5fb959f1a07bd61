// The time of a whole run, from request to answer, as graphs and loops grow.
import type { RunView } from '../../src/workflows/run-history.js';
import type { BenchServer } from '../appliance.js';
import { call, percentile, postAs, rounded } from '../messaging/load.js';
import { defineWorkflow, LOOP, loopOf, meshOf, transform } from './definitions.js';

const GRAPH_NODES = [100, 250, 500, 1000];
const LOOP_ITEMS = [1000, 2500, 5000, 10_000];
const BODIES_THAT_READ_THE_LIST = {
  JSONata: transform('share', 'item.v / $sum(input.items.v)'),
  Python: { id: 'share', type: 'python', config: { code: 'item["v"] / len(input["items"])' } },
};
const REPEATS = 5;

interface Case {
  readonly name: string;
  readonly steps: number;
  readonly request: Buffer;
  readonly timesMs: number[];
}

export async function measureScaling(server: BenchServer): Promise<void> {
  const cases: Case[] = [];
  const add = async (name: string, steps: number, definition: object, input: object): Promise<void> => {
    const request = postAs(server.key, await defineWorkflow(server, definition), input);
    cases.push({ name, steps, request, timesMs: [] });
  };
  for (const count of GRAPH_NODES) await add(`graph of ${count} nodes`, count, meshOf(count), { factor: 2 });
  for (const count of LOOP_ITEMS) {
    await add(`loop over ${count} items`, count + 1, LOOP, {
      factor: 2,
      items: Array.from({ length: count }, (_, index) => index),
    });
  }
  for (const [language, body] of Object.entries(BODIES_THAT_READ_THE_LIST)) {
    for (const count of [1000, 10_000]) {
      const items = Array.from({ length: count }, (_, v) => ({ v }));
      await add(`${language} that reads all ${count} items`, count + 1, loopOf(body), { items });
    }
  }
  for (let repeat = 0; repeat <= REPEATS; repeat++) {
    for (const { name, steps, request, timesMs } of cases) {
      const startedAt = performance.now();
      const { status, stepCount } = await call<RunView>(server.port, request);
      if (status !== 'succeeded' || stepCount !== steps)
        throw new Error(`The ${name} is ${status}, with ${stepCount} steps.`);
      if (repeat > 0) timesMs.push(performance.now() - startedAt);
    }
  }
  console.log(`\nOne run at a time, every step stored; the median of ${REPEATS} after a warm-up:`);
  const rows = cases.map(({ name, steps, timesMs }) => {
    const ms = percentile(timesMs, 0.5);
    return [name, { ms: rounded(ms), 'µs a step': Math.round((1000 * ms) / steps) }];
  });
  console.table(Object.fromEntries(rows));
}
