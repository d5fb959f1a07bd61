import type { DeniedItem, ReportedFinding, ScanReport } from '../base/scan-report.js';
import type { ScanJob } from '../engines/job.js';
import { isTypeAllowed } from '../formats/file-type/type-names.js';
import type { AgentPolicy, OptionValues, ScanRequest } from '../plugin/index.js';
import { confidenceOfFinding } from '../scoring/confidence.js';
import { describeDenied, judge, type ScoringPolicy, unscannedVerdict, type Verdict } from '../scoring/verdict.js';
import { type Mode, monitored } from './monitor-mode.js';
import type { ResultFinding, ScanAnswer, ScanResult } from './result-schema.js';
import { sectionsOf } from './sections.js';

/** The part of a profile that shapes a scan. */
export interface ScanPolicy extends ScoringPolicy {
  readonly mode?: Mode;
  readonly allowedTypes?: readonly string[];
  readonly deniedTypes?: readonly string[];
  readonly disabledEngines?: readonly string[];
  readonly engineOptions?: Readonly<Record<string, OptionValues>>;
  readonly scanText?: boolean;
  readonly agentPolicy?: AgentPolicy;
  readonly trustedHosts?: readonly string[];
  readonly archivePasswords?: readonly string[];
}

/** Content to scan, and what the caller says about it. */
export type Submission = Pick<
  ScanJob,
  'source' | 'name' | 'size' | 'sha256' | 'isText' | 'mediaType' | 'answerBy' | 'oversized'
> &
  Pick<ScanRequest, 'scanType' | 'kind' | 'context' | 'redact' | 'servedBy'> & {
    /** Why the scan is incomplete whatever it finds, as when the content only refers to a file. */
    readonly unexamined?: string;
  };

type Described = Pick<Submission, 'name' | 'scanType' | 'isText' | 'redact' | 'unexamined' | 'oversized'>;

export type HashedSubmission = Submission & { readonly sha256: string };

/** A report, or the little that is known of content whose scan could not run. */
export type Examination = ScanReport | (Pick<ScanReport, 'sha256' | 'size' | 'type'> & { readonly error: string });

export interface ScanIdentity {
  readonly scanId: string;
  readonly requestId: string;
  readonly startedAt: number;
  readonly endedAt: number;
}

/** File types are for files: an agent's text is not refused because the profile takes only PDFs. */
const typesFor = (
  { isText }: Pick<Submission, 'isText'>,
  { allowedTypes, deniedTypes }: ScanPolicy,
): Pick<ScanJob, 'allowedTypes' | 'deniedTypes'> => (isText ? {} : { allowedTypes, deniedTypes });

export function jobFor(submission: Submission, policy: ScanPolicy): ScanJob {
  const { scanType, kind, context, redact, source, name, size, sha256, isText, mediaType, answerBy } = submission;
  const scanText = scanType === 'payload' || (policy.scanText ?? false);
  const { agentPolicy, trustedHosts, archivePasswords } = policy;
  const { allowedTypes, deniedTypes } = typesFor(submission, policy);
  return {
    source,
    name,
    size,
    sha256,
    isText,
    mediaType,
    answerBy,
    request: {
      scanType,
      scanText,
      kind,
      context,
      redact,
      servedBy: submission.servedBy,
      agentPolicy,
      trustedHosts,
      archivePasswords,
    },
    oversized: submission.oversized,
    allowedTypes,
    deniedTypes,
    disabledEngines: policy.disabledEngines,
    engineOptions: policy.engineOptions,
  };
}

function shapeFinding(finding: ReportedFinding): ResultFinding {
  const { engine, rule, category, severity, basis, description, path, excerpt, author, details } = finding;
  return {
    engine,
    rule,
    category,
    severity,
    basis,
    confidence: confidenceOfFinding(finding),
    description,
    path,
    hash: finding.lineage.at(-1) || undefined,
    ...finding.span,
    excerpt,
    author,
    details,
  };
}

