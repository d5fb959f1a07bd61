import { findSecrets } from '../detection/secrets/find-secrets.js';
import { valueViews } from '../detection/secrets/value-views.js';
import { normalizeString } from '../detection/text/normalize.js';
import type { Quote, Span } from '../plugin/index.js';
import type { ValueFinder } from './redaction/value-finder.js';

export const MAX_EXCERPT_CHARS = 200;
const CONTEXT_CHARS = 30;
/** Secrets are sought this far round an excerpt, so that one which its edge cuts is still known for a secret. */
const SEARCH_MARGIN_CHARS = 2048;
/** So much is kept round it until the scan ends, to know a cut value that is found later. */
const KEPT_MARGIN_CHARS = 512;
const MASK = '[redacted]';

/** Cuts `text` to `maxChars`, without leaving half a surrogate pair at either end. */
export function clip(text: string, maxChars: number): string {
  const cut = text.length > maxChars ? `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
  return cut.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
}

/** A range of scanned text. It is the only way in which such text gets into a result. */
export class Excerpt {
  /** The secrets in it that their shape or name shows. */
  readonly secrets: string[] = [];
  readonly #text: string;
  readonly #shown: Span;
  readonly #masks: Span[] = [];

  constructor(text: string, start: number, end: number) {
    const kept = Math.max(0, start - KEPT_MARGIN_CHARS);
    // Copies, since a slice would keep the whole text in memory.
    this.#text = structuredClone(text.slice(kept, end + KEPT_MARGIN_CHARS));
    this.#shown = { start: start - kept, end: end - kept };
    const offset = Math.max(0, start - SEARCH_MARGIN_CHARS);
    const searched = text.slice(offset, end + SEARCH_MARGIN_CHARS);
    for (const secret of findSecrets(searched)) {
      if (secret.start + offset >= end || secret.end + offset <= start) continue;
      this.#masks.push({ start: secret.start + offset - kept, end: secret.end + offset - kept });
      this.secrets.push(structuredClone(searched.slice(secret.start, secret.end)));
    }
  }

  /** With its own secrets masked, and the values that are `known` from the rest of the scan. */
  toText(known?: ValueFinder, maxChars = MAX_EXCERPT_CHARS): string {
    const elsewhere = known
      ? [...known.findIn(valueViews(normalizeString(this.#text)))].flatMap(({ spans }) => spans)
      : [];
    let text = '';
    let position = this.#shown.start;
    for (const { start, end } of [...this.#masks, ...elsewhere].sort((a, b) => a.start - b.start)) {
      if (start >= this.#shown.end) break;
      if (end <= position) continue;
      if (start >= position || text === '') text += this.#text.slice(position, Math.max(position, start)) + MASK;
      position = end;
    }
    return clip(text + this.#text.slice(position, Math.max(position, this.#shown.end)), maxChars);
  }
}

const startOf = (text: string, maxChars: number): Excerpt => new Excerpt(text, 0, Math.min(text.length, maxChars + 1));

/** The start of `text`, with its secrets masked. */
export const masked = (text: string, maxChars = MAX_EXCERPT_CHARS): string =>
  startOf(text, maxChars).toText(undefined, maxChars);

export function excerptOf(quote: Quote | string): Excerpt {
  if (typeof quote === 'string') return startOf(quote, MAX_EXCERPT_CHARS);
  const spare = Math.max(0, MAX_EXCERPT_CHARS - (quote.end - quote.start));
  const margin = Math.min(CONTEXT_CHARS, spare >> 1);
  const start = Math.max(0, quote.start - margin);
  return new Excerpt(quote.text, start, Math.min(quote.text.length, quote.end + margin, start + MAX_EXCERPT_CHARS + 1));
}
