// Makes a backup from a separate process. A running server postpones its deletions meanwhile.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, stat, statfs, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { holdForBackup } from '../../base/backup-hold.js';
import { codeOf, invalid, messageOf } from '../../base/errors.js';
import { assertReplaceable, isDiskFull, isInside, writeOutput } from '../../base/output-file.js';
import { handOver } from '../../base/ownership.js';
import { VERSION } from '../../base/package.js';
import { fileMember, type Member, packMembers, textMember } from '../../base/packed-files.js';
import { MB } from '../../base/units.js';
import { ContentCatalogue } from '../../content/content-catalogue.js';
import { STORED_FILES } from '../../messaging/files/file-contents.js';
import { PENDING_FILES } from '../../scans/deferred.js';
import { openEncryptionKey } from '../encryption-key.js';
import type { Places } from '../settings.js';
import { copyDatabase, openCopy } from './database.js';
import type { Encryption } from './encryption.js';
import {
  ArchiveDigest,
  BACKUP_FORMAT,
  type BackupManifest,
  DATA_PREFIX,
  DIGEST_NAME,
  isBackupFile,
  MANIFEST_NAME,
} from './format.js';
import {
  assertNotHalfRestored,
  BACKUP_SCRATCH,
  CONFIG,
  DATABASE,
  FIXTURES,
  SNAPSHOTTED,
  TRANSIENTS,
} from './layout.js';
import { Tree } from './tree.js';

/** What the copy of the database leaves free for the server. */
const SPARE_BYTES = 64 * MB;

export interface BackupOptions {
  readonly encrypt: Encryption;
  /** Opens an earlier backup at the output path, to tell that it is one. */
  readonly passphrase?: string;
  /** A folder for the copy of the database, in place of the data directory. */
  readonly scratch?: string;
  readonly signal?: AbortSignal;
}

export interface BackupReport extends BackupManifest {
  readonly bytes: number;
  /** Files that the database or a link refers to, and that were not there. */
  readonly missing: readonly string[];
}

/** The files that the copy's rows refer to, and then the copy. */
async function* databaseMembers(tree: Tree, copyPath: string): AsyncGenerator<Member> {
  const copy = openCopy(copyPath);
  try {
    for (const { folder, idsSql } of [STORED_FILES, PENDING_FILES]) {
      for (const id of copy.prepare(idsSql).pluck().iterate()) yield* tree.members(`${folder}/${id}`);
    }
  } finally {
    copy.close();
  }
  yield* fileMember(DATABASE, copyPath);
}

async function* dataMembers({ dataDir, configPath }: Places, tree: Tree, copyPath: string): AsyncGenerator<Member> {
  yield* databaseMembers(tree, copyPath);
  const { texts, folders } = new ContentCatalogue(dataDir).snapshot();
  for (const [name, text] of Object.entries(texts)) yield textMember(`content/${name}`, text);
  for (const folder of folders) yield* tree.members(`content/${folder}`);
  if (existsSync(configPath)) yield* fileMember(CONFIG, configPath);
  const elsewhere = [...FIXTURES, ...TRANSIENTS, ...SNAPSHOTTED, CONFIG];
  for (const name of (await readdir(dataDir)).sort()) if (!elsewhere.includes(name)) yield* tree.members(name);
}

async function* archiveOf(manifest: BackupManifest, data: AsyncIterable<Member>): AsyncGenerator<Member> {
  const digest = new ArchiveDigest();
  yield digest.pass(textMember(MANIFEST_NAME, `${JSON.stringify(manifest)}\n`));
  for await (const member of data) yield digest.pass({ ...member, name: DATA_PREFIX + member.name });
  yield textMember(DIGEST_NAME, digest.finish());
}

async function assertRoomForCopy(dataDir: string, folder: string): Promise<void> {
  const [{ size }, { bavail, bsize }] = await Promise.all([stat(join(dataDir, DATABASE)), statfs(folder)]);
  if (size + SPARE_BYTES <= bavail * bsize) return;
  const needed = Math.ceil((size + SPARE_BYTES) / MB);
  throw invalid(`the copy of the database needs ${needed} MB free in ${folder}; make room, or give --scratch`);
}

/** One that a killed backup left in the data directory is replaced. */
async function makeScratch(dataDir: string, elsewhere: string | undefined): Promise<string> {
  const own = join(dataDir, BACKUP_SCRATCH);
  await rm(own, { recursive: true, force: true });
  await assertRoomForCopy(dataDir, elsewhere ?? dataDir);
  if (elsewhere) return mkdtemp(join(elsewhere, 'sallyport-backup-'));
  await mkdir(own, { mode: 0o700 });
  handOver(own, dataDir);
  return own;
}

async function writeBackup(places: Places, output: string, options: BackupOptions): Promise<BackupReport> {
  const { encrypt, signal } = options;
  const scratch = await makeScratch(places.dataDir, options.scratch);
  try {
    const manifest = { format: BACKUP_FORMAT, release: VERSION, createdAt: new Date().toISOString() };
    const copyPath = join(scratch, DATABASE);
    await copyDatabase(join(places.dataDir, DATABASE), copyPath, signal);
    const tree = new Tree(places.dataDir, scratch);
    const members = archiveOf(manifest, dataMembers(places, tree, copyPath));
    const bytes = await writeOutput(output, 0o600, (draft) =>
      packMembers(members, (packed) => writeFile(draft, encrypt(packed)), signal),
    );
    return { ...manifest, bytes, missing: tree.missing };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** `output` is an absolute path. It appears only when the backup is whole. */
export async function createBackup(places: Places, output: string, options: BackupOptions): Promise<BackupReport> {
  const { dataDir, configPath } = places;
  if (configPath !== join(dataDir, CONFIG) && !existsSync(configPath))
    throw invalid(`The config file ${configPath} does not exist.`);
  assertNotHalfRestored(dataDir);
  if (!existsSync(join(dataDir, DATABASE)))
    throw invalid(`${dataDir} holds no database, so there is nothing to back up.`);
  await assertReplaceable(output, 'backup, or has another passphrase', (path) =>
    isBackupFile(path, options.passphrase),
  );
  if (isInside(output, dataDir)) throw invalid(`A backup cannot be written into the data directory, ${dataDir}.`);
  const release = holdForBackup(dataDir);
  try {
    await openEncryptionKey(dataDir);
    return await writeBackup(places, output, options);
  } catch (error) {
    let problem = messageOf(options.signal?.reason ?? error).replace(/\.$/, '');
    const fullFolder = codeOf(error) === 'SQLITE_FULL' ? (options.scratch ?? dataDir) : dirname(output);
    if (isDiskFull(error)) problem = `the disk of ${fullFolder} is full`;
    else if (codeOf(error)?.startsWith('SQLITE_')) problem = `its database cannot be copied (${problem})`;
    throw new Error(`Cannot back up ${dataDir}: ${problem}. Nothing was written.`, { cause: error });
  } finally {
    release();
  }
}
