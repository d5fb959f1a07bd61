import { matchesOf } from '../text/matches.js';
import { passagesAround } from '../text/view-builder.js';
import { NATIONAL_ID_SCHEMES, type NationalIdScheme } from './national-id-schemes.js';
import type { NumberContext } from './number-context.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';

const SCHEMES = NATIONAL_ID_SCHEMES.map((scheme) => ({
  ...scheme,
  search: new RegExp(String.raw`(?<![\w+]|\d[.-])(?:${scheme.pattern.source})(?!\w|[.-]\d)`, 'g'),
}));

/** Every scheme holds one of these. Only the text around them is searched, so that a long text is read once. */
const ID_CORE = /\d(?:[ .-]?\d){5}|[A-Z]\d{3}/g;
const ID_REACH_CHARS = 24;

/** A number counts when it is written distinctly and passes its check, or when the words around name it. */
function matchId(
  scheme: NationalIdScheme,
  context: NumberContext,
  number: string,
  start: number,
): SecretMatch | undefined {
  const { type, label, distinct, name, isValid } = scheme;
  const end = start + number.length;
  const passes = isValid?.(number.replace(/[ .-]/g, '')) ?? true;
  const isNamed = name.test(context.wordsAround(start, end));
  if (!isNamed && !(passes && distinct?.test(number))) return undefined;
  if (/^[0 .-]+$/.test(number) || context.namesOtherNumber(start, name)) return undefined;
  let confidence: number = isNamed ? CONFIDENCE.shape : CONFIDENCE.context;
  if (!passes) confidence = CONFIDENCE.doubtful;
  return { start, end, type, label, kind: 'national-id', confidence };
}

export function findNationalIds(text: string, context: NumberContext, found: SecretMatch[]): void {
  for (const { start, end } of passagesAround(ID_CORE, text, ID_REACH_CHARS)) {
    const passage = text.slice(start, end);
    for (const scheme of SCHEMES) {
      for (const { 0: number, index } of matchesOf(scheme.search, passage)) {
        const match = matchId(scheme, context, number, start + index);
        if (match) found.push(match);
      }
    }
  }
}
