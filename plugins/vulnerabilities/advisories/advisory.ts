import type { Ecosystem } from 'sallyport/formats';
import { VERSION_ORDERS } from '../versions/ecosystems.js';
import type { VersionOrder } from '../versions/order.js';
import { compareSemver } from '../versions/semver.js';

/** What is kept of an OSV record. */
export interface Advisory {
  readonly id: string;
  readonly aliases: readonly string[];
  readonly summary: string;
  readonly references: readonly string[];
  /** The publisher's word for the severity, in lower case. */
  readonly rating?: string;
}

export interface RangeEvent {
  readonly introduced?: string;
  readonly fixed?: string;
  readonly last_affected?: string;
  readonly limit?: string;
}

/** The versions of one package that an advisory is about. */
export interface Affected {
  readonly cvss: number | null;
  readonly versions: readonly string[];
  readonly ranges: readonly { readonly type: string; readonly events: readonly RangeEvent[] }[];
}

const FROM_THE_START = '0';

const versionOf = (event: RangeEvent): string => event.introduced ?? event.fixed ?? event.last_affected ?? '';

function isInRange(version: string, events: readonly RangeEvent[], order: VersionOrder): boolean {
  const limits = events.flatMap(({ limit }) => limit ?? []);
  if (limits.length > 0 && !limits.some((limit) => limit === '*' || order(version, limit) < 0)) return false;
  // At one version, a fix closes the earlier span before a new one opens, and `last_affected` closes that one.
  const rank = (event: RangeEvent): number => (event.fixed ? 0 : Number(Boolean(event.last_affected)) + 1);
  const sorted = events
    .filter((event) => versionOf(event) !== '' && event.introduced !== FROM_THE_START)
    .sort((one, other) => order(versionOf(one), versionOf(other)) || rank(one) - rank(other));
  let isInside = events.some((event) => event.introduced === FROM_THE_START);
  for (const event of sorted) {
    const position = order(version, versionOf(event));
    if (position < 0 || (position === 0 && event.last_affected)) break;
    isInside = event.introduced !== undefined;
  }
  return isInside;
}

export function isAffected(ecosystem: Ecosystem, version: string, { versions, ranges }: Affected): boolean {
  const order = VERSION_ORDERS[ecosystem];
  const inRange = ranges.some(({ type, events }) =>
    isInRange(version, events, type === 'SEMVER' ? compareSemver : order),
  );
  if (inRange) return true;
  // Beside a range, the list only spells it out, often for hundreds of versions.
  return ranges.length > 0 ? versions.includes(version) : versions.some((listed) => order(version, listed) === 0);
}

/** The lowest fix above `version`. */
export function firstFix(ecosystem: Ecosystem, version: string, { ranges }: Affected): string | undefined {
  const order = VERSION_ORDERS[ecosystem];
  const fixes = ranges.flatMap(({ events }) => events.flatMap(({ fixed }) => fixed ?? []));
  return fixes.filter((fixed) => order(fixed, version) > 0).sort(order)[0];
}
