// An Access database is a row of pages. A table has a definition, which may span pages, and data pages that point back
// to it. A long value lies in rows of its own, on other pages.
import { rc4 } from '../binary/ciphers.js';
import { ByteCursor } from '../ole/byte-cursor.js';

export interface JetColumn {
  readonly name: string;
  readonly type: number;
  readonly number: number;
  /** Where its bytes are in the row's fixed part; or else which of the variable values it is. */
  readonly fixed: { readonly offset: number; readonly length: number } | undefined;
  readonly variableIndex: number;
}

/** Gives the bytes of a row's value. They are empty for null and for a column that is not there. */
export type JetRow = (column: JetColumn | undefined) => Buffer;

export interface JetTable {
  readonly columns: readonly JetColumn[];
  rows(): Generator<JetRow>;
}

/** Access 97, and all later releases. `word` is the size of a row's counts and offsets, and of a name's characters. */
const JET_3 = { pageBytes: 2048, word: 1, rowCount: 8, columnCount: 25, indexCount: 31, indexes: 43, indexBytes: 8 };
const JET_4 = { pageBytes: 4096, word: 2, rowCount: 12, columnCount: 45, indexCount: 51, indexes: 63, indexBytes: 12 };
const JET_3_COLUMN = { bytes: 18, number: 1, variableIndex: 3, flags: 13, offset: 14, length: 16 };
const JET_4_COLUMN = { bytes: 25, number: 5, variableIndex: 7, flags: 15, offset: 21, length: 23 };

const VERSION_OFFSET = 0x14;
/** The header is masked with a fixed key, and holds the key of an "encoded" database, which opens without a password. */
const HEADER = { mask: Buffer.from('c7da396b', 'hex'), maskedFrom: 0x18, key: 0x3e };
const PAGE = { data: 1, definition: 2, last: 9 };
const ROW = { deleted: 0x8000, moved: 0x4000, offset: 0x1fff };
const LONG_VALUE = { headerBytes: 12, inline: 0x80, oneRow: 0x40 };
export const COLUMN_TYPE = { object: 0x0b, memo: 0x0c };
const MAX_COLUMNS = 255;
const MAX_DEFINITION_PAGES = 32;
/** Rows that share bytes could make reading quadratic. Real ones add up to less than the file. */
const MAX_READ_FACTOR = 4;
const EMPTY = Buffer.alloc(0);

const uint16 = (bytes: Buffer, at: number): number => new ByteCursor(bytes, at).uint16();
const uint32 = (bytes: Buffer, at: number): number => new ByteCursor(bytes, at).uint32();

function decodePages(bytes: Buffer, pageBytes: number): Buffer {
  const header = rc4(HEADER.mask, bytes.subarray(HEADER.maskedFrom, HEADER.key + 4));
  const secret = uint32(header, HEADER.key - HEADER.maskedFrom);
  if (secret === 0) return bytes;
  const plain = Buffer.from(bytes);
  const key = Buffer.alloc(4);
  for (let at = pageBytes; at < bytes.length; at += pageBytes) {
    key.writeInt32LE(secret ^ (at / pageBytes));
    rc4(key, bytes.subarray(at, at + pageBytes)).copy(plain, at);
  }
  return plain;
}

export class JetFile {
  /** All from the first page of no known kind. */
  readonly rest: Buffer = EMPTY;
  readonly #bytes: Buffer;
  readonly #layout: typeof JET_4;
  readonly #dataPages = new Map<number, number[]>();
  #bytesLeft: number;

