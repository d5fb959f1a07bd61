// A profile in monitor mode lets everything through, and records what it would have done.
import type { Action } from '../scoring/verdict.js';
import type { ScanResult } from './result-schema.js';

export const MODES = ['enforce', 'monitor'] as const;
export type Mode = (typeof MODES)[number];

/** Only the action changes: the level, the score and the findings still say what was found. */
export function monitored(result: ScanResult): ScanResult {
  const { safetyScore } = result;
  return {
    ...result,
    mode: 'monitor',
    safetyScore: { ...safetyScore, recommendedAction: 'Allow', actionIfEnforced: safetyScore.recommendedAction },
  };
}

/** Whether only monitor mode let the content through. */
export function wouldStop({ actionIfEnforced }: { readonly actionIfEnforced?: Action | null }): boolean {
  return (actionIfEnforced ?? 'Allow') !== 'Allow';
}

/** Why a file is stopped, or would be if its profile enforced. */
export function reasonToStop({ mode, error, incomplete, safetyScore }: ScanResult): string | null {
  const { recommendedAction, threatLevel, threatSummary, coverageNote } = safetyScore;
  if (recommendedAction === 'Allow' && !wouldStop(safetyScore)) return null;
  return [mode && 'Monitor mode let it through.', `${threatLevel}:`, error ?? threatSummary, incomplete && coverageNote]
    .filter(Boolean)
    .join(' ');
}
