// InstallShield appends its files to setup.exe in one of two ways: plainly, each after its name, path, version and
// size; or masked and compressed, each after a 312-byte header. The first kind holds InstallShield's own cabinets.
import { inflate, inflateZlib } from '../archive/inflate-member.js';
import { untilNul } from '../archive/member-name.js';
import { gap, MAX_ENTRIES, member, type Part, partsOf, type UnpackBudget, type Unpacked } from '../archive/part.js';
import { hasMagic } from '../file-type/signatures.js';
import type { Carved, Carver } from './carver.js';

const MASKED_MAGIC = 'InstallShield\0';
const MASKED_LIST_HEADER_BYTES = 46;
const MASKED_FILE_HEADER_BYTES = 312;
const NAME_BYTES = 260;
const NAME_MASK = [0xec, 0xca, 0x79, 0xf8];
const MASK_PERIOD_BYTES = 1024;
const IS_MASKED = 0x06;

const PLAIN_FILE_HEADER = /^([ -~]{1,260})\0[ -~]{1,260}\0[\d.]{0,40}\0(\d{1,10})\0/;
const CABINET_MAGIC = 'ISc(';
const DESCRIPTOR_BYTES = 0x57;
const IS_SPLIT_OR_OBFUSCATED = 0x03;
const IS_COMPRESSED = 0x04;
const IS_INVALID = 0x08;

function maskedFileAt(bytes: Buffer, at: number): { name: Buffer; flags: number; data: Buffer } | undefined {
  const start = at + MASKED_FILE_HEADER_BYTES;
  if (start > bytes.length) return undefined;
  const name = untilNul(bytes.subarray(at, at + NAME_BYTES));
  const end = start + bytes.readUInt32LE(at + NAME_BYTES + 8);
  const isSound = name.length > 0 && bytes[at + NAME_BYTES - 1] === 0 && end > start && end <= bytes.length;
  return isSound ? { name, flags: bytes.readUInt32LE(at + NAME_BYTES), data: bytes.subarray(start, end) } : undefined;
}

function unmask(data: Buffer, name: Buffer): Buffer {
  const key = name.map((byte, index) => byte ^ (NAME_MASK[index % NAME_MASK.length] as number));
  const keyAt = (index: number): number => key[(index % MASK_PERIOD_BYTES) % key.length] as number;
  return Buffer.from(data.map((byte, index) => ((byte << 4) | (byte >> 4)) ^ keyAt(index)));
}

function* maskedFiles(bytes: Buffer, start: number, budget: UnpackBudget): Generator<Part> {
  let at = start + MASKED_LIST_HEADER_BYTES;
  for (let left = bytes.readUInt32LE(start + MASKED_MAGIC.length); left > 0; left--) {
    const file = maskedFileAt(bytes, at);
    if (!file) {
      yield gap('damaged');
      return;
    }
    at += MASKED_FILE_HEADER_BYTES + file.data.length;
    const data = file.flags & IS_MASKED ? unmask(file.data, file.name) : file.data;
    const isZlib = data.length > 2 && data[0] === 0x78 && data.readUInt16BE(0) % 31 === 0;
    yield* partsOf(file.name.toString('latin1'), isZlib ? inflateZlib(data, budget.maxChildBytes) : { bytes: data });
  }
}

export const INSTALLSHIELD_CARVER: Carver = {
  magic: MASKED_MAGIC,
  carve(bytes, start, budget): Carved | undefined {
    const hasBlankHeader = hasMagic(bytes, '\0'.repeat(30), start + MASKED_MAGIC.length + 2);
    if (!hasBlankHeader || !maskedFileAt(bytes, start + MASKED_LIST_HEADER_BYTES)) return undefined;
    const end = start + MASKED_LIST_HEADER_BYTES;
    return { format: 'installshield', start, end, parts: maskedFiles(bytes, start, budget) };
  },
};

