// What a rule says about itself. Rule sets have no common convention, so the widespread ones are all read.
import type { Severity, Vulnerability } from 'sallyport/plugin';
import type { ParsedRule } from './source/rule.js';

const MAX_TEXT_LENGTH = 500;
const MAX_LISTED = 10;

const SEVERITY_WORDS = new Map<string, Severity>([
  ['info', 'info'],
  ['informational', 'info'],
  ['low', 'low'],
  ['medium', 'medium'],
  ['moderate', 'medium'],
  ['suspicious', 'medium'],
  ['high', 'high'],
  ['malicious', 'high'],
  ['critical', 'critical'],
]);

/** The categories of the Canadian Centre for Cyber Security's standard for rule metadata. */
const CATEGORY_SEVERITIES = new Map<string, Severity>([
  ['info', 'low'],
  ['technique', 'medium'],
  ['tool', 'medium'],
  ['exploit', 'high'],
  ['malware', 'high'],
]);

function fromScore(percent: number): Severity | undefined {
  if (!Number.isFinite(percent)) return undefined;
  if (percent >= 90) return 'critical';
  if (percent >= 75) return 'high';
  if (percent >= 50) return 'medium';
  return percent > 0 ? 'low' : 'info';
}

function fromLevel(value: string): Severity | undefined {
  const level = Number.parseFloat(value);
  return SEVERITY_WORDS.get(value) ?? fromScore(level <= 10 ? level * 10 : level);
}

/** The first key that gives a severity wins. */
const SEVERITY_KEYS: readonly (readonly [string, (value: string) => Severity | undefined])[] = [
  ['severity', fromLevel],
  ['threat_level', fromLevel],
  ['score', (value) => fromScore(Number.parseFloat(value))],
  ['tc_detection_factor', (value) => fromScore(Number.parseFloat(value) * 20)],
  ['category', (value) => CATEGORY_SEVERITIES.get(value)],
];

/** All values of `key`, joined. */
export function metadataValue(rule: ParsedRule, key: string): string | undefined {
  const values = rule.metadata.filter(([name]) => name === key).map(([, value]) => value.trim());
  return values.join(', ').slice(0, MAX_TEXT_LENGTH) || undefined;
}

export function declaredSeverity(rule: ParsedRule): Severity | undefined {
  for (const [key, read] of SEVERITY_KEYS) {
    const severity = read(metadataValue(rule, key)?.toLowerCase() ?? '');
    if (severity) return severity;
  }
  return /^susp(icious)?_/i.test(rule.name) ? 'medium' : undefined;
}

export function referencesOf(rule: ParsedRule): string[] {
  const links = rule.metadata.filter(([key, value]) => /^(ref|url|link)/.test(key) && /^https?:\/\/\S+$/.test(value));
  return links.slice(0, MAX_LISTED).map(([, value]) => value.slice(0, MAX_TEXT_LENGTH));
}

/** The CVEs in the rule's name, tags and metadata. */
export function namedVulnerabilities(rule: ParsedRule, description: string): Vulnerability[] {
  const text = [rule.name, ...rule.tags, ...rule.metadata.map(([, value]) => value)].join(' ');
  const ids = [...text.matchAll(/(?<![a-z])CVE[-_ ]?(\d{4})[-_](\d{4,})/gi)].map(
    ([, year, serial]) => `CVE-${year}-${serial}`,
  );
  const score = Number(metadataValue(rule, 'cvss') ?? metadataValue(rule, 'cvss_score'));
  return [...new Set(ids)].slice(0, MAX_LISTED).map((id) => ({
    id,
    description,
    cvss: score >= 0 && score <= 10 ? score : null,
    references: [...referencesOf(rule), `https://www.cve.org/CVERecord?id=${id}`],
    component: null,
    version: null,
  }));
}
