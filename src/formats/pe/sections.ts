// A section header: name (8) | virtual size | virtual address | raw size | raw pointer | 12 unused | flags.
import type { ByteStatistics } from '../binary/byte-statistics.js';
import type { PeDefect } from './defects.js';
import type { PeHeaders } from './headers.js';

const SECTION_HEADER_BYTES = 40;
const MAX_SECTIONS = 2048;
const MAX_PLAUSIBLE_ADDRESS = 0x1000_0000;
/** A header with this many faults is taken for other data, and ends the table. */
const MAX_FAULTS = 3;
const PAGE_BYTES = 4096;
const SECTOR_BYTES = 512;
const NATIVE_SUBSYSTEM = 1;

export interface PeSection {
  /** Read as UTF-8, without padding and invalid bytes. */
  readonly name: string;
  readonly virtualAddress: number;
  readonly virtualSize: number;
  readonly pointerToRawData: number;
  readonly sizeOfRawData: number;
  readonly characteristics: number;
  readonly executable: boolean;
  readonly readable: boolean;
  readonly writable: boolean;
  /** The addresses that the loader gives it, after rounding. The end is exclusive. */
  readonly memoryStart: number;
  readonly memoryEnd: number;
  /** The bytes that the loader reads, after rounding. The end may lie beyond the file. */
  readonly fileStart: number;
  readonly fileEnd: number;
  /** In bits a byte. */
  readonly entropy: number;
}

const roundDown = (value: number, unit: number): number => (unit === 0 ? value : value - (value % unit));

function readSection(header: Buffer, headers: PeHeaders, fileSize: number, statistics: ByteStatistics): PeSection {
  const virtualSize = header.readUInt32LE(8);
  const virtualAddress = header.readUInt32LE(12);
  const sizeOfRawData = header.readUInt32LE(16);
  const pointerToRawData = header.readUInt32LE(20);
  const characteristics = header.readUInt32LE(36);
  const lowAlignment = headers.sectionAlignment < PAGE_BYTES;
  const mappedFlat = lowAlignment && pointerToRawData === virtualAddress;
  const fileStart = mappedFlat ? pointerToRawData : roundDown(pointerToRawData, SECTOR_BYTES);
  const fileEnd = fileStart + sizeOfRawData;
  const memoryStart = roundDown(virtualAddress, lowAlignment ? headers.fileAlignment : headers.sectionAlignment);
  return {
    name: header.toString('utf8', 0, 8).replace(/^\0+|\0+$|\ufffd/g, ''),
    virtualAddress,
    virtualSize,
    pointerToRawData,
    sizeOfRawData,
    characteristics,
    executable: (characteristics & 0x2000_0000) !== 0,
    readable: (characteristics & 0x4000_0000) !== 0,
    writable: (characteristics & 0x8000_0000) !== 0,
    memoryStart,
    memoryEnd: memoryStart + (fileEnd > fileSize ? virtualSize : Math.max(sizeOfRawData, virtualSize)),
    fileStart,
    fileEnd,
    entropy: statistics.entropy(fileStart, fileEnd),
  };
}

function faultsOf(section: PeSection, { fileAlignment }: PeHeaders, fileSize: number): PeDefect[] {
  const faults: PeDefect[] = [];
  if (section.pointerToRawData + section.sizeOfRawData > fileSize) faults.push('section-ends-outside-file');
  if (section.fileStart > fileSize) faults.push('section-starts-outside-file');
  if (section.virtualSize > MAX_PLAUSIBLE_ADDRESS) faults.push('section-huge');
  if (section.memoryStart > MAX_PLAUSIBLE_ADDRESS) faults.push('section-huge');
  if (fileAlignment !== 0 && section.pointerToRawData % fileAlignment !== 0) faults.push('section-misaligned');
  return faults;
}

/** Orders sections by address, and ends each where the next begins. */
function layOut(sections: PeSection[]): PeSection[] {
  sections.sort((left, right) => left.virtualAddress - right.virtualAddress);
  return sections.map((section, index) => {
    const next = sections[index + 1]?.virtualAddress ?? 0;
    return next > section.virtualAddress && next < section.memoryEnd ? { ...section, memoryEnd: next } : section;
  });
}

export function readSections(
  bytes: Buffer,
  headers: PeHeaders,
  statistics: ByteStatistics,
  defects: Set<PeDefect>,
): PeSection[] {
  const sections: PeSection[] = [];
  const table = headers.optionalHeaderOffset + headers.sizeOfOptionalHeader;
  const stop = (defect: PeDefect): PeSection[] => {
    defects.add(defect);
    return layOut(sections);
  };
  for (let index = 0; index < headers.numberOfSections; index++) {
    if (index === MAX_SECTIONS) return stop('too-many-sections');
    const header = bytes.subarray(table + index * SECTION_HEADER_BYTES).subarray(0, SECTION_HEADER_BYTES);
    if (header.length < SECTION_HEADER_BYTES) return stop('section-header-missing');
    if (header.every((byte) => byte === 0)) return stop('section-header-empty');
    const section = readSection(header, headers, bytes.length, statistics);
    const faults = faultsOf(section, headers, bytes.length);
    for (const fault of faults) defects.add(fault);
    if (faults.length >= MAX_FAULTS) return stop('section-unusable');
    const isPagedDriverCode = section.name === 'PAGE' && headers.subsystem === NATIVE_SUBSYSTEM;
    if (section.writable && section.executable && !isPagedDriverCode) defects.add('section-writable-code');
    sections.push(section);
  }
  return layOut(sections);
}
