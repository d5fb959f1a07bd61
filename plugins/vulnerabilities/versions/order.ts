/** Negative when `one` comes before `other`, zero when they are the same version. */
export type VersionOrder = (one: string, other: string) => number;

/** Numbers may be timestamps or longer, so they are compared as digits. */
export function compareNumbers(one: string, other: string): number {
  const left = one.replace(/^0+/, '');
  const right = other.replace(/^0+/, '');
  return left.length - right.length || compareText(left, right);
}

export function compareText(one: string, other: string): number {
  return Number(one > other) - Number(one < other);
}

export const isNumber = (part: string): boolean => /^\d+$/.test(part);

/** The first difference between two lists. The shorter one is padded with undefined. */
export function compareLists<Part>(
  one: readonly Part[],
  other: readonly Part[],
  compare: (left: Part | undefined, right: Part | undefined) => number,
): number {
  for (let at = 0; at < Math.max(one.length, other.length); at++) {
    const difference = compare(one[at], other[at]);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** Dotted numbers, in which a missing one is zero. */
export function compareReleases(one: string, other: string): number {
  return compareLists(one.split('.'), other.split('.'), (left = '0', right = '0') => compareNumbers(left, right));
}
