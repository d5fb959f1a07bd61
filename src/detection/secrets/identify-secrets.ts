import { findCards } from './cards.js';
import { exampleTester } from './example-values.js';
import { withoutHarmless } from './harmless-secrets.js';
import { findIbans } from './ibans.js';
import { findLogins, findTokensInUrls } from './logins.js';
import { findNamedSecrets, findSecretColumns } from './named-secrets.js';
import { findNationalIds } from './national-ids.js';
import { NumberContext } from './number-context.js';
import { findPassphrases } from './passphrases.js';
import { findPrivateKeys } from './private-keys.js';
import type { SecretMatch } from './secret-match.js';
import { markSignedLinks } from './signed-links.js';
import { findVendorTokens } from './vendor-tokens.js';

/** Every card, IBAN and national id holds one of these, and most prose none. */
const LONG_NUMBER = /\d(?:[ .\u00a0-]?\d){8}|[A-Z] ?\d\d ?\d\d ?\d\d|\d{7}|\d{3}[A-Z]|[A-Z]\d{5}|[A-Z]{2}\d\d/;

/** These give way to a shape, even to one whose checksum fails. */
const NAMED_BY_CONTEXT = new Set(['generic-secret', 'password', 'link-token', 'authorization-header']);

/** Of overlapping matches the surer one names the type, and the span covers them all. */
export function mergeMatches(found: SecretMatch[]): SecretMatch[] {
  if (found.length < 2) return found;
  const merged: SecretMatch[] = [];
  for (const match of found.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || match.start >= last.end) {
      merged.push(match);
      continue;
    }
    const surer = match.confidence > last.confidence ? match : last;
    const named = [last, match].find(({ type }) => !NAMED_BY_CONTEXT.has(type));
    const winner = NAMED_BY_CONTEXT.has(surer.type) ? (named ?? surer) : surer;
    merged[merged.length - 1] = { ...winner, start: last.start, end: Math.max(last.end, match.end) };
  }
  return merged;
}

/** All that looks like a secret, in no order. */
export function findCandidates(text: string): SecretMatch[] {
  const found: SecretMatch[] = [];
  findPrivateKeys(text, found);
  findVendorTokens(text, found);
  findLogins(text, found);
  findTokensInUrls(text, found);
  findNamedSecrets(text, found);
  findSecretColumns(text, found);
  findPassphrases(text, found);
  if (LONG_NUMBER.test(text)) {
    const context = new NumberContext(text);
    findCards(text, context, found);
    findIbans(text, found);
    findNationalIds(text, context, found);
  }
  return found;
}

/** The credentials, card numbers, IBANs and national ids in a whole text, in order and without overlaps. */
export function identifySecrets(text: string): SecretMatch[] {
  const found = withoutHarmless(text, findCandidates(text));
  const isExample = found.length > 0 ? exampleTester(text) : undefined;
  return markSignedLinks(text, mergeMatches(isExample ? found.filter((match) => !isExample(match)) : found));
}
