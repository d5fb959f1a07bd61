// Most of YARA-X's time on a small file, and most of its compile time, goes to conditions. So one pass looks for the
// patterns of all rules, and only a rule whose prefilter then passes is compiled and run.
import { LRUCache } from 'lru-cache';
import type { Span } from 'sallyport/plugin';
import { parseCondition } from '../source/condition.js';
import { dependenciesOf, type LinkedRule, numberOfRule, renderImports, renderRule } from '../source/linked-rule.js';
import { type ParsedRule, parseRule } from '../source/rule.js';
import { type CompiledRules, compile, type Variables } from '../yara-x.js';
import { findLiterals } from './literal-index.js';
import { PatternSearch } from './pattern-search.js';
import type { Plan } from './plan.js';
import { type Prefilter, passes } from './prefilter.js';

/** YARA's own limit. A count or an offset past it is not seen. */
const MAX_MATCHES_PER_PATTERN = 1_000_000;
/** Each rule run alone is a pass over the bytes; beyond this many, they are compiled together. */
const MAX_SEPARATE_RULES = 6;
const MAX_CACHED_COMPILATIONS = 256;
/** The batch starts afresh at this size, which bounds the time that compiling it again can take. */
const MAX_BATCH_RULES = 500;
const EVERY_PATTERN = { has: (): boolean => true };

export interface Hit {
  readonly number: number;
  /** The earliest of the first occurrences of the rule's patterns, in bytes. */
  readonly span: Span | undefined;
}

/** By a pattern's number in its rule, its first occurrence; undefined when there is only a sign of one. */
type Found = Map<number, Span | undefined>;

const anyPasses = (prefilters: readonly Prefilter[], bytes: Buffer): boolean =>
  prefilters.some((prefilter) => passes(prefilter, EVERY_PATTERN, bytes));

function earliest(spans: Iterable<Span>): Span | undefined {
  return [...spans].sort((one, other) => one.start - other.start)[0];
}

export class Matcher {
  readonly #plan: Plan;
  readonly #search: PatternSearch;
  readonly #unfilteredRules: CompiledRules | undefined;
  readonly #separate = new LRUCache<number, CompiledRules>({ max: MAX_CACHED_COMPILATIONS });
  readonly #locators = new LRUCache<number, PatternSearch>({ max: MAX_CACHED_COMPILATIONS });
  #batch: { readonly numbers: ReadonlySet<number>; readonly rules: CompiledRules } | undefined;

  constructor(plan: Plan) {
    this.#plan = plan;
    this.#search = new PatternSearch(plan.searched.map(([, , definition]) => definition));
    this.#unfilteredRules = plan.unfiltered.length > 0 ? this.#compile(plan.unfiltered) : undefined;
  }

  rule(number: number): ParsedRule {
    return parseRule(this.#linked(number).source);
  }

  match(bytes: Buffer, variables: () => Variables): Hit[] {
    const found = this.#findPatterns(bytes);
    const candidates = [...found]
      .filter(([number, patterns]) => passes(this.#plan.prefilters.get(number) as Prefilter, patterns, bytes))
      .map(([number]) => number);
    const compilations = this.#compilationsFor(candidates);
    if (this.#unfilteredRules && anyPasses(this.#plan.preconditions, bytes)) compilations.push(this.#unfilteredRules);
    const hits = compilations.flatMap((rules) => run(rules, bytes, variables()));
    return hits.map((number) => {
      const spans = [...(found.get(number)?.values() ?? [undefined])];
      const isKnown = spans.every((span) => span !== undefined);
      return { number, span: isKnown ? earliest(spans) : this.#locate(number, bytes, hits.length) };
    });
  }

  #linked(number: number): LinkedRule {
    return this.#plan.rules[number] as LinkedRule;
  }

  /** By rule number. */
  #findPatterns(bytes: Buffer): Map<number, Found> {
    const { literals, indexed, searched } = this.#plan;
    const byRule = new Map<number, Found>();
    for (const [place, span] of findLiterals(literals, bytes)) {
      const [rule, pattern, isExact] = indexed[place] as Plan['indexed'][number];
      byRule.set(rule, (byRule.get(rule) ?? new Map()).set(pattern, isExact ? span : undefined));
    }
    if (!this.#needsSearch(byRule, bytes)) return byRule;
    for (const [place, span] of this.#search.find(bytes)) {
      const [rule, pattern] = searched[place] as Plan['searched'][number];
      byRule.set(rule, (byRule.get(rule) ?? new Map()).set(pattern, span));
    }
    return byRule;
  }

  /** Whether some prefilter would pass if the patterns that the literal index does not look for were all there. */
  #needsSearch(indexed: ReadonlyMap<number, Found>, bytes: Buffer): boolean {
    const { prefilters, searchedOf, searchPreconditions } = this.#plan;
    if (anyPasses(searchPreconditions, bytes)) return true;
    return [...indexed].some(([rule, found]) => {
      const searched = searchedOf.get(rule);
      return (
        searched && passes(prefilters.get(rule) as Prefilter, { has: (it) => found.has(it) || searched.has(it) }, bytes)
      );
    });
  }

  /** A place that is not yet known costs a pass of its own, so it is left out when many rules match. */
  #locate(number: number, bytes: Buffer, hits: number): Span | undefined {
    const definitions = this.rule(number).patterns.map((pattern) => pattern.definition);
    if (definitions.length === 0 || hits > MAX_SEPARATE_RULES) return undefined;
    const search = this.#locators.get(number) ?? new PatternSearch(definitions);
    this.#locators.set(number, search);
    return earliest(search.find(bytes).values());
  }

  /** Broad rules are candidates in ever new combinations, so they collect in one batch that soon covers them all. */
  #compilationsFor(candidates: readonly number[]): CompiledRules[] {
    if (candidates.length <= MAX_SEPARATE_RULES) return candidates.map((number) => this.#compileAlone(number));
    const batch = this.#batch;
    const others = candidates.filter((number) => !batch?.numbers.has(number));
    if (batch && others.length <= MAX_SEPARATE_RULES) {
      return [batch.rules, ...others.map((number) => this.#compileAlone(number))];
    }
    const grown = [...(batch?.numbers ?? []), ...others];
    const numbers = grown.length > MAX_BATCH_RULES ? candidates : grown;
    this.#batch = { numbers: new Set(numbers), rules: this.#compile(numbers) };
    return [this.#batch.rules];
  }

  #compileAlone(number: number): CompiledRules {
    const compiled = this.#separate.get(number) ?? this.#compile([number]);
    this.#separate.set(number, compiled);
    return compiled;
  }

  #compile(numbers: readonly number[]): CompiledRules {
    const wanted = new Set(numbers);
    const needed = new Set(numbers);
    for (const number of needed) for (const dependency of dependenciesOf(this.#linked(number))) needed.add(dependency);
    const lines = [renderImports([...needed].flatMap((number) => this.#linked(number).modules))];
    let maxMatches = 1;
    for (const number of [...needed].sort((one, other) => one - other)) {
      const rule = this.rule(number);
      if (parseCondition(rule.condition)?.needsEveryMatch ?? true) maxMatches = MAX_MATCHES_PER_PATTERN;
      lines.push((wanted.has(number) ? '' : 'private ') + renderRule(rule, this.#linked(number), number));
    }
    return compile(lines.join('\n'), maxMatches);
  }
}

function run(rules: CompiledRules, bytes: Buffer, variables: Variables): number[] {
  return rules.scan(bytes, variables).map((match) => numberOfRule(match.ruleIdentifier));
}
