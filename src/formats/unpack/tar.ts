// tar is a series of 512-byte headers, each followed by its data. Some entries only describe the next one:
// GNU long names (L) and pax records (x).

import { decodeName, untilNul } from '../archive/member-name.js';
import {
  gap,
  isAllZero,
  member,
  type Part,
  partsOf,
  strayData,
  TRAILING_DATA,
  type UnpackBudget,
} from '../archive/part.js';
import { isTarHeader, readTarNumber, TAR_BLOCK_BYTES } from '../archive/tar-header.js';
import type { Content } from '../content.js';
import { expandSparse, gnuSparseLayout, type PaxRecords, paxSparseLayout } from './tar-sparse.js';

/** Links, devices, folders and pipes. */
const KINDS_WITHOUT_DATA = '123456';
/** Long link targets, global pax records and volume labels. */
const KINDS_OF_METADATA = 'KgV';
const MAX_METADATA_BYTES = 1024 * 1024;
const MAX_DAMAGED_PLACES = 16;

const padded = (length: number): number => Math.ceil(length / TAR_BLOCK_BYTES) * TAR_BLOCK_BYTES;

/** Each record is "LENGTH key=value\n". */
function readPaxRecords(data: Buffer): PaxRecords {
  const records: [string, string][] = [];
  for (let at = 0; at < data.length; ) {
    const length = Number.parseInt(data.toString('latin1', at, at + 12), 10);
    const fields = length > 0 ? /^\d+ ([^=]+)=(.*)\n$/s.exec(data.toString('utf-8', at, at + length)) : null;
    if (!fields) break;
    records.push([fields[1] as string, fields[2] as string]);
    at += length;
  }
  return records;
}

function nameInHeader(header: Buffer): string {
  const name = decodeName(untilNul(header.subarray(0, 100)));
  const hasPrefix = header[345] !== 0 && header.toString('latin1', 257, 263) === 'ustar\0';
  return hasPrefix ? `${decodeName(untilNul(header.subarray(345, 500)))}/${name}` : name;
}

function nextHeader(bytes: Buffer, from: number): number {
  let at = from;
  while (at < bytes.length && !isTarHeader(bytes, at)) at += TAR_BLOCK_BYTES;
  return at;
}

export function* tarParts({ bytes }: Content, budget: UnpackBudget): Generator<Part> {
  let records: PaxRecords = [];
  let damagedPlaces = 0;
  let at = 0;
  while (at < bytes.length && !budget.timeIsUp) {
    if (!isTarHeader(bytes, at)) {
      // Zero blocks end an archive, but another may follow them.
      const resumeAt = nextHeader(bytes, at);
      const start = at;
      while (at < resumeAt && isAllZero(bytes.subarray(at, at + TAR_BLOCK_BYTES))) at += TAR_BLOCK_BYTES;
      if (at === start && ++damagedPlaces === 1)
        yield gap(at + TAR_BLOCK_BYTES > bytes.length ? 'truncated' : 'damaged');
      if (damagedPlaces > MAX_DAMAGED_PLACES) return;
      // What follows a damaged header is most likely its member.
      yield* strayData(TRAILING_DATA, bytes.subarray(at === start ? at + TAR_BLOCK_BYTES : at, resumeAt));
      at = resumeAt;
      continue;
    }

    const header = bytes.subarray(at, at + TAR_BLOCK_BYTES);
    const kind = String.fromCharCode(header[156] as number);
    const describesNext = kind === 'L' || kind === 'x' || kind === 'X';
    const stated = new Map(describesNext || KINDS_OF_METADATA.includes(kind) ? [] : records);
    const name = stated.get('GNU.sparse.name') ?? stated.get('path') ?? nameInHeader(header);
    const gnuSparse = kind === 'S' ? gnuSparseLayout(bytes, at) : undefined;
    const dataStart = gnuSparse?.dataOffset ?? at + TAR_BLOCK_BYTES;
    let size = stated.has('size') ? Number(stated.get('size')) : readTarNumber(header, 124, 136);
    if (!Number.isInteger(size) || size < 0) {
      yield gap('damaged', name);
      size = 0;
    }
    if (KINDS_WITHOUT_DATA.includes(kind) && size > 0) {
      const isFollowedByData =
        !isTarHeader(bytes, dataStart) && !isAllZero(bytes.subarray(dataStart, dataStart + size));
      if (!isFollowedByData) size = 0;
    }
    const data = bytes.subarray(dataStart, dataStart + size);
    at = dataStart + padded(size);

    if (data.length < size) {
      yield* partsOf(name, { bytes: data, problem: 'truncated' });
    } else if (describesNext && size > MAX_METADATA_BYTES) {
      yield* partsOf(name, { bytes: data, problem: 'damaged' });
    } else if (describesNext) {
      const added: PaxRecords = kind === 'L' ? [['path', decodeName(untilNul(data))]] : readPaxRecords(data);
      // An entry has at most a long name and one set of pax records.
      records =
        kind === 'L' ? [...added, ...records.filter(([key]) => key !== 'path')] : [...records.slice(0, 1), ...added];
    } else if (!KINDS_OF_METADATA.includes(kind)) {
      const layout = gnuSparse ?? paxSparseLayout(records, data);
      records = [];
      if (layout) yield* expandSparse(name, data, layout, budget);
      else if (size > 0 || !(KINDS_WITHOUT_DATA.includes(kind) || name.endsWith('/'))) yield member(name, data);
    }
  }
}
