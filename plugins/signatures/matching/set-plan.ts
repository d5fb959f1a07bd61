// Decides how each rule of one set is run. The plan is made at the import, as plain data that is mostly typed arrays.
import { dependenciesOf, type LinkedRule } from '../source/linked-rule.js';
import { type ParsedRule, parseRule } from '../source/rule.js';
import type { Literals } from './atoms.js';
import { LiteralsBuilder } from './literals-builder.js';
import { type PackedJson, packJson } from './packed-json.js';
import {
  ALWAYS,
  allOf,
  type Clause,
  NEVER,
  ofAnySize,
  type Prefilter,
  substitute,
  type Test,
  testsOf,
} from './prefilter.js';
import { buildPrefilter } from './prefilter-builder.js';

/** A rule takes over the prefilter of one that it names, up to this many tests. */
const MAX_BORROWED_TESTS = 64;
/** What it costs to wait for each kind of test, against a long literal. */
const COST = { long: 1, short: 100, withoutLiteral: 1e6 };

export interface SetPlan {
  readonly rules: PackedJson<LinkedRule>;
  /** By rule number. */
  readonly prefilters: PackedJson<Prefilter>;
  readonly literals: Literals;
  /** By a clause's number, the rules whose prefilters are tested once it is found. */
  readonly triggered: PackedJson<readonly number[]>;
  /** Rules that can match with none of their triggers, each with what it then asks of a file's size and first bytes. */
  readonly unfiltered: readonly (readonly [rule: number, precondition: Prefilter])[];
  /** Unless one of these passes, a short literal alone triggers nothing. */
  readonly shortPreconditions: readonly Prefilter[];
}

interface Triggers {
  readonly clauses: readonly Clause[];
  readonly cost: number;
}

/** A few clauses without which the prefilter hardly passes. The choice decides speed, and never a match. */
function triggersOf(prefilter: Prefilter): Triggers {
  if (prefilter.kind === 'clause') return { clauses: [prefilter], cost: prefilter.isShort ? COST.short : COST.long };
  if (prefilter.kind !== 'some') return { clauses: [], cost: COST.withoutLiteral };
  const { of, atLeast } = prefilter;
  const cheapest = of
    .map(triggersOf)
    .sort((one, other) => one.cost - other.cost)
    .slice(0, of.length - atLeast + 1);
  return { clauses: cheapest.flatMap((it) => it.clauses), cost: cheapest.reduce((sum, it) => sum + it.cost, 0) };
}

/** What is left to ask of the bytes if these clauses are absent, and all others may occur. */
function without(prefilter: Prefilter, absent: readonly Clause[]): Prefilter {
  const clauses = new Set(absent);
  return substitute(prefilter, (test) => (test.kind !== 'clause' ? test : clauses.has(test) ? NEVER : ALWAYS));
}

/** What a file must be like for one of the prefilter's short triggers to matter. */
function shortPreconditionOf(prefilter: Prefilter): Prefilter {
  const { clauses } = triggersOf(prefilter);
  const long = clauses.filter(({ isShort }) => !isShort);
  return long.length < clauses.length ? without(prefilter, long) : NEVER;
}

export const distinct = (prefilters: readonly Prefilter[]): Prefilter[] => [
  ...new Map(prefilters.map((prefilter) => [JSON.stringify(prefilter), prefilter])).values(),
];

/** The rule's prefilter in terms of clauses. `earlier` holds those of the rules before it. */
function resolve(
  rule: ParsedRule,
  links: LinkedRule,
  earlier: readonly Prefilter[],
  literals: LiteralsBuilder,
): Prefilter {
  const borrowed = (number: number | undefined): Prefilter => {
    const prefilter = earlier[number ?? -1] ?? ALWAYS;
    return testsOf(prefilter).length <= MAX_BORROWED_TESTS ? prefilter : ALWAYS;
  };
  const own = substitute(buildPrefilter(rule), (test) => test);
  const whole = allOf([...links.globals.map(borrowed), own]);
  const replace = (test: Test): Prefilter => {
    if (test.kind === 'rule') return borrowed(links.references.find(([name]) => name === test.name)?.[1][0]);
    return test.kind === 'pattern' ? substitute(allOf(literals.add(test.definition)), (clause) => clause) : test;
  };
  const prefilter = substitute(whole, replace);
  if (ofAnySize(shortPreconditionOf(prefilter)) !== ALWAYS) return prefilter;
  // This one rule would make every file pay for the short search.
  for (const test of testsOf(own)) if (test.kind === 'pattern') literals.lengthen(test.definition);
  return substitute(whole, replace);
}

export function planRuleSet(rules: readonly LinkedRule[]): SetPlan {
  const needed = new Set(rules.flatMap(dependenciesOf));
  const literals = new LiteralsBuilder();
  const prefilters: Prefilter[] = [];
  const triggered: number[][] = [];
  const unfiltered: [number, Prefilter][] = [];
  const shortPreconditions: Prefilter[] = [];
  for (const [number, links] of rules.entries()) {
    const rule = parseRule(links.source);
    const prefilter = rule.isPrivate && !needed.has(number) ? NEVER : resolve(rule, links, prefilters, literals);
    prefilters.push(prefilter);
    // A global rule is a precondition, such as a size limit, and no detection.
    if (rule.isPrivate || (rule.isGlobal && needed.has(number))) continue;
    const { clauses } = triggersOf(prefilter);
    while (triggered.length < literals.clauseCount) triggered.push([]);
    for (const clause of new Set(clauses)) triggered[clause.number]?.push(number);
    const precondition = without(prefilter, clauses);
    if (precondition !== NEVER) unfiltered.push([number, precondition]);
    shortPreconditions.push(shortPreconditionOf(prefilter));
  }
  return {
    rules: packJson(
      rules.map(({ source, modules, references, globals }) => ({ source, modules, references, globals })),
    ),
    prefilters: packJson(prefilters),
    literals: literals.build(),
    triggered: packJson(Array.from({ length: literals.clauseCount }, (_, clause) => triggered[clause] ?? [])),
    unfiltered,
    shortPreconditions: distinct(shortPreconditions.filter((it) => it !== NEVER)),
  };
}
