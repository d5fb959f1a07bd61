import { LRUCache } from 'lru-cache';
import type { CompiledRules } from '../yara-x.js';

/** Each rule run alone is a pass over the bytes; beyond this many, they are compiled together. */
const MAX_SEPARATE_RULES = 6;
const MAX_CACHED_COMPILATIONS = 256;
/** The batch starts afresh at this size, which bounds the time that compiling it again can take. */
export const MAX_BATCH_RULES = 500;

/** Compiles rules when they are first needed, and keeps them. */
export class Compilations {
  readonly #compile: (numbers: readonly number[]) => CompiledRules;
  readonly #separate = new LRUCache<number, CompiledRules>({ max: MAX_CACHED_COMPILATIONS });
  #batch: { readonly numbers: ReadonlySet<number>; readonly rules: CompiledRules } | undefined;

  constructor(compile: (numbers: readonly number[]) => CompiledRules) {
    this.#compile = compile;
  }

  /** Broad rules are wanted in ever new combinations, so they collect in one batch that soon covers them all. */
  covering(wanted: readonly number[]): CompiledRules[] {
    if (wanted.length <= MAX_SEPARATE_RULES) return wanted.map((number) => this.#alone(number));
    const batch = this.#batch;
    const others = wanted.filter((number) => !batch?.numbers.has(number));
    if (batch && others.length <= MAX_SEPARATE_RULES) return [batch.rules, ...others.map((it) => this.#alone(it))];
    const grown = [...(batch?.numbers ?? []), ...others];
    const numbers = grown.length > MAX_BATCH_RULES ? wanted : grown;
    this.#batch = { numbers: new Set(numbers), rules: this.#compile(numbers) };
    return [this.#batch.rules];
  }

  #alone(number: number): CompiledRules {
    const compiled = this.#separate.get(number) ?? this.#compile([number]);
    this.#separate.set(number, compiled);
    return compiled;
  }
}
