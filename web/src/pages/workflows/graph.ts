// Changes to a workflow's graph, each of which returns a new one. A loop holds a graph of its own in its config.
import type { EdgeDefinition, NodeDefinition, NodeType } from '../../api/types';

export interface Graph {
  readonly nodes: readonly NodeDefinition[];
  readonly edges: readonly EdgeDefinition[];
}
export type Edit = (graph: Graph) => Graph;

export const isLoop = ({ type }: Pick<NodeDefinition, 'type'>): boolean => type === 'forEach';

export function bodyOf(node: NodeDefinition | undefined): Graph {
  const { nodes = [], edges = [] } = (node && isLoop(node) ? node.config : {}) as Partial<Graph>;
  return { nodes, edges };
}

/** `loops` are the ids of the loops to enter, outermost first. */
export const graphAt = (graph: Graph, loops: readonly string[]): Graph =>
  loops.reduce((outer, id) => bodyOf(outer.nodes.find((node) => node.id === id)), graph);

export const idsIn = ({ nodes }: Graph): string[] => nodes.flatMap((node) => [node.id, ...idsIn(bodyOf(node))]);

export function changeNode(graph: Graph, id: string, change: (node: NodeDefinition) => NodeDefinition): Graph {
  return { ...graph, nodes: graph.nodes.map((node) => (node.id === id ? change(node) : node)) };
}

export function editAt(graph: Graph, [loop, ...inner]: readonly string[], edit: Edit): Graph {
  if (loop === undefined) return edit(graph);
  return changeNode(graph, loop, (node) => ({
    ...node,
    config: { ...node.config, ...editAt(bodyOf(node), inner, edit) },
  }));
}

/** An id that an expression can name without quotes. */
export function freeId(type: string, taken: readonly string[]): string {
  const stem = type.replace(/\W/g, '_');
  let number = 1;
  while (taken.includes(`${stem}${number}`)) number++;
  return `${stem}${number}`;
}

export const removeNode = ({ nodes, edges }: Graph, id: string): Graph => ({
  nodes: nodes.filter((node) => node.id !== id),
  edges: edges.filter(({ from, to }) => from !== id && to !== id),
});

export function renameNode(graph: Graph, oldId: string, id: string): Graph {
  const renamed = (end: string): string => (end === oldId ? id : end);
  return {
    nodes: changeNode(graph, oldId, (node) => ({ ...node, id })).nodes,
    edges: graph.edges.map((edge) => ({ ...edge, from: renamed(edge.from), to: renamed(edge.to) })),
  };
}

/** From a node that branches, the edge takes the first branch that leads nowhere yet. */
export function connect(graph: Graph, from: string, to: string, types: readonly NodeType[]): Graph {
  const outgoing = graph.edges.filter((edge) => edge.from === from);
  if (outgoing.some((edge) => edge.to === to)) return graph;
  const source = graph.nodes.find(({ id }) => id === from);
  const branches =
    types.find(({ type }) => type === source?.type)?.branches.filter((branch) => branch !== 'error') ?? [];
  const when = branches.find((branch) => !outgoing.some((edge) => String(edge.when) === branch)) ?? branches[0];
  return { ...graph, edges: [...graph.edges, { from, to, when }] };
}
