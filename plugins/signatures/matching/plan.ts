// Decides once a host how each rule is run. The plan is plain data, which every thread receives.
import { dependenciesOf, type LinkedRule, renumber } from '../source/linked-rule.js';
import { literalOf } from '../source/literal.js';
import { parseRule } from '../source/rule.js';
import { assuming, buildGate, type Gate, passes, patternsOf } from './gate.js';
import type { Sieve } from './sieve.js';
import { SieveBuilder } from './sieve-builder.js';

/** Beyond this many, testing them costs a small file more than the search that they might save. */
const MAX_SEARCH_PRECONDITIONS = 100;

/** A rule's number, and a pattern's number in it. */
type PatternId = readonly [number, number];

export interface Plan {
  readonly rules: readonly LinkedRule[];
  /** Rules that can match without any of their patterns. They run together. */
  readonly ungated: readonly number[];
  /** What those rules ask of a file's size and first bytes, without repeats. Most ask for a Windows program. */
  readonly preconditions: readonly Gate[];
  /** By rule number. */
  readonly gates: ReadonlyMap<number, Gate>;
  /** Looks for most of the patterns that the gates ask about. */
  readonly sieve: Sieve;
  /** Those patterns, and whether what the sieve finds is the match itself, or only a sign of one. */
  readonly sifted: readonly (readonly [...PatternId, boolean])[];
  /** The other patterns, with their definitions, for YARA-X to look for. */
  readonly searched: readonly (readonly [...PatternId, string])[];
  /** By rule number, its patterns among those. */
  readonly searchedOf: ReadonlyMap<number, ReadonlySet<number>>;
  /** Unless one of these passes, that search alone cannot open a gate. */
  readonly searchPreconditions: readonly Gate[];
}

const distinct = (gates: readonly Gate[]): Gate[] => [
  ...new Map(gates.map((gate) => [JSON.stringify(gate), gate])).values(),
];

function searchPreconditionsOf(gates: Plan['gates'], searchedOf: Plan['searchedOf']): Gate[] {
  const left = [...searchedOf].map(([rule, searched]) => assuming(gates.get(rule) as Gate, (it) => searched.has(it)));
  const possible = distinct(left.filter((gate) => passes(gate, new Set())));
  const isMoot = possible.length > MAX_SEARCH_PRECONDITIONS || possible.some(({ kind }) => kind === 'open');
  return isMoot ? [{ kind: 'open' }] : possible;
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
  const ungated: number[] = [];
  const preconditions: Gate[] = [];
  const gates = new Map<number, Gate>();
  const sieve = new SieveBuilder();
  const sifted: Plan['sifted'][number][] = [];
  const searched: Plan['searched'][number][] = [];
  const searchedOf = new Map<number, Set<number>>();
  for (const [number, { source }] of rules.entries()) {
    const rule = parseRule(source);
    // A global rule is a precondition, such as a size limit, and no detection.
    if (rule.isPrivate || (rule.isGlobal && needed.has(number))) continue;
    const gate = buildGate(rule);
    if (passes(gate, new Set())) {
      ungated.push(number);
      preconditions.push(gate);
      continue;
    }
    gates.set(number, gate);
    for (const used of new Set(patternsOf(gate))) {
      const definition = rule.patterns[used]?.definition ?? '';
      const literal = literalOf({ definition });
      if (literal && sieve.add(sifted.length, literal)) {
        sifted.push([number, used, literal.isExact]);
      } else {
        searched.push([number, used, definition]);
        searchedOf.set(number, (searchedOf.get(number) ?? new Set()).add(used));
      }
    }
  }
  return {
    rules,
    ungated,
    preconditions: distinct(preconditions),
    gates,
    sieve: sieve.build(),
    sifted,
    searched,
    searchedOf,
    searchPreconditions: searchPreconditionsOf(gates, searchedOf),
  };
}
