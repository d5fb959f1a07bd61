import type { Span } from 'sallyport/plugin';
import { type CompiledRules, compile } from '../yara-x.js';

/** Compiling slows with the square of a rule's patterns, and each rule adds a little to every scan. */
const PATTERNS_PER_RULE = 1000;

/** Finds the first occurrence of each of many patterns in one pass, with no condition to compile or run. */
export class PatternSearch {
  readonly #rules: CompiledRules;

  constructor(definitions: readonly string[]) {
    const rules: string[] = [];
    for (let first = 0; first < definitions.length; first += PATTERNS_PER_RULE) {
      // A pattern whose name starts with an underscore is searched for although the condition does not name it.
      const patterns = definitions
        .slice(first, first + PATTERNS_PER_RULE)
        .map((definition, place) => `$_${first + place} = ${definition}`);
      rules.push(`rule from_${first} { strings:\n${patterns.join('\n')}\ncondition: $_${first} or not $_${first} }`);
    }
    this.#rules = compile(rules.join('\n'), 1);
  }

  /** Keyed by the pattern's position among the definitions. */
  find(bytes: Buffer): Map<number, Span> {
    const found = new Map<number, Span>();
    for (const { matches } of this.#rules.scan(bytes)) {
      for (const { identifier, offset, length } of matches) {
        found.set(Number(identifier.slice('$_'.length)), { start: offset, end: offset + length });
      }
    }
    return found;
  }
}
