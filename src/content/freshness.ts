import type { CatalogueEntry } from './content-catalogue.js';

/** For each kind of content, when a set of it was last imported. */
export function latestImports(sets: readonly CatalogueEntry[]): Map<string, number> {
  const latest = new Map<string, number>();
  for (const { kind, importedAt } of sets) latest.set(kind, Math.max(latest.get(kind) ?? 0, Date.parse(importedAt)));
  return latest;
}
