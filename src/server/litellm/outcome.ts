// What a scan's result means to a gateway, which can pass, redact or block, and has nobody to ask for a review.
import type { ResultFinding, ScanResult } from '../../scans/result-schema.js';
import { FLOORS, scoreAlone } from '../../scoring/score.js';

export interface SensitiveSpan {
  /** Absent for a value in nested content. */
  readonly span?: readonly [number, number];
  /** The text may not pass with this value in it. */
  readonly mustGo: boolean;
}

/** It holds none of the content, so it can be remembered. */
export interface Outcome {
  /** Why the part may not pass as it is. */
  readonly cause?: string;
  /** Whether redaction would remove the cause. */
  readonly isRedactable: boolean;
  readonly sensitive: readonly SensitiveSpan[];
}

const stops = (finding: ResultFinding): boolean => scoreAlone(finding) < FLOORS.informational;

/** The engine `answers` shares the category, and no placeholder mends a leaked prompt. */
const isValue = ({ engine, category }: ResultFinding): boolean => category === 'sensitive-data' && engine !== 'answers';

/** Names the rule and no more: a summary or a path can hold the name of a tool or a file. */
function causeOf({ scanId, safetyScore: { threatLevel, primaryThreat }, incomplete, error }: ScanResult): string {
  const problem = (incomplete?.[0]?.reason ?? error)?.replace(/\.$/, '');
  return `${threatLevel}: ${primaryThreat}${problem ? ` (${problem})` : ''}. History has it as scan ${scanId}.`;
}

export function outcomeOf(result: ScanResult): Outcome {
  if (result.mode === 'monitor') return { isRedactable: false, sensitive: [] };
  const { findings, incomplete, safetyScore } = result;
  const { recommendedAction, suppressedEngines } = safetyScore;
  const stopping = findings.filter(stops);
  const isAllKnown = recommendedAction === 'Review' && !incomplete && !suppressedEngines;
  return {
    cause: recommendedAction === 'Allow' ? undefined : causeOf(result),
    isRedactable: isAllKnown && stopping.length > 0 && stopping.every(isValue),
    sensitive: findings
      .filter((finding) => isValue(finding) && finding.severity !== 'info')
      .map((finding) => {
        const { path, start, end } = finding;
        const isPlaced = path === '' && start !== undefined && end !== undefined;
        return { span: isPlaced ? [start, end] : undefined, mustGo: stops(finding) };
      }),
  };
}
