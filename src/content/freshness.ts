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
  readonly importedAt: number;
  readonly maxAgeDays: number;
}

/** For each kind of content, when a set of it was last imported. */
export function latestImports(sets: readonly CatalogueEntry[]): Map<string, number> {
  const latest = new Map<string, number>();
  for (const { kind, importedAt } of sets) latest.set(kind, Math.max(latest.get(kind) ?? 0, Date.parse(importedAt)));
  return latest;
}

/** `givenDays` replaces each kind's own limit, and 0 is none. */
export function staleKinds(sets: readonly CatalogueEntry[], now: number, givenDays?: number): StaleKind[] {
  return [...latestImports(sets)].flatMap(([kind, importedAt]) => {
    const maxAgeDays = MAX_AGE_DAYS[kind] && (givenDays ?? MAX_AGE_DAYS[kind]);
    return maxAgeDays && now - importedAt > maxAgeDays * DAY_MS ? { kind, importedAt, maxAgeDays } : [];
  });
}
