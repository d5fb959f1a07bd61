import fc from 'fast-check';
import { expect, it } from 'vitest';
import { TokenFlow } from '../../src/workflows/engine/token-flow.js';
import { arrange, connect, vertexOf } from '../../src/workflows/model/graph.js';

const SIZE = 9;
const anyEdges = fc.array(fc.tuple(fc.nat(SIZE - 1), fc.nat(SIZE - 1), fc.boolean()), { maxLength: 20 });

/** Finishes the running nodes in the order that `picks` gives. A node takes its marked edges, the first time only. */
function play(edges: [number, number, boolean][], picks: Iterator<number>) {
  const vertices = Array.from({ length: SIZE }, (_, index) => vertexOf(index));
  for (const [from, to, isTaken] of edges) connect(vertices[from]!, vertices[to]!, String(isTaken));
  const graph = arrange(vertices);
  const flow = new TokenFlow(graph);
  const running = flow.start();
  const finished: number[] = [];
  while (running.length > 0) {
    const { vertex, execution } = running.splice(picks.next().value % running.length, 1)[0]!;
    finished.push(vertex.node);
    running.push(
      ...flow.finish(
        vertex,
        vertex.outgoing.filter(({ when }) => when === 'true' && execution === 1),
      ),
    );
  }
  const reached = new Set(graph.starts.map(({ node }) => node));
  for (const node of reached) for (const [from, to, isTaken] of edges) if (from === node && isTaken) reached.add(to);
  return { finished, reached };
}

it('runs each reached node of an acyclic graph once, after those that lead to it', () => {
  fc.assert(
    fc.property(anyEdges, fc.infiniteStream(fc.nat()), (all, picks) => {
      const edges = all.filter(([from, to]) => from < to);
      const { finished, reached } = play(edges, picks);
      expect(finished.toSorted()).toEqual([...reached].sort());
      for (const [from, to] of edges)
        if (reached.has(to)) expect(finished.indexOf(from)).toBeLessThan(finished.indexOf(to));
    }),
    { numRuns: 1000 },
  );
});

it('leaves no reached node waiting, whatever the cycles', () => {
  fc.assert(
    fc.property(anyEdges, fc.infiniteStream(fc.nat()), (edges, picks) => {
      const { finished, reached } = play(edges, picks);
      expect(new Set(finished)).toEqual(reached);
    }),
    { numRuns: 1000 },
  );
});
