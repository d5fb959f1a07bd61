// A report and a profile in, a verdict out. Pure; docs/scoring.md explains the rules.
import type { DeniedItem, Gap, Place, ReportedFinding, ScanReport } from '../base/scan-report.js';
import type { Vulnerability } from '../plugin/index.js';
import { type Confidence, confidenceAt, confidenceInAbsence, confidenceInDetection } from './confidence.js';
import { type Coverage, coverageOf, describeGaps } from './coverage.js';
import { CLEAN_SCORE, FLOORS, isAtLeast, scoreAlone, scoreOf } from './score.js';

export const THREAT_LEVELS = [
  'Clean',
  'Informational',
  'Suspicious',
  'Risky',
  'Malicious',
  'Rejected',
  'Error',
] as const;
export type ThreatLevel = (typeof THREAT_LEVELS)[number];

export const ACTIONS = ['Allow', 'Review', 'Block'] as const;
export type Action = (typeof ACTIONS)[number];

export const INCOMPLETE_POLICIES = ['review', 'block', 'allow'] as const;

export interface ScoringPolicy {
  /** Each is `rule`, or `engine:rule`. */
  readonly mutedRules?: readonly string[];
  readonly hiddenEngines?: readonly string[];
  readonly onIncomplete?: (typeof INCOMPLETE_POLICIES)[number];
  readonly isHashAllowed?: (sha256: string) => boolean;
}

export interface SafetyScore extends Confidence {
  readonly score: number;
  readonly threatLevel: ThreatLevel;
  readonly primaryThreat: string;
  readonly threatSummary: string;
  readonly enginesUsed: readonly string[];
  readonly recommendedAction: Action;
  readonly suppressedEngines?: readonly string[];
  readonly coverage: Coverage;
  readonly coverageNote?: string;
  readonly cveFindings?: readonly Vulnerability[];
}

export interface Verdict {
  readonly safetyScore: SafetyScore;
  /** Those that the profile shows, worst first. */
  readonly findings: readonly ReportedFinding[];
  /** Those that would have counted, had the profile not muted their rule. */
  readonly muted?: readonly ReportedFinding[];
  readonly gaps: readonly Gap[];
  readonly denied?: readonly DeniedItem[];
  /** Why the level is Rejected or Error. */
  readonly error?: string;
}

export const TYPE_NOT_ALLOWED = 'File type not allowed';
const NO_THREAT = 'No threats detected';
const NOT_EXAMINED = 'Not fully examined';
const BEST_INFORMATIONAL = FLOORS.clean - 1;
const INCOMPLETE_SCORE = 60;
const MAX_DENIED_NAMED = 5;

const ACTION_BY_LEVEL: Readonly<Record<ThreatLevel, Action>> = {
  Clean: 'Allow',
  Informational: 'Allow',
  Suspicious: 'Review',
  Risky: 'Block',
  Malicious: 'Block',
  Rejected: 'Block',
  Error: 'Block',
};

function ceilingOf(gaps: readonly Gap[], isMinimal: boolean, policy: ScoringPolicy): number {
  if (gaps.length === 0) return isMinimal ? BEST_INFORMATIONAL : CLEAN_SCORE;
  if (policy.onIncomplete === 'block') return 0;
  const isExcused = policy.onIncomplete === 'allow' && !gaps.some((gap) => gap.failed);
  return isExcused ? BEST_INFORMATIONAL : INCOMPLETE_SCORE;
}

function levelOf(score: number, findings: readonly ReportedFinding[]): ThreatLevel {
  if (score >= FLOORS.clean) return 'Clean';
  if (score >= FLOORS.informational) return 'Informational';
  if (score >= FLOORS.suspicious) return 'Suspicious';
  if (scoreOf(findings) >= FLOORS.suspicious) return 'Rejected';
  // The code and data inside a harmful call are its effect; only an injection or malware beside it shows malice.
  const isHarmfulCall = findings.some((it) => it.category === 'tool-call' && scoreAlone(it) < FLOORS.suspicious);
  const showsMalice = findings.some(
    (it) => (it.category === 'injection' || it.category === 'malware') && isAtLeast(it, 'medium'),
  );
  return isHarmfulCall && !showsMalice ? 'Risky' : 'Malicious';
}

