// How far each scanned file has come, so that a restart neither loses it nor delivers it twice.
//   scanned -> settled (it is in out/ or the quarantine) -> taken (it has left in/, and is in a report) -> no row
import type { Schema } from '../store/migrations.js';
import type { Store } from '../store/store.js';
import type { Original } from './in-folder.js';
import type { Staged } from './out-folder.js';
import type { ScannedEntry } from './report.js';

export const dropFolderSchema: Schema = {
  area: 'drop-folder',
  migrations: [
    `CREATE TABLE drop_moves (id TEXT PRIMARY KEY, folder TEXT NOT NULL, move TEXT NOT NULL) STRICT;
     CREATE TABLE drop_batches (
       id TEXT PRIMARY KEY,
       folder TEXT NOT NULL,
       versions TEXT NOT NULL,
       size INTEGER NOT NULL,
       started_at INTEGER NOT NULL,
       last_at INTEGER NOT NULL,
       is_closed INTEGER NOT NULL
     ) STRICT;
     CREATE TABLE drop_entries (batch_id TEXT NOT NULL REFERENCES drop_batches ON DELETE CASCADE, entry TEXT NOT NULL) STRICT;
     CREATE INDEX drop_entries_by_batch ON drop_entries (batch_id);`,
  ],
};

/** A file on its way. It is stored as JSON, so later releases must still read these fields. */
export interface Move extends Original {
  readonly accountId: string;
  readonly profileId: string;
  /** The JSON of the `Versions` that it was scanned with. */
  readonly versions: string;
  readonly modifiedAt?: number;
  /** It comes from the quarantine, where `id` is its own, and not from in/. */
  readonly isReleased?: boolean;
  entry: ScannedEntry;
  staged?: Staged;
  isSettled?: boolean;
  /** Since then it lies aside, in case its writer goes on. */
  takenAt?: number;
  /** The problem that has been reported. */
  problem?: string;
}

export class Journal {
  readonly #store: Store;
  readonly #folder: string;

  constructor(store: Store, folder: string) {
    this.#store = store;
    this.#folder = folder;
  }

  moves(): Move[] {
    const sql = 'SELECT move FROM drop_moves WHERE folder = ? ORDER BY rowid';
    const rows = this.#store.all<{ move: string }>(sql, this.#folder);
    return rows.map(({ move }) => JSON.parse(move) as Move);
  }

  /** Inside a write. `move` takes the changes once they are on disk. */
  save(move: Move, changes: Partial<Move> = {}): void {
    const json = JSON.stringify({ ...move, ...changes });
    this.#store.run('INSERT OR REPLACE INTO drop_moves VALUES (?, ?, ?)', move.id, this.#folder, json);
    this.#store.afterCommit(() => Object.assign(move, changes));
  }

  /** Inside a write. */
  delete({ id }: Move): void {
    this.#store.run('DELETE FROM drop_moves WHERE id = ?', id);
  }
}
