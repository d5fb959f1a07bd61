import { locateParts } from '../../detection/secrets/value-views.js';
import type { TextRange, TextView } from '../../detection/text/normalize.js';
import { StringFinder } from '../../detection/text/string-finder.js';

/** A shorter value counts only as a whole word. */
const MIN_CHARS_INSIDE_WORD = 12;
const WORD_CHARACTER = /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d]/u;
const DIGIT = /\d/;
/** As in a date, a time or a decimal. */
const JOINED_DIGITS = /^\d[-./:]\d/;

export interface Occurrence {
  /** Which of the values it is. */
  readonly index: number;
  readonly spans: readonly TextRange[];
}

function standsApart(text: string, { start, end }: TextRange): boolean {
  const isShort = end - start < MIN_CHARS_INSIDE_WORD;
  const isInNumber = (at: number): boolean => at >= 0 && JOINED_DIGITS.test(text.slice(at, at + 3));
  if (isShort && /^\d+$/.test(text.slice(start, end)) && (isInNumber(start - 2) || isInNumber(end - 1))) return false;
  const glue = isShort ? WORD_CHARACTER : DIGIT;
  const isGlued = (at: number): boolean => glue.test(text.charAt(at - 1)) && glue.test(text.charAt(at));
  return !isGlued(start) && !isGlued(end);
}

/** Finds values that are known to be sensitive, also where nothing around them says so, and however they are encoded. */
export class ValueFinder {
  readonly #finder: StringFinder;

  constructor(values: readonly string[]) {
    this.#finder = new StringFinder(values);
  }

  *findIn(views: readonly TextView[]): Generator<Occurrence> {
    for (const view of views) {
      for (const match of this.#finder.findIn(view.text)) {
        if (standsApart(view.text, match)) yield { index: match.index, spans: locateParts(view, match) };
      }
    }
  }
}
