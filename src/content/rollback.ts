import { conflict } from '../base/errors.js';
import { bundleRefusal } from './bundle/format.js';
import type { CatalogueEntry, ContentCatalogue, Generation } from './content-catalogue.js';
import type { ContentChecks } from './import.js';

export interface Rollback {
  /** The sets that come back. */
  readonly restored: readonly CatalogueEntry[];
  readonly removed: readonly CatalogueEntry[];
}

const without = (sets: readonly CatalogueEntry[], others: readonly CatalogueEntry[]): CatalogueEntry[] =>
  sets.filter((set) => !others.some(({ id }) => id === set.id));

export const NOTHING_TO_ROLL_BACK = 'There is no earlier content to go back to.';

const rollbackTo = (target: Generation, current: Generation): Rollback => ({
  restored: without(target.sets, current.sets),
  removed: without(current.sets, target.sets),
});

/** What a rollback would do, if there is anything to undo. */
export function nextRollback(catalogue: ContentCatalogue, current = catalogue.current()): Rollback | undefined {
  const target = catalogue.before(current);
  return target && rollbackTo(target, current);
}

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
    if (!target) throw conflict(NOTHING_TO_ROLL_BACK);
    rollback = rollbackTo(target, current);
    for (const set of rollback.restored) assertAdmissible(set, checks);
    await checks.verify(target.sets, new Set(rollback.restored.map((set) => set.engine)));
    return target;
  });
  return rollback;
}
