// A JSONata program that remembers the last value of each of its calls and paths, and reuses it while the data that
// went into it is the same. In a loop, `item.v / $sum(input.items.v)` then adds up the list once.
import { isDeepStrictEqual } from 'node:util';
import type jsonata from 'jsonata';
import { guardConfigurations, type IsOptional, optionalConfigurationsOf } from './configuration-guard.js';
import { type Context, project } from './context.js';
import { withDirectFilter } from './direct-filter.js';
import { readsOfExpression } from './jsonata-reads.js';
import { callOf, childrenOf, hasOnly, isFunction, type Term, termsIn, variableOf } from './syntax.js';

/** Bounds the work of preparing a program, and the values that it keeps. */
const MAX_MEMOISED_TERMS = 100;
const IMPURE_FUNCTIONS = new Set<unknown>(['eval', 'millis', 'now', 'random', 'shuffle']);
const MEMOISED_TYPES = new Set<unknown>(['function', 'path', 'apply']);

/** By a term's type, the parts that are evaluated at most once, in the term's own context. */
const PARTS_IN_PLACE: Readonly<Record<string, readonly string[]>> = {
  binary: ['lhs', 'rhs'],
  unary: ['expression', 'expressions', 'lhs'],
  condition: ['condition', 'then', 'else'],
  block: ['expressions'],
  bind: ['rhs'],
  function: ['arguments'],
  apply: ['lhs'],
  template: ['parts'],
};

/** An assignment outside a block sets a variable for the terms that follow, so it cannot be skipped. */
const assigns = (term: Term): boolean =>
  term.type === 'bind' || (term.type !== 'block' && childrenOf(term).some(assigns));

function variablesSetIn(tree: Term): Set<unknown> {
  const targets = termsIn(tree).filter(({ type }) => type === 'bind');
  return new Set(targets.map(({ lhs }) => (lhs as Term).value));
}

export class MemoisedProgram {
  readonly #program: jsonata.Expression;
  readonly #isOptional: IsOptional;
  readonly #variables: Set<unknown>;
  #context: Context = {};
  #count = 0;

  /** It rewrites the syntax tree of `program`. Without `remembers`, it only guards the configurations. */
  constructor(program: jsonata.Expression, remembers: boolean) {
    const tree = program.ast() as unknown as Term;
    this.#program = program;
    this.#isOptional = optionalConfigurationsOf(tree);
    this.#variables = variablesSetIn(tree);
    if (!remembers) return;
    const rewritten = this.#rewrite(tree);
    for (const key of Object.keys(tree)) Reflect.deleteProperty(tree, key);
    Object.assign(tree, rewritten);
  }

  /** One evaluation at a time. */
  async evaluate(context: Context): Promise<unknown> {
    this.#context = context;
    try {
      return await this.#program.evaluate(guardConfigurations(context, this.#isOptional));
    } finally {
      this.#context = {};
    }
  }

  /** Returns a copy, since the parser may use one term in two places. */
  #rewrite(term: Term): Term {
    if (Array.isArray(term)) return term.map((part: Term) => this.#rewrite(part)) as unknown as Term;
    if (typeof term !== 'object') return term;
    const isMemoised = MEMOISED_TYPES.has(term.type) && this.#count < MAX_MEMOISED_TERMS;
    const id = isMemoised ? ++this.#count : 0;
    // A template's parts are the only terms without a type.
    const parts = (term.type ? (PARTS_IN_PLACE[term.type] ?? []) : ['expression']).filter((part) => term[part]);
    const copy = { ...term, ...Object.fromEntries(parts.map((part) => [part, this.#rewrite(term[part] as Term)])) };
    if (!isMemoised) return copy;
    return this.#memoise(term, term.type === 'path' ? withDirectFilter(copy, this.#program, id) : copy, id);
  }

  /** Makes `$has() ? $last() : ($value := rewritten; $keep())`, under names that no expression can spell. */
  #memoise(term: Term, rewritten: Term, id: number): Term {
    const names = termsIn(term).flatMap(({ type, value }) => (type === 'variable' ? [String(value)] : []));
    const reads = readsOfExpression(term, this.#variables);
    const isPlainPath = term.steps?.every((step) => step.type === 'name' && hasOnly(step)) && term.steps.length < 3;
    if (reads === 'all' || isPlainPath || assigns(term) || names.some((name) => IMPURE_FUNCTIONS.has(name)))
      return rewritten;
    const variables = names.filter((name) => this.#variables.has(name));
    const readData = (): unknown => project(this.#context, reads);
    let last: { readonly inputs: unknown; readonly value: unknown } | undefined;
    let inputs: unknown;
    this.#program.registerFunction(`has ${id}`, function (this: jsonata.Focus) {
      const values = variables.map((name) => this.environment.lookup(name));
      // What a function reads cannot be seen. Large data compares at once, by identity.
      inputs = values.some(isFunction) ? undefined : [readData(), values];
      return last !== undefined && inputs !== undefined && isDeepStrictEqual(inputs, last.inputs);
    });
    this.#program.registerFunction(`last ${id}`, () => last?.value);
    this.#program.registerFunction(`keep ${id}`, function (this: jsonata.Focus) {
      const value: unknown = this.environment.lookup('the value');
      // JSONata writes into an empty list when it groups it.
      const isKept = !isFunction(value) && !(Array.isArray(value) && value.length === 0);
      last = isKept ? { inputs, value } : undefined;
      return value;
    });
    const compute = {
      type: 'block',
      expressions: [{ type: 'bind', lhs: variableOf('the value'), rhs: rewritten }, callOf(`keep ${id}`)],
    };
    // biome-ignore lint/suspicious/noThenProperty: JSONata names the branch so.
    return { type: 'condition', condition: callOf(`has ${id}`), then: callOf(`last ${id}`), else: compute };
  }
}
