// The standard security handler, revisions 2 to 6, tried with the empty user password as every viewer does.
import { createCipheriv } from 'node:crypto';
import { decryptBlocks, digest, rc4 } from '../binary/ciphers.js';
import { type Dictionary, dictionaryOf, numberOr, type Resolve } from './values.js';

export type Decrypt = (data: Buffer, number: number, generation: number) => Buffer;

export interface Decrypter {
  readonly string: Decrypt;
  readonly stream: Decrypt;
  readonly attachment: Decrypt;
  readonly coversMetadata: boolean;
}

const PASSWORD_PADDING = Buffer.from('28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a', 'hex');
const AES_BLOCK_BYTES = 16;
const EMPTY = Buffer.alloc(0);

function decryptAes(key: Buffer, data: Buffer): Buffer {
  if (data.length < 2 * AES_BLOCK_BYTES) return EMPTY;
  const plain = decryptBlocks(key, data.subarray(0, AES_BLOCK_BYTES), data.subarray(AES_BLOCK_BYTES));
  const padding = plain.at(-1) as number;
  return padding <= AES_BLOCK_BYTES ? plain.subarray(0, plain.length - padding) : plain;
}

function hashEmptyPassword(salt: Buffer, revision: number): Buffer {
  let hash = digest('sha256', salt);
  for (let round = 1, done = revision < 6; !done; round++) {
    const cipher = createCipheriv('aes-128-cbc', hash.subarray(0, 16), hash.subarray(16, 32)).setAutoPadding(false);
    const mixed = cipher.update(Buffer.alloc(hash.length * 64, hash));
    const choice = mixed.subarray(0, 16).reduce((sum, byte) => sum + byte, 0) % 3;
    hash = digest(['sha256', 'sha384', 'sha512'][choice] as string, mixed);
    done = round >= 64 && (mixed.at(-1) as number) <= round - 32;
  }
  return hash.subarray(0, 32);
}

interface Settings {
  readonly revision: number;
  readonly keyBytes: number;
  readonly permissions: number;
  readonly owner: Buffer;
  readonly user: Buffer;
  readonly wrappedKey: Buffer;
  readonly fileId: Buffer;
  readonly coversMetadata: boolean;
}

function modernKey({ revision, user, wrappedKey }: Settings): Buffer | undefined {
  if (user.length < 48 || wrappedKey.length < 32) return undefined;
  if (!hashEmptyPassword(user.subarray(32, 40), revision).equals(user.subarray(0, 32))) return undefined;
  const wrapper = hashEmptyPassword(user.subarray(40, 48), revision);
  return decryptBlocks(wrapper, Buffer.alloc(AES_BLOCK_BYTES), wrappedKey.subarray(0, 32));
}

function legacyKey(settings: Settings): Buffer | undefined {
  const { revision, keyBytes, fileId } = settings;
  const permissions = Buffer.alloc(4);
  permissions.writeInt32LE(settings.permissions | 0);
  const metadataMark = revision >= 4 && !settings.coversMetadata ? Buffer.alloc(4, 0xff) : EMPTY;
  let key = digest('md5', PASSWORD_PADDING, settings.owner.subarray(0, 32), permissions, fileId, metadataMark);
  for (let round = 0; revision >= 3 && round < 50; round++) key = digest('md5', key.subarray(0, keyBytes));
  key = key.subarray(0, keyBytes);

  let proof = revision >= 3 ? digest('md5', PASSWORD_PADDING, fileId) : PASSWORD_PADDING;
  for (let round = 0; round < (revision >= 3 ? 20 : 1); round++) {
    const roundKey = key.map((byte) => byte ^ round);
    proof = rc4(roundKey, proof);
  }
  return proof.equals(settings.user.subarray(0, proof.length)) ? key : undefined;
}

function cipherFor(method: unknown, key: Buffer): Decrypt {
  if (method !== 'V2' && method !== 'AESV2' && method !== 'AESV3') return (data) => data;
  if (key.length === 32) return (data) => decryptAes(key, data);
  return (data, number, generation) => {
    const place = Buffer.from([number, number >> 8, number >> 16, generation, generation >> 8]);
    if (method === 'V2') return rc4(digest('md5', key, place).subarray(0, key.length + 5), data);
    return decryptAes(digest('md5', key, place, Buffer.from('sAlT')), data);
  };
}

/** Undefined when the document needs a password or a certificate. */
export function openEncryption(encrypt: Dictionary, fileId: Buffer, resolve: Resolve): Decrypter | undefined {
  const get = (key: string): ReturnType<Resolve> => resolve(encrypt.get(key));
  const bytesAt = (key: string): Buffer => (Buffer.isBuffer(get(key)) ? (get(key) as Buffer) : EMPTY);
  if (get('Filter') !== 'Standard') return undefined;
  const version = numberOr(get('V'), 0);
  const statedBytes = Math.min(16, Math.max(5, numberOr(get('Length'), 40) >> 3));
  const settings: Settings = {
    revision: numberOr(get('R'), 2),
    keyBytes: version >= 4 ? 16 : version >= 2 ? statedBytes : 5,
    permissions: numberOr(get('P'), 0),
    owner: bytesAt('O'),
    user: bytesAt('U'),
    wrappedKey: bytesAt('UE'),
    fileId,
    coversMetadata: get('EncryptMetadata') !== false,
  };
  const key = settings.revision >= 5 ? modernKey(settings) : legacyKey(settings);
  if (!key) return undefined;
  const cipherNamed = (name: unknown): Decrypt => {
    if (version < 4) return cipherFor('V2', key);
    return cipherFor(dictionaryOf(resolve(dictionaryOf(get('CF'))?.get(String(name))))?.get('CFM'), key);
  };
  return {
    string: cipherNamed(get('StrF')),
    stream: cipherNamed(get('StmF')),
    attachment: cipherNamed(get('EFF') ?? get('StmF')),
    coversMetadata: settings.coversMetadata,
  };
}
