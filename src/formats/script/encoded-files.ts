import type { FileType } from '../file-type/file-type.js';
import { detectType } from '../file-type/readings.js';
import { matchLongRun } from './long-runs.js';

/** A program, archive or document that a script carries as a string. */
export interface EncodedFile {
  readonly type: FileType;
  readonly bytes: Buffer;
  /** Where its string starts in the source. */
  readonly offset: number;
}

const MIN_ENCODED_LENGTH = 64;
const FILE_FAMILIES = new Set(['executable', 'archive', 'document']);
const MAGIC_NUMBERS = [
  'MZ',
  '\x7fELF',
  'PK\x03\x04',
  'Rar!',
  '7z\xbc\xaf',
  '\x1f\x8b\x08',
  'MSCF',
  '%PDF',
  '\xd0\xcf\x11\xe0',
  'L\0\0\0\x01\x14',
].map((magic) => Buffer.from(magic, 'latin1'));
/** A disk image starts with zeros. */
const ISO_START = 'A'.repeat(MIN_ENCODED_LENGTH);

/** The base64 characters that depend on the magic number alone. */
const base64Start = (magic: Buffer): string => magic.toString('base64').slice(0, Math.floor((magic.length * 4) / 3));
const START = new RegExp(
  `(?<![\\w+/])(?:(${MAGIC_NUMBERS.map((magic) => magic.toString('hex')).join('|')}|4D5A|504B0304)[\\da-fA-F]{${MIN_ENCODED_LENGTH}}` +
    `|(?:${MAGIC_NUMBERS.map(base64Start).join('|')}|${ISO_START})[A-Za-z\\d+/]{${MIN_ENCODED_LENGTH - 8}})`,
  'y',
);
const RUN = /[A-Za-z\d+/]*/y;
/** What may stand between two lines or two joined pieces of one string. */
const BREAK = /(?:\\?\r?\n[ \t]{0,64}|\\n|["'][\s+&._,\\]{1,80}["'])(?=[A-Za-z\d+/])/y;

function readRun(source: string, start: number): { encoded: string; end: number } {
  let encoded = '';
  let end = start;
  for (let next: number | undefined = start; next !== undefined; ) {
    RUN.lastIndex = next;
    const piece = RUN.exec(source)?.[0] ?? '';
    encoded += piece;
    end = RUN.lastIndex;
    BREAK.lastIndex = end;
    // A short piece is the last one: what follows it is other code.
    next = piece.length >= MIN_ENCODED_LENGTH / 2 && BREAK.test(source) ? BREAK.lastIndex : undefined;
  }
  return { encoded, end };
}

const NUMBER_LIST_START = /\b(?:77, ?90|0x4d, ?0x5a|80, ?75, ?3, ?4|0x50, ?0x4b|127, ?69, ?76|0x7f, ?0x45),/gi;
const NUMBER_LIST = /[\da-fx,\s]*/iy;

function* numberLists(source: string): Generator<{ bytes: Buffer; offset: number }> {
  for (let from = 0; ; ) {
    NUMBER_LIST_START.lastIndex = from;
    const offset = NUMBER_LIST_START.exec(source)?.index;
    if (offset === undefined) return;
    NUMBER_LIST.lastIndex = offset;
    const list = NUMBER_LIST.exec(source)?.[0] ?? '';
    from = offset + list.length;
    if (list.length >= MIN_ENCODED_LENGTH) yield { bytes: Buffer.from(list.match(/\w+/g)?.map(Number) ?? []), offset };
  }
}

function* strings(source: string): Generator<{ bytes: Buffer; offset: number }> {
  for (let from = 0; ; ) {
    const start = matchLongRun(START, MIN_ENCODED_LENGTH - 8, source, from);
    if (!start) return;
    const { encoded, end } = readRun(source, start.index);
    from = end;
    yield { bytes: Buffer.from(encoded, start[1] ? 'hex' : 'base64'), offset: start.index };
  }
}

/** Finds files written in base64, in hexadecimal or as a list of numbers, by their magic numbers. */
export function* findEncodedFiles(source: string): Generator<EncodedFile> {
  for (const candidates of [strings(source), numberLists(source)]) {
    for (const { bytes, offset } of candidates) {
      const type = detectType(bytes);
      // Two letters are all the magic that a DOS program has, and tables of numbers have them by chance.
      if (FILE_FAMILIES.has(type.family) && type.id !== 'dos') yield { type, bytes, offset };
    }
  }
}
