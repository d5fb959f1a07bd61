// Unpacks a backup into a folder of its own, and checks that it is whole and that this release can open it.
import { createReadStream, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { codeOf, invalid, messageOf, Refusal } from '../../base/errors.js';
import { isDiskFull } from '../../base/output-file.js';
import { CHUNK_BYTES, type Member, readMembers, Unpacker } from '../../base/packed-files.js';
import { KB } from '../../base/units.js';
import { ContentCatalogue, NewerContent } from '../../content/content-catalogue.js';
import { SecretBox } from '../../store/secret-box.js';
import { openCopy } from './database.js';
import { type BackupKeys, decrypted } from './encryption.js';
import {
  ArchiveDigest,
  type BackupManifest,
  DATA_PREFIX,
  DIGEST_NAME,
  MANIFEST_NAME,
  parseManifest,
} from './format.js';
import { DATABASE, ENCRYPTION_KEY, FIXTURES, TRANSIENTS } from './layout.js';

const MAX_TEXT_BYTES = 64 * KB;
const MAX_MEMBERS = 50_000_000;
const NOT_A_BACKUP = 'it is not a Sallyport backup';
const CUT_SHORT = 'it is cut short';

export interface UnpackOptions extends BackupKeys {
  /** Writes only what the checks read. Every other file, the key among them, is verified and left empty. */
  readonly isTrial?: boolean;
  readonly signal?: AbortSignal;
}

const CHECKED_FILES = [DATABASE, 'content/current.json'];

async function emptied(member: Member): Promise<Member> {
  await finished(Readable.from(member.content).resume());
  return { ...member, content: [] };
}

function textOf({ name, size, content }: Member): Promise<string> {
  if (size > MAX_TEXT_BYTES) throw invalid(`its ${name} is too large`);
  return text(Readable.from(content));
}

function withinData(member: Member): Member {
  const name = member.name.slice(DATA_PREFIX.length);
  const isReserved = [...FIXTURES, ...TRANSIENTS].includes(name.split('/', 1)[0] as string);
  if (member.name.startsWith(DATA_PREFIX) && !isReserved) return { ...member, name };
  throw invalid(`it has an entry with an unsafe path, ${JSON.stringify(member.name)}`);
}

async function unpackMembers(file: string, folder: string, options: UnpackOptions): Promise<BackupManifest> {
  const packed = decrypted(createReadStream(file, { highWaterMark: CHUNK_BYTES }), options);
  const digest = new ArchiveDigest();
  const unpacker = new Unpacker(folder);
  let manifest: BackupManifest | undefined;
  let isWhole = false;
  let count = 0;
  for await (const member of readMembers(packed, options.signal)) {
    if (++count > MAX_MEMBERS) throw invalid(`it has more than ${MAX_MEMBERS} entries`);
    if (isWhole) throw invalid('it is damaged: entries follow its checksum');
    if (!manifest) {
      if (member.name !== MANIFEST_NAME) throw invalid(NOT_A_BACKUP);
      manifest = parseManifest(await textOf(digest.pass(member)));
    } else if (member.name === DIGEST_NAME) {
      isWhole = (await textOf(member)) === digest.finish();
      if (!isWhole) throw invalid('it is damaged: its content does not match its checksum');
    } else {
      const data = withinData(digest.pass(member));
      await unpacker.write(options.isTrial && !CHECKED_FILES.includes(data.name) ? await emptied(data) : data);
    }
  }
  if (!manifest || !isWhole) throw invalid(manifest ? CUT_SHORT : NOT_A_BACKUP);
  await unpacker.finish();
  return manifest;
}

async function checkData(folder: string, { isTrial }: UnpackOptions): Promise<void> {
  for (const name of [DATABASE, ENCRYPTION_KEY])
    if (!existsSync(join(folder, name))) throw invalid(`it has no ${name}`);
  openCopy(join(folder, DATABASE)).close();
  if (!isTrial) await SecretBox.open(folder, false);
  new ContentCatalogue(folder).current();
}

/** Finishes the sentence "Cannot restore FILE: ...". */
function problemWith(error: unknown): string {
  if (isDiskFull(error)) return 'the disk is full';
  if (error instanceof NewerContent) return 'its content was written by a newer release of Sallyport';
  if (codeOf(error) === 'Z_BUF_ERROR') return CUT_SHORT;
  if (messageOf(error) === 'invalid tag') return 'it is cut short or damaged';
  if (messageOf(error) === 'incorrect header check') return NOT_A_BACKUP;
  const problem = messageOf(error).replace(/\.$/, '');
  const isOurs = error instanceof Refusal || (error as NodeJS.ErrnoException).syscall !== undefined;
  return isOurs ? problem : `it is damaged (${problem})`;
}

export function assertBackupExists(file: string): void {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) throw invalid(`${file} ${stats ? 'is a folder' : 'does not exist'}.`);
}

/** After a failure, the caller removes `folder`. */
export async function unpackBackup(file: string, folder: string, options: UnpackOptions): Promise<BackupManifest> {
  const { signal } = options;
  try {
    const manifest = await unpackMembers(file, folder, options);
    await checkData(folder, options);
    signal?.throwIfAborted();
    return manifest;
  } catch (error) {
    throw new Error(signal?.aborted ? messageOf(signal.reason) : problemWith(error), { cause: error });
  }
}
