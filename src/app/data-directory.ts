// Locks the data directory for one writer, and keeps it private to its owner.
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, conflict } from '../base/errors.js';
import { tryLock } from '../base/file-lock.js';
import { ContentCatalogue, NewerContent } from '../content/content-catalogue.js';
import { inspectDatabase } from '../store/inspect.js';
import { dueMigrations } from '../store/migrations.js';
import { databasePath } from '../store/store.js';
import { assertNotHalfRestored, clearIncoming, FIXTURES } from './backup/layout.js';
import { isServed } from './control.js';
import { SCHEMAS } from './schemas.js';

export const OTHERS_BITS = 0o077;
const OWNER_BITS = 0o700;
const STICKY_BIT = 0o1000;

export const OWN_FOLDERS = ['content', 'files', 'pending', 'plugins', 'previews', 'spool', 'trusted-keys', 'workers'];
export const OWN_FILES = [
  'config.json',
  'encryption.key',
  'lock',
  'sallyport.db',
  'sallyport.db-shm',
  'sallyport.db-wal',
];
const EXPECTED_FOLDERS = [...OWN_FOLDERS, ...FIXTURES, 'node_modules'];

/** Such as /tmp or a home folder, whose mode is not ours to change. */
export function hasOtherUses(dataDir: string): boolean {
  if (statSync(dataDir).mode & STICKY_BIT) return true;
  const entries = readdirSync(dataDir, { withFileTypes: true });
  return entries.some((entry) => entry.isDirectory() && !EXPECTED_FOLDERS.includes(entry.name));
}

function closeToOthers(path: string, stats: Stats | undefined): void {
  if (!stats || stats.isSymbolicLink() || stats.uid !== process.geteuid?.() || !(stats.mode & OTHERS_BITS)) return;
  try {
    chmodSync(path, stats.mode & OWNER_BITS);
  } catch {
    // A read-only mount, or a file system without modes. `sallyport doctor` reports what stays open.
  }
}

/** For a directory that `mkdir` or a copy left open. Closing a folder hides all that is below it. */
function makePrivate(dataDir: string): void {
  if (!hasOtherUses(dataDir)) closeToOthers(dataDir, statSync(dataDir));
  for (const name of [...OWN_FOLDERS, ...OWN_FILES]) {
    closeToOthers(join(dataDir, name), lstatSync(join(dataDir, name), { throwIfNoEntry: false }));
  }
}

/** A start empties `spool` and sweeps from the others what its database does not know. */
function sweptFolderInUse(dataDir: string): string | undefined {
  return ['files', 'pending', 'previews', 'spool'].find(
    (name) => existsSync(join(dataDir, name)) && readdirSync(join(dataDir, name)).length > 0,
  );
}

/** Those folders must not be somebody else's, as in /var. */
export function assertNoStrangeFolders(dataDir: string): void {
  if (existsSync(databasePath(dataDir)) || existsSync(join(dataDir, 'lock'))) return;
  const name = sweptFolderInUse(dataDir);
  if (!name) return;
  throw conflict(
    `${dataDir} has no database, and a folder "${name}" that Sallyport would empty. Choose another --data-dir.`,
  );
}

/** With a new database in place of one that was moved aside or cut to nothing, every stored file would be swept. */
export function assertDatabaseNotLost(dataDir: string): void {
  const path = databasePath(dataDir);
  const name = statSync(path, { throwIfNoEntry: false })?.size ? undefined : sweptFolderInUse(dataDir);
  if (!name) return;
  throw conflict(
    `${path} is missing or empty, and a start would empty the folder "${name}" beside it. ` +
      'Put the database back, restore a backup, or choose another --data-dir.',
  );
}

/** Damaged content does not keep the server from starting: messaging still works, and no scan passes. */
function assertContentNotNewer(dataDir: string): void {
  try {
    new ContentCatalogue(dataDir).current();
  } catch (error) {
    if (error instanceof NewerContent) throw error;
  }
}

function lock(dataDir: string): (() => void) | undefined {
  try {
    mkdirSync(dataDir, { recursive: true, mode: OWNER_BITS });
    assertNoStrangeFolders(dataDir);
    mkdirSync(join(dataDir, 'plugins'), { recursive: true, mode: OWNER_BITS });
    return tryLock(join(dataDir, 'lock'));
  } catch (error) {
    const code = String(codeOf(error));
    if (!/^(EACCES|EPERM|EROFS|ENOTDIR|EEXIST|SQLITE_CANTOPEN|SQLITE_READONLY.*)$/.test(code)) throw error;
    throw conflict(`This user cannot write to a folder at ${dataDir} (${code}). \`sallyport doctor\` says more.`);
  }
}

/** Creates the directory if need be, and locks it. Returns the function that releases it. */
export async function takeDataDirectory(dataDir: string): Promise<() => void> {
  const unlock = lock(dataDir);
  const inUse = conflict(`Another Sallyport server is using ${dataDir}. Stop it, or choose another --data-dir.`);
  if (!unlock) throw inUse;
  try {
    // Somebody may have deleted the lock's file from under a server.
    if (await isServed(dataDir)) throw inUse;
    assertNotHalfRestored(dataDir);
    assertDatabaseNotLost(dataDir);
    clearIncoming(dataDir);
    assertContentNotNewer(dataDir);
    makePrivate(dataDir);
    return unlock;
  } catch (error) {
    unlock();
    throw error;
  }
}

/** Before a command writes to a directory that no server holds. */
export function prepareForCommand(dataDir: string): void {
  if (!existsSync(dataDir)) return;
  assertNotHalfRestored(dataDir);
  const database = statSync(databasePath(dataDir), { throwIfNoEntry: false });
  if (database && database.uid !== 0 && process.geteuid?.() === 0) {
    const advice = `Run the command as that user, with sudo -u '#${database.uid}', or while the server runs.`;
    throw conflict(`${dataDir} belongs to the user ${database.uid}, who could not read what root writes. ${advice}`);
  }
  if (database) inspectDatabase(dataDir, ({ db }) => dueMigrations(db, SCHEMAS));
  makePrivate(dataDir);
}