/** A cabinet's member is a series of deflate streams, each after its 16-bit length. */
function inflateChunks(data: Buffer, budget: UnpackBudget): Unpacked {
  const pieces: Buffer[] = [];
  let length = 0;
  for (let at = 0; at + 2 <= data.length && !budget.timeIsUp; at += 2 + data.readUInt16LE(at)) {
    const piece = inflate(data.subarray(at + 2, at + 2 + data.readUInt16LE(at)), budget.maxChildBytes - length);
    if (piece.problem === 'too-large') return { bytes: pieces[0] ?? piece.bytes, problem: piece.problem };
    pieces.push(Buffer.from(piece.bytes));
    length += piece.bytes.length;
    // Some writers leave a chunk's stream open.
    if (piece.problem === 'damaged' || piece.bytes.length === 0)
      return { bytes: Buffer.concat(pieces), problem: 'damaged' };
  }
  return { bytes: Buffer.concat(pieces) };
}

/** `index` is a .hdr file of version 6 or later; its members lie in the numbered volumes. */
function* cabinetFiles(
  index: Buffer,
  volume: (number: number) => Buffer | undefined,
  budget: UnpackBudget,
): Generator<Part> {
  const word = (at: number): number => (at + 4 <= index.length ? index.readUInt32LE(at) : Number.NaN);
  const descriptor = word(12);
  const table = descriptor + word(descriptor + 0x0c);
  const first = table + word(descriptor + 0x2c);
  const end = first + DESCRIPTOR_BYTES * word(descriptor + 0x28);
  const isVersion5 = word(4) >>> 24 === 1 && ((word(4) >>> 12) & 0xf) < 6;
  if (isVersion5 || !(end <= index.length)) {
    yield { kind: 'gap', reason: 'this version of the InstallShield cabinet format cannot be opened' };
    return;
  }
  for (let at = first; at < end; at += DESCRIPTOR_BYTES) {
    const flags = index.readUInt16LE(at);
    const size = word(at + (flags & IS_COMPRESSED ? 10 : 2));
    const offset = word(at + 18);
    // Without an offset, the file lies beside the cabinet.
    if (flags & IS_INVALID || size === 0 || offset === 0) continue;
    const nameAt = table + word(at + 58);
    const name = untilNul(index.subarray(nameAt, nameAt + NAME_BYTES)).toString('latin1');
    const data = volume(index.readUInt16LE(at + 85))?.subarray(offset, offset + size);
    if (flags & IS_SPLIT_OR_OBFUSCATED) yield gap('unsupported', name);
    else if (data?.length !== size) yield gap('truncated', name);
    else yield* partsOf(name, flags & IS_COMPRESSED ? inflateChunks(data, budget) : { bytes: data });
  }
}

function* plainFiles(files: readonly (readonly [string, Buffer])[], budget: UnpackBudget): Generator<Part> {
  const byName = new Map(files.map(([name, data]) => [name.toLowerCase(), data]));
  for (const [name, data] of files) {
    const stem = /^(\D+)\d+\.(?:hdr|cab)$/.exec(name.toLowerCase())?.[1];
    const isIndexed = hasMagic(data, CABINET_MAGIC) && byName.has(`${stem}1.hdr`);
    if (!isIndexed) yield member(name, data);
    else if (/\.hdr$/i.test(name)) yield* cabinetFiles(data, (number) => byName.get(`${stem}${number}.cab`), budget);
  }
}

/** The plain form has no magic, so it is only tried where the program ends. */
export function carvePlainInstallShield(bytes: Buffer, start: number, budget: UnpackBudget): Carved | undefined {
  const files: [string, Buffer][] = [];
  let end = start;
  while (files.length < MAX_ENTRIES) {
    const [header, name, size] = PLAIN_FILE_HEADER.exec(bytes.toString('latin1', end, end + 600)) ?? [];
    if (!header || !name || end + header.length + Number(size) > bytes.length) break;
    files.push([name, bytes.subarray(end + header.length, end + header.length + Number(size))]);
    end += header.length + Number(size);
  }
  return files.length === 0 ? undefined : { format: 'installshield', start, end, parts: plainFiles(files, budget) };
}
