// A binary workbook is a series of records: a 16-bit type, a 16-bit length and a body. A body that does not fit goes
// on in `continuation` records.
import { isBareWorkbook } from '../file-type/signatures.js';
import { ByteCursor } from '../ole/byte-cursor.js';
import { openWorkbook } from './default-password.js';
import { describeFormula } from './excel-formula.js';
import type { OfficeFacts } from './office-document.js';

const RECORD = {
  formula: 0x06,
  end: 0x0a,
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
/** These stay plain in an encrypted workbook, as does the offset that opens a `sheet` record. */
const NEVER_ENCRYPTED = new Set([RECORD.beginning, RECORD.password, 0xe1, 0x138, 0x194, 0x195, 0x196]);
/** The password record follows the first or second record. Excel might ignore one further in. */
const LAST_PASSWORD_OFFSET = 32;
const MACRO_SHEET = 1;
const VERY_HIDDEN = 2;
const MACRO_SUBSTREAM = 0x40;
const BIFF8 = 0x600;
const BUILT_IN_NAME = 0x20;
/** Auto_Open, Auto_Close, Auto_Activate and Auto_Deactivate. */
const AUTOMATIC_NAMES = new Set([0x01, 0x02, 0x0a, 0x0b]);
const FORMULA_TOKENS_OFFSET = 20;
const CELL_HEADER_BYTES = 6;

/** Calls `visit` with each record of the wanted types, and its continuations. */
function forEachRecord(
  workbook: Buffer,
  wanted: number[],
  visit: (type: number, bodies: Buffer[], offset: number) => void,
): void {
  const types = new Set(wanted);
  let open: { type: number; bodies: Buffer[]; offset: number } | undefined;
  for (let at = 0; at + 4 <= workbook.length; ) {
    const type = workbook.readUInt16LE(at);
    const start = at + 4;
    at = start + workbook.readUInt16LE(at + 2);
    if (type !== RECORD.continuation) {
      if (open) visit(open.type, open.bodies, open.offset);
      open = types.has(type) ? { type, bodies: [], offset: start - 4 } : undefined;
    }
    open?.bodies.push(workbook.subarray(start, at));
  }
  if (open) visit(open.type, open.bodies, open.offset);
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

/** The formula of a name that Excel runs by itself. */
function automaticFormula(cursor: ByteCursor): Buffer | undefined {
  const isBuiltIn = (cursor.uint16() & BUILT_IN_NAME) !== 0;
  const length = cursor.skip(1).uint8();
  const formulaBytes = cursor.uint16();
  const name = flaggedCharacters(cursor.skip(8), length);
  const isAutomatic = isBuiltIn ? AUTOMATIC_NAMES.has(name.charCodeAt(0)) : /^auto_(?:open|close)/i.test(name);
  return isAutomatic ? cursor.take(formulaBytes) : undefined;
}

const isCellReference = (formula: Buffer): boolean => formula.length === 7 && formula[0] === 0x3a;

/** A link to another program has no sheets, and a path of the form `program \x03 topic`. */
function readDdeLink(cursor: ByteCursor, facts: OfficeFacts): void {
  if (cursor.uint16() !== 0) return;
  const path = flaggedCharacters(cursor, cursor.uint16());
  if (path.includes('\x03') && path >= ' ')
    facts.addDdeLink(path.slice(0, path.indexOf('\x03')), path.slice(path.indexOf('\x03') + 1));
}

/** The workbook as it would be without its password. Undefined unless that is Excel's default one. */
function decrypt(workbook: Buffer, header: Buffer, passwordAt: number): Buffer | undefined {
  // The result is scanned as a file, and so has to be known for a workbook.
  const decryptRecord =
    isBareWorkbook(workbook) && passwordAt <= LAST_PASSWORD_OFFSET && openWorkbook(workbook, header);
  if (!decryptRecord) return undefined;
  const plain = Buffer.from(workbook);
  plain.writeUInt16LE(0, passwordAt);
  for (let at = passwordAt; at + 4 <= workbook.length; ) {
    const type = workbook.readUInt16LE(at);
    const start = at + 4;
    at = start + workbook.readUInt16LE(at + 2);
    if (NEVER_ENCRYPTED.has(type)) continue;
    plain.set(decryptRecord(start, at), start);
    if (type === RECORD.sheet) workbook.copy(plain, start, start, Math.min(at, start + 4));
  }
  return plain;
}

/** `listed` has the offsets at which the workbook says that its macro sheets begin. */
function readMacroSheets(workbook: Buffer, listed: Set<number>, facts: OfficeFacts): void {
  const unseen = new Set(listed);
  let isSimple = true;
  // A sheet may hold charts, each with a beginning and an end of its own.
  let macroDepth = 0;
  forEachRecord(workbook, [RECORD.beginning, RECORD.end, RECORD.formula], (type, [body], offset) => {
    const cursor = new ByteCursor(body as Buffer);
    if (type === RECORD.end) macroDepth = Math.max(0, macroDepth - 1);
    else if (type === RECORD.beginning) {
      isSimple &&= cursor.uint16() === BIFF8;
      if (unseen.delete(offset) || cursor.uint16() === MACRO_SUBSTREAM || macroDepth > 0) macroDepth++;
    } else {
      const formula = describeFormula(cursor.take(cursor.skip(FORMULA_TOKENS_OFFSET).uint16()));
      if (formula.text) facts.formulas.push(formula.text);
      isSimple &&= formula.isSimple || macroDepth === 0;
    }
  });
  facts.traits.add(isSimple && listed.size > 0 && unseen.size === 0 ? 'simple-macro-sheet' : 'macro-sheet');
  // Macros take their commands from cells.
  facts.formulas.push(readText(workbook));
}

export function readExcel(workbook: Buffer, facts: OfficeFacts): void {
  let password: { header: Buffer; offset: number } | undefined;
  let hasMacroSheet = false;
  let isIndirect = false;
  const macroSheets = new Set<number>();
  const automatic: Buffer[] = [];
  const wanted = [RECORD.password, RECORD.sheet, RECORD.beginning, RECORD.name, RECORD.externalBook];
  forEachRecord(workbook, wanted, (type, [body], offset) => {
    const cursor = new ByteCursor(body as Buffer);
    if (type === RECORD.password) password ??= { header: cursor.bytes, offset };
    if (type === RECORD.beginning) hasMacroSheet ||= cursor.skip(2).uint16() === MACRO_SUBSTREAM;
    else if (password) return;
    else if (type === RECORD.sheet) {
      const [start, state, kind] = [cursor.uint32(), cursor.uint8(), cursor.uint8()];
      if (kind === MACRO_SHEET) macroSheets.add(start);
      if (kind === MACRO_SHEET && state & VERY_HIDDEN) facts.traits.add('macro-sheet');
    } else if (type === RECORD.name) {
      const formula = automaticFormula(cursor);
      if (formula) automatic.push(formula);
    } else {
      // The record for the workbook itself has no path.
      isIndirect ||= cursor.remaining > 4;
      readDdeLink(cursor, facts);
    }
  });
  if (password) {
    const plain = decrypt(workbook, password.header, password.offset);
    if (plain) facts.embed('(decrypted)', plain);
    else facts.traits.add('encrypted');
    if (!plain && hasMacroSheet) facts.traits.add('macro-sheet');
    return;
  }
  facts.textSources.push(() => readText(workbook));
  if (!hasMacroSheet && macroSheets.size === 0) return;
  if (automatic.length > 0)
    facts.traits.add(isIndirect || !automatic.every(isCellReference) ? 'indirect-auto-open-name' : 'auto-open-name');
  readMacroSheets(workbook, macroSheets, facts);
}
