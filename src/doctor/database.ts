// Whether the database is whole, and whether the key and the files beside it belong to it.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { openEncryptionKey } from '../app/encryption-key.js';
import { SCHEMAS } from '../app/schemas.js';
import { codeOf, messageOf } from '../base/errors.js';
import { MB } from '../base/units.js';
import { HAS_CONTENT } from '../messaging/files/file-records.js';
import { inspectDatabase } from '../store/inspect.js';
import { dueMigrations } from '../store/migrations.js';
import type { Queries } from '../store/queries.js';
import { SealedFiles } from '../store/sealed-files.js';
import { encryptionKeyPath, type SecretBox } from '../store/secret-box.js';
import { databasePath } from '../store/store.js';
import { type Finding, failed, ok, problemsOr, type Site, skipped } from './finding.js';

const RESTORE = 'Restore a backup with `sallyport restore`.';
const RESTORE_KEY = 'Put back the encryption.key that was saved with this database.';
const NO_DATABASE = skipped('There is no database yet.');
const MAX_FILES_TRIED = 3;

const SEALED_SECRETS = `SELECT id, sealed_webhook AS sealed FROM profiles WHERE sealed_webhook IS NOT NULL
  UNION ALL SELECT id, sealed FROM workflow_resources WHERE sealed IS NOT NULL`;
const STORED_FILES = `SELECT id FROM files WHERE ${HAS_CONTENT} ORDER BY size`;

function examine(queries: Queries, size: string): Finding[] {
  const due = dueMigrations(queries.db, SCHEMAS);
  const damage = queries.db.pragma('integrity_check(1)', { simple: true });
  if (damage !== 'ok')
    return [failed(`SQLite's integrity check fails: ${String(damage).replace(/\s+/g, ' ')}`, RESTORE)];
  const orphan = queries.get<{ table: string }>('PRAGMA foreign_key_check');
  if (orphan) return [failed(`A row of ${orphan.table} refers to a record that is gone.`, RESTORE)];
  const upgrade = due.length > 0 ? ' It is from an earlier release, and the next start upgrades it.' : '';
  return [ok(`${size} MB, and SQLite's integrity check passes.${upgrade}`)];
}

export function checkDatabase({ settings: { dataDir } }: Site): Finding[] {
  const path = databasePath(dataDir);
  if (!existsSync(path)) return [NO_DATABASE];
  try {
    return inspectDatabase(dataDir, (queries) => examine(queries, (statSync(path).size / MB).toFixed(1)));
  } catch (error) {
    const code = codeOf(error);
    if (!code) return [failed(messageOf(error), 'Install that release, or restore a backup from before it.')];
    const isDamage = /CORRUPT|NOTADB/.test(code);
    const fix = isDamage ? RESTORE : 'Run this as the owner of the data directory, and check its disk.';
    return [failed(`${path} cannot be read: ${messageOf(error)}.`, fix)];
  }
}

function opens(secrets: SecretBox, { id, sealed }: { id: string; sealed: Buffer }): boolean {
  try {
    secrets.unseal(sealed, id);
    return true;
  } catch {
    return false;
  }
}

async function readsWhole(files: SealedFiles, id: string): Promise<boolean> {
  try {
    for await (const _chunk of files.read(id));
    return true;
  } catch (error) {
    // A running server may have deleted it since.
    return codeOf(error) === 'ENOENT';
  }
}

const storedFileIds = (dataDir: string): string[] =>
  inspectDatabase(dataDir, (queries) => queries.all<{ id: string }>(STORED_FILES).map(({ id }) => id));

export async function checkEncryptionKey({ settings: { dataDir } }: Site): Promise<Finding[]> {
  if (!existsSync(databasePath(dataDir))) return [NO_DATABASE];
  const secrets = await openEncryptionKey(dataDir).catch((error: unknown) => messageOf(error));
  if (typeof secrets === 'string') return [failed(secrets, RESTORE_KEY)];
  const sealed = inspectDatabase(dataDir, (queries) => queries.all<{ id: string; sealed: Buffer }>(SEALED_SECRETS));
  const outcomes = sealed.map((secret) => opens(secrets, secret));
  const folder = join(dataDir, 'files');
  for (const id of existsSync(folder) ? storedFileIds(dataDir).slice(0, MAX_FILES_TRIED) : []) {
    outcomes.push(await readsWhole(new SealedFiles(folder, secrets), id));
  }
  const closed = outcomes.filter((isOpen) => !isOpen).length;
  const tried = `the ${outcomes.length} secrets and files that were tried`;
  if (closed > 0) return [failed(`${encryptionKeyPath(dataDir)} does not open ${closed} of ${tried}.`, RESTORE_KEY)];
  return [ok(outcomes.length > 0 ? `It opens ${tried}.` : 'It is well formed, and nothing is sealed with it yet.')];
}

export function checkFiles({ settings: { dataDir } }: Site): Finding[] {
  if (!existsSync(databasePath(dataDir))) return [NO_DATABASE];
  const ids = storedFileIds(dataDir);
  const absent = new Set(ids.filter((id) => !existsSync(join(dataDir, 'files', id))));
  // Asked again, since a running server deletes a file just after its record lets go of it.
  const missing = absent.size > 0 ? storedFileIds(dataDir).filter((id) => absent.has(id)) : [];
  return problemsOr(
    [
      missing.length > 0 &&
        failed(
          `${missing.length} of ${ids.length} stored files are missing, such as files/${missing[0]}.`,
          `${RESTORE} Or give one up with DELETE /api/files/{id}.`,
        ),
    ],
    `Transfers, held files and clips: ${ids.length} stored, none missing.`,
  );
}
