// What the names at the top of a data directory mean to a backup and a restore.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { BACKUP_LOCK, BACKUP_MARKER } from '../../base/backup-hold.js';
import { conflict } from '../../base/errors.js';

export const DATABASE = 'sallyport.db';
export const ENCRYPTION_KEY = 'encryption.key';
export const CONFIG = 'config.json';
/** Where a restore unpacks. */
export const INCOMING = 'restore.new';
/** Where a restore puts what it replaces. While this exists, the directory may be a mixture of the two. */
export const OUTGOING = 'restore.old';

/** Where a backup copies the database: here, since the copy is not encrypted. */
export const BACKUP_SCRATCH = 'backup.tmp';

/** They belong to the directory or to a worker, and not to the data: never backed up, restored or replaced. */
export const FIXTURES = [
  'lock',
  BACKUP_LOCK,
  BACKUP_MARKER,
  BACKUP_SCRATCH,
  INCOMING,
  OUTGOING,
  'lost+found',
  'workers',
];

/** Never backed up, and gone after a restore. Previews are rendered again on demand. */
export const TRANSIENTS = [
  ...['-wal', '-shm', '-journal'].map((suffix) => DATABASE + suffix),
  ...['control.sock', 'spool', 'previews'],
];

/** They change under a running server, so a backup takes them from its snapshot and not as it finds them. */
export const SNAPSHOTTED = [DATABASE, 'files', 'pending', 'content'];

/** Replaced by a restore even when the backup has none. Any other name that the backup lacks is left alone. */
export const OURS = [...TRANSIENTS, ...SNAPSHOTTED, ENCRYPTION_KEY, CONFIG, 'plugins', 'trusted-keys'];

export function assertNotHalfRestored(dataDir: string): void {
  if (!existsSync(join(dataDir, OUTGOING))) return;
  throw conflict(
    `A restore into ${dataDir} did not finish. Run \`sallyport restore --replace\` again. ` +
      `What it had moved aside is in ${OUTGOING}.`,
  );
}

/** For whoever holds the directory's lock: deletes what a killed restore had unpacked. */
export const clearIncoming = (dataDir: string): void =>
  rmSync(join(dataDir, INCOMING), { recursive: true, force: true });
