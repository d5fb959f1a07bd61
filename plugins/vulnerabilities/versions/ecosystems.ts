import type { Ecosystem } from 'sallyport/formats';
import { compareMaven } from './maven.js';
import { compareLists, compareNumbers, compareReleases, compareText, isNumber, type VersionOrder } from './order.js';
import { comparePep440 } from './pep440.js';
import { compareSemver } from './semver.js';

/** Zeros before the first word count for nothing, and a word makes a pre-release. */
function gemSegments(version: string): string[] {
  const text = version.replaceAll('-', '.pre.');
  const release = /^[\d.]*/.exec(text)?.[0] ?? '';
  const numbers: string[] = release.match(/\d+/g) ?? [];
  while (Number(numbers.at(-1)) === 0) numbers.pop();
  return [...numbers, ...(text.slice(release.length).match(/\d+|[a-z]+/gi) ?? [])];
}

function compareGems(one: string, other: string): number {
  return compareLists(gemSegments(one), gemSegments(other), (left = '0', right = '0') => {
    if (isNumber(left) && isNumber(right)) return compareNumbers(left, right);
    return Number(isNumber(left)) - Number(isNumber(right)) || compareText(left, right);
  });
}

const COMPOSER_STABILITIES = [/^dev$/, /^a/, /^b/, /^rc$/, /^(stable)?$/, /^p/];

function compareComposer(one: string, other: string): number {
  const [left = [], right = []] = [one, other].map(
    (version) => /^v?([\d.]*)[-_]?([a-z]*)[.-]?([\d.]*)/.exec(version.toLowerCase())?.slice(1) ?? [],
  );
  const stability = (word = ''): number => COMPOSER_STABILITIES.findIndex((pattern) => pattern.test(word));
  return (
    compareReleases(left[0] ?? '', right[0] ?? '') ||
    stability(left[1]) - stability(right[1]) ||
    compareReleases(left[2] ?? '', right[2] ?? '')
  );
}

/** Unlike Semantic Versioning, Pub orders build numbers. */
function comparePub(one: string, other: string): number {
  const build = (version: string): string => `0-${version.split('+')[1] ?? '0'}`;
  return compareSemver(one, other) || compareSemver(build(one), build(other));
}

export const VERSION_ORDERS: Record<Ecosystem, VersionOrder> = {
  npm: compareSemver,
  PyPI: comparePep440,
  Maven: compareMaven,
  Go: compareSemver,
  'crates.io': compareSemver,
  RubyGems: compareGems,
  Packagist: compareComposer,
  NuGet: (one, other) => compareSemver(one.toLowerCase(), other.toLowerCase()),
  Pub: comparePub,
  Hex: compareSemver,
};

export const isEcosystem = (name: string): name is Ecosystem => Object.hasOwn(VERSION_ORDERS, name);

/** The spelling under which an ecosystem takes two names for the same package. */
export function canonicalName(ecosystem: Ecosystem, name: string): string {
  if (ecosystem === 'PyPI') return name.toLowerCase().replace(/[-_.]+/g, '-');
  return ecosystem === 'NuGet' || ecosystem === 'Packagist' ? name.toLowerCase() : name;
}
