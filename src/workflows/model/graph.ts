// The shape of a graph: where it starts, which edges close a cycle, and how deep it is.

export interface Edge<Node> {
  readonly from: Vertex<Node>;
  readonly to: Vertex<Node>;
  readonly when: string | undefined;
  /** It leads back to a node on the way here. */
  closesCycle: boolean;
}

export interface Vertex<Node> {
  readonly node: Node;
  readonly incoming: Edge<Node>[];
  readonly outgoing: Edge<Node>[];
  /** The nodes on the longest way here that repeats none, this one included. */
  depth: number;
}

export interface Graph<Node> {
  readonly vertices: readonly Vertex<Node>[];
  readonly starts: readonly Vertex<Node>[];
}

export const vertexOf = <Node>(node: Node): Vertex<Node> => ({ node, incoming: [], outgoing: [], depth: 1 });

export function connect<Node>(from: Vertex<Node>, to: Vertex<Node>, when: string | undefined): void {
  const edge = { from, to, when, closesCycle: false };
  from.outgoing.push(edge);
  to.incoming.push(edge);
}

/** A run starts at the nodes that no edge enters. A cycle that nothing enters starts at its first node in the list. */
export function arrange<Node>(vertices: readonly Vertex<Node>[]): Graph<Node> {
  const seen = new Set<Vertex<Node>>();
  const onPath = new Set<Vertex<Node>>();
  const lastFirst: Vertex<Node>[] = [];
  const visit = (vertex: Vertex<Node>): void => {
    if (seen.has(vertex)) return;
    seen.add(vertex);
    onPath.add(vertex);
    for (const edge of vertex.outgoing) {
      edge.closesCycle = onPath.has(edge.to);
      visit(edge.to);
    }
    onPath.delete(vertex);
    lastFirst.push(vertex);
  };
  for (const vertex of vertices) if (vertex.incoming.length === 0) visit(vertex);
  for (const vertex of vertices) visit(vertex);
  for (const { outgoing, depth } of lastFirst.reverse()) {
    for (const { to, closesCycle } of outgoing) if (!closesCycle) to.depth = Math.max(to.depth, depth + 1);
  }
  return { vertices, starts: vertices.filter(({ depth }) => depth === 1) };
}
