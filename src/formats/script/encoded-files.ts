import { detectType } from '../file-type/detect.js';
import type { FileType } from '../file-type/file-type.js';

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
  'g',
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

/** Finds files written in base64 or hexadecimal, by their magic numbers. */
export function* findEncodedFiles(source: string): Generator<EncodedFile> {
  for (let from = 0; ; ) {
    START.lastIndex = from;
    const start = START.exec(source);
    if (!start) return;
    const { encoded, end } = readRun(source, start.index);
    from = end;
    const bytes = Buffer.from(encoded, start[1] ? 'hex' : 'base64');
    const type = detectType(bytes);
    if (FILE_FAMILIES.has(type.family)) yield { type, bytes, offset: start.index };
  }
}
