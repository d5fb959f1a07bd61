// Looks into a database without changing it, whether or not a server has it open.
import { existsSync } from 'node:fs';
import Database from 'better-sqlite3';
import { Queries } from './queries.js';
import { databasePath } from './store.js';

export function inspectDatabase<Result>(dataDir: string, look: (queries: Queries) => Result): Result {
  const path = databasePath(dataDir);
  // A read-only connection would leave a new log behind, and a writing one would fold an old log in as it closes.
  const db = new Database(path, { fileMustExist: true, readonly: existsSync(`${path}-wal`) });
  try {
    db.pragma('query_only = ON');
    return look(new Queries(db));
  } finally {
    db.close();
  }
}
