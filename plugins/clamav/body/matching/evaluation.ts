// Decides whether one signature matches one buffer. A subsignature is searched for only when the answer depends on it.
import type { Span } from 'sallyport/plugin';
import { compare, type Expression } from '../syntax/expression.js';
import { comparesTrue } from './compare-bytes.js';
import type { LoadedSignature, LoadedSubsignature } from './load-signature.js';
import { NO_MATCH, type PatternSearch, type Tally } from './pattern-search.js';
import type { Placement } from './placement.js';
import type { RegexRunner } from './regex-runner.js';

export interface Searches {
  readonly bytes: Buffer;
  readonly placement: Placement;
  readonly patterns: PatternSearch;
  readonly regexes: RegexRunner;
}

/** Of an expression that is true: its matches, and the subsignatures that a count of distinct ones sees. */
interface Sum {
  readonly count: number;
  readonly ids: readonly number[];
}

const together = (one: Tally, other: Tally): Tally => ({
  count: one.count + other.count,
  last: Math.max(one.last, other.last),
});

export class Evaluation {
  readonly #signature: LoadedSignature;
  readonly #searches: Searches;
  readonly #counted: Tally[] = [];

  constructor(signature: LoadedSignature, searches: Searches) {
    this.#signature = signature;
    this.#searches = searches;
  }

  isTrue(expression: Expression): boolean {
    if (typeof expression === 'number') return this.#tally(expression, false).count > 0;
    if (!('operands' in expression)) return this.#sum(expression) !== undefined;
    const isTrue = (operand: Expression): boolean => this.isTrue(operand);
    return expression.operator === '&' ? expression.operands.every(isTrue) : expression.operands.some(isTrue);
  }

  /** Only a signature that is one pattern has a span. */
  span(): Span | undefined {
    const [only, other] = this.#signature.subsignatures;
    if (other || !only || !('forms' in only)) return undefined;
    const { placement, patterns } = this.#searches;
    const windows = only.offset ? placement.windowsOf(only.offset) : [undefined];
    return windows.flatMap((window) => only.forms.flatMap((links) => patterns.firstSpan(links, window) ?? []))[0];
  }

  /** Undefined when it is false. */
  #sum(expression: Expression): Sum | undefined {
    if (typeof expression === 'number') {
      const { count } = this.#tally(expression, true);
      return count > 0 ? { count, ids: [expression] } : undefined;
    }
    if ('operands' in expression) {
      const sums = expression.operands.flatMap((operand) => this.#sum(operand) ?? []);
      if (sums.length < (expression.operator === '&' ? expression.operands.length : 1)) return undefined;
      return { count: sums.reduce((sum, { count }) => sum + count, 0), ids: sums.flatMap(({ ids }) => ids) };
    }
    const { operand, operator, distinct } = expression;
    const { count, ids } = this.#sum(operand) ?? { count: 0, ids: [] };
    if (!compare(count, operator, expression.count) || new Set(ids).size < distinct) return undefined;
    return { count, ids: typeof operand === 'number' ? [operand] : [] };
  }

  #tally(id: number, needsCount: boolean): Tally {
    const subsignature = this.#signature.subsignatures[id] as LoadedSubsignature;
    const tally = this.#counted[id] ?? this.#search(subsignature, needsCount);
    if (needsCount || tally.count === 0 || !('forms' in subsignature)) this.#counted[id] = tally;
    return tally;
  }

  #search(subsignature: LoadedSubsignature, needsCount: boolean): Tally {
    const { bytes, placement, patterns, regexes } = this.#searches;
    if ('after' in subsignature) {
      const { count, last } = this.#tally(subsignature.after, true);
      return count > 0 && comparesTrue(subsignature, bytes, last) ? { count: 1, last: 0 } : NO_MATCH;
    }
    if ('trigger' in subsignature && !this.isTrue(subsignature.trigger)) return NO_MATCH;
    let tally = NO_MATCH;
    for (const window of subsignature.offset ? placement.windowsOf(subsignature.offset) : [undefined]) {
      if ('trigger' in subsignature) tally = regexes.tally(subsignature, window);
      else for (const links of subsignature.forms) tally = together(tally, patterns.tally(links, window, needsCount));
    }
    return tally;
  }
}
