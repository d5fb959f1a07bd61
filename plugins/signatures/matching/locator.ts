import type { Span } from 'sallyport/plugin';
import type { ParsedRule } from '../source/rule.js';
import { compile } from '../yara-x.js';
import { Compilations } from './compilations.js';
import { ALWAYS, NEVER, substitute, testsOf } from './prefilter.js';
import { buildPrefilter } from './prefilter-builder.js';

/** Compiling slows with the square of a rule's patterns. */
const PATTERNS_PER_RULE = 1000;

/** The patterns that the condition needs, or all if it can hold without any. */
function decidingPatterns(rule: ParsedRule): string[] {
  const all = rule.patterns.map(({ definition }) => definition);
  const prefilter = buildPrefilter(rule);
  if (substitute(prefilter, ({ kind }) => (kind === 'pattern' ? NEVER : ALWAYS)) !== NEVER) return all;
  const needed = new Set(testsOf(prefilter).map((test) => test.kind === 'pattern' && test.definition));
  return all.filter((definition) => needed.has(definition));
}

/** Rules that report the first occurrence of each pattern, with no condition to compile or run. */
function searchFor(rule: ParsedRule, number: number): string[] {
  const definitions = decidingPatterns(rule);
  const rules: string[] = [];
  for (let first = 0; first < definitions.length; first += PATTERNS_PER_RULE) {
    // A pattern whose name starts with an underscore is searched for although the condition does not name it.
    const patterns = definitions.slice(first, first + PATTERNS_PER_RULE).map((it, place) => `$_${place} = ${it}`);
    rules.push(`rule in_${number}_${first} { strings:\n${patterns.join('\n')}\ncondition: $_0 or not $_0 }`);
  }
  return rules;
}

/** Finds where the rules that matched did so. */
export class Locator {
  readonly #searches: Compilations;

  constructor(ruleOf: (number: number) => ParsedRule) {
    this.#searches = new Compilations((numbers) =>
      compile(numbers.flatMap((number) => searchFor(ruleOf(number), number)).join('\n'), 1),
    );
  }

  /** By rule number, the earliest occurrence of one of its patterns. */
  locate(numbers: readonly number[], bytes: Buffer): Map<number, Span> {
    const spans = new Map<number, Span>();
    for (const { ruleIdentifier, matches } of this.#searches.covering(numbers).flatMap((rules) => rules.scan(bytes))) {
      const number = Number(ruleIdentifier.split('_')[1]);
      for (const { offset, length } of matches) {
        if (offset < (spans.get(number)?.start ?? Infinity)) spans.set(number, { start: offset, end: offset + length });
      }
    }
    return spans;
  }
}
