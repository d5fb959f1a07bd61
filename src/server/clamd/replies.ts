// The text of replies. Clients read them with loose patterns, so nothing in one may look like another outcome.
import { VERSION } from '../../base/package.js';
import type { Generation } from '../../content/content-catalogue.js';
import { isTypeRefused } from '../../scans/recorder.js';
import type { ScanResult } from '../../scans/result-schema.js';
import { FLOORS, scoreAlone } from '../../scoring/score.js';

/** The release of ClamAV whose protocol this is. */
const PROTOCOL_VERSION = '1.4.0';
const MAX_NAME_CHARS = 100;
const MAX_REASON_CHARS = 200;

// These four are clamd's own, byte for byte: clients compare with them.
export const SIZE_LIMIT = 'INSTREAM size limit exceeded. ERROR';
export const TIMED_OUT = 'COMMAND READ TIMED OUT\n';
export const UNKNOWN_COMMAND = 'UNKNOWN COMMAND';
export const INVALID_IN_SESSION = 'Command invalid inside IDSESSION. ERROR';

const CLEAN = 'stream: OK';

/** Some clients search a whole reply for these words, and would pass a rule named HOOK. */
const withoutOutcomes = (text: string): string =>
  text.replace(/OK|FOUND|ERROR/g, (word) => word.charAt(0) + word.slice(1).toLowerCase());

/** Clients split a reply at its colon, so the reason holds none. */
export function errorReply(subject: string, reason: string): string {
  const oneLine = reason.replace(/[^\x20-\x7e]+/g, ' ').replaceAll(':', ',');
  return `${subject}: ${withoutOutcomes(oneLine.slice(0, MAX_REASON_CHARS))} ERROR`;
}

function foundReply(name: string): string {
  return `stream: ${withoutOutcomes(name.replace(/[^\w.-]+/g, '_').slice(0, MAX_NAME_CHARS))} FOUND`;
}

/** The rule behind the verdict, as far as the profile shows it. Undefined when no finding alone would stop the file. */
function ruleOf({ findings, safetyScore, incomplete }: ScanResult): string | undefined {
  const lead = findings.find(({ rule }) => rule === safetyScore.primaryThreat);
  if (!lead) return safetyScore.suppressedEngines ? 'Hidden' : undefined;
  return incomplete && scoreAlone(lead) >= FLOORS.informational ? undefined : lead.rule;
}

function blockName(result: ScanResult): string {
  if (result.safetyScore.threatLevel === 'Rejected') {
    return `Sallyport.Rejected.${isTypeRefused(result) ? 'FileType' : 'Incomplete'}`;
  }
  const rule = ruleOf(result) ?? 'Hidden';
  // Gateways go easy on names that start with Heuristics or PUA, and a Block must not be taken for one.
  return /^(?!Heuristics|PUA|Hidden$)[a-z\d]/i.test(rule) ? rule : `Sallyport.${rule}`;
}

function reviewName(result: ScanResult): string {
  const rule = ruleOf(result);
  if (rule) return /^(Heuristics|PUA)\./.test(rule) ? rule : `Heuristics.Sallyport.${rule}`;
  // Gateways have a setting of their own for this family of names.
  const isEncrypted = result.incomplete?.every(({ reason }) => /encrypted|password/.test(reason));
  return isEncrypted ? 'Heuristics.Encrypted.Sallyport' : 'Heuristics.Sallyport.Incomplete';
}

export function scanReply(result: ScanResult, onReview: 'found' | 'error' | 'ok'): string {
  if (result.mode === 'monitor') return CLEAN;
  const { threatLevel, recommendedAction } = result.safetyScore;
  const isDetected = threatLevel === 'Malicious' || threatLevel === 'Risky';
  // A fault of ours says nothing about the file: on ERROR a gateway tries again later, and on FOUND it bounces the mail.
  if (threatLevel === 'Error' || (!isDetected && result.incomplete?.some(({ failed }) => failed))) {
    return errorReply('stream', `The scan failed. History has the cause under ${result.scanId}.`);
  }
  if (recommendedAction === 'Allow') return CLEAN;
  if (recommendedAction === 'Block') return foundReply(blockName(result));
  if (onReview === 'error') return errorReply('stream', `Scan ${result.scanId} needs a review.`);
  return onReview === 'ok' ? CLEAN : foundReply(reviewName(result));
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
