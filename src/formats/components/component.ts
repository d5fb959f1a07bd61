import { parse, TomlError } from 'smol-toml';

/** Spelled as in OSV. */
export type Ecosystem =
  'npm' | 'PyPI' | 'Maven' | 'Go' | 'crates.io' | 'RubyGems' | 'Packagist' | 'NuGet' | 'Pub' | 'Hex';

/** One exact version of a software package that a file is, holds or asks for. */
export interface Component {
  readonly ecosystem: Ecosystem;
  /** For Maven, `group:artifact`, or the artifact alone when the group is not known. */
  readonly name: string;
  readonly version: string;
  /** True when read off a banner or a file name, and not from a package manager's record. */
  readonly inferred?: boolean;
}

/** A name and a version as a file gives them. Pairs that are not both usable text are dropped later. */
export type Pair = readonly [name: unknown, version: unknown];

/** Pairs from the first two groups of each match of a global `pattern`. */
export function matchPairs(text: string, pattern: RegExp): Pair[] {
  return Array.from(text.matchAll(pattern), ([, name, version]) => [name, version]);
}

/** A property of parsed JSON or TOML of unknown shape. */
export function field(value: unknown, key: string): unknown {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>)[key] : undefined;
}

export function entriesOf(value: unknown): [string, unknown][] {
  return typeof value === 'object' && value !== null ? Object.entries(value) : [];
}

export const valuesOf = (value: unknown): unknown[] => entriesOf(value).map(([, entry]) => entry);

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Throws a SyntaxError, as `JSON.parse` does. */
export function parseToml(text: string): unknown {
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    throw error instanceof TomlError ? new SyntaxError(error.message) : error;
  }
}
