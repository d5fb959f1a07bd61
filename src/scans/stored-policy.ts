// Reads a profile straight from a data directory, for scanning without a server. It changes nothing there.
import { existsSync } from 'node:fs';
import { inspectDatabase } from '../store/inspect.js';
import type { Queries } from '../store/queries.js';
import { SecretBox } from '../store/secret-box.js';
import { databasePath } from '../store/store.js';
import { archivePasswordsOf, type ProfileRow, settingsOf } from './profiles.js';
import type { ScanPolicy } from './result.js';

/** Any account's profile by its id, or one of the operator's account by name. */
export function findProfile(queries: Queries, idOrName: string): ProfileRow {
  const firstAccount = queries.get<ProfileRow>('SELECT * FROM profiles ORDER BY rowid')?.account_id;
  const own = queries.all<ProfileRow>('SELECT * FROM profiles WHERE account_id = ? ORDER BY rowid', firstAccount);
  const byId = queries.get<ProfileRow>('SELECT * FROM profiles WHERE id = ?', idOrName);
  const [row, namesake] = byId
    ? [byId]
    : own.filter((it) => settingsOf(it).name.toLowerCase() === idOrName.toLowerCase());
  if (!row) {
    const names = own.map((it) => settingsOf(it).name).join(', ');
    throw new Error(
      `There is no profile "${idOrName}". ${names ? `The profiles are ${names}` : 'The first start makes the first one'}.`,
    );
  }
  if (namesake) throw new Error(`Several profiles are named "${idOrName}". Give an id, such as ${row.id}.`);
  return row;
}

export async function readStoredPolicy(
  dataDir: string,
  idOrName: string,
): Promise<ScanPolicy & { readonly name: string }> {
  const path = databasePath(dataDir);
  if (!existsSync(path)) throw new Error(`There is no profile "${idOrName}": ${dataDir} holds no database.`);
  const { row, allowed } = inspectDatabase(dataDir, (queries) => {
    const row = findProfile(queries, idOrName);
    const hashes = queries.all<{ hash: string }>(
      'SELECT hash FROM allowed_hashes WHERE account_id = ?',
      row.account_id,
    );
    return { row, allowed: new Set(hashes.map(({ hash }) => hash)) };
  });
  const archivePasswords = row.sealed_passwords
    ? archivePasswordsOf(row, await SecretBox.open(dataDir, false))
    : undefined;
  return { ...settingsOf(row), archivePasswords, isHashAllowed: (hash) => allowed.has(hash) };
}
