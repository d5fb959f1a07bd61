import type { ReportedFinding } from '../base/scan-report.js';
import type { Basis } from '../plugin/index.js';
import type { Coverage } from './coverage.js';
import { countIndependent } from './score.js';

export const CONFIDENCES = ['High', 'Medium', 'Low'] as const;

export interface Confidence {
  readonly confidence: (typeof CONFIDENCES)[number];
  readonly confidenceScore: number;
  readonly confidenceReason: string;
}

const BY_BASIS: Readonly<Record<Basis, readonly [number, string]>> = {
  definite: [0.98, 'The verdict rests on a definite match'],
  heuristic: [0.7, 'The verdict rests on a heuristic'],
  model: [0.6, "The verdict rests on a model's opinion"],
};

const BY_COVERAGE: Readonly<Record<Coverage, readonly [number, string]>> = {
  full: [0.95, 'Every kind of analysis ran and found no threat.'],
  partial: [0.8, 'The engines that apply found no threat; detection varies for this kind of content.'],
  minimal: [0.5, 'Only rules and threat feeds apply to this format.'],
};

export const roundFraction = (value: number): number => Math.round(value * 100) / 100;

export function confidenceAt(value: number, confidenceReason: string): Confidence {
  const confidenceScore = roundFraction(value);
  const confidence = confidenceScore >= 0.85 ? 'High' : confidenceScore >= 0.6 ? 'Medium' : 'Low';
  return { confidence, confidenceScore, confidenceReason };
}

export const confidenceOfFinding = (finding: ReportedFinding): number =>
  roundFraction(finding.confidence ?? BY_BASIS[finding.basis][0]);

/** `lead` is the finding that set the score. Each further independent engine halves the remaining doubt. */
export function confidenceInDetection(lead: ReportedFinding, findings: readonly ReportedFinding[]): Confidence {
  const engines = countIndependent(findings);
  const doubt = (1 - confidenceOfFinding(lead)) / 2 ** (engines - 1);
  const agreement = engines > 1 ? `, and ${engines} independent engines fired` : '';
  return confidenceAt(Math.min(0.99, 1 - doubt), `${BY_BASIS[lead.basis][1]}${agreement}.`);
}

export function confidenceInAbsence(coverage: Coverage, isIncomplete: boolean): Confidence {
  if (isIncomplete) return confidenceAt(0.3, 'Part of the content could not be examined.');
  return confidenceAt(...BY_COVERAGE[coverage]);
}