function describe(
  lead: ReportedFinding | undefined,
  shown: readonly ReportedFinding[],
  isIncomplete: boolean,
): Pick<SafetyScore, 'primaryThreat' | 'threatSummary'> {
  const caveat = isIncomplete ? ' Part of the content could not be examined.' : '';
  if (!lead && !isIncomplete) return { primaryThreat: NO_THREAT, threatSummary: 'No engine found a threat.' };
  if (!lead) {
    const threatSummary = 'Part of the content could not be examined. No engine found a threat in the rest.';
    return { primaryThreat: NOT_EXAMINED, threatSummary };
  }
  const named = shown.find((finding) => scoreAlone(finding) === scoreAlone(lead));
  if (!named) {
    return { primaryThreat: 'Hidden by the scan profile', threatSummary: `A hidden engine found a threat.${caveat}` };
  }
  const others = shown.filter((finding) => finding.severity !== 'info').length - 1;
  const where = named.path ? ` (in ${named.path})` : '';
  const more = others > 0 ? ` ${others} more finding${others === 1 ? '' : 's'}.` : '';
  const threatSummary = `${named.description.replace(/\.$/, '')}${where}.${more}${caveat}`;
  return { primaryThreat: named.rule, threatSummary };
}

function vulnerabilitiesIn(findings: readonly ReportedFinding[]): Vulnerability[] | undefined {
  if (!findings.some((finding) => finding.vulnerabilities)) return undefined;
  const records = findings.flatMap((finding) => finding.vulnerabilities ?? []);
  const distinct = new Map(records.map((record) => [`${record.id} ${record.component} ${record.version}`, record]));
  return distinct.size > 0 ? [...distinct.values()] : undefined;
}

/** Sets aside what the account has muted, and drops whatever lies in content that it or an engine vouches for. */
function applyExceptions(
  report: ScanReport,
  policy: ScoringPolicy,
): Pick<ScanReport, 'minimal' | 'notes' | 'denied'> &
  Record<'findings' | 'muted', ReportedFinding[]> & { gaps: Gap[] } {
  const places = report.findings.length + report.gaps.length + report.minimal.length + (report.denied?.length ?? 0);
  if (places === 0) {
    return { findings: [], muted: [], gaps: [], minimal: [], denied: report.denied, notes: report.notes };
  }
  const trusted = new Set(report.trusted);
  const notes = new Set(report.notes);
  const isNotAllowed = ({ lineage }: Place): boolean => {
    const isAllowed = lineage.some((hash) => policy.isHashAllowed?.(hash));
    if (isAllowed) notes.add('Content whose hash this account allows was left out of the verdict.');
    return !isAllowed;
  };
  const counts = (place: Place): boolean => isNotAllowed(place) && !place.lineage.some((hash) => trusted.has(hash));
  const mutedRules = new Set(policy.mutedRules);
  const isMuted = ({ engine, rule }: ReportedFinding): boolean =>
    mutedRules.has(rule) || mutedRules.has(`${engine}:${rule}`);
  const remaining = report.findings.filter(counts);
  const [findings, muted] = [remaining.filter((finding) => !isMuted(finding)), remaining.filter(isMuted)];
  // An engine vouches against malware. Only the account can make an exception to its denied types.
  const denied = report.denied?.filter(isNotAllowed);
  const gaps = report.gaps.filter((gap) => gap.failed || (denied ? isNotAllowed(gap) : counts(gap)));
  const minimal = report.minimal.filter((place) => place.path === '' || counts(place));
  return { findings, muted, gaps, minimal, denied, notes: [...notes] };
}

export const describeDenied = ({ type }: DeniedItem): string =>
  `The scan profile denies ${type === 'macros' ? type : `files of type ${type}`}`;

