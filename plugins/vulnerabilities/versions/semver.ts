import { compareLists, compareNumbers, compareReleases, compareText, isNumber } from './order.js';

function compareIdentifiers(one: string | undefined, other: string | undefined): number {
  if (one === undefined || other === undefined) return one === undefined ? -1 : 1;
  if (isNumber(one) && isNumber(other)) return compareNumbers(one, other);
  return Number(isNumber(other)) - Number(isNumber(one)) || compareText(one, other);
}

/** Semantic Versioning 2.0, with a leading `v` and any count of numbers allowed, as Go and NuGet need. */
export function compareSemver(one: string, other: string): number {
  const [, leftRelease = '', leftPre] = /^v?([\d.]*)-?([^+]*)/.exec(one) ?? [];
  const [, rightRelease = '', rightPre] = /^v?([\d.]*)-?([^+]*)/.exec(other) ?? [];
  const byRelease = compareReleases(leftRelease, rightRelease);
  if (byRelease !== 0 || !leftPre || !rightPre) return byRelease || Number(!leftPre) - Number(!rightPre);
  return compareLists(leftPre.split('.'), rightPre.split('.'), compareIdentifiers);
}
