import type { BenchServer } from '../appliance.js';
import { call, postAs } from '../messaging/load.js';

export const transform = (id: string, expression: string): object => ({
  id,
  type: 'transform',
  config: { expression },
});

/** Returns the path that runs the workflow and waits for it. */
export async function defineWorkflow({ port, key }: BenchServer, definition: object): Promise<string> {
  const { id } = await call<{ id: string }>(port, postAs(key, '/api/workflows', { name: 'Bench', ...definition }));
  return `/api/workflows/${id}/run?wait=true`;
}

/** Rows of ten nodes. Each joins two nodes of the row before it, and reads both. */
export function meshOf(nodeCount: number): object {
  const width = 10;
  const nodes: object[] = [];
  const edges: object[] = [];
  for (let index = 0; index < nodeCount; index++) {
    const rowAbove = index - (index % width) - width;
    const sources = rowAbove < 0 ? [] : [index - width, rowAbove + ((index + 1) % width)].map((source) => `n${source}`);
    nodes.push(
      transform(`n${index}`, sources.length > 0 ? `(steps.${sources.join(' + steps.')}) / 2` : 'input.factor'),
    );
    edges.push(...sources.map((from) => ({ from, to: `n${index}` })));
  }
  return { nodes, edges };
}

/** A loop over `input.items`. */
export const loopOf = (body: object): object => ({
  nodes: [{ id: 'each', type: 'forEach', config: { items: 'input.items', maxItems: 10_000, nodes: [body] } }],
});

/** Its body reads a part of the input that also holds the list. */
export const LOOP = loopOf(transform('scale', 'item * input.factor'));