function findingOfDenied(item: DeniedItem): ResultFinding {
  return {
    ...{ engine: 'profile', rule: 'denied-type', category: 'policy', severity: 'high', basis: 'definite' },
    confidence: 1,
    description: describeDenied(item),
    path: item.path,
    hash: item.lineage.at(-1),
    details: { type: item.type },
  };
}

function withGap(report: ScanReport, reason: string): ScanReport {
  return { ...report, gaps: [...report.gaps, { path: '', lineage: [], reason, failed: false }] };
}

const strict = (policy: ScanPolicy): ScanPolicy => ({
  ...policy,
  onIncomplete: policy.onIncomplete === 'block' ? 'block' : 'review',
});

function verdictOn(examination: Examination, submission: Described, policy: ScanPolicy): Verdict {
  if ('error' in examination) return unscannedVerdict('Error', examination.error);
  const { allowedTypes, deniedTypes } = typesFor(submission, policy);
  if (!isTypeAllowed(examination.type, allowedTypes)) {
    return unscannedVerdict('Rejected', `The scan profile does not allow files of type ${examination.type.id}.`);
  }
  const { redacted = { problem: 'the scan is incomplete' } } = examination;
  const report = submission.unexamined ? withGap(examination, submission.unexamined) : examination;
  // What was not opened may hold a denied type, and padding a file must not get it past every engine.
  const mustBeComplete = deniedTypes?.length || submission.oversized;
  if (!submission.redact || 'text' in redacted) return judge(report, mustBeComplete ? strict(policy) : policy);
  // On Allow a caller might go on with the original. So no allowed hash and no `onIncomplete` excuses this gap.
  return judge(withGap(report, `the payload was not redacted, since ${redacted.problem}`), strict(policy));
}

function textScanOf(examination: Examination, { scanText }: ScanPolicy): ScanResult['textScan'] {
  if (!scanText) return 'off';
  // Only the engines that read text have a section.
  return 'error' in examination || Object.keys(examination.sections).length === 0 ? 'none' : 'read';
}

export function redactedTextOf(examination: Examination): string | undefined {
  const redacted = 'error' in examination ? undefined : examination.redacted;
  return redacted && 'text' in redacted ? redacted.text : undefined;
}

/** A result as its caller gets it. */
export function answerOf(result: ScanResult, examination: Examination): ScanAnswer {
  const redactedPayload = redactedTextOf(examination);
  return redactedPayload === undefined ? result : { ...result, redactedPayload };
}

export function resultOf(
  examination: Examination,
  submission: Described,
  policy: ScanPolicy,
  identity: ScanIdentity,
): ScanResult {
  const { name, scanType } = submission;
  const { safetyScore, findings, muted = [], gaps, denied = [], error } = verdictOn(examination, submission, policy);
  const sections = 'error' in examination ? {} : sectionsOf(examination, findings, policy.hiddenEngines);
  const result: ScanResult = {
    scanId: identity.scanId,
    requestId: identity.requestId,
    name,
    hash: examination.sha256,
    size: examination.size,
    contentType: examination.type.mime,
    fileType: examination.type.id,
    safetyScore,
    findings: findings.map(shapeFinding).concat(denied.map(findingOfDenied)),
    mutedFindings: muted.length > 0 ? muted.map(shapeFinding) : undefined,
    textScan: scanType === 'file' ? textScanOf(examination, policy) : undefined,
    incomplete:
      gaps.length > 0
        ? gaps.map(({ path, reason, failed }) => ({ path, reason, ...(failed && { failed }) }))
        : undefined,
    // V8 is slow to add what follows a spread.
    codeExtraction: sections.codeExtraction,
    promptInjection: sections.promptInjection,
    sensitiveData: sections.sensitiveData,
    toolCallAnalysis: sections.toolCallAnalysis,
    error,
    worker: 'error' in examination ? undefined : examination.worker,
    scanTimeMs: Math.max(0, Math.round(identity.endedAt - identity.startedAt)),
    scanType,
    timestamp: Math.floor(identity.endedAt / 1000),
  };
  return policy.mode === 'monitor' ? monitored(result) : result;
}
