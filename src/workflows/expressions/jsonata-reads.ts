// Finds the parts of the run's data that a JSONata expression can read. An expression with any term, part of a term or
// function that is not listed here reads everything.
import { type Reads, readsOf } from './context.js';
import { hasOnly, type Term, variableName } from './syntax.js';

/** Built-in functions that never look into the context. Those that default to it take only a string or a number. */
const CONTEXT_FREE_FUNCTIONS = new Set(
  `abs append assert average base64decode base64encode ceil contains count decodeUrl decodeUrlComponent distinct
   encodeUrl encodeUrlComponent error exists filter floor formatBase formatInteger formatNumber fromMillis join length
   lowercase map match max merge millis min now number pad parseInteger power random reduce replace reverse round
   shuffle single sort split sqrt substring substringAfter substringBefore sum toMillis trim type uppercase zip`.split(
    /\s+/,
  ),
);
/** The others, which read the context when they get fewer than this many arguments. `$eval` can always name the root. */
const CONTEXT_FUNCTIONS = new Map(
  Object.entries({
    string: 1,
    keys: 1,
    spread: 1,
    boolean: 1,
    not: 1,
    clone: 1,
    lookup: 2,
    each: 2,
    sift: 2,
    eval: Infinity,
  }),
);

/** By a term's type, the parts that it may have. Left out: `%`, `@` and partial application. */
const PARTS = new Map<string | undefined, readonly string[]>(
  Object.entries({
    string: [],
    number: [],
    value: [],
    regex: [],
    name: [],
    wildcard: [],
    descendant: [],
    variable: [],
    path: ['steps', 'keepSingletonArray'],
    sort: ['terms'],
    unary: ['expression', 'expressions', 'lhs', 'consarray'],
    binary: ['lhs', 'rhs'],
    condition: ['condition', 'then', 'else'],
    template: ['parts'],
    block: ['expressions'],
    bind: ['lhs', 'rhs'],
    lambda: ['arguments', 'body', 'thunk', 'signature'],
    function: ['procedure', 'arguments', 'name'],
    apply: ['lhs', 'rhs'],
    transform: ['pattern', 'update', 'delete'],
  }),
);
const SUFFIXES = ['stages', 'predicate', 'group', 'keepArray', 'index', 'tuple'];
/** Deeper names are read whole; data does not nest further. */
const MAX_PATH_NAMES = 24;

interface Scope {
  /** Whether the context is the root, and not a value that was reached from it, which is read whole. */
  readonly isRoot: boolean;
  /** A lambda's last call gets the context of the lambda's caller, which may be the root. */
  readonly isInLambda: boolean;
}

const isRootVariable = (name: unknown, scope: Scope): boolean => name === '$' || (name === '' && scope.isRoot);

class ReadFinder {
  readonly #paths: string[][] = [];
  readonly #bound = new Set<unknown>();
  /** Variables that are no known function. Unless the expression binds them, they may be an unknown one. */
  readonly #used = new Set<string>();

  find(tree: Term, bound: Iterable<unknown>): Reads {
    for (const name of bound) this.#bound.add(name);
    this.#visit(tree, { isRoot: true, isInLambda: false });
    return [...this.#used].every((name) => this.#bound.has(name)) ? readsOf(this.#paths) : 'all';
  }

  #readAll(): void {
    this.#paths.push([]);
  }

