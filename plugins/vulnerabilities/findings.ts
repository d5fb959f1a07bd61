import { type Finding, SEVERITIES, type Severity, type Vulnerability } from 'sallyport/plugin';
import { isMaliciousPackage, type Match } from './match.js';

/** The host keeps a hundred findings an item, so the rest share one, and `cveFindings` still lists them. */
const MAX_SEPARATE_FINDINGS = 90;

/** Without a score, a publisher's rating stops short of `critical`, which would hold the file for review. */
const RATINGS = new Map<string | undefined, Severity>([
  ['critical', 'high'],
  ['high', 'high'],
  ['moderate', 'medium'],
  ['medium', 'medium'],
]);

function severityOf({ advisory, cvss }: Match): Severity {
  if (isMaliciousPackage(advisory)) return 'critical';
  if (cvss === null) return RATINGS.get(advisory.rating) ?? 'low';
  if (cvss >= 9) return 'critical';
  if (cvss >= 7) return 'high';
  return cvss >= 4 ? 'medium' : 'low';
}

function toVulnerability({ id, advisory, component, cvss }: Match): Vulnerability {
  const { summary: description, references } = advisory;
  return { id, description, cvss, references, component: component.name, version: component.version };
}

function toFinding(match: Match): Finding {
  const { id, advisory, component, fixedIn } = match;
  return {
    rule: id,
    category: 'vulnerability',
    severity: severityOf(match),
    basis: component.inferred ? 'heuristic' : 'definite',
    description: `${component.name} ${component.version}: ${advisory.summary}`,
    vulnerabilities: [toVulnerability(match)],
    details: { advisory: advisory.id, aliases: advisory.aliases, ecosystem: component.ecosystem, fixedIn },
  };
}

export function toFindings(matches: readonly Match[]): Finding[] {
  const rank = (match: Match): number => SEVERITIES.indexOf(severityOf(match));
  const sorted = matches.toSorted((one, other) => rank(other) - rank(one));
  const findings = sorted.slice(0, MAX_SEPARATE_FINDINGS).map(toFinding);
  const rest = sorted.slice(MAX_SEPARATE_FINDINGS);
  if (rest[0]) {
    findings.push({
      rule: 'further-vulnerabilities',
      category: 'vulnerability',
      severity: severityOf(rest[0]),
      basis: 'definite',
      description: `${rest.length} further known vulnerabilities`,
      vulnerabilities: rest.map(toVulnerability),
    });
  }
  return findings;
}
