// While a backup runs, nothing that its snapshot may refer to is deleted. The backup is another process, and may start
// or be killed at any time, so it says so with a marker file and proves that it is alive with a lock.
import { closeSync, existsSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { conflict } from './errors.js';
import { tryLock } from './file-lock.js';
import { handOver } from './ownership.js';
import { SECOND_MS } from './units.js';

export const BACKUP_LOCK = 'backup.lock';
export const BACKUP_MARKER = 'backup.running';
const RETRY_MS = SECOND_MS;

/** Returns the function that ends the hold. */
export function holdForBackup(dataDir: string): () => void {
  const unlock = tryLock(join(dataDir, BACKUP_LOCK));
  if (!unlock) throw conflict(`Another backup, or a restore, is using ${dataDir}.`);
  const release = (): void => {
    rmSync(join(dataDir, BACKUP_MARKER), { force: true });
    unlock();
  };
  try {
    writeFileSync(join(dataDir, BACKUP_MARKER), '', { mode: 0o600 });
    for (const name of [BACKUP_LOCK, BACKUP_MARKER]) handOver(join(dataDir, name), dataDir);
  } catch (error) {
    release();
    throw error;
  }
  return release;
}

/** Also clears the marker of a backup that was killed. */
export function isBackupRunning(dataDir: string): boolean {
  const marker = join(dataDir, BACKUP_MARKER);
  try {
    closeSync(openSync(marker, 'r'));
  } catch {
    // A confined process can see the marker but not try the lock, so it takes the marker's word.
    return existsSync(marker);
  }
  const unlock = tryLock(join(dataDir, BACKUP_LOCK));
  if (!unlock) return true;
  try {
    rmSync(marker, { force: true });
  } finally {
    unlock();
  }
  return false;
}

/**
 * Deletes files that no committed row needs any more: at once, or when the running backup has ended. A backup that
 * starts later cannot need them. What is still waiting when the process ends is left to its owner's sweep at the start.
 */
export class Deletions {
  readonly #dataDir: string;
  readonly #postponed = new Set<string>();

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
  }

  async remove(path: string): Promise<void> {
    if (!existsSync(join(this.#dataDir, BACKUP_MARKER))) return rm(path, { force: true });
    if (this.#postponed.size === 0) this.#retryLater();
    this.#postponed.add(path);
  }

  #retryLater(): void {
    setTimeout(() => void this.#retry().catch(() => this.#retryLater()), RETRY_MS).unref();
  }

  async #retry(): Promise<void> {
    if (isBackupRunning(this.#dataDir)) return this.#retryLater();
    const due = [...this.#postponed];
    this.#postponed.clear();
    for (const path of due) await rm(path, { force: true }).catch(() => {});
  }
}
