import type { Component } from 'sallyport/formats';
import { type Advisory, firstFix, isAffected } from './advisories/advisory.js';
import type { AdvisoryReader } from './advisories/database.js';

export interface Match {
  /** The CVE id when the advisory has just one, else the advisory's own. */
  readonly id: string;
  readonly advisory: Advisory;
  readonly component: Component;
  readonly cvss: number | null;
  readonly fixedIn: string | undefined;
}

/** The OpenSSF's reports of malicious packages. */
export const isMaliciousPackage = (advisory: Advisory): boolean => advisory.id.startsWith('MAL-');

function publicId({ id, aliases }: Advisory): string {
  const cves = aliases.filter((alias) => /^CVE-\d+-\d+$/.test(alias));
  return cves.length === 1 && !id.startsWith('CVE-') ? (cves[0] as string) : id;
}

/** An artifact without its group is matched only when one group has it, and its name is no common word like `core`. */
function withGroup(readers: readonly AdvisoryReader[], component: Component): Component | undefined {
  if (component.ecosystem !== 'Maven' || component.name.includes(':')) return component;
  const names = [...new Set(readers.flatMap((reader) => reader.namesOfArtifact(component.name)))];
  const [stem = ''] = component.name.split(/[-_.]/, 1);
  const fitting = names.filter((name) => name.split(':', 1)[0]?.includes(stem.replace(/(?<!\d)\d+$/, '')));
  const candidates = fitting.length > 0 || stem === component.name ? fitting : names;
  return candidates.length === 1 ? { ...component, name: candidates[0] as string } : undefined;
}

/** The copy of `id` in `readers[place]`, unless another import holds a newer one. */
function currentCopy(readers: readonly AdvisoryReader[], place: number, id: string): Advisory | undefined {
  const copies = readers.map((reader) => reader.get(id));
  const own = copies[place];
  const isOutdated = copies.some(
    (copy, other) => copy && own && (copy.modified === own.modified ? other > place : copy.modified > own.modified),
  );
  return isOutdated ? undefined : own?.advisory;
}

/** What the advisories say of one component. Those that are aliases of each other count once, by the highest score. */
export function matchComponent(readers: readonly AdvisoryReader[], named: Component): Match[] {
  const component = withGroup(readers, named);
  if (!component) return [];
  const { ecosystem, name, version } = component;
  const matches: Match[] = [];
  for (const [place, reader] of readers.entries()) {
    for (const { id, affected } of reader.concerning(ecosystem, name)) {
      const advisory = isAffected(ecosystem, version, affected) ? currentCopy(readers, place, id) : undefined;
      // Malicious packages squat on plausible names, which a banner may share by chance.
      if (!advisory || (component.inferred && isMaliciousPackage(advisory))) continue;
      const fixedIn = firstFix(ecosystem, version, affected);
      matches.push({ id: publicId(advisory), advisory, component, cvss: affected.cvss, fixedIn });
    }
  }
  const weight = (match: Match): number => (isMaliciousPackage(match.advisory) ? 11 : (match.cvss ?? -1));
  const seen = new Set<string>();
  return matches
    .sort((one, other) => weight(other) - weight(one))
    .filter(({ id, advisory }) => {
      const isNew = !seen.has(id) && !seen.has(advisory.id);
      if (isNew) for (const alias of [id, advisory.id, ...advisory.aliases]) seen.add(alias);
      return isNew;
    });
}
