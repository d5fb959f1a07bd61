// The four sections of a payload's result. Each is a view of the findings of the engines that declare it.
import type { ReportedFinding, ScanReport } from '../base/scan-report.js';
import type { Section } from '../plugin/index.js';
import { isAtLeast } from '../scoring/score.js';
import type { Sections } from './result-schema.js';

type Builder<Name extends Section> = (
  findings: readonly ReportedFinding[],
  total: (counter: string) => number,
) => Sections[Name];

const detail = (finding: ReportedFinding, key: string, otherwise: string): string =>
  String(finding.details?.[key] ?? otherwise);

const categoryOf = (finding: ReportedFinding): string => detail(finding, 'category', finding.category);
const needsAction = (finding: ReportedFinding): boolean => isAtLeast(finding, 'medium');
const distinct = (values: readonly string[]): string[] => [...new Set(values)];

/** Findings that give a `count` of their type in an item are one entry: the first, which is the worst. */
function onePerCount(findings: readonly ReportedFinding[]): ReportedFinding[] {
  const seen = new Set<string>();
  return findings.filter(({ engine, rule, path, details }) => {
    const key = [engine, rule, path, details?.count].join('\n');
    return details?.count === undefined || (!seen.has(key) && seen.add(key));
  });
}

const BUILDERS: { readonly [Name in Section]: Builder<Name> } = {
  codeExtraction: (findings, total) => ({
    blocksFound: total('blocksFound'),
    indicators: distinct(findings.map(({ rule }) => rule)),
    matches: findings.map(({ rule, excerpt = '' }) => ({ indicator: rule, excerpt })),
    dangerBlocks: distinct(findings.filter(needsAction).map((finding) => detail(finding, 'block', finding.rule))),
  }),
  promptInjection: (findings) => ({
    detected: findings.some(needsAction),
    riskLevel:
      (['high', 'medium', 'low'] as const).find((level) => findings.some((it) => isAtLeast(it, level))) ?? 'none',
    findings: findings.map((finding) => ({
      category: categoryOf(finding),
      pattern: finding.rule,
      severity: finding.severity,
      match: finding.excerpt ?? '',
    })),
  }),
  sensitiveData: (findings) => ({
    detected: findings.length > 0,
    findings: onePerCount(findings).map((finding) => ({
      type: finding.rule,
      category: categoryOf(finding),
      severity: finding.severity,
      count: Number(finding.details?.count ?? 1),
      redacted: finding.excerpt ?? '',
    })),
  }),
  toolCallAnalysis: (findings, total) => ({
    detected: findings.some(needsAction),
    toolCalls: total('toolCalls'),
    findings: findings.map((finding) => ({
      toolName: detail(finding, 'toolName', ''),
      category: categoryOf(finding),
      severity: finding.severity,
      reason: finding.description,
      evidence: finding.excerpt,
    })),
  }),
};

/** A section is present when one of its engines ran and is not hidden, so that its absence never reads as all clear. */
export function sectionsOf(
  report: ScanReport,
  findings: readonly ReportedFinding[],
  hiddenEngines: readonly string[] = [],
): Sections {
  const visible = Object.entries(report.sections).filter(([engine]) => !hiddenEngines.includes(engine));
  if (visible.length === 0) return {};
  const built = Object.entries(BUILDERS).flatMap(([name, build]) => {
    const members = visible.filter(([, { section }]) => section === name);
    if (members.length === 0) return [];
    const own = findings.filter((finding) => members.some(([engine]) => engine === finding.engine));
    const total = (counter: string): number => members.reduce((sum, [, it]) => sum + (it.counters[counter] ?? 0), 0);
    return [[name, build(own, total)]];
  });
  return Object.fromEntries(built) as Sections;
}
