import { matchesOf } from '../text/matches.js';
import { NATIONAL_ID_SCHEMES } from './national-id-schemes.js';
import type { NumberContext } from './number-context.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';

const SCHEMES = NATIONAL_ID_SCHEMES.map((scheme) => ({
  ...scheme,
  search: new RegExp(String.raw`(?<![\w+]|\d[.-])(?:${scheme.pattern.source})(?!\w|[.-]\d)`, 'g'),
}));

/** A number counts when it is written distinctly and passes its check, or when the words around name it. */
export function findNationalIds(text: string, context: NumberContext, found: SecretMatch[]): void {
  for (const { type, label, search, distinct, name, isValid } of SCHEMES) {
    if (!distinct && !name.test(text)) continue;
    for (const { 0: number, index: start } of matchesOf(search, text)) {
      const end = start + number.length;
      const passes = isValid?.(number.replace(/[ .-]/g, '')) ?? true;
      const isNamed = name.test(context.wordsAround(start, end));
      if (!isNamed && !(passes && distinct?.test(number))) continue;
      if (/^[0 .-]+$/.test(number) || context.namesOtherNumber(start, name)) continue;
      let confidence: number = isNamed ? CONFIDENCE.shape : CONFIDENCE.context;
      if (!passes) confidence = CONFIDENCE.doubtful;
      found.push({ start, end, type, label, kind: 'national-id', confidence });
    }
  }
}
