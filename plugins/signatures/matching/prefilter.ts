// A rule's prefilter is a cheap test that passes wherever the rule can match.
import { type Literal, mayStartIn } from '../source/literal.js';

export type Test =
  /** As derived from a condition. Planning puts clauses in the place of these two. */
  | { readonly kind: 'pattern'; readonly definition: string }
  | { readonly kind: 'rule'; readonly name: string }
  | Clause
  | { readonly kind: 'size'; readonly min: number; readonly max: number }
  | { readonly kind: 'bytes'; readonly offset: number; readonly values: readonly number[] }
  | { readonly kind: 'placed'; readonly literal: Literal; readonly first: number; readonly last: number };

/** Some runs of bytes in the literal index, one of which must occur. */
export interface Clause {
  readonly kind: 'clause';
  readonly number: number;
  /** It takes the search for short literals to find it. */
  readonly isShort: boolean;
}

export type Prefilter = Test | { readonly kind: 'some'; readonly atLeast: number; readonly of: readonly Prefilter[] };

export const ALWAYS: Prefilter = { kind: 'some', atLeast: 0, of: [] };
export const NEVER: Prefilter = { kind: 'some', atLeast: 1, of: [] };

export const allOf = (of: readonly Prefilter[]): Prefilter => ({ kind: 'some', atLeast: of.length, of });

export function passes(prefilter: Prefilter, bytes: Buffer, occurs?: (clause: Clause) => boolean): boolean {
  switch (prefilter.kind) {
    case 'some': {
      const { of } = prefilter;
      let wanted = prefilter.atLeast;
      for (let at = 0; wanted > 0 && wanted <= of.length - at; at++) {
        if (passes(of[at] as Prefilter, bytes, occurs)) wanted--;
      }
      return wanted === 0;
    }
    case 'clause':
      return occurs?.(prefilter) ?? true;
    case 'size':
      return bytes.length >= prefilter.min && bytes.length <= prefilter.max;
    case 'bytes': {
      const { values, offset } = prefilter;
      let at = 0;
      while (at < values.length && bytes[offset + at] === values[at]) at++;
      return at === values.length;
    }
    case 'placed':
      return mayStartIn(prefilter.literal, bytes, prefilter.first, prefilter.last);
    default:
      return true;
  }
}

export const anyPasses = (prefilters: readonly Prefilter[], bytes: Buffer): boolean =>
  prefilters.some((prefilter) => passes(prefilter, bytes));

export const ofAnySize = (prefilter: Prefilter): Prefilter =>
  substitute(prefilter, (test) => (test.kind === 'size' ? ALWAYS : test));

export const testsOf = (prefilter: Prefilter): Test[] =>
  prefilter.kind === 'some' ? prefilter.of.flatMap(testsOf) : [prefilter];

/** Replaces each test, and simplifies. A result that is decided is ALWAYS or NEVER itself. */
export function substitute(prefilter: Prefilter, replace: (test: Test) => Prefilter): Prefilter {
  if (prefilter.kind !== 'some') return replace(prefilter);
  const parts = prefilter.of.map((part) => substitute(part, replace));
  const atLeast = prefilter.atLeast - parts.filter((part) => part === ALWAYS).length;
  const of = parts.filter((part) => part !== ALWAYS && part !== NEVER);
  if (atLeast <= 0) return ALWAYS;
  if (atLeast > of.length) return NEVER;
  return of.length === 1 ? (of[0] as Prefilter) : { kind: 'some', atLeast, of };
}