  constructor(bytes: Buffer) {
    this.#layout = bytes[VERSION_OFFSET] === 0 ? JET_3 : JET_4;
    this.#bytes = decodePages(bytes, this.#layout.pageBytes);
    this.#bytesLeft = bytes.length * MAX_READ_FACTOR;
    for (let number = 1; number * this.#layout.pageBytes < bytes.length; number++) {
      const page = this.#page(number);
      if ((page[0] as number) > PAGE.last && this.rest.length === 0)
        this.rest = bytes.subarray(number * this.#layout.pageBytes);
      if (page[0] !== PAGE.data) continue;
      const owner = uint32(page, 4);
      if (!this.#dataPages.get(owner)?.push(number)) this.#dataPages.set(owner, [number]);
    }
  }

  /** Whether reading has stopped, because more was read than a sound file holds. */
  get isOverread(): boolean {
    return this.#bytesLeft < 0;
  }

  /** The pages that define a table with rows. */
  get tablePages(): number[] {
    return [...this.#dataPages.keys()];
  }

  text(value: Buffer): string {
    if (this.#layout === JET_3) return value.toString('latin1');
    if (value[0] !== 0xff || value[1] !== 0xfe) return value.toString('utf16le');
    // A zero switches between one and two bytes a character.
    let text = '';
    let wide = false;
    for (const cursor = new ByteCursor(value, 2); cursor.remaining > 0; ) {
      if (value[cursor.position] !== 0) text += cursor.characters(1, wide);
      else wide = cursor.uint8() === 0 && !wide;
    }
    return text;
  }

  table(definitionPage: number): JetTable | undefined {
    const columns = this.#columns(definitionPage);
    return columns && { columns, rows: () => this.#rows(definitionPage) };
  }

  #page(number: number): Buffer {
    return this.#bytes.subarray(number * this.#layout.pageBytes, (number + 1) * this.#layout.pageBytes);
  }

  #columns(definitionPage: number): JetColumn[] | undefined {
    const pages = [this.#page(definitionPage)];
    if (pages[0]?.[0] !== PAGE.definition) return undefined;
    for (let next = uint32(pages[0], 4); next !== 0 && pages.length < MAX_DEFINITION_PAGES; ) {
      pages.push(this.#page(next).subarray(8));
      next = uint32(this.#page(next), 4);
    }
    const definition = Buffer.concat(pages);
    const { word, columnCount, indexCount, indexes, indexBytes } = this.#layout;
    const at = this.#layout === JET_3 ? JET_3_COLUMN : JET_4_COLUMN;
    const cursor = new ByteCursor(definition, indexes + uint32(definition, indexCount) * indexBytes);
    const length = Math.min(uint16(definition, columnCount), MAX_COLUMNS);
    const columns = Array.from({ length }, () => cursor.take(at.bytes)).map((entry) => ({
      name: this.text(cursor.take(word === 1 ? cursor.uint8() : cursor.uint16())),
      type: entry[0] ?? 0,
      number: uint16(entry, at.number),
      variableIndex: uint16(entry, at.variableIndex),
      fixed:
        uint16(entry, at.flags) & 1
          ? { offset: uint16(entry, at.offset), length: uint16(entry, at.length) }
          : undefined,
    }));
    return cursor.overran ? undefined : columns;
  }

  /** Rows fill a page from its end. */
  #row(page: Buffer, index: number): Buffer {
    const entry = this.#layout.rowCount + 2 + index * 2;
    const row = page.subarray(
      uint16(page, entry) & ROW.offset,
      index === 0 ? undefined : uint16(page, entry - 2) & ROW.offset,
    );
    this.#bytesLeft -= row.length + 1;
    return this.isOverread ? EMPTY : row;
  }

  #follow(pointer: Buffer): Buffer {
    return this.#row(this.#page(uint32(pointer, 0) >>> 8), pointer[0] ?? 0);
  }

  *#rows(definitionPage: number): Generator<JetRow> {
    for (const number of this.#dataPages.get(definitionPage) ?? []) {
      const page = this.#page(number);
      for (let index = 0; index < uint16(page, this.#layout.rowCount) && !this.isOverread; index++) {
        const flags = uint16(page, this.#layout.rowCount + 2 + index * 2);
        const stored = this.#row(page, index);
        // A row that has moved is marked as deleted in its new place.
        if (flags & ROW.deleted) continue;
        const row = flags & ROW.moved ? this.#follow(stored) : stored;
        yield (column) => (column ? this.#value(row, column) : EMPTY);
      }
    }
  }

  /** A row is a count of columns and the values; then, from its end, a mask of those that are not null and offsets. */
  #value(row: Buffer, { type, number, fixed, variableIndex }: JetColumn): Buffer {
    const { word } = this.#layout;
    const read = (at: number): number => (word === 1 ? (row[at] ?? 0) : uint16(row, at));
    const mask = row.length - Math.ceil(read(0) / 8);
    if (number >= read(0) || ((row[mask + (number >> 3)] ?? 0) & (1 << (number & 7))) === 0) return EMPTY;
    if (fixed) return row.subarray(word + fixed.offset, word + fixed.offset + fixed.length);
    // Access 97 has offsets of one byte, and lists the values at which they pass each multiple of 256.
    const jumps = word === 1 ? row.subarray(mask - 1 - ((row.length - 1) >> 8), mask - 1) : EMPTY;
    const offsetOf = (index: number): number =>
      read(mask - jumps.length - (index + 2) * word) + 256 * jumps.filter((first) => first <= index).length;
    if (variableIndex >= read(mask - word)) return EMPTY;
    const value = row.subarray(offsetOf(variableIndex), offsetOf(variableIndex + 1));
    return type === COLUMN_TYPE.object || type === COLUMN_TYPE.memo ? this.#longValue(value) : value;
  }

  #longValue(header: Buffer): Buffer {
    const flags = header[3] ?? LONG_VALUE.inline;
    if (flags & LONG_VALUE.inline) return header.subarray(LONG_VALUE.headerBytes);
    if (flags & LONG_VALUE.oneRow) return this.#follow(header.subarray(4));
    const pieces: Buffer[] = [];
    for (let pointer = header.subarray(4), left = uint32(header, 0); left > 0 && uint32(pointer, 0) !== 0; ) {
      pointer = this.#follow(pointer);
      if (pointer.length <= 4) break;
      pieces.push(pointer.subarray(4, 4 + left));
      left -= pointer.length - 4;
    }
    return Buffer.concat(pieces);
  }
}
