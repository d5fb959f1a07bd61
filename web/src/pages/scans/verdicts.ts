import type { ScanResult, ScanSummary, ThreatLevel } from '../../api/types';
import { counted } from '../../ui/format';

export const THREAT_LEVELS: readonly ThreatLevel[] = [
  'Clean',
  'Informational',
  'Suspicious',
  'Risky',
  'Malicious',
  'Rejected',
  'Error',
];

export const ADVICE: Readonly<Record<ScanSummary['recommendedAction'], string>> = {
  Allow: 'Let it in',
  Review: 'Have a person look at it',
  Block: 'Keep it out',
};

export const ORIGINS: Readonly<Record<ScanSummary['origin'], string>> = {
  api: 'API',
  mcp: 'MCP',
  hook: 'Hook',
  litellm: 'LiteLLM',
  clamd: 'clamd',
  icap: 'ICAP',
  'drop-folder': 'Drop folder',
  transfer: 'Transfer',
  workflow: 'Workflow',
};

export const displayName = (name: string, scanType: string): string => name || `Unnamed ${scanType}`;

export function summaryOf({ error, safetyScore, findings, mutedFindings }: ScanResult): string {
  const summary = error ?? safetyScore.threatSummary;
  if (!mutedFindings) return summary;
  const muted = `${counted(mutedFindings.length, 'muted finding')} did not count.`;
  return safetyScore.threatLevel === 'Clean' && findings.length === 0 ? muted : `${summary} ${muted}`;
}
