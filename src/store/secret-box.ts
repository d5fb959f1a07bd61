// Encryption at rest, under a key that lies beside the database and never in it.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeDurably } from '../base/durable-file.js';
import type { Schema } from './migrations.js';

const CIPHER = 'aes-256-gcm';
const FORMAT = 1;
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export const encryptionKeyPath = (dataDir: string): string => join(dataDir, 'encryption.key');

/** One row, which tells the database's key from any other and gives nothing of it away. */
export const keyCheckSchema: Schema = {
  area: 'key-check',
  migrations: ['CREATE TABLE key_check (fingerprint BLOB NOT NULL) STRICT'],
};

export class SecretBox {
  readonly #key: Buffer;

  private constructor(key: Buffer) {
    this.#key = key;
  }

  /** A key is made only for a new directory: a fresh one would silently orphan every stored secret. */
  static async open(dataDir: string, isNew: boolean): Promise<SecretBox> {
    const path = encryptionKeyPath(dataDir);
    if (!existsSync(path)) {
      if (!isNew)
        throw new Error(`${path} is missing, and stored secrets cannot be read without it. Restore it from a backup.`);
      await writeDurably(path, `${randomBytes(KEY_BYTES).toString('hex')}\n`);
    }
    const key = Buffer.from(readFileSync(path, 'utf8').trim(), 'hex');
    if (key.length !== KEY_BYTES) throw new Error(`${path} is damaged. Restore it from a backup.`);
    return new SecretBox(key);
  }

  /** `owner` names the record, so that a sealed value cannot be moved to another. */
  seal(plain: string, owner: string): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.keyFor('secrets'), nonce).setAAD(Buffer.from(owner));
    const body = Buffer.concat([cipher.update(plain, 'utf8'), cipher.final()]);
    return Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), body]);
  }

  unseal(sealed: Buffer, owner: string): string {
    const tagAt = 1 + NONCE_BYTES;
    const decipher = createDecipheriv(CIPHER, this.keyFor('secrets'), sealed.subarray(1, tagAt));
    decipher.setAAD(Buffer.from(owner)).setAuthTag(sealed.subarray(tagAt, tagAt + TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(tagAt + TAG_BYTES)), decipher.final()]).toString('utf8');
  }

  /** A 256-bit key of its own for each purpose. */
  keyFor(purpose: string): Buffer {
    return Buffer.from(hkdfSync('sha256', this.#key, '', purpose, KEY_BYTES));
  }
}
