// Magic numbers. A short or printable one is backed by a look at the header, so that a prefix cannot borrow a type.
import { crc32 } from 'node:zlib';
import { locatePkcs7 } from '../archive/pkcs7.js';
import { isTarHeader } from '../archive/tar-header.js';
import { oleSubtype } from './ole-subtype.js';
import { TYPES, type TypeId } from './types.js';
import { zipSubtype } from './zip-subtype.js';

interface Signature {
  /** One character a byte. */
  readonly magic: string;
  readonly offset?: number;
  readonly type: TypeId | ((bytes: Buffer) => TypeId | undefined);
  readonly confirm?: (bytes: Buffer) => boolean;
}

export function hasMagic(bytes: Buffer, magic: string, offset = 0): boolean {
  for (let at = 0; at < magic.length; at++) if (bytes[offset + at] !== magic.charCodeAt(at)) return false;
  return true;
}

const ascii = (bytes: Buffer, start: number, end: number): string => bytes.toString('latin1', start, end);

function windowsProgram(bytes: Buffer): TypeId | undefined {
  if (bytes.length >= 64 && hasMagic(bytes, 'PE\0\0', bytes.readUInt32LE(0x3c))) return 'pe';
  // The count of bytes in the last page is below 512, which no pair of letters is.
  return bytes.length >= 28 && bytes.readUInt16LE(2) <= 512 ? 'dos' : undefined;
}

/** Both begin CAFEBABE. A class file goes on with a version from 45, a universal binary with a small count. */
function classOrMachO(bytes: Buffer): TypeId | undefined {
  if (bytes.length < 10 || bytes[6] !== 0) return undefined;
  return bytes.readUInt32BE(4) < 45 ? 'macho' : 'class';
}

function isoMedia(bytes: Buffer): TypeId | undefined {
  if (bytes[0] !== 0) return undefined;
  const brand = ascii(bytes, 8, 12);
  if (brand.startsWith('avi')) return 'avif';
  return /^(hei|hev|mif1|msf1)/.test(brand) ? 'heic' : 'mp4';
}

const RIFF_FORMS = new Map<string, TypeId>([
  ['WEBP', 'webp'],
  ['WAVE', 'wav'],
  ['AVI ', 'avi'],
]);

function isArj(bytes: Buffer): boolean {
  const end = bytes.length < 4 ? 0 : 4 + bytes.readUInt16LE(2);
  return end > 30 && end + 4 <= bytes.length && crc32(bytes.subarray(4, end)) === bytes.readUInt32LE(end);
}

/** The binary form has a two-byte magic; its name must end where the header says. */
function isBinaryCpio(bytes: Buffer): boolean {
  if (bytes.length < 28) return false;
  const nameBytes = bytes[0] === 0xc7 ? bytes.readUInt16LE(20) : bytes.readUInt16BE(20);
  return nameBytes > 1 && bytes.indexOf(0, 26) === 25 + nameBytes;
}

/** LZMA has no magic: the usual properties, a round dictionary, a sane size and the coder's first zero. */
function isLzma(bytes: Buffer): boolean {
  if (bytes.length < 18 || bytes[13] !== 0) return false;
  const dictionary = bytes.readUInt32LE(1);
  const sizeHigh = bytes.readUInt32LE(9);
  return dictionary >= 4096 && dictionary % 4096 === 0 && (sizeHigh === 0xffffffff || sizeHigh < 0x100);
}

/** Zstandard and LZ4 may open with frames that decoders skip. */
function afterSkippableFrames(bytes: Buffer): TypeId | undefined {
  let at = 0;
  while (at + 8 <= bytes.length && bytes.readUInt32LE(at) >>> 4 === 0x184d2a5) at += 8 + bytes.readUInt32LE(at + 4);
  if (hasMagic(bytes, '\x28\xb5\x2f\xfd', at)) return 'zstd';
  return hasMagic(bytes, '\x04\x22\x4d\x18', at) ? 'lz4' : undefined;
}

/** Excel also opens the records of a workbook without a compound file around them. */
export const isBareWorkbook = (bytes: Buffer): boolean =>
  hasMagic(bytes, '\x09\x08') && (hasMagic(bytes, '\0\0\x05', 3) || hasMagic(bytes, '\0\0\x06', 3));

const isBootSector = (bytes: Buffer): boolean => hasMagic(bytes, '\x55\xaa', 510);
const hasTables = (bytes: Buffer): boolean => bytes[4] === 0 && /^[\w/ ]{4}$/.test(ascii(bytes, 12, 16));
const each = (magics: string[], rest: Omit<Signature, 'magic'>): Signature[] =>
  magics.map((magic) => ({ magic, ...rest }));

