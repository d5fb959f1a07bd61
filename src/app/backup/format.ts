// A backup is a gzipped tar, usually inside an age file: the manifest, the data directory under `data/`, and last a
// digest of all that came before.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import { VERSION } from '../../base/package.js';
import { type Member, readMembers } from '../../base/packed-files.js';
import { KB } from '../../base/units.js';
import { decrypted, isMarkedAsBackup } from './encryption.js';

export const BACKUP_FORMAT = 1;
export const MANIFEST_NAME = 'sallyport-backup.json';
export const DATA_PREFIX = 'data/';
export const DIGEST_NAME = 'sallyport-backup.digest';

const manifestSchema = z.object({
  format: z.int().min(1),
  /** The version of Sallyport that wrote it. */
  release: z.string().regex(/^\d+\.\d+\.\d+/),
  createdAt: z.iso.datetime(),
});
export type BackupManifest = z.infer<typeof manifestSchema>;

const numbersOf = (release: string): string => /^[\d.]+/.exec(release)?.[0] ?? '';

export function parseManifest(text: string): BackupManifest {
  const given = JSON.parse(text) as Partial<BackupManifest> | null;
  // Before the shape is checked, since a later format may have another.
  const isLater = numbersOf(String(given?.release)).localeCompare(numbersOf(VERSION), 'en', { numeric: true }) > 0;
  if (isLater || Number(given?.format) > BACKUP_FORMAT) {
    const writer = `a newer release of Sallyport (${given?.release}, format ${given?.format})`;
    throw invalid(`it was written by ${writer}, and this is ${VERSION}. Upgrade to restore it`);
  }
  const { data } = manifestSchema.safeParse(given);
  if (!data) throw invalid('its manifest is not valid');
  return data;
}

/** SHA-256 over each member in turn: a line of JSON that describes it, then its bytes. */
export class ArchiveDigest {
  readonly #hash = createHash('sha256');

  /** The same member, which is counted as its content is read. */
  pass(member: Member): Member {
    const { name, type, size, isExecutable = false, target = null } = member;
    const hash = this.#hash.update(`${JSON.stringify([name, type, size, isExecutable, target])}\n`);
    async function* content(): AsyncGenerator<Buffer> {
      for await (const chunk of member.content) {
        hash.update(chunk);
        yield chunk;
      }
    }
    return { ...member, content: content() };
  }

  finish(): string {
    return `${this.#hash.digest('hex')}\n`;
  }
}

/** Whether it begins as one. An age file must bear the mark, or open with `passphrase`. */
export async function isBackupFile(path: string, passphrase?: string): Promise<boolean> {
  if (isMarkedAsBackup(await buffer(createReadStream(path, { end: KB })))) return true;
  try {
    const plain = decrypted(createReadStream(path), { passphrase });
    for await (const { name } of readMembers(plain)) return name === MANIFEST_NAME;
  } catch {
    // It does not open, or is neither gzip nor tar.
  }
  return false;
}
