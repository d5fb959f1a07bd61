import { isRecord } from '../json-value.js';
import { MAX_EDGES, MAX_NODES } from '../limits.js';
import {
  type Definition,
  definitionSchema,
  type Problem,
  problemsOf,
  withoutAddedFields,
} from '../model/definition.js';
import { unprocessable } from '../refusals.js';
import { type Compiled, compileProgram } from './compile.js';

const MAX_PROBLEMS = 50;
const PROBLEMS_IN_MESSAGE = 5;

export interface Checked {
  readonly definition: Definition;
  readonly compiled: Compiled;
}

/** Before the schema, which would otherwise report on each of a million entries. */
function sizeProblem({ nodes, edges }: Record<string, unknown>): string | undefined {
  if (Array.isArray(nodes) && nodes.length > MAX_NODES) return `A workflow has at most ${MAX_NODES} nodes.`;
  if (Array.isArray(edges) && edges.length > MAX_EDGES) return `A workflow has at most ${MAX_EDGES} edges.`;
  return undefined;
}

export function checkDefinition(body: unknown): Checked | { readonly problems: readonly Problem[] } {
  if (!isRecord(body)) return { problems: [{ message: 'A workflow definition is a JSON object.' }] };
  const message = sizeProblem(body);
  if (message) return { problems: [{ message }] };
  const parsed = definitionSchema.safeParse(withoutAddedFields(body));
  if (!parsed.success) return { problems: problemsOf(parsed.error, body).slice(0, MAX_PROBLEMS) };
  const compiled = compileProgram(parsed.data);
  if (compiled.problems.length > 0) return { problems: compiled.problems.slice(0, MAX_PROBLEMS) };
  return { definition: parsed.data, compiled };
}

/** Throws a 422 that lists the problems. */
export function acceptDefinition(body: unknown): Checked {
  const checked = checkDefinition(body);
  if (!('problems' in checked)) return checked;
  const { problems } = checked;
  const messages = problems.slice(0, PROBLEMS_IN_MESSAGE).map(({ message }) => message);
  throw unprocessable(messages.join('; '), { problems });
}
