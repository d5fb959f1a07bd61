// Programs, libraries and object files of Unix systems, in 32 or 64 bits and either byte order:
// "\x7fELF" | class | order | ... (16) | type | machine | version | entry | segment table | section table | sizes.
import { measureBytes } from '../binary/byte-statistics.js';
import { readCString } from '../binary/c-string.js';
import type { Content } from '../content.js';
import { ElfReader, statedReader } from './elf-reader.js';
import { type ElfSection, type ElfSegment, readSections, readSegments, SEGMENT, type SegmentHeader } from './layout.js';
import { readLinkage } from './symbols.js';

const MAGIC = 0x7f454c46;
const MIN_HEADER_BYTES = 52;
const MAX_PATH_CHARACTERS = 4096;
const KINDS = ['other', 'object', 'executable', 'shared', 'core'] as const;
const MODULE_SIGNATURE = '~Module signature appended~\n';

/** Ways in which an ELF file departs from its format. None of them stops the parser. More may be added. */
export type ElfDefect =
  | 'false-identification'
  | 'segment-table-unreadable'
  | 'section-table-unreadable'
  | 'segment-ends-outside-file'
  | 'section-ends-outside-file';

export interface ElfFile {
  readonly is64Bit: boolean;
  readonly bigEndian: boolean;
  /** Position-independent programs are `shared`. */
  readonly kind: (typeof KINDS)[number];
  readonly machine: number;
  readonly entryPoint: number;
  /** The segments that are loaded into memory. */
  readonly segments: readonly ElfSegment[];
  readonly entrySegment: ElfSegment | undefined;
  readonly sections: readonly ElfSection[];
  readonly interpreter: string | undefined;
  readonly libraries: readonly string[];
  /** The symbols that it needs from elsewhere. */
  readonly imports: readonly string[];
  readonly executableStack: boolean;
  /** Whether a kernel module's signature is appended. It is not verified. */
  readonly signed: boolean;
  /** Where the data that no header describes begins. The file's size if there is none. */
  readonly overlayOffset: number;
  readonly defects: ReadonlySet<ElfDefect>;
}

/**
 * Linux runs a program whatever its class and order bytes say, so they can be falsified to mislead tools. The size of
 * a segment header cannot, and shows the true layout.
 */
function chooseReader(bytes: Buffer, defects: Set<ElfDefect>): ElfReader | undefined {
  const fits = (reader: ElfReader): boolean => (reader.is64Bit ? reader.u16(54) === 56 : reader.u16(42) === 32);
  const stated = statedReader(bytes);
  if (stated && fits(stated)) return stated;
  const layouts = [false, true].flatMap((wide) => [false, true].map((big) => new ElfReader(bytes, wide, big)));
  const actual = layouts.find((reader) => fits(reader) && KINDS[reader.u16(16)] !== undefined);
  if (actual) defects.add('false-identification');
  return actual ?? stated;
}

/** Undefined when the content is not an ELF file, or ends within its header. Other damage is listed in `defects`. */
export function parseElf(content: Content): ElfFile | undefined {
  const { bytes } = content;
  if (bytes.length < MIN_HEADER_BYTES || bytes.readUInt32BE(0) !== MAGIC) return undefined;
  const defects = new Set<ElfDefect>();
  const reader = chooseReader(bytes, defects);
  if (!reader || (reader.is64Bit && bytes.length < 64)) return undefined;

  const segmentTable = readSegments(reader);
  const sectionTable = readSections(reader);
  const { entropy } = content.parse(measureBytes);
  const segments = segmentTable.entries
    .filter(({ type }) => type === SEGMENT.load)
    .map((header) => ({ ...header, entropy: entropy(header.offset, header.offset + header.fileSize) }));
  const sections = sectionTable.entries;
  const endOf = ({ offset, fileSize }: SegmentHeader | ElfSection): number => (fileSize === 0 ? 0 : offset + fileSize);
  if (!segmentTable.sound) defects.add('segment-table-unreadable');
  if (!sectionTable.sound) defects.add('section-table-unreadable');
  if (segments.some((segment) => endOf(segment) > bytes.length)) defects.add('segment-ends-outside-file');
  if (sections.some((section) => endOf(section) > bytes.length)) defects.add('section-ends-outside-file');
  const described = [...segmentTable.entries, ...sections].reduce(
    (end, part) => Math.max(end, endOf(part)),
    Math.max(segmentTable.end, sectionTable.end),
  );

  const entryPoint = reader.word(24);
  const interpreter = segmentTable.entries.find(({ type, fileSize }) => type === SEGMENT.interpreter && fileSize > 0);
  return {
    is64Bit: reader.is64Bit,
    bigEndian: reader.bigEndian,
    kind: KINDS[reader.u16(16)] ?? 'other',
    machine: reader.u16(18),
    entryPoint,
    segments,
    entrySegment: segments.find(
      ({ address, memorySize }) => entryPoint >= address && entryPoint < address + memorySize,
    ),
    sections,
    interpreter: interpreter && readCString(bytes, interpreter.offset, MAX_PATH_CHARACTERS),
    ...readLinkage(reader, segmentTable.entries, sections),
    executableStack: segmentTable.entries.some(({ type, executable }) => type === SEGMENT.stack && executable),
    signed: bytes.toString('latin1', bytes.length - MODULE_SIGNATURE.length) === MODULE_SIGNATURE,
    overlayOffset: Math.min(described, bytes.length),
    defects,
  };
}
