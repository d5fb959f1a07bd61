// Decides which nodes run next. A finished node puts a token on each edge that it takes. A node runs once it has a
// token and no other edge into it can still get one, so a join waits for live branches and not for untaken ones.
// The decisions depend only on the order in which nodes finish, which is what lets a stored run be replayed.
import type { Edge, Graph, Vertex } from '../model/graph.js';

export interface Activation<Node> {
  readonly vertex: Vertex<Node>;
  /** Counts this node's executions, from 1. */
  readonly execution: number;
}

interface State<Node> {
  executions: number;
  running: number;
  readonly tokens: Map<Edge<Node>, number>;
  /** The joins that were last found to be waiting for this node. */
  readonly watchers: Set<Vertex<Node>>;
}

export class TokenFlow<Node> {
  readonly #graph: Graph<Node>;
  readonly #states = new Map<Vertex<Node>, State<Node>>();
  readonly #holding = new Set<Vertex<Node>>();
  #running = 0;

  constructor(graph: Graph<Node>) {
    this.#graph = graph;
  }

  start(): Activation<Node>[] {
    return this.#graph.starts.map((vertex) => this.#activate(vertex));
  }

  /** `taken` are among the vertex's outgoing edges. */
  finish(vertex: Vertex<Node>, taken: readonly Edge<Node>[]): Activation<Node>[] {
    const state = this.#stateOf(vertex);
    state.running--;
    this.#running--;
    const ready: Activation<Node>[] = [];
    const candidates = new Set(state.watchers);
    state.watchers.clear();
    for (const edge of taken) {
      const { tokens } = this.#stateOf(edge.to);
      tokens.set(edge, (tokens.get(edge) ?? 0) + 1);
      this.#holding.add(edge.to);
      candidates.add(edge.to);
    }
    for (const candidate of candidates) this.#offer(candidate, ready);
    // Joins in one cycle can wait for each other. The earliest goes first.
    if (this.#running === 0 && this.#holding.size > 0) {
      const earliest = [...this.#holding].reduce((a, b) => (b.depth < a.depth ? b : a));
      ready.push(this.#consume(earliest));
    }
    return ready;
  }

  #offer(vertex: Vertex<Node>, ready: Activation<Node>[]): void {
    while (this.#holding.has(vertex)) {
      const awaited = this.#awaitedBy(vertex);
      if (awaited) {
        this.#stateOf(awaited).watchers.add(vertex);
        return;
      }
      ready.push(this.#consume(vertex));
    }
  }

  /** A busy node from which a token could still reach an empty edge into `join`. */
  #awaitedBy(join: Vertex<Node>): Vertex<Node> | undefined {
    if (join.incoming.length === 1) return undefined;
    const { tokens } = this.#stateOf(join);
    const upstream = new Set<Vertex<Node>>();
    for (const edge of this.#edgesToJoin(join)) if (!tokens.has(edge) && edge.from !== join) upstream.add(edge.from);
    for (const vertex of upstream) {
      if (this.#holding.has(vertex) || this.#states.get(vertex)?.running) return vertex;
      for (const { from } of vertex.incoming) if (from !== join) upstream.add(from);
    }
    return undefined;
  }

  /** The edges that lead back to the head of a cycle join one another, and not those that enter the cycle. */
  #edgesToJoin(vertex: Vertex<Node>): Edge<Node>[] {
    const isReturning = [...this.#stateOf(vertex).tokens.keys()].some(({ closesCycle }) => closesCycle);
    return vertex.incoming.filter(({ closesCycle }) => closesCycle === isReturning);
  }

  #consume(vertex: Vertex<Node>): Activation<Node> {
    const { tokens } = this.#stateOf(vertex);
    for (const edge of this.#edgesToJoin(vertex)) {
      const count = tokens.get(edge) ?? 0;
      if (count > 1) tokens.set(edge, count - 1);
      else tokens.delete(edge);
    }
    if (tokens.size === 0) this.#holding.delete(vertex);
    return this.#activate(vertex);
  }

  #activate(vertex: Vertex<Node>): Activation<Node> {
    const state = this.#stateOf(vertex);
    state.running++;
    this.#running++;
    return { vertex, execution: ++state.executions };
  }

  #stateOf(vertex: Vertex<Node>): State<Node> {
    let state = this.#states.get(vertex);
    if (!state) {
      state = { executions: 0, running: 0, tokens: new Map(), watchers: new Set() };
      this.#states.set(vertex, state);
    }
    return state;
  }
}
