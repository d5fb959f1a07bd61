import { conflict } from '../base/errors.js';
import { bundleRefusal } from './bundle/format.js';
import type { CatalogueEntry, ContentCatalogue } from './content-catalogue.js';
import type { ContentChecks } from './import.js';

export interface Rollback {
  /** The sets that come back. */
  readonly restored: readonly CatalogueEntry[];
  readonly removed: readonly CatalogueEntry[];
}

const without = (sets: readonly CatalogueEntry[], others: readonly CatalogueEntry[]): CatalogueEntry[] =>
  sets.filter((set) => !others.some(({ id }) => id === set.id));

/** A rollback must not be a way round the rules of an import. */
function assertAdmissible({ name, signedBy }: CatalogueEntry, { trustedKeys, requireSigned }: ContentChecks): void {
  const opening = `A rollback would bring back "${name}"`;
  if (signedBy === undefined) {
    if (requireSigned)
      throw bundleRefusal('required', `${opening}, which is unsigned, and requireSignedContent is on.`);
  } else if (!trustedKeys.find(signedBy)) {
    throw bundleRefusal('untrusted', `${opening}, whose key is no longer trusted: ${signedBy}.`);
  }
}

/** Undoes the last import or removal that has not been undone. */
export async function rollBack(catalogue: ContentCatalogue, checks: ContentChecks): Promise<Rollback> {
  let rollback: Rollback = { restored: [], removed: [] };
  await catalogue.update(async (current) => {
    const target = catalogue.before(current);
    if (!target) throw conflict('There is no earlier content to go back to.');
    rollback = { restored: without(target.sets, current.sets), removed: without(current.sets, target.sets) };
    for (const set of rollback.restored) assertAdmissible(set, checks);
    await checks.verify(target.sets, new Set(rollback.restored.map((set) => set.engine)));
    return target;
  });
  return rollback;
}
