// A binary workbook is a series of records: a 16-bit type, a 16-bit length and a body. A body that does not fit goes
// on in `continuation` records.
import { ByteCursor } from '../ole/byte-cursor.js';
import { describeFormula } from './excel-formula.js';
import type { OfficeFacts } from './office-document.js';

const RECORD = {
  formula: 0x06,
  name: 0x18,
  password: 0x2f,
  continuation: 0x3c,
  sheet: 0x85,
  sharedStrings: 0xfc,
  externalBook: 0x1ae,
  textBox: 0x1b6,
  label: 0x204,
  formulaResult: 0x207,
  beginning: 0x809,
};
const MACRO_SHEET = 1;
const MACRO_SUBSTREAM = 0x40;
const BIFF8 = 0x600;
const BUILT_IN_NAME = 0x20;
/** Auto_Open, Auto_Close, Auto_Activate and Auto_Deactivate. */
const AUTOMATIC_NAMES = new Set([0x01, 0x02, 0x0a, 0x0b]);
const FORMULA_TOKENS_OFFSET = 20;
const CELL_HEADER_BYTES = 6;

/** Calls `visit` with each record of the wanted types, and its continuations. */
function forEachRecord(workbook: Buffer, wanted: number[], visit: (type: number, bodies: Buffer[]) => void): void {
  const types = new Set(wanted);
  let open: { type: number; bodies: Buffer[] } | undefined;
  for (let at = 0; at + 4 <= workbook.length; ) {
    const type = workbook.readUInt16LE(at);
    const start = at + 4;
    at = start + workbook.readUInt16LE(at + 2);
    if (type !== RECORD.continuation) {
      if (open) visit(open.type, open.bodies);
      open = types.has(type) ? { type, bodies: [] } : undefined;
    }
    open?.bodies.push(workbook.subarray(start, at));
  }
  if (open) visit(open.type, open.bodies);
}

const flaggedCharacters = (cursor: ByteCursor, count: number): string =>
  cursor.characters(count, (cursor.uint8() & 1) === 1);

/** A string may break across records, and then states its character width again. */
function readSharedStrings(bodies: Buffer[], strings: string[]): void {
  const cursor = new ByteCursor(Buffer.concat(bodies), 8);
  let body = 0;
  let bodyEnd = bodies[0]?.length ?? 0;
  while (cursor.remaining >= 3) {
    let left = cursor.uint16();
    const flags = cursor.uint8();
    const trailingBytes = (flags & 8 ? cursor.uint16() * 4 : 0) + (flags & 4 ? cursor.uint32() : 0);
    let wide = (flags & 1) === 1;
    let text = '';
    while (left > 0 && cursor.remaining > 0) {
      while (bodyEnd < cursor.position) bodyEnd += bodies[++body]?.length ?? Number.POSITIVE_INFINITY;
      if (bodyEnd === cursor.position) {
        wide = (cursor.uint8() & 1) === 1;
        continue;
      }
      const count = Math.min(left, Math.ceil((bodyEnd - cursor.position) / (wide ? 2 : 1)));
      text += cursor.characters(count, wide);
      left -= count;
    }
    strings.push(text);
    cursor.skip(trailingBytes);
  }
}

function readText(workbook: Buffer): string {
  const strings: string[] = [];
  const wanted = [RECORD.beginning, RECORD.sharedStrings, RECORD.label, RECORD.formulaResult, RECORD.textBox];
  let hasWideStrings = true;
  forEachRecord(workbook, wanted, (type, bodies) => {
    const cursor = new ByteCursor(bodies[0] as Buffer);
    if (type === RECORD.beginning) hasWideStrings = cursor.uint16() === BIFF8;
    else if (type === RECORD.sharedStrings) readSharedStrings(bodies, strings);
    else if (type === RECORD.textBox) {
      let left = cursor.skip(10).uint16();
      for (const body of bodies.slice(1)) {
        const text = flaggedCharacters(new ByteCursor(body), left);
        left -= text.length;
        if (text) strings.push(text);
      }
    } else {
      const count = cursor.skip(type === RECORD.label ? CELL_HEADER_BYTES : 0).uint16();
      strings.push(hasWideStrings ? flaggedCharacters(cursor, count) : cursor.characters(count, false));
    }
  });
  return strings.join('\n');
}

function isAutomaticName(cursor: ByteCursor): boolean {
  const isBuiltIn = (cursor.uint16() & BUILT_IN_NAME) !== 0;
  const length = cursor.skip(1).uint8();
  const name = flaggedCharacters(cursor.skip(10), length);
  return isBuiltIn ? AUTOMATIC_NAMES.has(name.charCodeAt(0)) : /^auto_(?:open|close)/i.test(name);
}

/** A link to another program has no sheets, and a path of the form `program \x03 topic`. */
function readDdeLink(cursor: ByteCursor, facts: OfficeFacts): void {
  if (cursor.uint16() !== 0) return;
  const path = flaggedCharacters(cursor, cursor.uint16());
  if (path.includes('\x03') && path >= ' ') facts.links.push({ kind: 'dde', target: path.replace('\x03', ' ') });
}

export function readExcel(workbook: Buffer, facts: OfficeFacts): void {
  let encrypted = false;
  let hasMacroSheet = false;
  let hasAutomaticName = false;
  const wanted = [RECORD.password, RECORD.sheet, RECORD.beginning, RECORD.name, RECORD.externalBook];
  forEachRecord(workbook, wanted, (type, [body]) => {
    const cursor = new ByteCursor(body as Buffer);
    encrypted ||= type === RECORD.password;
    // The record that begins a sheet is never encrypted.
    if (type === RECORD.beginning) hasMacroSheet ||= cursor.skip(2).uint16() === MACRO_SUBSTREAM;
    else if (encrypted) return;
    else if (type === RECORD.sheet) hasMacroSheet ||= cursor.skip(5).uint8() === MACRO_SHEET;
    else if (type === RECORD.name) hasAutomaticName ||= isAutomaticName(cursor);
    else readDdeLink(cursor, facts);
  });
  if (hasMacroSheet) facts.traits.add('macro-sheet');
  if (encrypted) {
    facts.traits.add('encrypted');
    return;
  }
  facts.textSources.push(() => readText(workbook));
  if (!hasMacroSheet) return;
  if (hasAutomaticName) facts.traits.add('auto-open-name');
  forEachRecord(workbook, [RECORD.formula], (_, [body]) => {
    const cursor = new ByteCursor(body as Buffer, FORMULA_TOKENS_OFFSET);
    const formula = describeFormula(cursor.take(cursor.uint16()));
    if (formula) facts.formulas.push(formula);
  });
  // Macros take their commands from cells.
  facts.formulas.push(readText(workbook));
}