/** A detection that blocks by itself says more than the profile's rule, and stands. */
function withDenied(verdict: Verdict, denied: readonly DeniedItem[]): Verdict {
  const { safetyScore } = verdict;
  if (['Risky', 'Malicious'].includes(safetyScore.threatLevel)) return { ...verdict, denied };
  const named = denied.slice(0, MAX_DENIED_NAMED).map((it) => `${describeDenied(it)}${it.path && ` (in ${it.path})`}.`);
  const error = [...named, ...(denied.length > named.length ? ['There are more.'] : [])].join(' ');
  const rejection = { score: 0, threatLevel: 'Rejected', recommendedAction: 'Block' } as const;
  const reason = { ...confidenceAt(1, "The profile's rule."), primaryThreat: TYPE_NOT_ALLOWED, threatSummary: error };
  return { ...verdict, safetyScore: { ...safetyScore, ...rejection, ...reason }, denied, error };
}

export function judge(report: ScanReport, policy: ScoringPolicy = {}): Verdict {
  const { gaps, minimal, notes, denied, muted, findings } = applyExceptions(report, policy);
  if (report.enginesUsed.length === 0 && gaps.length === 0) {
    gaps.push({ path: '', lineage: [report.sha256], reason: 'no engine ran', failed: true });
  }
  findings.sort((a, b) => scoreAlone(a) - scoreAlone(b));
  const isHidden = (finding: ReportedFinding): boolean => policy.hiddenEngines?.includes(finding.engine) ?? false;
  const shown = findings.filter((finding) => !isHidden(finding));
  const suppressedEngines =
    shown.length < findings.length ? [...new Set(findings.filter(isHidden).map(({ engine }) => engine))] : undefined;

  const score = scoreOf(findings, ceilingOf(gaps, minimal.length > 0, policy));
  const threatLevel = levelOf(score, findings);
  const { coverage, coverageNote } = coverageOf(report, gaps, minimal, notes);
  const lead = findings.find((finding) => finding.severity !== 'info');
  const detection = lead && scoreAlone(lead) < FLOORS.informational ? lead : undefined;
  // A remark that would be allowed is not why an incomplete scan is held.
  const headline = score < FLOORS.informational ? detection : lead;
  const { confidence, confidenceScore, confidenceReason } = detection
    ? confidenceInDetection(detection, findings)
    : confidenceInAbsence(coverage, gaps.length > 0);
  const { primaryThreat, threatSummary } = describe(headline, shown, gaps.length > 0);
  const verdict: Verdict = {
    safetyScore: {
      score,
      threatLevel,
      confidence,
      confidenceScore,
      confidenceReason,
      primaryThreat,
      threatSummary,
      enginesUsed: report.enginesUsed,
      recommendedAction: ACTION_BY_LEVEL[threatLevel],
      suppressedEngines,
      coverage,
      coverageNote,
      cveFindings: vulnerabilitiesIn(shown),
    },
    findings: shown,
    muted: muted.filter((finding) => !isHidden(finding)),
    gaps,
    error: threatLevel === 'Rejected' ? `The scan profile blocks incomplete scans. ${describeGaps(gaps)}` : undefined,
  };
  return denied?.length ? withDenied(verdict, denied) : verdict;
}

/** The verdict on content that was refused, or whose scan could not run. */
export function unscannedVerdict(threatLevel: 'Rejected' | 'Error', error: string): Verdict {
  return {
    safetyScore: {
      score: 0,
      threatLevel,
      ...confidenceAt(0, 'Nothing was scanned.'),
      primaryThreat: threatLevel === 'Rejected' ? TYPE_NOT_ALLOWED : 'Scan failed',
      threatSummary: error,
      enginesUsed: [],
      recommendedAction: 'Block',
      coverage: 'minimal',
      coverageNote: `Nothing was scanned. ${error}`,
    },
    findings: [],
    gaps: [],
    error,
  };
}
