// From findings to a number. Only a finding's category, severity and basis count, never its engine's name.
import type { ReportedFinding } from '../base/scan-report.js';
import { type Category, SEVERITIES, type Severity } from '../plugin/index.js';

export const CLEAN_SCORE = 100;
/** The lowest score of each level; below the last lie the blocking ones. */
export const FLOORS = { clean: 86, informational: 71, suspicious: 31 } as const;

type ScoreTable = Readonly<Record<Severity, number>>;

// Every score leaves room above its level's floor, so that agreement always shows.
const UNCERTAIN: ScoreTable = { info: CLEAN_SCORE, low: 82, medium: 62, high: 48, critical: 38 };
const CAPABILITY: ScoreTable = { info: CLEAN_SCORE, low: 85, medium: 78, high: 64, critical: 54 };
const VULNERABILITY: ScoreTable = { info: CLEAN_SCORE, low: 85, medium: 81, high: 76, critical: 55 };
const DEFINITE_MALWARE: ScoreTable = { ...UNCERTAIN, high: 12, critical: 5 };
const DEFINITE_ATTACK: ScoreTable = { ...UNCERTAIN, high: 42, critical: 20 };
const HARMFUL_CALL: ScoreTable = { ...UNCERTAIN, high: 25, critical: 15 };

/** Where two strong but uncertain findings that back each other put the score. */
const CORROBORATED_SCORE = 28;
const AGREEMENT_STEP = 3;
const THREATS: readonly Category[] = ['malware', 'injection', 'code'];

export const isAtLeast = (finding: ReportedFinding, severity: Severity): boolean =>
  SEVERITIES.indexOf(finding.severity) >= SEVERITIES.indexOf(severity);

/** A result's findings include those of the profile's own rules. */
type Weighed = Pick<ReportedFinding, 'severity' | 'basis'> & { readonly category: Category | 'policy' };

function tableFor({ category, basis }: Weighed): ScoreTable {
  if (category === 'capability') return CAPABILITY;
  if (category === 'vulnerability') return VULNERABILITY;
  if (category === 'sensitive-data' || basis === 'model') return UNCERTAIN;
  if (category === 'tool-call') return HARMFUL_CALL;
  if (basis === 'heuristic') return UNCERTAIN;
  return category === 'malware' || category === 'policy' ? DEFINITE_MALWARE : DEFINITE_ATTACK;
}

/** The score of content with this finding and no other. */
export const scoreAlone = (finding: Weighed): number => tableFor(finding)[finding.severity];

const evidenceOf = (finding: ReportedFinding): string => finding.evidence ?? `${finding.engine}\n${finding.rule}`;

/** How many engines fired on evidence of their own. */
export function countIndependent(findings: readonly ReportedFinding[]): number {
  const firing = findings.filter((finding) => finding.severity !== 'info');
  return Math.min(new Set(firing.map((finding) => finding.engine)).size, new Set(firing.map(evidenceOf)).size);
}

/** Two odd members of one large archive say nothing about each other; an item and what it holds do. */
const encloses = (outer: ReportedFinding, inner: ReportedFinding): boolean =>
  inner.lineage[outer.lineage.length - 1] === outer.lineage.at(-1);

function isCorroborated(findings: readonly ReportedFinding[]): boolean {
  const strong = findings.filter((finding) => THREATS.includes(finding.category) && isAtLeast(finding, 'high'));
  return strong.some((outer) =>
    strong.some(
      (inner) =>
        inner.engine !== outer.engine &&
        (inner.basis !== 'model' || outer.basis !== 'model') &&
        encloses(outer, inner) &&
        evidenceOf(inner) !== evidenceOf(outer),
    ),
  );
}

/** `ceiling` is the best that the scan's coverage allows. Agreement lowers a score within its level, never out of it. */
export function scoreOf(findings: readonly ReportedFinding[], ceiling = CLEAN_SCORE): number {
  if (findings.length === 0) return ceiling;
  const worst = Math.min(ceiling, isCorroborated(findings) ? CORROBORATED_SCORE : ceiling, ...findings.map(scoreAlone));
  const floor = Object.values(FLOORS).find((lowest) => worst >= lowest) ?? 0;
  return Math.max(floor, worst - AGREEMENT_STEP * Math.max(0, countIndependent(findings) - 1));
}
