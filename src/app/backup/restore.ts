// Restores a backup. It is unpacked and checked inside the directory, which may be a mount point, and only then moved
// into place, by renames that need no room.
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, sep } from 'node:path';
import { BACKUP_LOCK } from '../../base/backup-hold.js';
import { syncPath } from '../../base/durable-file.js';
import { conflict, messageOf } from '../../base/errors.js';
import { tryLock } from '../../base/file-lock.js';
import { isDiskFull } from '../../base/output-file.js';
import { handOver } from '../../base/ownership.js';
import { isServed } from '../control.js';
import { assertNoStrangeFolders } from '../data-directory.js';
import type { BackupKeys } from './encryption.js';
import type { BackupManifest } from './format.js';
import { clearIncoming, INCOMING, OURS, OUTGOING } from './layout.js';
import { assertBackupExists, unpackBackup } from './unpack.js';

export interface RestoreOptions extends BackupKeys {
  readonly replace?: boolean;
  readonly signal?: AbortSignal;
}

/** Each lock, and who would be holding it. */
const LOCKS = { lock: 'a server', [BACKUP_LOCK]: 'a backup', 'content/lock': 'an import' };
/** These are taken even in a new directory, so that neither can start while the restore runs. */
const TOP_LOCKS = ['lock', BACKUP_LOCK];

const inUse = (holder: string, dataDir: string): Error => conflict(`${holder} is using ${dataDir}; stop it first`);

/** Those of `names` that are there. */
const present = (folder: string, names: readonly string[]): string[] =>
  [...new Set(names)].filter((name) => lstatSync(join(folder, name), { throwIfNoEntry: false }));

function assertVacant(dataDir: string, names: readonly string[]): void {
  const isEmptyFolder = (path: string): boolean => lstatSync(path).isDirectory() && readdirSync(path).length === 0;
  const [taken] = present(dataDir, names).filter((name) => !isEmptyFolder(join(dataDir, name)));
  if (taken) throw conflict(`${dataDir} holds data, such as ${taken}; to discard that, add --replace`);
}

/** A backup that was copied into the directory may be the only one, and must outlast its own restore. */
function assertSpared(file: string, dataDir: string, names: readonly string[]): void {
  // A pipe has no real path.
  if (!statSync(file).isFile()) return;
  const [top = ''] = relative(realpathSync(dataDir), realpathSync(file)).split(sep);
  if (names.includes(top)) throw conflict(`it would be discarded with ${top}; move it out of ${dataDir} first`);
}

/** Puts a tree on disk, in the hands of the directory's owner. */
async function settle(folder: string, dataDir: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    handOver(path, dataDir);
    if (entry.isDirectory()) await settle(path, dataDir);
    else if (entry.isFile()) await syncPath(path);
  }
  await syncPath(folder);
}

/** Moves the old data out and the new in. If a move fails, the earlier ones are taken back. */
async function switchOver(dataDir: string, names: readonly string[]): Promise<void> {
  const incoming = join(dataDir, INCOMING);
  const outgoing = join(dataDir, OUTGOING);
  // A folder of its own, since a restore that was killed may have left the only copy of the old data in another.
  const aside = join(outgoing, randomUUID());
  const moves = [
    ...present(dataDir, [...OURS, ...names]).map((name) => [join(dataDir, name), join(aside, name)] as const),
    ...names.map((name) => [join(incoming, name), join(dataDir, name)] as const),
  ];
  const done: typeof moves = [];
  const firstMade = mkdirSync(aside, { recursive: true, mode: 0o700 }) ?? aside;
  try {
    await syncPath(dataDir);
    for (const move of moves) {
      renameSync(...move);
      done.push(move);
    }
    await syncPath(dataDir);
    // This one step ends the restore: no server opens the directory while the outgoing folder is there.
    renameSync(outgoing, join(incoming, OUTGOING));
  } catch (error) {
    for (const [from, to] of done.reverse()) renameSync(to, from);
    for (const folder of new Set([aside, firstMade])) rmdirSync(folder);
    throw error;
  }
}

function takeLocks(dataDir: string, unlocks: (() => void)[]): void {
  for (const [name, holder] of Object.entries(LOCKS)) {
    if (!TOP_LOCKS.includes(name) && !existsSync(join(dataDir, name))) continue;
    const unlock = tryLock(join(dataDir, name));
    if (!unlock) throw inUse(holder, dataDir);
    unlocks.push(unlock);
  }
}

export async function restoreBackup(
  file: string,
  dataDir: string,
  options: RestoreOptions = {},
): Promise<BackupManifest> {
  const { replace, signal } = options;
  assertBackupExists(file);
  assertNoStrangeFolders(dataDir);
  const madeFolder = mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const newLocks = TOP_LOCKS.map((name) => join(dataDir, name)).filter((path) => !existsSync(path));
  const incoming = join(dataDir, INCOMING);
  const unlocks: (() => void)[] = [];
  let manifest: BackupManifest;
  try {
    // Somebody may have deleted the lock's file from under a server.
    if (await isServed(dataDir)) throw inUse(LOCKS.lock, dataDir);
    takeLocks(dataDir, unlocks);
    if (!replace) assertVacant(dataDir, [...OURS, OUTGOING]);
    assertSpared(file, dataDir, [...OURS, OUTGOING]);
    clearIncoming(dataDir);
    mkdirSync(incoming, { mode: 0o700 });
    for (const made of [...newLocks, incoming]) handOver(made, dataDir);
    manifest = await unpackBackup(file, incoming, options);
    const names = readdirSync(incoming);
    if (!replace) assertVacant(dataDir, [...OURS, ...names]);
    assertSpared(file, dataDir, names);
    await settle(incoming, dataDir);
    signal?.throwIfAborted();
    await switchOver(dataDir, names);
  } catch (error) {
    const isMixed = existsSync(join(dataDir, OUTGOING));
    // Without the directory's lock, what lies there is another process's.
    if (unlocks.length > 0) {
      clearIncoming(dataDir);
      for (const path of isMixed ? [] : newLocks) rmSync(path, { force: true });
      if (madeFolder && !isMixed) rmSync(dataDir, { recursive: true });
    }
    for (const unlock of unlocks) unlock();
    const problem = isDiskFull(error) ? 'the disk is full' : messageOf(error);
    const state = isMixed ? 'The directory is partly restored' : 'Nothing was changed';
    throw new Error(`Cannot restore ${file}: ${problem}. ${state}.`, { cause: error });
  }
  try {
    await syncPath(dataDir);
    clearIncoming(dataDir);
    return manifest;
  } finally {
    for (const unlock of unlocks) unlock();
  }
}

/** Checks a backup as a restore does, in a temporary folder. */
export async function checkBackup(file: string, options: RestoreOptions = {}): Promise<BackupManifest> {
  assertBackupExists(file);
  const folder = await mkdtemp(join(tmpdir(), 'sallyport-restore-'));
  try {
    return await unpackBackup(file, folder, { ...options, isTrial: true });
  } catch (error) {
    throw new Error(`${file} did not pass the check in ${tmpdir()}: ${messageOf(error)}.`, { cause: error });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
