// Ties encryption.key to the database. Under another key nothing stored would open, and what was sealed from then on
// would not open under the right one.
import { existsSync } from 'node:fs';
import { inspectDatabase } from '../store/inspect.js';
import { dueMigrations } from '../store/migrations.js';
import type { Queries } from '../store/queries.js';
import { encryptionKeyPath, keyCheckSchema, SecretBox } from '../store/secret-box.js';
import { databasePath } from '../store/store.js';
import { SCHEMAS } from './schemas.js';

const fingerprintOf = (secrets: SecretBox): Buffer => secrets.keyFor('key check');

function recordedFingerprint(queries: Queries): Buffer | undefined {
  // This also refuses a newer release's file, before its tables are read.
  if (dueMigrations(queries.db, SCHEMAS).some(({ area }) => area === keyCheckSchema.area)) return undefined;
  return queries.get<{ fingerprint: Buffer }>('SELECT fingerprint FROM key_check')?.fingerprint;
}

/** Makes a key for a directory without a database. With one it changes nothing, and throws unless the key is its own. */
export async function openEncryptionKey(dataDir: string): Promise<SecretBox> {
  const isNew = !existsSync(databasePath(dataDir));
  const secrets = await SecretBox.open(dataDir, isNew);
  const recorded = isNew ? undefined : inspectDatabase(dataDir, recordedFingerprint);
  if (!recorded || recorded.equals(fingerprintOf(secrets))) return secrets;
  throw new Error(
    `${encryptionKeyPath(dataDir)} is not the key of this database, so stored secrets and files cannot be read. ` +
      'Put back the right one, or restore a backup.',
  );
}

/** The first key that a database is opened with is its own. Later starts write nothing. */
export function recordEncryptionKey(queries: Queries, secrets: SecretBox): void {
  if (!recordedFingerprint(queries)) queries.run('INSERT INTO key_check VALUES (?)', fingerprintOf(secrets));
}
