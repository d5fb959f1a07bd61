import { LiteralMatcher } from '#formats';
import type { Program } from './program.js';
import type { Capability, Need } from './rule.js';

const LINE_FEED = 0x0a;
const CHARSET_SUFFIXES: readonly number[] = [0x41, 0x57];

export interface Match {
  readonly capability: Capability;
  /** The rule's own terms that the program showed. */
  readonly terms: readonly string[];
}

/** Whether the text between the offsets is a string of its own, but for a final `A` or `W`. */
function standsAlone(strings: Buffer, start: number, end: number): boolean {
  const last = CHARSET_SUFFIXES.includes(strings[end] as number) ? end + 1 : end;
  return strings[last] === LINE_FEED && (start === 0 || strings[start - 1] === LINE_FEED);
}

/** Applies a table of capabilities with one pass over a program's strings. */
export class CapabilityFinder {
  readonly #capabilities: readonly Capability[];
  readonly #strings: readonly string[];
  /** Windows functions, which a program can also look up by name while it runs. */
  readonly #functions: readonly string[];
  readonly #matcher: LiteralMatcher;

  constructor(capabilities: readonly Capability[]) {
    const needs = capabilities.flatMap((capability) => capability.needs);
    this.#capabilities = capabilities;
    this.#strings = [...new Set(needs.flatMap(({ strings = [] }) => strings))];
    this.#functions = [...new Set(needs.flatMap(({ calls = [] }) => calls))].filter((name) =>
      /^[A-Z][A-Za-z\d]+$/.test(name),
    );
    this.#matcher = new LiteralMatcher([...this.#strings, ...this.#functions]);
  }

  find(program: Program): Match[] {
    const strings = new Set<string>();
    const named = new Set<string>();
    for (const table of program.strings) {
      this.#matcher.scan(table, (literal, end) => {
        const name = this.#functions[literal - this.#strings.length];
        if (name === undefined) strings.add(this.#strings[literal] as string);
        else if (standsAlone(table, end - name.length, end)) named.add(name);
      });
    }
    const calls = (name: string): boolean => program.imports.has(name) || (named.has(name) && !program.provides(name));
    const says = (text: string): boolean => strings.has(text);
    const termsShown = (need: Need): string[] => [
      ...(need.calls?.filter(calls) ?? []),
      ...(need.strings?.filter(says) ?? []),
    ];
    const isMet = (need: Need): boolean =>
      (need.calls?.some(calls) || (strings.size > 0 && need.strings?.some(says))) === true &&
      termsShown(need).length >= (need.atLeast ?? 1);
    return this.#capabilities
      .filter(({ needs }) => needs.every(isMet))
      .map((capability) => ({ capability, terms: [...new Set(capability.needs.flatMap(termsShown))] }));
  }
}
