// Excel opens a workbook that is encrypted with its built-in password without asking. [MS-OFFCRYPTO] has the methods.
import { hash } from 'node:crypto';
import { decryptBlocks, digest, rc4 } from '../binary/ciphers.js';
import { readAttributes, walkXml } from '../markup/xml-tokens.js';
import { ByteCursor } from '../ole/byte-cursor.js';

const DEFAULT_PASSWORD = 'VelvetSweatshop';
const PASSWORD = Buffer.from(DEFAULT_PASSWORD, 'utf16le');
/** The key and the verifier that the XOR method derives from that password. */
const XOR_HEADER = Buffer.from('59b30a9a', 'hex');
const XOR_PAD = Buffer.from(`${DEFAULT_PASSWORD}\xbb`, 'latin1').map((byte, at) =>
  rotateLeft(byte ^ (XOR_HEADER[at % 2] as number), 7),
);
const RC4_BLOCK_BYTES = 1024;
const SALT_BYTES = 16;
const STANDARD_SPINS = 50_000;
/** Office uses 100,000. */
const MAX_SPINS = 500_000;
const SEGMENT_BYTES = 4096;
const AES_KEY_BITS = new Set([128, 192, 256]);
const HASHES = new Set(['md5', 'sha1', 'sha256', 'sha384', 'sha512']);
const AGILE_BLOCKS = { verifier: 'fea7d2763b4b9e79', verifierHash: 'd7aa0f6d3061344e', key: '146e0be7abacd0d6' };

/** Gives the plain form of the record body that lies between two offsets of the stream. */
export type RecordDecrypter = (start: number, end: number) => Uint8Array;

