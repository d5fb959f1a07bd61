// The places in a program that offsets count from, as clamscan finds them.
import { type Content, parseElf, parsePe } from 'sallyport/formats';
import { peSectionsOf } from '../../pe-sections.js';

const VERSION_RESOURCE = 16;
const MACH_O = { magic32: 0xfeedface, magic64: 0xfeedfacf, segment32: 1, segment64: 0x19, thread: 4, unixThread: 5 };
/** By processor type, where a thread command holds the instruction pointer. clamscan finds none for Intel's. */
const MACH_O_ENTRY: Readonly<Record<number, number>> = { 18: 16 };

interface Section {
  readonly start: number;
  readonly size: number;
}

export interface ProgramLayout {
  readonly entry: number;
  readonly sections: readonly Section[];
  /** Where the keys of the version information's strings start. */
  readonly versionKeys: readonly number[];
}

/** A node is its length, its value's length and type, a key, the value and child nodes, each aligned to four bytes. */
function versionKeysIn(bytes: Buffer, start: number, end: number, depth = 0): number[] {
  const aligned = (at: number): number => start + ((at - start + 3) & -4);
  const keys: number[] = [];
  for (let at = start; at + 8 <= end; ) {
    const length = bytes.readUInt16LE(at);
    if (length < 8 || at + length > end) break;
    const [key = ''] = bytes.toString('utf16le', at + 6, at + length).split('\0', 1);
    const children = aligned(at + 6 + key.length * 2 + 2) + (depth === 0 ? bytes.readUInt16LE(at + 2) : 0);
    if (depth === 3) keys.push(at + 6);
    else if (depth !== 1 || key === 'StringFileInfo')
      keys.push(...versionKeysIn(bytes, children, at + length, depth + 1));
    at = depth === 0 ? end : aligned(at + length);
  }
  return keys;
}

function peLayout(content: Content): ProgramLayout | undefined {
  const pe = content.parse(parsePe);
  if (!pe) return undefined;
  const { bytes } = content;
  const { addressOfEntryPoint } = pe.headers;
  const sections = peSectionsOf(pe, bytes.length);
  const home = sections.findLast(
    ({ virtualAddress, size }) => addressOfEntryPoint >= virtualAddress && addressOfEntryPoint < virtualAddress + size,
  );
  if (!home && addressOfEntryPoint >= pe.headers.sizeOfHeaders) return undefined;
  const entry = addressOfEntryPoint + (home ? home.start - home.virtualAddress : 0);
  const versionKeys = pe.resources
    .filter(({ type }) => type === VERSION_RESOURCE)
    .slice(0, 16)
    .flatMap(({ offset, size }) => versionKeysIn(bytes, offset, Math.min(offset + size, bytes.length)));
  return { entry, sections, versionKeys };
}

function elfLayout(content: Content): ProgramLayout | undefined {
  const elf = content.parse(parseElf);
  if (!elf) return undefined;
  const { entryPoint, entrySegment } = elf;
  const entry = entryPoint && entrySegment ? entryPoint - entrySegment.address + entrySegment.offset : 0;
  return {
    entry,
    sections: elf.sections.map(({ offset, fileSize }) => ({ start: offset, size: fileSize })),
    versionKeys: [],
  };
}

/** A header, then commands, each with its type and length. A segment's command lists its sections. */
function machOLayout({ bytes }: Content): ProgramLayout | undefined {
  const isBigEndian = bytes[0] === 0xfe;
  const word = (at: number): number =>
    at + 4 > bytes.length ? 0 : isBigEndian ? bytes.readUInt32BE(at) : bytes.readUInt32LE(at);
  if (word(0) !== MACH_O.magic32 && word(0) !== MACH_O.magic64) return undefined;
  const sections: (Section & { address: number })[] = [];
  let entryAddress = 0;
  let at = word(0) === MACH_O.magic64 ? 32 : 28;
  for (let commands = Math.min(word(16), 1024); commands > 0 && word(at + 4) >= 8; commands--, at += word(at + 4)) {
    const type = word(at);
    const pointerAt = MACH_O_ENTRY[word(4)];
    if ((type === MACH_O.thread || type === MACH_O.unixThread) && pointerAt) entryAddress = word(at + pointerAt);
    if (type !== MACH_O.segment32 && type !== MACH_O.segment64) continue;
    const [headerBytes, sectionBytes, fieldBytes] = type === MACH_O.segment64 ? [72, 80, 8] : [56, 68, 4];
    const lowWord = fieldBytes === 8 && isBigEndian ? 4 : 0;
    for (let index = 0; index < Math.min(word(at + headerBytes - 8), 255); index++) {
      const fields = at + headerBytes + index * sectionBytes + 32;
      const [address, size] = [word(fields + lowWord), word(fields + fieldBytes + lowWord)];
      sections.push({ address, size, start: word(fields + 2 * fieldBytes) });
    }
  }
  const home = sections.find(({ address, size }) => entryAddress >= address && entryAddress < address + size);
  return { entry: entryAddress && home ? entryAddress - home.address + home.start : 0, sections, versionKeys: [] };
}

export const parseProgramLayout = (content: Content): ProgramLayout | undefined =>
  peLayout(content) ?? elfLayout(content) ?? machOLayout(content);
