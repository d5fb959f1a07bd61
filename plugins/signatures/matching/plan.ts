// Decides how each rule is run. The plan is made once for a scan host, as plain data that every thread receives.
import { dependenciesOf, type LinkedRule, renumber } from '../source/linked-rule.js';
import { literalOf } from '../source/literal.js';
import { parseRule } from '../source/rule.js';
import type { LiteralIndex } from './literal-index.js';
import { LiteralIndexBuilder } from './literal-index-builder.js';
import { ALWAYS, assuming, buildPrefilter, type Prefilter, passes, patternsOf } from './prefilter.js';

/** Beyond this many, testing them costs a small file more than the search that they might save. */
const MAX_SEARCH_PRECONDITIONS = 100;

/** A rule's number, and a pattern's number in it. */
type PatternId = readonly [number, number];

export interface Plan {
  readonly rules: readonly LinkedRule[];
  /** Rules that can match without any of their patterns. They run together. */
  readonly unfiltered: readonly number[];
  /** What those rules ask of a file's size and first bytes, without repeats. Most ask for a Windows program. */
  readonly preconditions: readonly Prefilter[];
  /** By rule number. */
  readonly prefilters: ReadonlyMap<number, Prefilter>;
  /** Looks for most of the patterns that the prefilters ask about. */
  readonly literals: LiteralIndex;
  /** Those patterns, and whether what the literal index finds is the match itself, or only a sign of one. */
  readonly indexed: readonly (readonly [...PatternId, boolean])[];
  /** The other patterns, with their definitions, for YARA-X to look for. */
  readonly searched: readonly (readonly [...PatternId, string])[];
  /** By rule number, its patterns among those. */
  readonly searchedOf: ReadonlyMap<number, ReadonlySet<number>>;
  /** Unless one of these passes, that search alone cannot make a prefilter pass. */
  readonly searchPreconditions: readonly Prefilter[];
}

const distinct = (prefilters: readonly Prefilter[]): Prefilter[] => [
  ...new Map(prefilters.map((prefilter) => [JSON.stringify(prefilter), prefilter])).values(),
];

function searchPreconditionsOf(prefilters: Plan['prefilters'], searchedOf: Plan['searchedOf']): Prefilter[] {
  const left = [...searchedOf].map(([rule, searched]) =>
    assuming(prefilters.get(rule) as Prefilter, (it) => searched.has(it)),
  );
  const possible = distinct(left.filter((prefilter) => passes(prefilter, new Set())));
  const isMoot = possible.length > MAX_SEARCH_PRECONDITIONS || possible.some(({ kind }) => kind === 'always');
  return isMoot ? [ALWAYS] : possible;
}

/** Joins lists of rules into one; a rule's number in the plan counts through all of them. */
export function planRules(lists: readonly (readonly LinkedRule[])[]): Plan {
  let offset = 0;
  const rules = lists.flatMap((list) => {
    const first = offset;
    offset += list.length;
    return list.map((rule) => renumber(rule, (number) => first + number));
  });
  const needed = new Set(rules.flatMap(dependenciesOf));
  const unfiltered: number[] = [];
  const preconditions: Prefilter[] = [];
  const prefilters = new Map<number, Prefilter>();
  const literals = new LiteralIndexBuilder();
  const indexed: Plan['indexed'][number][] = [];
  const searched: Plan['searched'][number][] = [];
  const searchedOf = new Map<number, Set<number>>();
  for (const [number, { source }] of rules.entries()) {
    const rule = parseRule(source);
    // A global rule is a precondition, such as a size limit, and no detection.
    if (rule.isPrivate || (rule.isGlobal && needed.has(number))) continue;
    const prefilter = buildPrefilter(rule);
    if (passes(prefilter, new Set())) {
      unfiltered.push(number);
      preconditions.push(prefilter);
      continue;
    }
    prefilters.set(number, prefilter);
    for (const used of new Set(patternsOf(prefilter))) {
      const definition = rule.patterns[used]?.definition ?? '';
      const literal = literalOf({ definition });
      if (literal && literals.add(indexed.length, literal)) {
        indexed.push([number, used, literal.isExact]);
      } else {
        searched.push([number, used, definition]);
        searchedOf.set(number, (searchedOf.get(number) ?? new Set()).add(used));
      }
    }
  }
  return {
    rules,
    unfiltered,
    preconditions: distinct(preconditions),
    prefilters,
    literals: literals.build(),
    indexed,
    searched,
    searchedOf,
    searchPreconditions: searchPreconditionsOf(prefilters, searchedOf),
  };
}
