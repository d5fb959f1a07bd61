import type { NormalizedText, TextRange, TextView } from 'sallyport/formats';
import { findWeakSecrets, identifySecrets, type SecretMatch, valueViews } from '#detection';
import { type ContactMatch, findContactDetails } from './contact-details.js';
import type { TaggedMatch, Tagger } from './tagger.js';

export type SensitiveMatch = SecretMatch | ContactMatch | TaggedMatch;

/** One sensitive value. */
export interface SensitiveValue {
  readonly text: string;
  readonly match: SensitiveMatch;
  /** The view in which `match` lies. */
  readonly view: TextView;
  /** Its place in the original text. */
  readonly span: TextRange;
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

const valuesOf = (view: TextView, matches: readonly SensitiveMatch[]): SensitiveValue[] =>
  matches.map((match) => ({ text: view.text.slice(match.start, match.end), match, view, span: view.locate(match) }));

/** Every sensitive value in any view of a text, each once. */
export function findSensitiveValues(normalized: NormalizedText): SensitiveValue[] {
  const values: SensitiveValue[] = [];
  const takenStarts = new Set<number>();
  const takenEnds = new Set<number>();
  for (const view of valueViews(normalized)) {
    const fresh = valuesOf(view, matchesIn(view.text)).filter(
      ({ span }) => !takenStarts.has(span.start) && !takenEnds.has(span.end),
    );
    for (const value of fresh) {
      values.push(value);
      // All values in one encoded run share its place, so only exact places are compared.
      if (view.kind === 'decoded' && value.span.end - value.span.start > 2 * value.text.length) continue;
      takenStarts.add(value.span.start);
      takenEnds.add(value.span.end);
    }
  }
  return values;
}

/** Values that are redacted, and not reported. */
export const findWeakValues = (normalized: NormalizedText): SensitiveValue[] =>
  valueViews(normalized).flatMap((view) => valuesOf(view, findWeakSecrets(view.text)));

/** The names and addresses in a text, but for those that are part of a `known` value, such as an email address. */
export async function findTaggedValues(
  normalized: NormalizedText,
  known: readonly SensitiveValue[],
  tagger: Tagger,
  shouldStop: () => boolean,
): Promise<SensitiveValue[]> {
  const isKnown = new Uint8Array(normalized.views[0]?.text.length ?? 0);
  for (const { span } of known)
    if (!isKnown[span.start] || !isKnown[span.end - 1]) isKnown.fill(1, span.start, span.end);
  // The model is slow, so it is spared the views that say the same again.
  const isNew = (view: TextView): boolean =>
    view === normalized.plain || !['original', 'respelled'].includes(view.kind);
  const found: SensitiveValue[][] = [];
  for (const view of valueViews(normalized).filter(isNew)) {
    const values = valuesOf(view, await tagger.find(view.text, shouldStop));
    found.push(values.filter(({ span }) => !isKnown[span.start] || !isKnown[span.end - 1]));
  }
  return found.flat();
}

/** What the spellings of a value have in common. Only a credential has just one. */
export function canonicalOf({ text, match }: SensitiveValue): string {
  if (match.kind === 'credential') return text;
  return match.type === 'email' ? text.toLowerCase() : text.toLowerCase().replace(/[\s(),.-]+/g, '');
}
