// Most of YARA-X's time on a small file, and most of its compile time, goes to conditions. So one pass looks for the
// literals of all rules, and only a rule whose prefilter then passes is compiled and run.
import type { Span } from 'sallyport/plugin';
import { parseCondition } from '../source/condition.js';
import {
  dependenciesOf,
  type LinkedRule,
  numberOfRule,
  renderImports,
  renderRule,
  renumber,
} from '../source/linked-rule.js';
import { type ParsedRule, parseRule } from '../source/rule.js';
import { binding, type CompiledRules, compile, type Variables } from '../yara-x.js';
import { CandidateFinder } from './candidates.js';
import { Compilations, MAX_BATCH_RULES } from './compilations.js';
import { Locator } from './locator.js';
import { unpack } from './packed-json.js';
import type { Group, Plan, SharedSet } from './plan.js';
import { anyPasses } from './prefilter.js';

/** YARA's own limit. A count or an offset past it is not seen. */
const MAX_MATCHES_PER_PATTERN = 1_000_000;

/** The largest groups stay compiled. The rules of the others share the bounded cache of the filtered ones. */
const MAX_KEPT_GROUPS = 32;

export interface Hit {
  readonly number: number;
  /** The earliest of the first occurrences of the rule's patterns, in bytes. */
  readonly span: Span | undefined;
}

interface CompiledGroup {
  readonly numbers: ReadonlySet<number>;
  readonly rules: CompiledRules;
}

/** The first scan would wait for the former, and the latter could use up a scan's time. */
const isCompiledAtStart = (group: Group): boolean => group.isForEveryType || group.rules.length > MAX_BATCH_RULES;

export class Matcher {
  readonly #plan: Plan;
  readonly #candidates: CandidateFinder;
  readonly #keptGroups = new Map<Group, CompiledGroup | undefined>();
  readonly #compilations = new Compilations((numbers) => this.#compile(numbers));
  readonly #locator = new Locator((number) => this.rule(number));

  constructor(plan: Plan) {
    // Where the library is missing, the engine must fail to load, and not at its first candidate.
    binding();
    this.#plan = plan;
    this.#candidates = new CandidateFinder(plan);
    const bySize = plan.groups.toSorted((one, other) => other.rules.length - one.rules.length);
    for (const group of bySize.slice(0, MAX_KEPT_GROUPS)) this.#keptGroups.set(group, undefined);
    for (const group of bySize.filter(isCompiledAtStart)) this.#compiled(group);
  }

  rule(number: number): ParsedRule {
    return parseRule(this.#linked(number).source);
  }

  match(bytes: Buffer, variables: () => Variables): Hit[] {
    const due = this.#plan.groups.filter(({ preconditions }) => anyPasses(preconditions, bytes));
    const found = this.#candidates.find(bytes);
    if (due.length + found.length === 0) return [];
    const groups = due.filter((group) => this.#keptGroups.has(group)).map((group) => this.#compiled(group));
    const wanted = new Set([...found, ...due.flatMap((group) => (this.#keptGroups.has(group) ? [] : group.rules))]);
    const candidates = [...wanted].filter((it) => !groups.some(({ numbers }) => numbers.has(it)));
    const compilations = [...this.#compilations.covering(candidates), ...groups.map(({ rules }) => rules)];
    const matches = compilations.flatMap((rules) => rules.scan(bytes, variables()));
    const numbers = [...new Set(matches.map(({ ruleIdentifier }) => numberOfRule(ruleIdentifier)))];
    const spans = this.#locator.locate(numbers, bytes);
    return numbers.sort((one, other) => one - other).map((number) => ({ number, span: spans.get(number) }));
  }

  #linked(number: number): LinkedRule {
    const { rules, firstRule } = this.#plan.sets.findLast((set) => set.firstRule <= number) as SharedSet;
    return renumber(unpack(rules, number - firstRule), (inSet) => firstRule + inSet);
  }

  #compiled(group: Group): CompiledGroup {
    const compiled = this.#keptGroups.get(group) ?? {
      numbers: new Set(group.rules),
      rules: this.#compile(group.rules),
    };
    this.#keptGroups.set(group, compiled);
    return compiled;
  }

  #compile(numbers: readonly number[]): CompiledRules {
    const wanted = new Set(numbers);
    const needed = new Map(numbers.map((number) => [number, this.#linked(number)]));
    for (const links of needed.values()) {
      for (const number of dependenciesOf(links)) if (!needed.has(number)) needed.set(number, this.#linked(number));
    }
    const lines = [renderImports([...needed.values()].flatMap(({ modules }) => modules))];
    let maxMatches = 1;
    for (const [number, links] of [...needed].sort(([one], [other]) => one - other)) {
      const rule = parseRule(links.source);
      if (parseCondition(rule.condition)?.needsEveryMatch ?? true) maxMatches = MAX_MATCHES_PER_PATTERN;
      lines.push((wanted.has(number) ? '' : 'private ') + renderRule(rule, links, number));
    }
    return compile(lines.join('\n'), maxMatches);
  }
}
