// DOS header (64 bytes; its last field points to) "PE\0\0" | COFF header (20) | optional header (96, or 112 when
// 64-bit) | up to 16 data directories (8 each). The section table follows, where the COFF header says.
import type { PeDefect } from './defects.js';

const DOS_HEADER_BYTES = 64;
const PE_SIGNATURE = 0x4550;
const MAGIC_32 = 0x10b;
const MAGIC_64 = 0x20b;
/** Windows loads a file that ends this far into the optional header, and reads the rest as zeros. */
const MIN_OPTIONAL_HEADER_BYTES = 69;
const MAX_DIRECTORIES = 16;

export const DIRECTORY = {
  exports: 0,
  imports: 1,
  resources: 2,
  exceptions: 3,
  certificates: 4,
  relocations: 5,
  loadConfig: 10,
  delayImports: 13,
  dotNet: 14,
} as const;

export interface PeDirectory {
  /** A relative virtual address; for the certificates, a file offset. */
  readonly address: number;
  readonly size: number;
}

type Version = readonly [major: number, minor: number];

export interface PeHeaders {
  readonly machine: number;
  readonly numberOfSections: number;
  readonly timeDateStamp: number;
  readonly pointerToSymbolTable: number;
  readonly numberOfSymbols: number;
  readonly sizeOfOptionalHeader: number;
  readonly characteristics: number;
  readonly optionalHeaderOffset: number;
  readonly is64Bit: boolean;
  readonly linkerVersion: Version;
  readonly sizeOfCode: number;
  readonly sizeOfInitializedData: number;
  readonly sizeOfUninitializedData: number;
  readonly addressOfEntryPoint: number;
  readonly baseOfCode: number;
  /** Like the other 64-bit fields, rounded above 2^53. */
  readonly imageBase: number;
  readonly sectionAlignment: number;
  readonly fileAlignment: number;
  readonly operatingSystemVersion: Version;
  readonly imageVersion: Version;
  readonly subsystemVersion: Version;
  readonly sizeOfImage: number;
  readonly sizeOfHeaders: number;
  readonly checkSum: number;
  readonly subsystem: number;
  readonly dllCharacteristics: number;
  readonly sizeOfStackReserve: number;
  readonly sizeOfStackCommit: number;
  readonly sizeOfHeapReserve: number;
  readonly sizeOfHeapCommit: number;
  readonly numberOfRvaAndSizes: number;
  readonly directoriesOffset: number;
  readonly directories: readonly PeDirectory[];
}

function noteDefects(headers: PeHeaders, defects: Set<PeDefect>): void {
  const { fileAlignment, sectionAlignment } = headers;
  if (headers.addressOfEntryPoint < headers.sizeOfHeaders) defects.add('entry-in-headers');
  if (headers.numberOfRvaAndSizes > MAX_DIRECTORIES) defects.add('too-many-directories');
  if (fileAlignment >= 512 && (fileAlignment & (fileAlignment - 1)) !== 0) defects.add('odd-file-alignment');
  if (sectionAlignment < 4096 && sectionAlignment !== fileAlignment) defects.add('odd-section-alignment');
}

/** Undefined when the headers are not those of a PE file, or the file ends within them. */
export function readHeaders(bytes: Buffer, defects: Set<PeDefect>): PeHeaders | undefined {
  if (bytes.length < DOS_HEADER_BYTES || bytes.toString('latin1', 0, 2) !== 'MZ') return undefined;
  const coff = bytes.readUInt32LE(60) + 4;
  const optionalHeaderOffset = coff + 20;
  if (optionalHeaderOffset + MIN_OPTIONAL_HEADER_BYTES > bytes.length) return undefined;
  if (bytes.readUInt32LE(coff - 4) !== PE_SIGNATURE) return undefined;

  const optional = Buffer.alloc(112 + MAX_DIRECTORIES * 8);
  const present = bytes.copy(optional, 0, optionalHeaderOffset);
  const magic = optional.readUInt16LE(0);
  if (magic !== MAGIC_32 && magic !== MAGIC_64) defects.add('unknown-magic');
  const is64Bit = magic === MAGIC_64;
  const wordBytes = is64Bit ? 8 : 4;
  const word = (at: number): number => (is64Bit ? Number(optional.readBigUInt64LE(at)) : optional.readUInt32LE(at));
  const version = (at: number): Version => [optional.readUInt16LE(at), optional.readUInt16LE(at + 2)];

  const directoriesStart = 80 + wordBytes * 4;
  const numberOfRvaAndSizes = optional.readUInt32LE(directoriesStart - 4);
  const directoryCount = Math.min(numberOfRvaAndSizes & 0x7fffffff, MAX_DIRECTORIES);
  const directories: PeDirectory[] = [];
  for (let at = directoriesStart; directories.length < directoryCount && at < present; at += 8) {
    directories.push({ address: optional.readUInt32LE(at), size: optional.readUInt32LE(at + 4) });
  }

  const headers: PeHeaders = {
    machine: bytes.readUInt16LE(coff),
    numberOfSections: bytes.readUInt16LE(coff + 2),
    timeDateStamp: bytes.readUInt32LE(coff + 4),
    pointerToSymbolTable: bytes.readUInt32LE(coff + 8),
    numberOfSymbols: bytes.readUInt32LE(coff + 12),
    sizeOfOptionalHeader: bytes.readUInt16LE(coff + 16),
    characteristics: bytes.readUInt16LE(coff + 18),
    optionalHeaderOffset,
    is64Bit,
    linkerVersion: [optional.readUInt8(2), optional.readUInt8(3)],
    sizeOfCode: optional.readUInt32LE(4),
    sizeOfInitializedData: optional.readUInt32LE(8),
    sizeOfUninitializedData: optional.readUInt32LE(12),
    addressOfEntryPoint: optional.readUInt32LE(16),
    baseOfCode: optional.readUInt32LE(20),
    imageBase: word(32 - wordBytes),
    sectionAlignment: optional.readUInt32LE(32),
    fileAlignment: optional.readUInt32LE(36),
    operatingSystemVersion: version(40),
    imageVersion: version(44),
    subsystemVersion: version(48),
    sizeOfImage: optional.readUInt32LE(56),
    sizeOfHeaders: optional.readUInt32LE(60),
    checkSum: optional.readUInt32LE(64),
    subsystem: optional.readUInt16LE(68),
    dllCharacteristics: optional.readUInt16LE(70),
    sizeOfStackReserve: word(72),
    sizeOfStackCommit: word(72 + wordBytes),
    sizeOfHeapReserve: word(72 + wordBytes * 2),
    sizeOfHeapCommit: word(72 + wordBytes * 3),
    numberOfRvaAndSizes,
    directoriesOffset: optionalHeaderOffset + directoriesStart,
    directories,
  };
  noteDefects(headers, defects);
  return headers;
}
