// Checks a definition and turns it into what the engine runs.
import { messageOf } from '../../base/errors.js';
import type { IsOptional } from '../expressions/configuration-guard.js';
import { membersRead, type Reads, weightOfText } from '../expressions/context.js';
import { compileExpression, type Expression, TooComplex } from '../expressions/expression.js';
import { readsOfSnippet } from '../expressions/python-reads.js';
import { compileTemplate, type Template } from '../expressions/template.js';
import * as limits from '../limits.js';
import {
  type EdgeDefinition,
  type NodeDefinition,
  type Problem,
  type Program,
  problemAt,
  problemsOf,
} from '../model/definition.js';
import { arrange, connect, type Graph, vertexOf } from '../model/graph.js';
import { type Reference, referencesOf } from '../model/references.js';
import { NODE_TYPES } from '../nodes/index.js';
import type { CompiledNode, NodeCompiler, NodeType } from '../nodes/node-type.js';

/** What a parse costs before its first term, also one that fails. */
const TERMS_PER_PARSE = 20;
/** A broken expression has no terms to count, and may be slow to refuse. Past this time, the first one ends the check. */
const FULL_CHECK_MS = 250;

/** An expression or a snippet, and where it stands. */
export interface Code {
  readonly nodeId: string;
  readonly field: string;
  readonly reads: Reads;
  readonly isOptional: IsOptional;
  /** Of a snippet. */
  readonly python?: string;
  /** Whether that node is in the same graph, or in one around it. */
  sees(nodeId: string): boolean;
}

export interface Compiled {
  /** Not to be run unless `problems` is empty. */
  readonly graph: Graph<CompiledNode>;
  readonly timeoutMs: number;
  readonly nodeCount: number;
  readonly problems: readonly Problem[];
  /** The values that were capped. Every run reports them. */
  readonly notices: readonly string[];
  readonly references: readonly Reference[];
  readonly code: readonly Code[];
}

/** Ends the checking at once, since going on could take long. */
class PastLimit extends Error {}

class Compilation {
  readonly problems: Problem[] = [];
  readonly notices: string[] = [];
  readonly references: Reference[] = [];
  readonly code: Code[] = [];
  readonly ids = new Set<string>();
  readonly timeoutMs: number;
  readonly #beganAt = performance.now();
  #nodeCount = 0;
  #edgeCount = 0;
  #terms = 0;
  /** For each node, the loop whose body it is in. */
  readonly #owners = new Map<string, string | undefined>();
  /** The depth of each loop's body. */
  readonly #bodyDepths = new Map<string, number>();

  constructor(timeoutMs: number | null) {
    this.timeoutMs = this.#cap("The workflow's timeoutMs", timeoutMs ?? limits.MAX_RUN_MS, limits.MAX_RUN_MS);
  }

