// The one name by which a gateway is told why a file is stopped, in the families of names that ClamAV uses.
import { isTypeRefused } from '../../scans/recorder.js';
import type { ScanResult } from '../../scans/result-schema.js';
import { FLOORS, scoreAlone } from '../../scoring/score.js';

const MAX_NAME_CHARS = 100;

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

/** For a Block or a Review. It has only letters, digits, dots, hyphens and underscores. */
export function threatNameOf(result: ScanResult): string {
  const name = result.safetyScore.recommendedAction === 'Block' ? blockName(result) : reviewName(result);
  return name.replace(/[^\w.-]+/g, '_').slice(0, MAX_NAME_CHARS);
}

/** Whether the scan or one of its engines broke, and no other engine found enough to block. */
export function hasFailed({ safetyScore: { threatLevel }, incomplete }: ScanResult): boolean {
  if (threatLevel === 'Malicious' || threatLevel === 'Risky') return false;
  return threatLevel === 'Error' || (incomplete?.some(({ failed }) => failed) ?? false);
}
