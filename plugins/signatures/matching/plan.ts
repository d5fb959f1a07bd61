// Decides once a host how each rule is run. The plan is plain data, which every thread receives.
import { dependenciesOf, type LinkedRule, renumber } from '../source/linked-rule.js';
import { parseRule } from '../source/rule.js';
import { buildGate, type Gate, passes, patternsOf } from './gate.js';

export interface Plan {
  readonly rules: readonly LinkedRule[];
  /** Rules that can match without any of their patterns. They run together. */
  readonly ungated: readonly number[];
  /** What those rules ask of a file's size and first bytes, without repeats. Most ask for a Windows program. */
  readonly preconditions: readonly Gate[];
  /** By rule number. */
  readonly gates: ReadonlyMap<number, Gate>;
  /** What the gates ask about: the rule, the pattern's number in it, and its definition. */
  readonly patterns: readonly (readonly [number, number, string])[];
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
  const preconditions = new Map<string, Gate>();
  const gates = new Map<number, Gate>();
  const patterns: [number, number, string][] = [];
  for (const [number, { source }] of rules.entries()) {
    const rule = parseRule(source);
    // A global rule is a precondition, such as a size limit, and no detection.
    if (rule.isPrivate || (rule.isGlobal && needed.has(number))) continue;
    const gate = buildGate(rule);
    if (passes(gate, new Set())) {
      ungated.push(number);
      preconditions.set(JSON.stringify(gate), gate);
      continue;
    }
    gates.set(number, gate);
    for (const used of new Set(patternsOf(gate))) patterns.push([number, used, rule.patterns[used]?.definition ?? '']);
  }
  return { rules, ungated, preconditions: [...preconditions.values()], gates, patterns };
}
