// The text of replies. Clients read them with loose patterns, so nothing in one may look like another outcome.
import { VERSION } from '../../base/package.js';
import type { Generation } from '../../content/content-catalogue.js';
import type { ScanResult } from '../../scans/result-schema.js';
import { hasFailed, threatNameOf } from '../keyless/threat-name.js';

/** The release of ClamAV whose protocol this is. */
const PROTOCOL_VERSION = '1.4.0';
const MAX_REASON_CHARS = 200;

// These four are clamd's own, byte for byte: clients compare with them.
export const SIZE_LIMIT = 'INSTREAM size limit exceeded. ERROR';
export const TIMED_OUT = 'COMMAND READ TIMED OUT\n';
export const UNKNOWN_COMMAND = 'UNKNOWN COMMAND';
export const INVALID_IN_SESSION = 'Command invalid inside IDSESSION. ERROR';

/** What a reply calls content that came with no name. */
export const STREAM = 'stream';

/** Some clients search a whole reply for these words, and would pass a rule named HOOK. */
const withoutOutcomes = (text: string): string =>
  text.replace(/OK|FOUND|ERROR/g, (word) => word.charAt(0) + word.slice(1).toLowerCase());

/** Clients split a reply at its colon, so the reason holds none. */
export function errorReply(subject: string, reason: string): string {
  const oneLine = reason.replace(/[^\x20-\x7e]+/g, ' ').replaceAll(':', ',');
  return `${subject}: ${withoutOutcomes(oneLine.slice(0, MAX_REASON_CHARS))} ERROR`;
}

export const cleanReply = (subject: string): string => `${subject}: OK`;

export function scanReply(result: ScanResult, onReview: 'found' | 'error' | 'ok', subject = STREAM): string {
  if (result.mode === 'monitor') return cleanReply(subject);
  // A fault of ours says nothing about the file: on ERROR a gateway tries again later, and on FOUND it bounces the mail.
  if (hasFailed(result)) return errorReply(subject, `The scan failed. History has the cause under ${result.scanId}.`);
  const action = result.safetyScore.recommendedAction;
  if (action === 'Allow' || (action === 'Review' && onReview === 'ok')) return cleanReply(subject);
  if (action === 'Review' && onReview === 'error') return errorReply(subject, `Scan ${result.scanId} needs a review.`);
  return `${subject}: ${withoutOutcomes(threatNameOf(result))} FOUND`;
}

/** As C's ctime writes it, in UTC: `Thu Jan  1 00:00:00 1970`. */
function ctimeOf(time: number): string {
  const [weekday, day, month, year, clock] = new Date(time).toUTCString().split(/,? /);
  return `${weekday} ${month} ${String(Number(day)).padStart(2)} ${clock} ${year}`;
}

/** Clients expect `ClamAV release/signature version/signature date`, and monitors watch the date. */
export function versionReply({ generation, sets }: Pick<Generation, 'generation' | 'sets'>): string {
  const importedAt = Math.max(0, ...sets.map((set) => Date.parse(set.importedAt)));
  return `ClamAV ${PROTOCOL_VERSION}-sallyport-${VERSION}/${generation}/${ctimeOf(importedAt)}`;
}
