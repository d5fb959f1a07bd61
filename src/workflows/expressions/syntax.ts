// What can be told about a JSONata expression from its syntax tree alone.
import { type Reads, readsOf } from './context.js';

/** A node of the tree. The library's own type leaves out much of it. */
export interface Term {
  readonly type?: string;
  readonly value?: unknown;
  readonly steps?: readonly Term[];
  readonly stages?: readonly { readonly type: string; readonly expr?: Term }[];
  readonly arguments?: readonly Term[];
  readonly procedure?: Term;
  readonly rhs?: Term;
  readonly [other: string]: unknown;
}

const isTerm = (value: unknown): value is Term => typeof value === 'object' && value !== null;
const childrenOf = (term: Term): Term[] => Object.values(term).filter(isTerm);
const hasOnly = (term: Term, ...keys: string[]): boolean =>
  Object.keys(term).every((key) => ['type', 'value', 'position', ...keys].includes(key));

/** Stops counting once past `limit`. */
export function countTerms(term: Term, limit: number): number {
  let count = 1;
  for (const child of childrenOf(term)) {
    if (count > limit) break;
    count += countTerms(child, limit - count);
  }
  return count;
}

/** Functions whose time and result are at most proportional to their arguments, and that call nothing. */
const LINEAR_FUNCTIONS = new Set(
  `abs average boolean ceil count error exists floor keys length lowercase max millis min not now number power random
   round sqrt string substring sum type uppercase`.split(/\s+/),
);

const isPlainStep = (step: Term): boolean =>
  step.type === 'name' &&
  hasOnly(step, 'stages') &&
  (step.stages ?? []).every(({ type, expr }) => type === 'filter' && expr?.type === 'number' && hasOnly(expr));

/**
 * Whether every term is evaluated at most once, at a cost proportional to the data: no loop, range, pattern, variable
 * or function of the user's. Whatever this list does not know is not linear.
 */
export function isLinear(term: Term, becomesText = false): boolean {
  const childrenAreLinear = (areText = becomesText): boolean =>
    childrenOf(term).every((child) => child === term.procedure || isLinear(child, areText));
  if (Array.isArray(term)) return childrenAreLinear();
  switch (term.type) {
    case 'string':
    case 'number':
    case 'value':
      return hasOnly(term);
    case 'path':
      return hasOnly(term, 'steps') && (term.steps ?? []).every(isPlainStep);
    case 'binary':
      return term.value !== '..' && hasOnly(term, 'lhs', 'rhs') && childrenAreLinear(becomesText || term.value === '&');
    case 'unary':
      // Text within a structure within text doubles its escapes at every level.
      return (
        (term.value === '-' || !becomesText) && hasOnly(term, 'expression', 'expressions', 'lhs') && childrenAreLinear()
      );
    case 'condition':
      return hasOnly(term, 'condition', 'then', 'else') && childrenAreLinear();
    case 'block':
      return hasOnly(term, 'expressions') && childrenAreLinear();
    case 'function': {
      const name = builtInCalledBy(term) ?? '';
      // With an argument, $now formats by a picture of any width.
      if (!LINEAR_FUNCTIONS.has(name) || (name === 'now' && term.arguments?.length)) return false;
      return hasOnly(term, 'name', 'arguments', 'procedure') && childrenAreLinear(becomesText || name === 'string');
    }
    default:
      return false;
  }
}

function builtInCalledBy({ procedure }: Term): string | undefined {
  return procedure?.type === 'variable' && hasOnly(procedure) ? String(procedure.value) : undefined;
}

/** Functions that take the context in place of their first argument when given fewer than this many. */
const CONTEXT_TAKERS = new Map(
  Object.entries({ string: 1, keys: 1, spread: 1, boolean: 1, not: 1, clone: 1, lookup: 2, each: 2, sift: 2 }),
);
/** Parts of a term that are evaluated against its result, not against its context. */
const INNER_KEYS = new Set(['stages', 'predicate', 'group']);
/** Deeper names are read whole; data does not nest further. */
const MAX_PATH_NAMES = 24;

const isRootVariable = ({ type, value }: Term, isAtRoot: boolean): boolean =>
  type === 'variable' && (value === '$' || (value === '' && isAtRoot));

/** Whether a term can reach the root by a way that has no name. */
function readsUnnamed(term: Term, isAtRoot: boolean): boolean {
  if (term.type === 'parent' || 'focus' in term || isRootVariable(term, isAtRoot)) return true;
  if (term.type === 'variable') return term.value === 'eval';
  if (term.type === 'bind') return term.rhs?.type === 'variable' && CONTEXT_TAKERS.has(String(term.rhs.value));
  if (!isAtRoot) return false;
  if (term.type === 'wildcard' || term.type === 'descendant' || term.type === 'name') return true;
  return (term.arguments?.length ?? 0) < (CONTEXT_TAKERS.get(builtInCalledBy(term) ?? '') ?? 0);
}

/** The parts of the root that an expression may read. In doubt it says more. */
export function readsOfExpression(tree: Term): Reads {
  const paths: string[][] = [];
  const visitPath = (steps: readonly Term[], isAtRoot: boolean): void => {
    const [first = {}, ...rest] = steps;
    const isAnchored = isRootVariable(first, isAtRoot) && hasOnly(first);
    if (isAnchored || (isAtRoot && first.type === 'name')) {
      const names: string[] = [];
      for (const step of (isAnchored ? rest : steps).slice(0, MAX_PATH_NAMES)) {
        if (step.type !== 'name') break;
        names.push(String(step.value));
        if (!hasOnly(step)) break;
      }
      paths.push(names);
    }
    if (!isAnchored) visit(first, isAtRoot && first.type !== 'name');
    for (const step of rest) visit(step, false);
  };
  const visit = (term: Term, isAtRoot: boolean): void => {
    if (readsUnnamed(term, isAtRoot)) paths.push([]);
    for (const [key, child] of Object.entries(term)) {
      if (key === 'steps') visitPath(child as Term[], isAtRoot);
      else if (isTerm(child)) visit(child, isAtRoot && !INNER_KEYS.has(key));
    }
  };
  visit(tree, true);
  return readsOf(paths);
}