const AT_START: readonly Signature[] = [
  { magic: 'MZ', type: windowsProgram },
  { magic: '\x7fELF', type: 'elf', confirm: (bytes) => bytes.subarray(4, 24).includes(0) },
  ...each(['\xfe\xed\xfa\xce', '\xfe\xed\xfa\xcf', '\xce\xfa\xed\xfe', '\xcf\xfa\xed\xfe', '\xca\xfe\xba\xbf'], {
    type: 'macho',
    confirm: (bytes) => bytes.subarray(4, 16).includes(0),
  }),
  { magic: '\xca\xfe\xba\xbe', type: classOrMachO },
  ...each(['dex\n', 'dey\n'], { type: 'dex', confirm: (bytes) => bytes[7] === 0 }),
  { magic: '\0asm', type: 'wasm', confirm: (bytes) => bytes[7] === 0 },

  ...each(['PK\x03\x04', 'PK\x05\x06', 'PK\x07\x08PK', 'PK00PK\x03\x04'], { type: zipSubtype }),
  { magic: 'Cr24', type: 'zip', confirm: (bytes) => bytes[5] === 0 },
  { magic: '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1', type: oleSubtype },
  { magic: '\x1f\x8b\x08', type: 'gzip' },
  { magic: '\x1f\x9d', type: 'compress', confirm: (bytes) => ((bytes[2] ?? 0) & 0xe0) === 0x80 },
  { magic: 'BZh', type: 'bzip2', confirm: (bytes) => hasMagic(bytes, '1AY&SY', 4) || hasMagic(bytes, '\x17rE8P', 4) },
  { magic: '\xfd7zXZ\0', type: 'xz' },
  { magic: '\x5d\0', type: 'lzma', confirm: isLzma },
  { magic: '\x28\xb5\x2f\xfd', type: 'zstd' },
  ...each(['\x04\x22\x4d\x18', '\x02\x21\x4c\x18'], { type: 'lz4' }),
  { magic: 'LZIP\x01', type: 'lzip' },
  { magic: '\x89LZO\0\r\n\x1a\n', type: 'lzop' },
  { magic: "SZDD\x88\xf0'3", type: 'szdd' },
  { magic: "7z\xbc\xaf'\x1c", type: '7z' },
  { magic: 'Rar!\x1a\x07', type: 'rar' },
  { magic: 'MSCF\0\0\0\0', type: 'cab' },
  { magic: 'ISc(', type: 'installshield', confirm: (bytes) => bytes.subarray(4, 12).includes(0) },
  { magic: '\x60\xea', type: 'arj', confirm: isArj },
  ...each(['\xc7\x71', '\x71\xc7'], { type: 'cpio', confirm: isBinaryCpio }),
  {
    magic: '07070',
    type: 'cpio',
    confirm: (bytes) => /^(7[0-7]{70}|[12][\da-f]{104})/i.test(ascii(bytes, 5, 110)) && bytes.includes(0),
  },
  { magic: '!<arch>\ndebian-binary', type: 'deb' },
  { magic: '!<arch>\n', type: 'ar', confirm: (bytes) => bytes.length === 8 || hasMagic(bytes, '`\n', 66) },
  { magic: '\xed\xab\xee\xdb', type: 'rpm' },
  { magic: 'xar!\0', type: 'xar' },
  { magic: '\x7a\x1a\x20\x10', type: 'sis' },
  { magic: 'MSWIM\0\0\0', type: 'wim' },
  { magic: 'hsqs', type: 'squashfs', confirm: (bytes) => bytes[29] === 0 },
  { magic: 'ITSF\x03\0\0\0', type: 'chm' },
  { magic: '\x30', type: 'pkcs7', confirm: (bytes) => locatePkcs7(bytes) !== undefined },
  ...each(['conectix\0', 'QFI\xfb'], { type: 'disk-image' }),
  ...each(['vhdxfile', 'KDMV'], { type: 'disk-image', confirm: (bytes) => bytes.subarray(4, 12).includes(0) }),

  { magic: '\x09\x08', type: 'xls', confirm: isBareWorkbook },
  ...each(['\0\x01\0\0Standard Jet DB', '\0\x01\0\0Standard ACE DB'], { type: 'mdb' }),
  { magic: 'L\0\0\0\x01\x14\x02\0', type: 'lnk' },
  { magic: '\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d', type: 'onenote' },
  { magic: '\x78\x9f\x3e\x22', type: 'tnef' },
  { magic: '!BDN', type: 'pst', confirm: (bytes) => hasMagic(bytes, 'S', 8) && bytes[11] === 0 },

  { magic: '\x89PNG\r\n\x1a\n\0\0\0', type: 'png' },
  { magic: '\xff\xd8\xff', type: 'jpeg' },
  ...each(['GIF87a', 'GIF89a'], { type: 'gif' }),
  { magic: 'BM', type: 'bmp', confirm: (bytes) => hasMagic(bytes, '\0\0\0', 15) && (bytes[14] ?? 0) >= 12 },
  ...each(['II*\0', 'MM\0*', 'II+\0', 'MM\0+'], { type: 'tiff' }),
  ...each(['\0\0\x01\0', '\0\0\x02\0'], {
    type: 'ico',
    confirm: (bytes) => bytes.length >= 22 && bytes.readUInt32LE(18) === 6 + 16 * bytes.readUInt16LE(4),
  }),
  { magic: '8BPS\0', type: 'psd' },
  { magic: 'RIFF', type: (bytes) => RIFF_FORMS.get(ascii(bytes, 8, 12)) },
  { magic: '\x1a\x45\xdf\xa3', type: 'mkv' },
  ...each(['ID3\x02', 'ID3\x03', 'ID3\x04', '\xff\xfb', '\xff\xfa', '\xff\xf3', '\xff\xf2'], { type: 'mp3' }),
  { magic: 'OggS\0', type: 'ogg' },
  { magic: 'fLaC', type: 'flac', confirm: (bytes) => bytes[5] === 0 },
  ...each(['\0\x01\0\0', 'OTTO'], { type: 'font', confirm: hasTables }),
  ...each(['wOFF', 'wOF2', 'ttcf'], { type: 'font', confirm: (bytes) => bytes.subarray(4, 16).includes(0) }),
  { magic: 'SQLite format 3\0', type: 'sqlite' },
];

