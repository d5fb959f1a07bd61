import type { Gap, Place, ScanReport } from '../base/scan-report.js';
import type { Technique } from '../plugin/index.js';

export const COVERAGES = ['full', 'partial', 'minimal'] as const;
export type Coverage = (typeof COVERAGES)[number];

const FULL_COVERAGE_TYPES = ['pe', 'elf'];
const FULL_COVERAGE_NEEDS: readonly (readonly [Technique, string])[] = [
  ['signatures', 'signatures'],
  ['feeds', 'threat feeds'],
  ['static', 'static analysis'],
  ['behaviour', 'behavioural analysis'],
  ['malware-model', 'a malware model'],
];
const MAX_GAPS_NAMED = 5;

export function describeGaps(gaps: readonly Gap[]): string {
  // A broken engine is the operator's to fix, so it is never the one left unnamed.
  const named = gaps
    .toSorted((a, b) => Number(b.failed) - Number(a.failed))
    .slice(0, MAX_GAPS_NAMED)
    .map(({ path, reason }) => (path ? `${path}: ${reason}` : reason));
  if (gaps.length > named.length) named.push(`and ${gaps.length - named.length} more`);
  return `Not fully examined: ${named.join('; ')}.`;
}

function formatCoverage(report: ScanReport, minimal: readonly Place[]): { coverage: Coverage; note?: string } {
  if (minimal.some((place) => place.path === '')) {
    return {
      coverage: 'minimal',
      note: `Files of type ${report.type.id} are only checked against rules and threat feeds.`,
    };
  }
  if (minimal[0])
    return { coverage: 'partial', note: `${minimal[0].path} was only checked against rules and threat feeds.` };
  if (!FULL_COVERAGE_TYPES.includes(report.type.id)) {
    return {
      coverage: 'partial',
      note: 'Coverage is partial because some checks are only for Windows and Linux programs.',
    };
  }
  const missing = FULL_COVERAGE_NEEDS.filter(([technique]) => !report.techniques.includes(technique));
  if (missing.length === 0) return { coverage: 'full' };
  return {
    coverage: 'partial',
    note: `This program was scanned without ${missing.map(([, name]) => name).join(', ')}.`,
  };
}

/** What ran, and in words what did not. */
export function coverageOf(
  report: ScanReport,
  gaps: readonly Gap[],
  minimal: readonly Place[],
  remarks: readonly string[],
): { coverage: Coverage; coverageNote?: string } {
  const { coverage, note } = formatCoverage(report, minimal);
  const notes = gaps.length > 0 ? [describeGaps(gaps)] : [];
  if (report.enginesDisabled.length > 0) notes.push(`Disabled engines: ${report.enginesDisabled.join(', ')}.`);
  if (note) notes.push(note);
  for (const text of remarks) notes.push(/[.!?]$/.test(text) ? text : `${text}.`);
  return {
    coverage: coverage === 'full' && gaps.length > 0 ? 'partial' : coverage,
    coverageNote: notes.length > 0 ? notes.join(' ') : undefined,
  };
}
