// The `WordDocument` stream starts with a header that points into a table stream. There a list of pieces says where in
// `WordDocument` each stretch of text lies: the body, headers, footnotes, comments and text boxes alike.
import { ByteCursor } from '../ole/byte-cursor.js';
import type { OleStorage } from '../ole/compound-file.js';
import { FieldStack } from './fields.js';
import type { OfficeFacts } from './office-document.js';

const HEADER = { version: 0x02, flags: 0x0a, textRange: 0x18, associatedStrings: 0x19a, pieces: 0x1a2 };
const FIRST_VERSION_WITH_TABLE = 0xc0;
const ENCRYPTED = 0x0100;
const SECOND_TABLE = 0x0200;
const NARROW_PIECE = 0x40000000;
const PIECE_BYTES = 8;
const [FIELD_BEGIN, FIELD_SEPARATOR, FIELD_END] = ['\x13', '\x14', '\x15'];

function tablePart(document: Buffer, table: Buffer, headerOffset: number): Buffer {
  const header = new ByteCursor(document, headerOffset);
  return new ByteCursor(table, header.uint32()).take(header.uint32());
}

function readPieces(document: Buffer, table: Buffer): string | undefined {
  const cursor = new ByteCursor(tablePart(document, table, HEADER.pieces));
  let kind = cursor.uint8();
  for (; kind === 1; kind = cursor.uint8()) cursor.take(cursor.uint16());
  if (kind !== 2) return undefined;
  const list = cursor.take(cursor.uint32());
  const count = Math.floor((list.length - 4) / (4 + PIECE_BYTES));
  let text = '';
  for (let index = 0; index < count; index++) {
    // Pieces that overlap could otherwise multiply the text.
    if (text.length > document.length * 2) return undefined;
    const length = Math.max(0, list.readUInt32LE(index * 4 + 4) - list.readUInt32LE(index * 4));
    const place = list.readUInt32LE((count + 1) * 4 + index * PIECE_BYTES + 2);
    const isNarrow = (place & NARROW_PIECE) !== 0;
    text += new ByteCursor(document, isNarrow ? (place & ~NARROW_PIECE) >>> 1 : place).characters(length, !isNarrow);
  }
  return text;
}

function readFields(text: string, facts: OfficeFacts): void {
  if (!text.includes(FIELD_BEGIN)) return;
  const fields = new FieldStack(facts);
  for (const piece of text.split(new RegExp(`([${FIELD_BEGIN}-${FIELD_END}])`))) {
    if (piece === FIELD_BEGIN) fields.begin();
    else if (piece === FIELD_SEPARATOR) fields.separate();
    else if (piece === FIELD_END) fields.end();
    else fields.add(piece);
  }
  fields.finish();
}

/** The second of the strings associated with a document is its template. */
function readTemplate(strings: Buffer, facts: OfficeFacts): void {
  const cursor = new ByteCursor(strings, 6);
  cursor.characters(cursor.uint16(), true);
  const target = cursor.characters(cursor.uint16(), true);
  if (target) facts.links.push({ kind: 'template', target });
}

export function readWord(document: Buffer, storage: OleStorage, facts: OfficeFacts): void {
  const flags = new ByteCursor(document, HEADER.flags).uint16();
  if (flags & ENCRYPTED) {
    facts.traits.add('encrypted');
    return;
  }
  const table = storage.streams.get(flags & SECOND_TABLE ? '1table' : '0table')?.read();
  const hasTable = new ByteCursor(document, HEADER.version).uint16() >= FIRST_VERSION_WITH_TABLE;
  let text = table && hasTable ? readPieces(document, table) : undefined;
  if (text === undefined) {
    if (table && hasTable) facts.problems.add('the Word document is corrupt: its text cannot be located');
    // Before Word 97 the text lies in one stretch. Failing that too, the whole stream is searched.
    const range = new ByteCursor(document, HEADER.textRange);
    text =
      document.toString('latin1', range.uint32(), range.uint32()) || document.toString('latin1').replaceAll('\0', '');
  }
  if (table) readTemplate(tablePart(document, table, HEADER.associatedStrings), facts);
  readFields(text, facts);
  facts.textSources.push(() => text.replace(/[\r\v\f]/g, '\n').replace(/[^\P{Cc}\n\t]/gu, ' '));
}
