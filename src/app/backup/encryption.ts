// Encrypts and decrypts a backup as an age file (age-encryption.org/v1), as a stream.
import { readFileSync } from 'node:fs';
import { Decrypter, Encrypter, Stanza } from 'age-encryption';
import { invalid, messageOf } from '../../base/errors.js';
import { CHUNK_BYTES } from '../../base/packed-files.js';
import { decodeText } from '../../formats/encoding.js';

export const PASSPHRASE_VARIABLE = 'SALLYPORT_BACKUP_PASSPHRASE';
const MAGIC = 'age-encryption.org/';
const ARMOR = '-----BEGIN AGE ENCRYPTED FILE-----';
/** A stanza that wraps no key, which age skips. It tells a backup from other age files where no secret key is at hand. */
const MARK = 'sallyport-backup';

type Stream = AsyncIterable<Buffer>;
export type Encryption = (plain: Stream) => Stream;

export interface BackupKeys {
  readonly passphrase?: string;
  /** As `age-keygen` writes them. */
  readonly identityFiles?: readonly string[];
}

const isAgeFile = (head: Buffer): boolean => head.toString('latin1', 0, MAGIC.length) === MAGIC;

export const isMarkedAsBackup = (head: Buffer): boolean => isAgeFile(head) && head.includes(`\n-> ${MARK}\n`);

/** Node has this since 20.6, and its types since 22. */
const webStreamOf = (chunks: Stream): ReadableStream<Uint8Array> =>
  (ReadableStream as unknown as { from(chunks: Stream): ReadableStream<Uint8Array> }).from(chunks);

async function* buffersOf(chunks: AsyncIterable<Uint8Array>): Stream {
  for await (const chunk of chunks) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}

export const UNENCRYPTED: Encryption = (plain) => plain;

/** To the recipients if there are any: age does not mix them with a passphrase. */
export function encryptionTo(recipients: readonly string[], passphrase?: string): Encryption {
  const encrypter = new Encrypter();
  // A passphrase's stanza must be the only one.
  if (recipients.length > 0) encrypter.addRecipient({ wrapFileKey: () => [new Stanza([MARK], new Uint8Array())] });
  for (const recipient of recipients) {
    try {
      encrypter.addRecipient(recipient.trim());
    } catch {
      // Not quoted: it may be the secret key.
      throw invalid('A --recipient is a public key that begins with age1, as `age-keygen -y FILE` prints it.');
    }
  }
  if (recipients.length === 0) {
    if (!passphrase) {
      throw invalid(
        `A backup holds the encryption key, so it is encrypted. Set ${PASSPHRASE_VARIABLE}, or give --recipient ` +
          'with an age public key. To write it in the clear, add --unencrypted.',
      );
    }
    encrypter.setPassphrase(passphrase);
  }
  return async function* (plain) {
    yield* buffersOf(await encrypter.encrypt(webStreamOf(plain)));
  };
}

function addIdentities(decrypter: Decrypter, path: string): void {
  const bytes = readFileSync(path);
  const text = decodeText(bytes);
  if (isAgeFile(bytes) || text.includes(ARMOR)) throw invalid(`${path} is itself encrypted; open it with \`age -d\``);
  const lines = text.split('\n').map((line) => line.trim());
  try {
    const keys = lines.filter((line) => line !== '' && !line.startsWith('#'));
    for (const key of keys) decrypter.addIdentity(key);
    if (keys.length > 0) return;
  } catch {
    // The library's message may quote the key.
  }
  throw invalid(`${path} is not an identity file as \`age-keygen\` writes it`);
}

/** Throws, naming what is needed, unless `keys` has something of the kind that the header asks for. */
function decrypterFor(header: string, { passphrase, identityFiles = [] }: BackupKeys): [Decrypter, mismatch: string] {
  const decrypter = new Decrypter();
  if (header.includes('\n-> scrypt ')) {
    if (!passphrase) throw invalid(`it is encrypted with a passphrase; set ${PASSPHRASE_VARIABLE}`);
    decrypter.addPassphrase(passphrase);
    return [decrypter, `${PASSPHRASE_VARIABLE} is not its passphrase`];
  }
  if (identityFiles.length === 0) throw invalid('it is encrypted to a recipient; name the secret key with --identity');
  for (const path of identityFiles) addIdentities(decrypter, path);
  return [decrypter, 'it is not encrypted to that --identity'];
}

/** A backup in the clear passes as it is. `stored` is read once, since it may be a pipe. */
export async function* decrypted(stored: Stream, keys: BackupKeys): Stream {
  const chunks = stored[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  async function* whole(): Stream {
    yield head;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  try {
    while (head.length < CHUNK_BYTES) {
      const { done, value } = await chunks.next();
      if (done) break;
      head = Buffer.concat([head, value]);
    }
    if (head.toString('latin1', 0, ARMOR.length) === ARMOR)
      throw invalid("it is in age's text form; open it with `age -d` first");
    if (!isAgeFile(head)) return yield* whole();
    // The library would hold a header of any length in memory.
    const headerEnd = head.indexOf('\n--- ');
    if (headerEnd < 0) throw invalid('it is cut short or damaged');
    const [decrypter, mismatch] = decrypterFor(head.toString('latin1', 0, headerEnd), keys);
    const plain = await decrypter.decrypt(webStreamOf(whole())).catch((error: unknown) => {
      throw messageOf(error).startsWith('no identity matched') ? invalid(mismatch) : error;
    });
    yield* buffersOf(plain);
  } finally {
    await chunks.return?.();
  }
}
