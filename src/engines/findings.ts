import type { Place, ReportedFinding } from '../base/scan-report.js';
import { KB } from '../base/units.js';
import { type Finding, SEVERITIES } from '../plugin/index.js';
import { clip, type Excerpt, excerptOf, masked } from './excerpt.js';
import { ValueFinder } from './redaction/value-finder.js';
import { ContractError } from './validate.js';

export const MAX_FINDINGS = 1000;
export const MAX_FINDINGS_PER_RULE = 100;
const MAX_RULE_CHARS = 200;
const MAX_DESCRIPTION_CHARS = 1000;
const MAX_DETAILS_CHARS = 16 * KB;

/** Decides what is listed first, and so what survives a flood: whatever can block goes before the rest. */
function weightOf({ category, severity, basis }: Pick<Finding, 'category' | 'severity' | 'basis'>): number {
  const rank = SEVERITIES.indexOf(severity);
  const neverBlocks = category === 'capability' || category === 'vulnerability' || category === 'sensitive-data';
  if (neverBlocks || rank < SEVERITIES.indexOf('high')) return rank;
  return rank + (basis === 'definite' || category === 'tool-call' ? 20 : 10);
}

/** A plain copy, with fractions rounded as in the rest of a result. */
function copyDetails(details: Finding['details']): Finding['details'] {
  if (details === undefined) return undefined;
  const json = JSON.stringify(details, (_key, value: unknown) =>
    typeof value === 'number' && !Number.isInteger(value) ? Math.round(value * 100) / 100 : value,
  );
  if (json.length > MAX_DETAILS_CHARS) return { truncated: true };
  const copy = JSON.parse(json) as Record<string, string> | null;
  if (typeof copy !== 'object' || copy === null) throw new ContractError("a finding's details must be an object");
  // The one detail that is taken from scanned text.
  if (typeof copy.toolName === 'string') copy.toolName = masked(copy.toolName);
  return copy;
}

/** Findings with one key weigh the same. */
export const ruleKeyOf = (engine: string, { rule, severity, basis, category }: Finding): string =>
  `${engine}\n${rule}\n${severity}\n${basis}\n${category}`;

/** A scan's findings: masked, merged and bounded. */
export class FindingList {
  /** What is masked in every excerpt: the secrets of each, and those that engines name. */
  readonly secrets = new Set<string>();
  #findings: (Omit<ReportedFinding, 'excerpt'> & { readonly excerpt?: Excerpt })[] = [];
  readonly #seen = new Set<string>();
  readonly #countByRule = new Map<string, number>();
  #leftOut = 0;

  /** `item.place` is read only when the finding is kept. */
  add(engine: string, finding: Finding, item: { readonly place: Place }): void {
    const ruleKey = ruleKeyOf(engine, finding);
    const count = this.#countByRule.get(ruleKey) ?? 0;
    if (count > MAX_FINDINGS_PER_RULE) {
      this.#leftOut++;
      return;
    }
    const { path, lineage } = item.place;
    const excerpt = finding.quote === undefined ? undefined : excerptOf(finding.quote);
    const identity = [ruleKey, path, lineage.at(-1), finding.span?.start, excerpt?.toText(), finding.description].join(
      '\n',
    );
    if (this.#seen.has(identity)) return;
    this.#seen.add(identity);
    this.#countByRule.set(ruleKey, count + 1);
    for (const secret of excerpt?.secrets ?? []) this.secrets.add(secret);
    this.#findings.push({
      engine,
      rule: clip(finding.rule, MAX_RULE_CHARS),
      category: finding.category,
      severity: finding.severity,
      basis: finding.basis,
      description: clip(finding.description, MAX_DESCRIPTION_CHARS),
      confidence: finding.confidence,
      evidence: finding.evidence?.toString(),
      excerpt,
      span: finding.span && { start: finding.span.start, end: finding.span.end },
      author: finding.author && clip(String(finding.author), MAX_RULE_CHARS),
      vulnerabilities: finding.vulnerabilities && structuredClone(finding.vulnerabilities),
      details: copyDetails(finding.details),
      path,
      // The last one kept stands for all that follow, so allowing its member's hash must not remove it.
      lineage: count === MAX_FINDINGS_PER_RULE ? [...lineage.slice(0, 1), ''] : lineage,
    });
    if (this.#findings.length >= 2 * MAX_FINDINGS) this.#trim();
  }

  /** The weightiest first, and how many did not fit. */
  close(): { findings: ReportedFinding[]; leftOut: number } {
    if (this.#findings.length === 0) return { findings: [], leftOut: 0 };
    this.#trim();
    const isNeeded = this.secrets.size > 0 && this.#findings.some(({ excerpt }) => excerpt);
    const known = isNeeded ? new ValueFinder([...this.secrets]) : undefined;
    const findings = this.#findings.map((finding) => ({ ...finding, excerpt: finding.excerpt?.toText(known) }));
    return { findings, leftOut: this.#leftOut };
  }

  #trim(): void {
    this.#findings.sort((a, b) => weightOf(b) - weightOf(a));
    this.#leftOut += Math.max(0, this.#findings.length - MAX_FINDINGS);
    this.#findings = this.#findings.slice(0, MAX_FINDINGS);
  }
}
