// Mails, images and installers that carry a file.
import { deflateRawSync, deflateSync } from 'node:zlib';
import { twisterStream } from '../../src/formats/embedded/autoit-ciphers.js';
import { fields } from './archives.js';

const join = (...pieces: (string | Uint8Array)[]): Buffer =>
  Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? Buffer.from(piece, 'latin1') : piece)));

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
export const GIF = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64');
/** Only its structure is right. */
export const JPEG = join(
  '\xff\xd8\xff\xe0\0\x10JFIF\0\x01\x01\0\0\x01\0\x01\0\0',
  '\xff\xda\0\x04\0\0',
  '\x12\xff\0\x34\xff\xd9',
);

/** Each part is its header lines, a blank line and its body. */
export function multipart(parts: string[], boundary = 'next'): string {
  const body = parts.map((part) => `--${boundary}\r\n${part}\r\n`).join('');
  return `Content-Type: multipart/mixed;\r\n boundary="${boundary}"\r\n\r\n${body}--${boundary}--\r\n`;
}

export const mail = (entity: string, subject = 'Hello'): string =>
  `From: ada@example.org\r\nTo: bob@example.org\r\nSubject: ${subject}\r\n${entity}`;

export const attachment = (content: Buffer, parameters = 'filename="file.bin"'): string =>
  `Content-Disposition: attachment; ${parameters}\r\nContent-Transfer-Encoding: base64\r\n\r\n` +
  content.toString('base64').replace(/.{76}/g, '$&\r\n');

const BASE64_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const sixBitsOf = (bytes: Buffer): number[] =>
  [...bytes.toString('base64')].map((digit) => Math.max(0, BASE64_ALPHABET.indexOf(digit)));

export function uuencode(name: string, content: Buffer): string {
  let lines = '';
  for (let at = 0; at < content.length; at += 45) {
    const line = content.subarray(at, at + 45);
    lines += `${String.fromCharCode(...[line.length, ...sixBitsOf(line)].map((value) => 0x20 + (value || 0x40)))}\n`;
  }
  return `begin 644 ${name}\n${lines}\`\nend\n`;
}

/** The checksums are left at zero, and `content` may hold no byte 0x90. */
export function binHex(name: string, content: Buffer): string {
  const alphabet = '!"#$%&\'()*+,-012345689@ABCDEFGHIJKLMNPQRSTUVXYZ[`abcdefhijklmpqr';
  const sixZeros = '\0\x90\x06';
  const bytes = join(
    fields([1, name.length]),
    name,
    '\0TEXTttxt\0\0',
    fields([4, content.length]).swap32(),
    sixZeros,
    content,
    '\0\0\0\0',
  );
  const digits = sixBitsOf(bytes).map((value) => alphabet[value]);
  return `(This file must be converted with BinHex 4.0)\n:${digits.join('').replace(/.{64}/g, '$&\n')}:\n`;
}

export function tnef(name: string, content: Buffer, compressedRtf?: Buffer): Buffer {
  const attribute = (level: number, id: number, value: Buffer): Buffer =>
    join(fields([1, level], [4, id], [4, value.length]), value, '\0\0');
  const property = (tag: number, value: Buffer): Buffer =>
    join(fields([4, 1], [4, tag], [4, 1], [4, value.length]), value, Buffer.alloc(-value.length & 3));
  return join(
    '\x78\x9f\x3e\x22\0\0',
    compressedRtf ? attribute(1, 0x69003, property(0x10090102, compressedRtf)) : '',
    attribute(2, 0x69002, Buffer.alloc(14)),
    attribute(2, 0x6800f, content),
    attribute(2, 0x69005, property(0x3707001f, Buffer.from(`${name}\0`, 'utf-16le'))),
  );
}

export function pyInstallerArchive(name: string, content: Buffer): Buffer {
  const words = (...values: number[]): Buffer => fields(...values.map((value): [4, number] => [4, value])).swap32();
  const data = deflateSync(content);
  const table = join(words(19 + name.length, 0, data.length, content.length), '\x01x', name, '\0');
  const cookie = join(
    'MEI\x0c\x0b\x0a\x0b\x0e',
    words(data.length + table.length + 88, data.length, table.length, 311),
  );
  return join(data, table, cookie, Buffer.alloc(64));
}

/** The format EA05, with `content` compressed as literals. */
export function autoItArchive(name: string, content: Buffer): Buffer {
  const mask = (bytes: Buffer, seed: number): Uint8Array => {
    const stream = twisterStream(seed);
    return bytes.map((byte) => byte ^ stream());
  };
  const bits = [...content].map((byte) => byte.toString(2).padStart(9, '0')).join('');
  const literals = (bits.match(/.{1,8}/g) ?? []).map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2));
  const data = join('EA05', fields([4, content.length]).swap32(), Buffer.from(literals));
  return join(
    'AU3!EA05',
    Buffer.alloc(16),
    mask(join('FILE'), 0x16fa),
    fields([4, name.length ^ 0x29bc]),
    mask(join(name), 0xa25e + name.length),
    fields([4, 0x29ac], [1, 1], [4, data.length ^ 0x45aa], [4, content.length ^ 0x45aa]),
    Buffer.alloc(20),
    mask(data, 0x22af),
  );
}

/** The plain form, with an index and a cabinet that holds `content`. */
export function installShieldFiles(name: string, content: Buffer): Buffer {
  const file = (path: string, data: Buffer): Buffer =>
    join(`${path}\0Disk1\\${path}\x000.0.0.0\0${data.length}\0`, data);
  const chunk = deflateRawSync(content);
  const descriptor = Buffer.alloc(0x30);
  descriptor.writeUInt32LE(0x30, 0x0c);
  descriptor.writeUInt32LE(1, 0x28);
  const entry = Buffer.concat([fields([2, 4], [8, content.length], [8, 2 + chunk.length], [8, 4])], 0x57);
  entry.writeUInt32LE(0x57, 58);
  entry.writeUInt16LE(1, 85);
  const index = join('ISc(', fields([4, 0x01009500], [4, 0], [4, 16]), descriptor, entry, name, '\0');
  return join(file('data1.hdr', index), file('data1.cab', join('ISc(', fields([2, chunk.length]), chunk)));
}
