// JSONata's syntax tree, and its functions as values.

/** A node of the tree. The library's own type leaves out much of it. */
export interface Term {
  readonly type?: string;
  readonly value?: unknown;
  readonly steps?: readonly Term[];
  /** The filters of a path's step; those of any other term are its `predicate`. */
  readonly stages?: readonly Term[];
  readonly predicate?: readonly Term[];
  readonly expr?: Term;
  readonly group?: { readonly lhs: readonly (readonly Term[])[] };
  readonly arguments?: readonly Term[];
  readonly procedure?: Term;
  readonly rhs?: Term;
  readonly [other: string]: unknown;
}

const isTerm = (value: unknown): value is Term => typeof value === 'object' && value !== null;
export const childrenOf = (term: Term): Term[] => Object.values(term).filter(isTerm);
export const hasOnly = (term: Term, ...keys: string[]): boolean =>
  Object.keys(term).every((key) => ['type', 'value', 'position', ...keys].includes(key));

/** Without its `$`. Undefined for any other term, and for a variable with a filter or the like. */
export const variableName = (term: Term | undefined): string | undefined =>
  term?.type === 'variable' && hasOnly(term) ? String(term.value) : undefined;

export const variableOf = (name: string): Term => ({ type: 'variable', value: name });
export const callOf = (name: string, ...values: Term[]): Term => ({
  type: 'function',
  procedure: variableOf(name),
  arguments: values,
});

/** Of a value: a lambda, a built-in function, or the wrapper in which either is passed on. */
export function isFunction(value: unknown): boolean {
  const { _jsonata_lambda, _jsonata_function } = (value ?? {}) as Record<string, unknown>;
  return typeof value === 'function' || _jsonata_lambda === true || _jsonata_function === true;
}

/** The term and all beneath it, each once, outer ones first. */
export function termsIn(term: Term): Term[] {
  const found = new Set([term]);
  for (const next of found) for (const child of childrenOf(next)) found.add(child);
  return [...found];
}

/** Stops counting once past `limit`. */
export function countTerms(term: Term, limit: number): number {
  let count = 1;
  for (const child of childrenOf(term)) {
    if (count > limit) break;
    count += countTerms(child, limit - count);
  }
  return count;
}
