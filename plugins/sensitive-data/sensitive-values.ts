import type { NormalizedText, TextRange, TextStep, TextView } from 'sallyport/formats';
import { identifySecrets, type SecretMatch } from '#detection';
import { type ContactMatch, findContactDetails } from './contact-details.js';

export type SensitiveMatch = SecretMatch | ContactMatch;

/** One sensitive value. */
export interface SensitiveValue {
  readonly match: SensitiveMatch;
  /** The view in which `match` lies. */
  readonly view: TextView;
  /** Its place in the original text. */
  readonly span: TextRange;
}

/** Views that only repeat part of their parent. */
const REPEATS: readonly (TextStep | undefined)[] = ['html-comment', 'hidden-element'];
/** Respellings that leave keys and digits as they were. */
const FAITHFUL: readonly (TextStep | undefined)[] = ['spaced-letters', 'markup-removed'];

function isWorthReading({ kind, via }: TextView): boolean {
  return kind === 'respelled' ? FAITHFUL.includes(via.at(-1)) : !REPEATS.includes(via.at(-1));
}

/** A contact detail inside a secret, such as a card's digits, is part of the secret. */
function matchesIn(text: string): SensitiveMatch[] {
  const secrets = identifySecrets(text);
  let next = 0;
  const contacts = findContactDetails(text).filter(({ start, end }) => {
    while ((secrets[next]?.end ?? Infinity) <= start) next++;
    return (secrets[next]?.start ?? Infinity) >= end;
  });
  return [...secrets, ...contacts];
}

/** Every sensitive value in any view of a text, each once. */
export function findSensitiveValues({ views }: NormalizedText): SensitiveValue[] {
  const values: SensitiveValue[] = [];
  const takenStarts = new Set<number>();
  const takenEnds = new Set<number>();
  for (const view of views) {
    if (!isWorthReading(view)) continue;
    const fresh = matchesIn(view.text)
      .map((match) => ({ match, view, span: view.locate(match) }))
      .filter(({ span }) => !takenStarts.has(span.start) && !takenEnds.has(span.end));
    for (const value of fresh) {
      values.push(value);
      // All values in one encoded run share its place, so only exact places are compared.
      if (value.span.end - value.span.start > 2 * (value.match.end - value.match.start)) continue;
      takenStarts.add(value.span.start);
      takenEnds.add(value.span.end);
    }
  }
  return values;
}
