// The data directory's owner, modes and disk.

import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  opendirSync,
  type Stats,
  type StatsFs,
  statfsSync,
  statSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { OUTGOING } from '../app/backup/layout.js';
import {
  assertDatabaseNotLost,
  assertNoStrangeFolders,
  hasOtherUses,
  OTHERS_BITS,
  OWN_FILES,
  OWN_FOLDERS,
} from '../app/data-directory.js';
import { messageOf } from '../base/errors.js';
import { shellWord } from '../base/shell-word.js';
import { MB } from '../base/units.js';
import { databasePath } from '../store/store.js';
import { type Finding, failed, ok, problemsOr, type Site, warning } from './finding.js';

const OTHERS_WRITE_BITS = 0o022;
const MIN_FREE_BYTES = 256 * MB;
const LOW_FREE_BYTES = 2048 * MB;
/** By the type that statfs reports. SQLite's locks and shared memory do not hold across machines. */
const NETWORK_FILE_SYSTEMS = new Map([
  [0x6969, 'NFS'],
  [0xff534d42, 'SMB'],
  [0xfe534d42, 'SMB'],
]);
const TMPFS = 0x01021994;

const HALF_RESTORED = failed('A restore did not finish.', 'Run `sallyport restore --replace` again.');

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

function canWriteTo(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK);
    return statSync(folder).isDirectory();
  } catch {
    return false;
  }
}

/** Links are not followed. Files may come and go meanwhile. */
function* walk(path: string): Generator<[string, Stats]> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isSymbolicLink()) return;
  yield [path, stats];
  if (!stats.isDirectory() || !canWriteTo(path)) return;
  const folder = opendirSync(path);
  try {
    for (let entry = folder.readSync(); entry; entry = folder.readSync()) yield* walk(join(path, entry.name));
  } finally {
    folder.closeSync();
  }
}

const named = ([first, ...others]: readonly string[]): string =>
  others.length > 0 ? `${first} and ${others.length} more` : String(first);

function checkEntries(dataDir: string): Finding[] {
  const root = statSync(dataDir);
  const owner = (statSync(databasePath(dataDir), { throwIfNoEntry: false }) ?? root).uid;
  const isShared = hasOtherUses(dataDir);
  const open = !isShared && root.mode & OTHERS_BITS ? [dataDir] : [];
  const foreign: string[] = [];
  for (const name of [...OWN_FOLDERS, ...OWN_FILES]) {
    for (const [path, { mode, uid }] of walk(join(dataDir, name))) {
      const isOperators = name === 'plugins' || name === 'config.json';
      // Root may keep these two out of the server's hands, which then reads them as anybody would.
      const isRoots = isOperators && uid === 0 && owner !== 0;
      if (uid !== owner && !isRoots) foreign.push(path);
      if (mode & (isRoots ? OTHERS_WRITE_BITS : OTHERS_BITS)) open.push(path);
      // Plugins are copied in with any modes, and their folder hides them.
      if (isOperators) break;
    }
  }
  const folder = shellWord(dataDir);
  return problemsOr(
    [
      isShared &&
        (root.mode & OTHERS_BITS) !== 0 &&
        (root.mode & OTHERS_WRITE_BITS ? failed : warning)(
          `${dataDir} has other uses, and other users can ${root.mode & OTHERS_WRITE_BITS ? 'write to' : 'list'} it.`,
          'Give Sallyport a folder of its own, or close this one with chmod go-rwx.',
        ),
      foreign.length > 0 &&
        failed(`The user ${owner} owns the database, but not ${named(foreign)}.`, `chown -R ${owner} ${folder}`),
      open.length > 0 && warning(`Other users have rights to ${named(open)}.`, `chmod -R go-rwx ${folder}`),
    ],
    `${dataDir} is private to the user ${owner}.`,
  );
}

export function checkDirectory({ settings: { dataDir } }: Site): Finding[] {
  const existing = nearestExisting(dataDir);
  if (!canWriteTo(existing)) {
    const stats = statSync(existing);
    if (!stats.isDirectory()) return [failed(`${existing} is not a folder.`, 'Name a folder with --data-dir.')];
    const fix = `Run Sallyport as the user ${stats.uid}, who owns it, or give ${dataDir} to this user with chown.`;
    return [failed(`This user cannot write to ${existing}.`, fix)];
  }
  if (existing !== dataDir) {
    return [warning(`${dataDir} does not exist.`, '`sallyport serve` creates it. To check another, give --data-dir.')];
  }
  if (existsSync(join(dataDir, OUTGOING))) return [HALF_RESTORED];
  try {
    assertNoStrangeFolders(dataDir);
    assertDatabaseNotLost(dataDir);
  } catch (error) {
    return [failed(messageOf(error), 'Give Sallyport a folder of its own, or restore its database from a backup.')];
  }
  return checkEntries(dataDir);
}

export function judgeDisk({
  type,
  bavail,
  bsize,
  files,
  ffree,
}: Pick<StatsFs, 'type' | 'bavail' | 'bsize' | 'files' | 'ffree'>): Finding[] {
  const freeBytes = bavail * bsize;
  const free = `${Math.floor(freeBytes / MB)} MB of the disk are free.`;
  const makeRoom = 'Make room, or shorten the retention settings.';
  const network = NETWORK_FILE_SYSTEMS.get(type >>> 0);
  const move = 'Move the data directory to a local disk.';
  const findings = [
    freeBytes >= LOW_FREE_BYTES ? ok(free) : (freeBytes < MIN_FREE_BYTES ? failed : warning)(`Only ${free}`, makeRoom),
  ];
  if (files > 0 && ffree === 0) findings.push(failed('The disk has no inode left for another file.', makeRoom));
  if (network) findings.push(failed(`The disk is an ${network} share, on which SQLite is not safe.`, move));
  if (type === TMPFS) findings.push(warning('The disk is memory, and is lost when the machine restarts.', move));
  return findings;
}

export const checkDisk = ({ settings }: Site): Finding[] => judgeDisk(statfsSync(nearestExisting(settings.dataDir)));