  graph(nodes: readonly NodeDefinition[], edges: readonly EdgeDefinition[], owner?: string): Graph<CompiledNode> {
    this.#nodeCount += nodes.length;
    this.#edgeCount += edges.length;
    if (this.#nodeCount > limits.MAX_NODES) this.#giveUp(`A workflow has at most ${limits.MAX_NODES} nodes.`);
    if (this.#edgeCount > limits.MAX_EDGES) this.#giveUp(`A workflow has at most ${limits.MAX_EDGES} edges.`);
    for (const { id } of nodes) this.#owners.set(id, owner);
    const vertices = new Map(nodes.map((node) => [node.id, vertexOf(this.#node(node))]));
    for (const edge of edges) {
      const [from, to] = [vertices.get(edge.from), vertices.get(edge.to)];
      const when = edge.when === undefined ? undefined : String(edge.when);
      if (from && to) connect(from, to, when);
      else {
        const missing = `there is no node "${from ? edge.to : edge.from}"${owner ? ` in the body of "${owner}"` : ''}`;
        const message = `The edge from "${edge.from}" to "${edge.to}" leads nowhere: ${missing}.`;
        this.problems.push({ message, nodeId: (from ?? to)?.node.id ?? owner });
      }
      if (from && when !== undefined) this.#checkBranch(from.node, when);
    }
    const graph = arrange([...vertices.values()]);
    this.#checkShape(graph, owner);
    return graph;
  }

  #checkBranch({ id, type }: CompiledNode, when: string): void {
    const branches = type.branches ?? [];
    if (when === 'error' || branches === 'any' || branches.includes(when)) return;
    const allowed = [...branches, 'error'].map((branch) => `"${branch}"`).join(', ');
    this.problems.push(
      problemAt(id, undefined, `an edge has when "${when}", but this node's may only have ${allowed}`),
    );
  }

  #checkShape({ vertices }: Graph<CompiledNode>, owner: string | undefined): void {
    let deepest = { id: '', depth: 0 };
    for (const { node, outgoing, depth: ownDepth } of vertices) {
      const depth = ownDepth + (this.#bodyDepths.get(node.id) ?? 0);
      if (depth > deepest.depth) deepest = { id: node.id, depth };
      if (outgoing.length <= limits.MAX_OUTGOING_EDGES) continue;
      const text = `has ${outgoing.length} outgoing edges, and the limit is ${limits.MAX_OUTGOING_EDGES}`;
      this.problems.push(problemAt(node.id, undefined, text));
    }
    if (owner !== undefined) this.#bodyDepths.set(owner, deepest.depth);
    else if (deepest.depth > limits.MAX_GRAPH_DEPTH) {
      const text = `the graph's depth here is ${deepest.depth}, and the limit is ${limits.MAX_GRAPH_DEPTH}`;
      this.problems.push(problemAt(deepest.id, undefined, text));
    }
  }

  #node(definition: NodeDefinition): CompiledNode {
    const { id, config } = definition;
    if (this.ids.has(id)) this.problems.push(problemAt(id, 'id', 'another node has the same id'));
    this.ids.add(id);
    const type = NODE_TYPES.get(definition.type);
    const parsed = type?.config.safeParse(config);
    if (type && parsed?.success) {
      this.references.push(...referencesOf(definition));
      return { id, type, action: type.compile(parsed.data, this.#compilerFor(id)), ...this.#timing(definition, type) };
    }
    if (parsed?.error) this.problems.push(...problemsOf(parsed.error, config, id, ['config']).slice(0, 20));
    else
      this.problems.push(problemAt(id, 'type', `"${definition.type}" is none of ${[...NODE_TYPES.keys()].join(', ')}`));
    // A stand-in, so that the rest of the graph is still checked.
    return { id, type: type ?? { branches: 'any' } } as CompiledNode;
  }

  #timing(
    { id, timeoutMs: given, retry }: NodeDefinition,
    type: NodeType,
  ): Pick<CompiledNode, 'timeoutMs' | 'attempts'> {
    const wanted = given ?? (type.kind === 'waiting' ? undefined : limits.DEFAULT_NODE_TIMEOUT_MS);
    const timeoutMs = wanted && this.#cap(`Node "${id}": timeoutMs`, wanted, limits.MAX_NODE_TIMEOUT_MS);
    if (given && timeoutMs && timeoutMs > this.timeoutMs) {
      this.notices.push(`Node "${id}": timeoutMs is trimmed to the time that the run has left.`);
    }
    const ceiling = type.isRetryable === false ? 1 : limits.MAX_ATTEMPTS;
    const attempts = this.#cap(`Node "${id}": retry.max_attempts`, retry?.max_attempts || 1, ceiling);
    const fitting = Math.max(1, Math.floor(this.timeoutMs / (timeoutMs ?? 1)));
    if (fitting < attempts) {
      this.notices.push(`Node "${id}": retry.max_attempts was reduced to ${fitting}, to fit the workflow's timeout.`);
    }
    return { timeoutMs, attempts: Math.min(attempts, fitting) };
  }

  #compilerFor(nodeId: string): NodeCompiler {
    const note = (
      field: string,
      { reads, isOptional, python }: Pick<Code, 'reads' | 'isOptional' | 'python'>,
    ): void => {
      this.code.push({ nodeId, field, reads, isOptional, python, sees: (other) => this.#sees(nodeId, other) });
      for (const name of membersRead(reads, 'config').keys())
        this.references.push({ nodeId, field, kind: 'configuration', name });
    };
    const compile = (field: string, source: string): Expression => {
      this.#terms += TERMS_PER_PARSE + weightOfText(source);
      if (this.#terms > limits.MAX_DEFINITION_TERMS) throw new TooComplex(true);
      const expression = compileExpression(source);
      this.#terms += expression.terms;
      note(field, expression);
      return expression;
    };
    const checked = <Result>(field: string, make: () => Result): Result => {
      try {
        return make();
      } catch (error) {
        this.problems.push(problemAt(nodeId, `config.${field}`, messageOf(error)));
        if (error instanceof TooComplex || performance.now() - this.#beganAt > FULL_CHECK_MS) throw new PastLimit();
        return undefined as Result;
      }
    };
    return {
      expression: (field, source): Expression => checked(field, () => compile(field, source)),
      template: (field, value, escapeValue): Template =>
        checked(field, () => compileTemplate(value, (source) => compile(field, source), escapeValue)),
      body: (nodes, edges): Graph<CompiledNode> => this.graph(nodes, edges, nodeId),
      cap: (field, value, ceiling): number => this.#cap(`Node "${nodeId}": ${field}`, value, ceiling),
      snippet: (field, python): Reads => {
        const reads = readsOfSnippet(python);
        note(field, { reads, python, isOptional: () => false });
        return reads;
      },
    };
  }

  /** Only for a definition without problems, in which ids are unique. */
  #sees(nodeId: string, other: string): boolean {
    const owner = this.#owners.get(nodeId);
    return (
      (this.#owners.has(other) && this.#owners.get(other) === owner) ||
      (owner !== undefined && this.#sees(owner, other))
    );
  }

  #cap(what: string, value: number, ceiling: number): number {
    if (value > ceiling) this.notices.push(`${what} was capped from ${value} to ${ceiling}.`);
    return Math.ceil(Math.min(value, ceiling));
  }

  #giveUp(message: string): never {
    this.problems.push({ message });
    throw new PastLimit();
  }
}

export function compileProgram({ nodes, edges, timeoutMs }: Program): Compiled {
  const compilation = new Compilation(timeoutMs);
  let graph: Graph<CompiledNode> = { vertices: [], starts: [] };
  try {
    graph = compilation.graph(nodes, edges);
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
  }
  const { problems, notices, references, code, ids } = compilation;
  return { graph, problems, notices, references, code, timeoutMs: compilation.timeoutMs, nodeCount: ids.size };
}
