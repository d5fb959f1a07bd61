// gzip is a series of [header, deflate stream, CRC-32, size], whose contents make one file.
import { crc32 } from 'node:zlib';
import { inflate } from '../archive/inflate-member.js';
import { decodeName, unpackedName } from '../archive/member-name.js';
import {
  MAX_ENTRIES,
  OVERSIZE_START_BYTES,
  type Part,
  type Problem,
  partsOf,
  strayData,
  TRAILING_DATA,
  type UnpackBudget,
} from '../archive/part.js';
import type { Content } from '../content.js';

const HEADER_BYTES = 10;
const TRAILER_BYTES = 8;
const HAS_HEADER_CRC = 0x02;
const HAS_EXTRA = 0x04;
const HAS_NAME = 0x08;
const HAS_COMMENT = 0x10;

const startsMember = (bytes: Buffer, at: number): boolean =>
  bytes[at] === 0x1f && bytes[at + 1] === 0x8b && bytes[at + 2] === 8;

/** A header that is cut short ends past the last byte. */
export function readGzipHeader(bytes: Buffer, start: number): { name: string; end: number } {
  const afterNul = (from: number): number => bytes.indexOf(0, from) + 1 || bytes.length;
  const flags = bytes[start + 3] ?? 0;
  let end = start + HEADER_BYTES;
  let name = '';
  if (flags & HAS_EXTRA) end += 2 + (bytes[end] ?? 0) + 256 * (bytes[end + 1] ?? 0);
  if (flags & HAS_NAME) {
    name = decodeName(bytes.subarray(end, Math.min(end + 1024, afterNul(end) - 1)));
    end = afterNul(end);
  }
  if (flags & HAS_COMMENT) end = afterNul(end);
  return { name, end: flags & HAS_HEADER_CRC ? end + 2 : end };
}

export function* gzipParts({ bytes, name }: Pick<Content, 'bytes' | 'name'>, budget: UnpackBudget): Generator<Part> {
  const pieces: Buffer[] = [];
  let problem: Problem | undefined;
  let length = 0;
  let at = 0;
  while (startsMember(bytes, at) && !budget.timeIsUp) {
    const dataStart = readGzipHeader(bytes, at).end;
    const statedSize = at === 0 && bytes.length > HEADER_BYTES ? bytes.readUInt32LE(bytes.length - 4) : undefined;
    const piece = inflate(bytes.subarray(dataStart), budget.maxChildBytes - length, statedSize);
    // A copy lets go of zlib's buffer, which may be far larger than a small piece.
    pieces.push(at === 0 ? piece.bytes : Buffer.from(piece.bytes));
    length += piece.bytes.length;
    at = dataStart + piece.consumed + TRAILER_BYTES;
    if (piece.problem) problem = piece.problem;
    else if (at > bytes.length) problem = 'truncated';
    else if (crc32(piece.bytes) !== bytes.readUInt32LE(at - TRAILER_BYTES)) problem = 'damaged';
    if (pieces.length === MAX_ENTRIES) [problem, at] = ['too-many', bytes.length];
  }

  const kept = problem === 'too-large' ? Math.min(length, OVERSIZE_START_BYTES) : length;
  const whole = pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces, kept);
  pieces.length = 0;
  yield* partsOf(unpackedName(name, readGzipHeader(bytes, 0).name), { bytes: whole, problem });
  yield* strayData(TRAILING_DATA, bytes.subarray(at));
}
