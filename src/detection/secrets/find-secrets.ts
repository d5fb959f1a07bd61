import { normalizeString } from '../text/normalize.js';
import { findCandidates, mergeMatches } from './identify-secrets.js';
import { findPossibleSecrets } from './possible-secrets.js';
import { findKeyBodies } from './private-keys.js';
import type { SecretMatch } from './secret-match.js';

/**
 * What must be masked in a text or a piece of one, in order and without overlaps: all that `findCandidates` finds,
 * also where it is escaped or encoded, lines that may belong to a private key whose header is out of sight, and any
 * value that is named as a password or a key.
 */
export function findSecrets(text: string): SecretMatch[] {
  const found: SecretMatch[] = [];
  for (const view of normalizeString(text).views) {
    for (const match of mergeMatches(findCandidates(view.text))) found.push({ ...match, ...view.locate(match) });
  }
  findKeyBodies(text, found);
  findPossibleSecrets(text, found);
  return mergeMatches(found);
}