const OPTICAL_DISKS = each(['CD001\x01', 'BEA01\x01'], { offset: 32769, type: 'iso' });

const FURTHER_IN: readonly Signature[] = [
  { magic: 'ftyp', offset: 4, type: isoMedia },
  { magic: '*M\x18', offset: 1, type: afterSkippableFrames },
  {
    magic: '-l',
    offset: 2,
    type: 'lha',
    confirm: (bytes) => /^[hz][\dds]-$/.test(ascii(bytes, 4, 7)) && (bytes[20] ?? 4) < 4,
  },
  { magic: '**ACE**', offset: 7, type: 'ace', confirm: (bytes) => bytes[4] === 0 },
  { magic: '\x19\x04\0\x10', offset: 8, type: 'sis' },
  { magic: '\x7f\x10\xda\xbe', offset: 64, type: 'disk-image' },
  { magic: 'FAT1', offset: 54, type: 'disk-image', confirm: isBootSector },
  { magic: 'FAT32', offset: 82, type: 'disk-image', confirm: isBootSector },
  { magic: 'NTFS    ', offset: 3, type: 'disk-image', confirm: isBootSector },
  { magic: 'EFI PART', offset: 512, type: 'disk-image', confirm: isBootSector },
];

const BY_FIRST_BYTE: readonly (readonly Signature[])[] = Array.from({ length: 256 }, (_, byte) =>
  AT_START.filter(({ magic }) => magic.charCodeAt(0) === byte),
);

function firstMatch(bytes: Buffer, signatures: readonly Signature[]): TypeId | undefined {
  for (let at = 0; at < signatures.length; at++) {
    const { magic, offset, type, confirm } = signatures[at] as Signature;
    if (!hasMagic(bytes, magic, offset) || confirm?.(bytes) === false) continue;
    const id = typeof type === 'string' ? type : type(bytes);
    if (id) return id;
  }
  return undefined;
}

/** Two kinds of disk image are marked only in their last sector. */
function byFooter(bytes: Buffer): TypeId | undefined {
  if (hasMagic(bytes, 'koly\0\0\0\x04', bytes.length - 512)) return 'dmg';
  return hasMagic(bytes, 'conectix\0', bytes.length - 512) ? 'disk-image' : undefined;
}

export function matchSignature(bytes: Buffer): TypeId | undefined {
  const atStart = firstMatch(bytes, BY_FIRST_BYTE[bytes[0] ?? 0] ?? []);
  if (atStart === 'pe' || atStart === 'elf') return atStart;
  // A tar file starts with a member's name, which may spell any magic; its checksum is the better witness.
  if (isTarHeader(bytes, 0)) return 'tar';
  // A disk image may start with anything, so only an archive that happens to store one outranks it.
  if (atStart && TYPES[atStart].family === 'archive') return byFooter(bytes) ?? atStart;
  return byFooter(bytes) ?? firstMatch(bytes, OPTICAL_DISKS) ?? atStart ?? firstMatch(bytes, FURTHER_IN);
}
