// Deletes old rows and gives their pages back to the disk, in slices short enough for requests to pass between them.
import type { Store } from './store.js';

const SLICE_ROWS = 1000;
const SLICE_PAGES = 500;

/** A table with a `seq` that grows with time. The three are SQL from our source. */
export interface Prunable {
  readonly table: string;
  readonly timeColumn: string;
  /** Rows that stay however old they are. */
  readonly unless?: string;
}

interface Slice {
  readonly last: number | null;
  readonly oldest: number;
}

/** Walks from the oldest row and stops at the first slice that is all young, so that it needs no index on time. */
export async function prune(store: Store, prunable: Prunable, cutoff: number, now: number): Promise<void> {
  const { table, timeColumn, unless = '0' } = prunable;
  const nextSlice = `SELECT max(seq) AS last, min(time) AS oldest
                     FROM (SELECT seq, ${timeColumn} AS time FROM ${table} WHERE seq > ? ORDER BY seq LIMIT ${SLICE_ROWS})`;
  const remove = `DELETE FROM ${table} WHERE seq > ? AND seq <= ? AND ${timeColumn} < ? AND NOT (${unless})`;
  for (let after = 0; ; ) {
    const { last, oldest } = store.get<Slice>(nextSlice, after) as Slice;
    // Rows from the future were written under a wrong clock, and say nothing about those that follow.
    if (last === null || (oldest >= cutoff && oldest <= now)) return;
    await store.write(() => store.run(remove, after, last, cutoff));
    after = last;
  }
}

export async function releaseFreePages(store: Store): Promise<void> {
  const slices = Math.ceil(store.count('PRAGMA freelist_count') / SLICE_PAGES);
  for (let slice = 0; slice < slices; slice++) {
    await store.write(() => store.db.exec(`PRAGMA incremental_vacuum(${SLICE_PAGES})`));
  }
  if (slices > 0) await store.checkpoint();
}
