import { LiteralMatcher } from '../binary/literal-matcher.js';
import { MAX_PREFIX_CHARACTERS, prefixesOf } from './pattern-prefixes.js';

/** Places are put in order a piece at a time, so that memory stays bounded. */
const PIECE_CHARACTERS = 32 * 1024 - MAX_PREFIX_CHARACTERS;

/**
 * Finds where any of many regular expressions may match, in one pass for the literals that they begin with. Most are
 * then never run, nor even compiled.
 */
export class PatternSet {
  /** The patterns that begin with no literal, and so may match anywhere. */
  readonly unfiltered: readonly RegExp[];
  readonly #patterns: readonly RegExp[];
  readonly #prefixes: readonly { readonly prefix: string; readonly index: number }[];
  readonly #matcher: LiteralMatcher;

  constructor(patterns: readonly RegExp[]) {
    const lists = patterns.map(prefixesOf);
    this.unfiltered = patterns.filter((_, index) => !lists[index]);
    this.#patterns = patterns;
    this.#prefixes = lists.flatMap((list = [], index) => list.map((prefix) => ({ prefix, index })));
    this.#matcher = new LiteralMatcher(this.#prefixes.map(({ prefix }) => prefix));
  }

  /** The patterns that may match. The others do not. */
  candidatesIn(text: string): Set<RegExp> {
    const candidates = new Set(this.unfiltered);
    this.#matcher.scan(text, (literal) => {
      candidates.add(this.#patterns[this.#prefixes[literal]?.index as number] as RegExp);
    });
    return candidates;
  }

  /** Calls `visit` where a match of a filtered pattern may begin: by offset, and then by the pattern's index. */
  eachStart(text: string, visit: (index: number, start: number) => void): void {
    const count = this.#patterns.length;
    for (let from = 0; from < text.length; from += PIECE_CHARACTERS) {
      const places: number[] = [];
      this.#matcher.scan(text.slice(from, from + PIECE_CHARACTERS + MAX_PREFIX_CHARACTERS), (literal, end) => {
        const { prefix, index } = this.#prefixes[literal] as { prefix: string; index: number };
        if (end - prefix.length < PIECE_CHARACTERS) places.push((end - prefix.length) * count + index);
      });
      if (places.length === 0) continue;
      for (const place of new Uint32Array(places).sort()) visit(place % count, from + Math.floor(place / count));
    }
  }
}
