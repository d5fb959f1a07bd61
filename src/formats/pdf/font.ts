import { decodeText } from '../encoding.js';
import type { PdfDocument } from './document.js';
import { charactersOfGlyph } from './glyph-names.js';
import { Lexer } from './lexer.js';
import { Keyword, listOf, numberOr, Stream, type Value } from './values.js';

/** Turns the codes that a page shows into characters. */
export interface Font {
  readonly codeBytes: 1 | 2;
  readonly characters: ReadonlyMap<number, string>;
  /** In thousandths of the font size. */
  readonly widths: ReadonlyMap<number, number>;
  readonly defaultWidth: number;
  /** The encoding of whole strings, for a font that uses a standard East Asian one. */
  readonly charset: string | undefined;
}

/** Lends a font its share of the work that reading a document's text may take. */
export interface TextBudget {
  /** Undefined when the stream cannot be unpacked, or the budget is spent. */
  decode(stream: Stream): Buffer | undefined;
  /** False once the budget is spent. */
  spend(amount: number): boolean;
}

const MAX_CODE = 0xffff;
const MAX_BYTES_PER_CODE = 512;
/** What one entry of a font's tables costs, in the budget's bytes. */
const ENTRY_COST = 16;
const GUESSED_WIDTH = 500;

const CHARSETS: readonly (readonly [RegExp, string])[] = [
  [/UCS2|UTF16/, 'utf-16be'],
  [/UTF8/, 'utf-8'],
  [/RKSJ/, 'shift_jis'],
  [/^GB/, 'gb18030'],
  [/B5/, 'big5'],
  [/^KSC/, 'euc-kr'],
  [/^EUC/, 'euc-jp'],
];

/** TeX's fonts keep these where other encodings have control characters, and often say so only inside the font. */
const TEX_LIGATURES = ['ff', 'fi', 'fl', 'ffi', 'ffl'].map((letters, index) => [11 + index, letters] as const);

const ALL_BYTES = Buffer.from(Array.from({ length: 256 }, (_, code) => code));
const baseEncodings = new Map<string, string>();

function baseEncoding(name: Value | undefined): string {
  const charset = name === 'MacRomanEncoding' ? 'macintosh' : 'windows-1252';
  if (!baseEncodings.has(charset)) baseEncodings.set(charset, decodeText(ALL_BYTES, charset));
  return baseEncodings.get(charset) as string;
}

const codeOf = (value: Value | undefined): number =>
  Buffer.isBuffer(value) && value.length > 0 && value.length <= 4 ? value.readUIntBE(0, value.length) : -1;

function targetOf(value: Value | undefined): string {
  if (!Buffer.isBuffer(value)) return '';
  return value.length === 1 ? value.toString('latin1') : decodeText(value.subarray(0, MAX_BYTES_PER_CODE), 'utf-16be');
}

function addRange(characters: Map<number, string>, [from, to, target]: Value[], budget: TextBudget): void {
  const first = codeOf(from);
  const last = Math.min(codeOf(to), MAX_CODE);
  if (first < 0 || last < first || !budget.spend((last - first) * ENTRY_COST)) return;
  const start = targetOf(target);
  for (let step = 0; step <= last - first; step++) {
    const text = Array.isArray(target)
      ? targetOf(target[step])
      : start.slice(0, -1) + String.fromCharCode(start.charCodeAt(start.length - 1) + step);
    characters.set(first + step, text);
  }
}

function readToUnicode(cmap: Buffer, characters: Map<number, string>, budget: TextBudget): void {
  const lexer = new Lexer(cmap);
  let operands: Value[] = [];
  for (let token = lexer.next(); token !== undefined; token = lexer.next()) {
    if (!(token instanceof Keyword)) {
      operands.push(token);
      continue;
    }
    for (let at = 0; token.word === 'endbfchar' && at + 1 < operands.length; at += 2) {
      characters.set(codeOf(operands[at]), targetOf(operands[at + 1]));
    }
    for (let at = 0; token.word === 'endbfrange' && at + 2 < operands.length; at += 3) {
      addRange(characters, operands.slice(at, at + 3), budget);
    }
    operands = [];
  }
}

function simpleCharacters(document: PdfDocument, font: Value, budget: TextBudget): Map<number, string> {
  const encoding = document.get(font, 'Encoding');
  const base = baseEncoding(document.get(encoding, 'BaseEncoding') ?? encoding);
  const characters = new Map(TEX_LIGATURES);
  for (let code = 0x20; code < 256; code++) characters.set(code, base[code] as string);
  const differences = listOf(document.get(encoding, 'Differences'));
  if (!budget.spend((256 + differences.length) * ENTRY_COST)) return characters;
  let code = 0;
  for (const entry of differences) {
    if (typeof entry === 'number') code = entry;
    if (typeof entry !== 'string') continue;
    characters.set(code, charactersOfGlyph(entry) || (characters.get(code) ?? ''));
    code++;
  }
  return characters;
}

function simpleWidths(document: PdfDocument, font: Value): Map<number, number> {
  const first = numberOr(document.get(font, 'FirstChar'), 0);
  const scale = numberOr(listOf(document.get(font, 'FontMatrix'))[0], 0.001) * 1000;
  const widths = listOf(document.get(font, 'Widths')).slice(0, 256);
  return new Map(widths.map((width, index) => [first + index, numberOr(document.resolve(width), 0) * scale]));
}

/** The list holds `first [width ...]` and `first last width` entries. */
function compositeWidths(document: PdfDocument, list: Value[], budget: TextBudget): Map<number, number> {
  const widths = new Map<number, number>();
  for (let at = 0; at + 1 < list.length; at += 2) {
    const first = numberOr(list[at], 0);
    const second = document.resolve(list[at + 1]);
    const shared = Array.isArray(second) ? 0 : numberOr(list[++at + 1], 0);
    const count = Array.isArray(second) ? second.length : Math.min(numberOr(second, 0) - first + 1, MAX_CODE);
    if (!budget.spend(Math.max(1, count) * ENTRY_COST)) break;
    for (let step = 0; step < count; step++) {
      widths.set(first + step, Array.isArray(second) ? numberOr(second[step], 0) : shared);
    }
  }
  return widths;
}

export function readFont(document: PdfDocument, font: Value, budget: TextBudget): Font {
  const isComposite = document.get(font, 'Subtype') === 'Type0';
  const characters = isComposite ? new Map<number, string>() : simpleCharacters(document, font, budget);
  const toUnicode = document.get(font, 'ToUnicode');
  const cmap = toUnicode instanceof Stream ? budget.decode(toUnicode) : undefined;
  if (cmap) readToUnicode(cmap, characters, budget);
  if (!isComposite) {
    return {
      codeBytes: 1,
      characters,
      widths: simpleWidths(document, font),
      defaultWidth: GUESSED_WIDTH,
      charset: undefined,
    };
  }
  const [descendant] = listOf(document.get(font, 'DescendantFonts'));
  const encoding = document.get(font, 'Encoding');
  const standard = typeof encoding === 'string' ? CHARSETS.find(([name]) => name.test(encoding))?.[1] : undefined;
  return {
    codeBytes: 2,
    characters,
    widths: compositeWidths(document, listOf(document.get(descendant, 'W')), budget),
    defaultWidth: numberOr(document.get(descendant, 'DW'), 1000),
    charset: standard ?? (typeof toUnicode === 'string' ? 'utf-16be' : undefined),
  };
}
