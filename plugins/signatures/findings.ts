import type { Basis, Finding, Severity } from 'sallyport/plugin';
import { declaredSeverity, metadataValue, namedVulnerabilities } from './metadata.js';
import type { ParsedRule } from './source/rule.js';

export type SeverityOptions = {
  readonly defaultSeverity: string;
  readonly severities: { readonly [rule: string]: string };
};

export const MUTED = 'muted';

/** A rule's own entry wins over a prefix such as `SUSP_*`, and a longer prefix over a shorter one. */
function overrideFor(name: string, severities: SeverityOptions['severities']): string | undefined {
  if (Object.hasOwn(severities, name)) return severities[name];
  const prefixes = Object.keys(severities).filter((key) => key.endsWith('*') && name.startsWith(key.slice(0, -1)));
  const [longest] = prefixes.sort((one, other) => other.length - one.length);
  return longest === undefined ? undefined : severities[longest];
}

/** The finding for a rule that matched, or undefined when the rule is muted. */
export function findingFor(rule: ParsedRule, isStarter: boolean, options: SeverityOptions): Finding | undefined {
  const severity = overrideFor(rule.name, options.severities) ?? declaredSeverity(rule) ?? options.defaultSeverity;
  if (severity === MUTED) return undefined;
  const description = metadataValue(rule, 'description') ?? `Matches the YARA rule ${rule.name}`;
  const vulnerabilities = namedVulnerabilities(rule, description);
  const importedBasis = severity === 'high' || severity === 'critical' ? 'definite' : 'heuristic';
  return {
    rule: rule.name,
    category: 'malware',
    severity: severity as Severity,
    basis: isStarter ? (metadataValue(rule, 'basis') as Basis) : importedBasis,
    description,
    evidence: isStarter ? metadataValue(rule, 'evidence') : undefined,
    author: metadataValue(rule, 'author'),
    ...(vulnerabilities.length > 0 && { vulnerabilities }),
    ...(rule.tags.length > 0 && { details: { tags: rule.tags } }),
  };
}
