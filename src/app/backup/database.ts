// Copies and checks the database for a backup, on connections of its own.
import { existsSync } from 'node:fs';
import Database from 'better-sqlite3';
import { invalid, messageOf } from '../../base/errors.js';
import { dueMigrations } from '../../store/migrations.js';
import { SCHEMAS } from '../schemas.js';

const PAGES_A_STEP = 4096;

/** Copies one moment of the database. It takes no lock that a writer waits for. */
export async function copyDatabase(from: string, to: string, signal?: AbortSignal): Promise<void> {
  // A read-only connection would create the log and leave it behind; an ordinary one removes it when it closes.
  const source = new Database(from, { readonly: existsSync(`${from}-wal`), fileMustExist: true });
  try {
    // The open read fixes that moment. Without it the copy would start over at each commit, and might never end.
    source.exec('BEGIN; SELECT count(*) FROM sqlite_schema');
    const progress = (): number => {
      signal?.throwIfAborted();
      return PAGES_A_STEP;
    };
    await source.backup(to, { progress });
  } finally {
    source.close();
  }
}

function assertKnown(copy: Database.Database): void {
  try {
    dueMigrations(copy, SCHEMAS);
  } catch (error) {
    // The copy's path would mean nothing to the operator.
    throw invalid(messageOf(error).replace(copy.name, 'its database'));
  }
}

/** Opens a copy that nobody else uses, and throws unless it is sound and this release knows its tables. */
export function openCopy(path: string): Database.Database {
  const copy = new Database(path, { fileMustExist: true });
  try {
    // Then SQLite needs no shared memory, which a network share may not offer.
    copy.pragma('locking_mode = EXCLUSIVE');
    const verdict = copy.pragma('quick_check(1)', { simple: true });
    if (verdict !== 'ok') throw invalid(`its database is damaged (${String(verdict).replaceAll('\n', ' ')})`);
    assertKnown(copy);
    return copy;
  } catch (error) {
    copy.close();
    throw error;
  }
}
