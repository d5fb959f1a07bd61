import { closeSync, existsSync, openSync } from 'node:fs';
import Database from 'better-sqlite3';
import { codeOf } from './errors.js';

/**
 * Takes an exclusive lock on an empty file, and returns the function that releases it, or undefined when another
 * holds it. Node has no flock, so this borrows SQLite's: the system drops it with the process, and it never goes stale.
 */
export function tryLock(path: string): (() => void) | undefined {
  // Closing any descriptor of a file drops this process's locks on it, so an existing one is left to SQLite.
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));
  const holder = new Database(path, { timeout: 0 });
  try {
    holder.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => void holder.close();
  } catch (error) {
    holder.close();
    if (codeOf(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
}
