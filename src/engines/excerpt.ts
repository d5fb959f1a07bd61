import { findSecrets } from '../detection/secrets/find-secrets.js';
import type { Quote } from '../plugin/index.js';

export const MAX_EXCERPT_CHARS = 200;
const CONTEXT_CHARS = 30;
/** Secrets are sought this far round an excerpt, so that one which its edge cuts is still known for a secret. */
const SEARCH_MARGIN_CHARS = 2048;
/** A shorter piece of a secret is more likely a coincidence. */
const MIN_CUT_SECRET_CHARS = 3;
const MASK = '[redacted]';

/** Cuts `text` to `maxChars`, without leaving half a surrogate pair at either end. */
export function clip(text: string, maxChars: number): string {
  const cut = text.length > maxChars ? `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
  return cut.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
}

function maskedSlice(text: string, start: number, end: number): string {
  const offset = Math.max(0, start - SEARCH_MARGIN_CHARS);
  let masked = '';
  let position = start;
  for (const secret of findSecrets(text.slice(offset, end + SEARCH_MARGIN_CHARS))) {
    const secretStart = secret.start + offset;
    const secretEnd = secret.end + offset;
    if (secretStart >= end) break;
    if (secretEnd <= position) continue;
    masked += text.slice(position, Math.max(position, secretStart)) + MASK;
    position = secretEnd;
  }
  return masked + text.slice(position, Math.max(position, end));
}

/** The start of `text`, with its secrets masked. */
export function masked(text: string, maxChars = MAX_EXCERPT_CHARS): string {
  return clip(maskedSlice(text, 0, Math.min(text.length, maxChars + 1)), maxChars);
}

/** The edge of an excerpt may cut a secret in two. */
function withoutCutSecret(excerpt: string, secret: string): string {
  const ellipsis = excerpt.endsWith('…') ? '…' : '';
  let rest = excerpt.slice(0, excerpt.length - ellipsis.length);
  for (let length = Math.min(secret.length - 1, rest.length); length >= MIN_CUT_SECRET_CHARS; length--) {
    if (rest.endsWith(secret.slice(0, length))) rest = rest.slice(0, -length) + MASK;
    if (rest.startsWith(secret.slice(-length))) rest = MASK + rest.slice(length);
  }
  return rest + ellipsis;
}

export function withoutSecrets(excerpt: string, secrets: Iterable<string>): string {
  let rest = excerpt;
  for (const secret of secrets) rest = withoutCutSecret(rest.replaceAll(secret, MASK), secret);
  return clip(rest, MAX_EXCERPT_CHARS);
}

/** The only way in which scanned text gets into a result. */
export function excerptOf(quote: Quote | string): string {
  if (typeof quote === 'string') return masked(quote);
  const spare = Math.max(0, MAX_EXCERPT_CHARS - (quote.end - quote.start));
  const margin = Math.min(CONTEXT_CHARS, spare >> 1);
  const start = Math.max(0, quote.start - margin);
  const end = Math.min(quote.text.length, quote.end + margin, start + MAX_EXCERPT_CHARS + 1);
  return clip(maskedSlice(quote.text, start, end), MAX_EXCERPT_CHARS);
}