function rotateLeft(byte: number, bits: number): number {
  return ((byte << bits) | (byte >> (8 - bits))) & 0xff;
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

function spin(algorithm: string, salt: Buffer, count: number): Buffer {
  const state = Buffer.concat([uint32(0), digest(algorithm, salt, PASSWORD)]);
  for (let round = 0; round < count; round++) {
    state.writeUInt32LE(round);
    hash(algorithm, state, 'buffer').copy(state, 4);
  }
  return state.subarray(4);
}

function verifies(algorithm: string, verifier: Buffer, verifierHash: Buffer): boolean {
  const expected = digest(algorithm, verifier);
  return expected.equals(verifierHash.subarray(0, expected.length));
}

/** What follows the version in the CryptoAPI and standard methods. */
function readCryptoHeader(cursor: ByteCursor): { keyBits: number; salt: Buffer; verifier: Buffer } {
  const keyBits = new ByteCursor(cursor.take(cursor.skip(4).uint32()), 16).uint32();
  const salt = cursor.skip(4).take(SALT_BYTES);
  return { keyBits, salt, verifier: Buffer.concat([cursor.take(16), cursor.skip(4).take(32)]) };
}

function openRc4(
  workbook: Buffer,
  algorithm: string,
  verifier: Buffer,
  keyOf: (block: Buffer) => Buffer,
): RecordDecrypter | undefined {
  const check = rc4(keyOf(uint32(0)), verifier);
  if (!verifies(algorithm, check.subarray(0, 16), check.subarray(16))) return undefined;
  // The key stream runs on over what is not encrypted.
  const plain = Buffer.alloc(workbook.length);
  for (let at = 0; at < workbook.length; at += RC4_BLOCK_BYTES)
    rc4(keyOf(uint32(at / RC4_BLOCK_BYTES)), workbook.subarray(at, at + RC4_BLOCK_BYTES)).copy(plain, at);
  return (start, end) => plain.subarray(start, end);
}

/** `header` is the body of a binary workbook's password record. Undefined under another password. */
export function openWorkbook(workbook: Buffer, header: Buffer): RecordDecrypter | undefined {
  const cursor = new ByteCursor(header);
  // Before Excel 97 there was only XOR, and no word to say so.
  if (header.length === XOR_HEADER.length || cursor.uint16() === 0) {
    if (!cursor.take(XOR_HEADER.length).equals(XOR_HEADER)) return undefined;
    return (start, end) =>
      workbook.subarray(start, end).map((byte, at) => rotateLeft(byte ^ (XOR_PAD[(end + at) % 16] as number), 3));
  }
  if (cursor.skip(2).uint16() === 1) {
    const unit = Buffer.concat([digest('md5', PASSWORD).subarray(0, 5), cursor.take(SALT_BYTES)]);
    const secret = digest('md5', Buffer.alloc(unit.length * 16, unit)).subarray(0, 5);
    return openRc4(workbook, 'md5', cursor.take(32), (block) => digest('md5', secret, block));
  }
  const { keyBits, salt, verifier } = readCryptoHeader(cursor);
  const secret = digest('sha1', salt, PASSWORD);
  return openRc4(workbook, 'sha1', verifier, (block) => {
    const key = digest('sha1', secret, block);
    return keyBits > 40 ? key.subarray(0, keyBits / 8) : Buffer.concat([key.subarray(0, 5)], 16);
  });
}

function decryptStandard(cursor: ByteCursor, data: Buffer): Buffer | undefined {
  const { keyBits, salt, verifier } = readCryptoHeader(cursor);
  if (!AES_KEY_BITS.has(keyBits)) return undefined;
  const secret = Buffer.concat([digest('sha1', spin('sha1', salt, STANDARD_SPINS), uint32(0))], 64);
  const halves = [0x36, 0x5c].map((pad) => digest('sha1', Buffer.from(secret.map((byte) => byte ^ pad))));
  const key = Buffer.concat(halves, keyBits / 8);
  const check = decryptBlocks(key, null, verifier);
  return verifies('sha1', check.subarray(0, 16), check.subarray(16)) ? decryptBlocks(key, null, data) : undefined;
}

interface AgileKey {
  readonly algorithm: string;
  readonly keyBytes: number;
  readonly salt: Buffer;
  readonly spins: number;
  value(name: string): Buffer;
}

function readAgileKey(attributes: Map<string, string>): AgileKey | undefined {
  const algorithm = (attributes.get('hashalgorithm') ?? '').toLowerCase().replace('-', '');
  const keyBits = Number(attributes.get('keybits'));
  const spins = Number(attributes.get('spincount') ?? 0);
  const isAesCbc =
    attributes.get('cipheralgorithm') === 'AES' && attributes.get('cipherchaining') === 'ChainingModeCBC';
  if (!isAesCbc || !HASHES.has(algorithm) || !AES_KEY_BITS.has(keyBits) || !(spins <= MAX_SPINS)) return undefined;
  const value = (name: string): Buffer => Buffer.from(attributes.get(name) ?? '', 'base64');
  return { algorithm, keyBytes: keyBits / 8, salt: value('saltvalue'), spins, value };
}

function fitted(bytes: Buffer, length: number): Buffer {
  const result = Buffer.alloc(length, 0x36);
  bytes.copy(result);
  return result;
}

function decryptAgile(xml: string, data: Buffer): Buffer | undefined {
  const keys = new Map<string, AgileKey | undefined>();
  walkXml(xml, {
    open(name, attributes): void {
      if (name === 'keyData' || name === 'encryptedKey')
        keys.set(name, keys.get(name) ?? readAgileKey(readAttributes(attributes)));
    },
  });
  const [content, lock] = [keys.get('keyData'), keys.get('encryptedKey')];
  if (!content || !lock) return undefined;
  const secret = spin(lock.algorithm, lock.salt, lock.spins);
  const unlock = (block: string, name: string): Buffer => {
    const key = fitted(digest(lock.algorithm, secret, Buffer.from(block, 'hex')), lock.keyBytes);
    return decryptBlocks(key, fitted(lock.salt, 16), lock.value(name));
  };
  const verifier = unlock(AGILE_BLOCKS.verifier, 'encryptedverifierhashinput').subarray(0, lock.salt.length);
  if (!verifies(lock.algorithm, verifier, unlock(AGILE_BLOCKS.verifierHash, 'encryptedverifierhashvalue')))
    return undefined;
  const key = fitted(unlock(AGILE_BLOCKS.key, 'encryptedkeyvalue'), content.keyBytes);
  const segments: Buffer[] = [];
  for (let at = 0; at < data.length; at += SEGMENT_BYTES) {
    const vector = fitted(digest(content.algorithm, content.salt.subarray(0, 64), uint32(segments.length)), 16);
    segments.push(decryptBlocks(key, vector, data.subarray(at, at + SEGMENT_BYTES)));
  }
  return Buffer.concat(segments);
}

/** The zip file in the streams `EncryptionInfo` and `EncryptedPackage`. Undefined under another password. */
export function decryptPackage(info: Buffer, encrypted: Buffer): Buffer | undefined {
  const cursor = new ByteCursor(info);
  const data = encrypted.subarray(8);
  const isAgile = cursor.skip(2).uint16() === 4;
  const plain = isAgile ? decryptAgile(info.toString('utf8', 8), data) : decryptStandard(cursor, data);
  // Noise would pass every engine.
  if (plain?.toString('latin1', 0, 2) !== 'PK') return undefined;
  return plain.subarray(0, new ByteCursor(encrypted).uint32());
}
