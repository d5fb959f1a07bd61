// Encrypts as [MS-OFFCRYPTO] says.
import { createCipheriv, createHash } from 'node:crypto';
import { rc4 } from '../../src/formats/binary/ciphers.js';
import { fields } from './archives.js';
import { compoundFile, excelRecord } from './office.js';

export const DEFAULT_PASSWORD = 'VelvetSweatshop';
const SALT = Buffer.from('0123456789abcdef');
const VERIFIER = Buffer.from('fedcba9876543210');

const join = (...parts: Uint8Array[]) => Buffer.concat(parts);
const hash = (algorithm: string, ...parts: Buffer[]) =>
  createHash(algorithm)
    .update(join(...parts))
    .digest();
const wide = (text: string) => Buffer.from(text, 'utf16le');
const word = (value: number) => fields([4, value]);

function aes(key: Buffer, vector: Buffer | null, data: Buffer) {
  const cipher = createCipheriv(`aes-${key.length * 8}-${vector ? 'cbc' : 'ecb'}`, key, vector).setAutoPadding(false);
  return cipher.update(Buffer.concat([data], Math.ceil(data.length / 16) * 16));
}

function spin(algorithm: string, password: string, count: number) {
  let state = hash(algorithm, SALT, wide(password));
  for (let round = 0; round < count; round++) state = hash(algorithm, word(round), state);
  return state;
}

function cryptoHeader(flags: number, cipher: number, keyBits: number, check: Buffer) {
  const header = join(...[flags, 0, cipher, 0x8004, keyBits, 1, 0, 0].map(word), wide('Provider\0'));
  const verifier = join(word(16), SALT, check.subarray(0, 16), word(20), check.subarray(16));
  return join(fields([2, 4], [2, 2]), word(flags), word(header.length), header, verifier);
}

function standard(zip: Buffer, password: string) {
  const secret = Buffer.concat([hash('sha1', spin('sha1', password, 50_000), word(0))], 64);
  const key = hash('sha1', join(secret.map((byte) => byte ^ 0x36))).subarray(0, 16);
  return [cryptoHeader(0x24, 0x660e, 128, aes(key, null, join(VERIFIER, hash('sha1', VERIFIER)))), aes(key, null, zip)];
}

function agile(zip: Buffer, password: string) {
  const secret = spin('sha512', password, 1000);
  const key = join(VERIFIER, SALT);
  const locked = (block: string, value: Buffer) =>
    aes(hash('sha512', secret, Buffer.from(block, 'hex')).subarray(0, 32), SALT, value).toString('base64');
  const common = `saltSize="16" blockSize="16" keyBits="256" hashSize="64" cipherAlgorithm="AES" cipherChaining="ChainingModeCBC" hashAlgorithm="SHA512" saltValue="${SALT.toString('base64')}"`;
  const xml =
    `<encryption xmlns:p="http://schemas.microsoft.com/office/2006/keyEncryptor/password"><keyData ${common}/>` +
    `<dataIntegrity encryptedHmacKey="" encryptedHmacValue=""/><p:encryptedKey spinCount="1000" ${common} ` +
    `encryptedVerifierHashInput="${locked('fea7d2763b4b9e79', VERIFIER)}" ` +
    `encryptedVerifierHashValue="${locked('d7aa0f6d3061344e', hash('sha512', VERIFIER))}" ` +
    `encryptedKeyValue="${locked('146e0be7abacd0d6', key)}"/></encryption>`;
  const segments = Array.from({ length: Math.ceil(zip.length / 4096) }, (_, index) =>
    aes(key, hash('sha512', SALT, word(index)).subarray(0, 16), zip.subarray(index * 4096, (index + 1) * 4096)),
  );
  return [join(fields([2, 4], [2, 4], [4, 0x40]), Buffer.from(xml)), join(...segments)];
}

export function encryptedPackage(method: 'standard' | 'agile', zip: Buffer, password = DEFAULT_PASSWORD) {
  const [info, data] = { standard, agile }[method](zip, password);
  return compoundFile({ EncryptionInfo: info, EncryptedPackage: join(fields([8, zip.length]), data) });
}

/** The password record's body, and how a byte at an offset of the stream is encrypted. */
type Method = [header: Buffer, encrypt: (byte: number, offset: number, recordBytes: number) => number];

function byRc4(algorithm: string, keyOf: (block: Buffer) => Buffer, headerOf: (check: Buffer) => Buffer): Method {
  const pads = Array.from({ length: 16 }, (_, block) => rc4(keyOf(word(block)), Buffer.alloc(1024)));
  const header = headerOf(rc4(keyOf(word(0)), join(VERIFIER, hash(algorithm, VERIFIER))));
  return [join(fields([2, 1]), header), (byte, offset) => byte ^ pads[offset >> 10][offset & 1023]];
}

const cryptoApi = (keyBits: number) => (password: string) =>
  byRc4(
    'sha1',
    (block) => Buffer.concat([hash('sha1', hash('sha1', SALT, wide(password)), block).subarray(0, keyBits / 8)], 16),
    (check) => cryptoHeader(4, 0x6801, keyBits, check),
  );

const METHODS = {
  xor(password: string): Method {
    // The default password's pad. Under another password only the header differs, which is all that gets read.
    const pad = Buffer.from('876b9ae21ee305621e699660986e9404', 'hex');
    const header = fields([2, 0], [2, 0xb359], [2, password === DEFAULT_PASSWORD ? 0x9a0a : 1]);
    return [header, (byte, offset, size) => ((byte << 5) | (byte >> 3)) ^ pad[(offset + size) % 16]];
  },
  rc4(password: string): Method {
    const secret = hash('md5', ...Array(16).fill(join(hash('md5', wide(password)).subarray(0, 5), SALT)));
    const keyOf = (block: Buffer) => hash('md5', secret.subarray(0, 5), block);
    return byRc4('md5', keyOf, (check) => join(fields([2, 1], [2, 1]), SALT, check));
  },
  'cryptoapi-40': cryptoApi(40),
  'cryptoapi-128': cryptoApi(128),
};
export const WORKBOOK_METHODS = Object.keys(METHODS) as (keyof typeof METHODS)[];

export function encryptedWorkbook(method: keyof typeof METHODS, records: Buffer[], password = DEFAULT_PASSWORD) {
  const [header, encrypt] = METHODS[method](password);
  let stream = join(excelRecord(0x809, fields([2, 0x600], [2, 5]), Buffer.alloc(12)), excelRecord(0x2f, header));
  for (const record of records) {
    const plainBytes = record.readUInt16LE() === 0x85 ? 8 : 4;
    const encrypted = record.map((byte, at) =>
      at < plainBytes ? byte : encrypt(byte, stream.length + at, record.length - 4),
    );
    stream = join(stream, encrypted);
  }
  return compoundFile({ Workbook: stream });
}
