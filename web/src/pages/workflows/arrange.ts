// Gives a place to each node that has none, as in a workflow that was written through the API.
import type { NodeDefinition } from '../../api/types';
import type { Graph } from './graph';

export const NODE_SIZE = { width: 210, height: 56 };
const COLUMN_WIDTH = NODE_SIZE.width + 30;
const ROW_HEIGHT = NODE_SIZE.height + 56;

type Position = NonNullable<NodeDefinition['position']>;

/** Each node's row is below all that lead to it. An edge that closes a cycle does not count. */
function rowsOf({ nodes, edges }: Graph): Map<string, number> {
  const finished: string[] = [];
  const seen = new Set<string>();
  const visit = (id: string): void => {
    if (seen.has(id)) return;
    seen.add(id);
    for (const { from, to } of edges) if (from === id) visit(to);
    finished.push(id);
  };
  const starts = nodes.filter(({ id }) => !edges.some(({ to }) => to === id));
  for (const { id } of [...starts, ...nodes]) visit(id);

  const rows = new Map<string, number>();
  for (const id of finished.reverse()) {
    const above = edges.filter(({ to }) => to === id).map(({ from }) => rows.get(from) ?? -1);
    rows.set(id, Math.max(-1, ...above) + 1);
  }
  return rows;
}

export function arranged(graph: Graph): Graph {
  if (graph.nodes.every(({ position }) => position)) return graph;
  const rows = rowsOf(graph);
  const nodes = graph.nodes.map((node) => {
    const row = rows.get(node.id) ?? 0;
    const peers = graph.nodes.filter(({ id }) => rows.get(id) === row);
    const position = { x: (peers.indexOf(node) - (peers.length - 1) / 2) * COLUMN_WIDTH, y: row * ROW_HEIGHT };
    return { ...node, position: node.position ?? position };
  });
  return { ...graph, nodes };
}

/** The first free place below the node `afterId`, or else below all. */
export function placeAfter({ nodes }: Graph, afterId: string | undefined): Position {
  const taken = nodes.flatMap(({ position }) => position ?? []);
  const anchor = nodes.find(({ id }) => id === afterId)?.position ?? taken.toSorted((a, b) => b.y - a.y)[0];
  const place = anchor ? { x: anchor.x, y: anchor.y + ROW_HEIGHT } : { x: 0, y: 0 };
  const overlaps = ({ x, y }: Position): boolean =>
    Math.abs(x - place.x) < NODE_SIZE.width && Math.abs(y - place.y) < NODE_SIZE.height;
  while (taken.some(overlaps)) place.x += COLUMN_WIDTH;
  return place;
}
