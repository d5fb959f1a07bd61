import { DAY_MS } from '../base/units.js';
import type { CatalogueEntry } from './content-catalogue.js';

/** Models and allow-lists do not go stale. */
const MAX_AGE_DAYS: Readonly<Record<string, number>> = {
  'clamav-signatures': 7,
  'threat-feed': 7,
  'yara-rules': 30,
  'osv-advisories': 30,
};

export interface StaleKind {
  readonly kind: string;
  readonly updatedAt: number;
  readonly maxAgeDays: number;
}

/** Importing the same files again is no update. */
export const updatedAtOf = (set: CatalogueEntry): string => set.unchangedSince ?? set.importedAt;

/** For each kind of content, when a set of it was last updated. */
export function latestUpdates(sets: readonly CatalogueEntry[]): Map<string, number> {
  const latest = new Map<string, number>();
  for (const set of sets) latest.set(set.kind, Math.max(latest.get(set.kind) ?? 0, Date.parse(updatedAtOf(set))));
  return latest;
}

/** `givenDays` replaces each kind's own limit, and 0 is none. */
export function staleKinds(sets: readonly CatalogueEntry[], now: number, givenDays?: number): StaleKind[] {
  return [...latestUpdates(sets)].flatMap(([kind, updatedAt]) => {
    const maxAgeDays = MAX_AGE_DAYS[kind] && (givenDays ?? MAX_AGE_DAYS[kind]);
    return maxAgeDays && now - updatedAt > maxAgeDays * DAY_MS ? { kind, updatedAt, maxAgeDays } : [];
  });
}