  /** Terms, in lists of any depth. A part that a term lacks is undefined. */
  #visitAll(terms: readonly unknown[], scope: Scope): void {
    for (const term of terms.flat(Infinity)) if (term !== undefined) this.#visit(term as Term, scope);
  }

  /** `piped` counts the argument that `~>` adds to a call. */
  #visit(term: Term, scope: Scope, piped = 0): void {
    const parts = PARTS.get(term.type);
    if (!parts || !hasOnly(term, ...parts, ...SUFFIXES)) {
      this.#readAll();
      return;
    }
    const inner = { ...scope, isRoot: false };
    this.#visitSuffixes(term, inner);
    switch (term.type) {
      case 'name':
      case 'wildcard':
      case 'descendant':
        if (scope.isRoot) this.#readAll();
        break;
      case 'variable':
        this.#visitVariable(String(term.value), scope);
        break;
      case 'path':
        this.#visitPath(term.steps ?? [], scope);
        break;
      case 'function':
        this.#visitCall(term.procedure as Term, (term.arguments?.length ?? 0) + piped, scope);
        this.#visitAll([term.arguments], scope);
        break;
      case 'apply':
        this.#visit(term.lhs as Term, scope);
        // Between two functions, `~>` makes a lambda.
        if (term.rhs?.type === 'function') this.#visit(term.rhs, scope, 1);
        else this.#visitCall(term.rhs as Term, 1, { ...scope, isInLambda: true });
        break;
      case 'bind':
        this.#bound.add((term.lhs as Term).value);
        this.#visit(term.rhs as Term, scope);
        break;
      case 'lambda':
        // A signature can ask for the context.
        if (term.signature) this.#readAll();
        for (const { value } of term.arguments ?? []) this.#bound.add(value);
        this.#visit(term.body as Term, { ...scope, isInLambda: true });
        break;
      case 'sort':
        this.#visitAll(
          (term.terms as Term[]).map(({ expression }) => expression),
          inner,
        );
        break;
      case 'template':
        this.#visitAll(
          (term.parts as (Term | string)[]).map((part) => (part as Term).expression),
          scope,
        );
        break;
      case 'transform':
        this.#visitAll([term.pattern, term.update, term.delete], inner);
        break;
      default:
        this.#visitAll(
          parts.filter((part) => part !== 'consarray').map((part) => term[part]),
          scope,
        );
    }
  }

  /** Filters, `#$index` and grouping, which see the term's result. */
  #visitSuffixes({ stages = [], predicate = [], group, index }: Term, inner: Scope): void {
    this.#bound.add(index);
    for (const stage of [...stages, ...predicate]) {
      if (stage.type === 'index') this.#bound.add(stage.value);
      else if (stage.type === 'filter') this.#visit(stage.expr as Term, inner);
      else this.#readAll();
    }
    this.#visitAll([group?.lhs], inner);
  }

  /** A function that reads its context must not become a value, which could be called anywhere. */
  #visitVariable(name: string, scope: Scope): void {
    if (isRootVariable(name, scope) || CONTEXT_FUNCTIONS.has(name)) this.#readAll();
    else if (name !== '' && !CONTEXT_FREE_FUNCTIONS.has(name)) this.#used.add(name);
  }

  #visitCall(procedure: Term, argumentCount: number, scope: Scope): void {
    const needed = CONTEXT_FUNCTIONS.get(variableName(procedure) ?? '');
    if (needed === undefined) this.#visit(procedure, scope);
    else if (argumentCount < needed && (scope.isRoot || scope.isInLambda || needed === Infinity)) this.#readAll();
  }

  #visitPath(steps: readonly Term[], scope: Scope): void {
    const [first = {}, ...rest] = steps;
    const inner = { ...scope, isRoot: false };
    const startsAtRootVariable = isRootVariable(variableName(first), scope);
    const fromRoot = startsAtRootVariable ? rest : scope.isRoot && first.type === 'name' ? steps : undefined;
    if (fromRoot) this.#paths.push(leadingNames(fromRoot));
    else this.#visit(first, scope);
    this.#visitAll(fromRoot ?? rest, inner);
  }
}

/** Up to the first step that does more than name a member. What that step gives is read whole. */
function leadingNames(steps: readonly Term[]): string[] {
  const names: string[] = [];
  for (const step of steps.slice(0, MAX_PATH_NAMES)) {
    if (step.type !== 'name') break;
    names.push(String(step.value));
    if (!hasOnly(step)) break;
  }
  return names;
}

/** For a part of an expression, `bound` names the variables that are set around it. */
export const readsOfExpression = (tree: Term, bound: Iterable<unknown> = []): Reads =>
  new ReadFinder().find(tree, bound);
