import { type Found, LiteralFinder } from './literal-index.js';
import { unpacker } from './packed-json.js';
import type { Plan } from './plan.js';
import { anyPasses, type Clause, type Prefilter, passes } from './prefilter.js';

interface RuleSet {
  readonly firstRule: number;
  prefilterOf(rule: number): Prefilter;
  triggeredBy(clause: number): readonly number[];
}

/** Finds the rules that a literal triggers, and whose prefilters then pass. */
export class CandidateFinder {
  readonly #literals: LiteralFinder;
  readonly #sets: readonly RuleSet[];
  readonly #shortPreconditions: readonly Prefilter[];

  constructor({ index, sets, shortPreconditions }: Plan) {
    const runs = sets.map(({ literals }) => literals);
    this.#literals = new LiteralFinder(index, runs);
    this.#sets = sets.map(({ firstRule, prefilters, triggered }) => ({
      firstRule,
      prefilterOf: unpacker(prefilters),
      triggeredBy: unpacker(triggered),
    }));
    this.#shortPreconditions = shortPreconditions;
  }

  find(bytes: Buffer): number[] {
    const found: Found = new Map();
    this.#literals.find('long', bytes, found);
    if (!anyPasses(this.#shortPreconditions, bytes)) {
      if (found.size === 0) return [];
      const possible = this.#passing(found, bytes, true);
      if (possible.length === 0 || possible.length === this.#passing(found, bytes, false).length) return possible;
    }
    this.#literals.find('short', bytes, found);
    return this.#passing(found, bytes, false);
  }

  #passing(found: Found, bytes: Buffer, assumesShort: boolean): number[] {
    const passing: number[] = [];
    for (const [set, clauses] of found) {
      const { firstRule, prefilterOf, triggeredBy } = this.#sets[set] as RuleSet;
      const occurs = ({ number, isShort }: Clause): boolean => (isShort && assumesShort) || clauses.has(number);
      const rules = new Set<number>();
      for (const clause of clauses) for (const rule of triggeredBy(clause)) rules.add(rule);
      for (const rule of rules) if (passes(prefilterOf(rule), bytes, occurs)) passing.push(firstRule + rule);
    }
    return passing;
  }
}
