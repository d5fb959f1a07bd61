// The lines of .ndb and .ldb files:
//
//   name:target:offset:pattern[:lowest level[:highest level]]
//   name;target block;logical expression;subsignature;subsignature...
//
// A subsignature is `[offset:]pattern[::modifiers]`, `[offset:]trigger/regular expression/flags`, or a byte comparison.
import { isForThisLevel, OTHER_LEVEL } from '../../levels.js';
import { type Translation, translatePcre } from '../pcre/translate.js';
import { type ByteCompare, parseByteCompare } from './byte-compare.js';
import { type Expression, highestIdIn, parseExpression } from './expression.js';
import { type Form, type Part, parseHex } from './hex.js';
import { type Offset, parseOffset } from './offset.js';
import { skip } from './skip.js';
import { type Conditions, parseTarget, parseTargetBlock } from './target-block.js';

const MAX_SUBSIGNATURES = 64;
const MIN_LITERAL_DIGITS = 6;
const NARROW: Form = { isWide: false, isFullWord: false };

export interface HexPattern {
  readonly offset?: Offset;
  readonly ignoresCase: boolean;
  /** The narrow form, the wide one, or both. */
  readonly forms: readonly (Form & { readonly parts: readonly Part[] })[];
}

export interface Pcre extends Translation {
  readonly offset?: Offset;
  readonly trigger: Expression;
  /** The flag g: every match counts. */
  readonly isGlobal: boolean;
  /** The flag e: the match also ends within the offset's shift. */
  readonly isEnclosed: boolean;
}

export type Subsignature<Pattern> = Pattern | Pcre | ByteCompare;

export interface Signature<Pattern = HexPattern> {
  readonly name: string;
  readonly target: number;
  readonly conditions: Conditions;
  /** The expression as it was written. */
  readonly logic: string;
  readonly expression: Expression;
  readonly subsignatures: readonly Subsignature<Pattern>[];
}

function parsePattern(hex: string, offset: Offset | undefined, modifiers: string): HexPattern {
  if (/[^iwaf]/.test(modifiers)) skip();
  const widths = modifiers.includes('w') ? (modifiers.includes('a') ? [false, true] : [true]) : [false];
  const forms = widths.map((isWide) => {
    const form = { isWide, isFullWord: modifiers.includes('f') };
    return { isWide, isFullWord: form.isFullWord, parts: parseHex(hex, form) };
  });
  return { offset, ignoresCase: modifiers.includes('i'), forms };
}

export function parseExtended(line: string): Signature {
  const [name, targetText = '', offset = '', hex = '', ...levels] = line.split(':');
  if (!name || !/^\d*(?::\d*)?$/.test(levels.join(':'))) skip();
  // clamscan reads an empty highest level as 0.
  if (!isForThisLevel(...levels.map((level) => level || '0'))) skip(OTHER_LEVEL);
  const target = targetText === '*' ? 0 : parseTarget(targetText);
  if (hex.length < MIN_LITERAL_DIGITS) skip();
  const forms = [{ ...NARROW, parts: parseHex(hex, NARROW) }];
  const pattern = { offset: parseOffset(offset, target), ignoresCase: false, forms };
  return { name, target, conditions: {}, logic: '0', expression: 0, subsignatures: [pattern] };
}

function parsePcre(text: string, id: number, target: number): Pcre {
  const [, offsetText = '*', triggerText = '', source = '', flags = ''] =
    /^(?:([^:/]*):)?([^:/]+)\/(.+)\/([gerismxAEU]*)(?:::[iwaf]*)?$/s.exec(text) ?? skip();
  const offset = parseOffset(offsetText, target);
  const trigger = parseExpression(triggerText);
  if (highestIdIn(trigger) >= id || offset?.from === 'version-info') skip();
  const isGlobal = flags.includes('g');
  const isAnchored = flags.includes('A') || (offset?.shift === 0 && !flags.includes('r'));
  const needsPlace = isGlobal || Boolean(offset?.shift);
  const translation = translatePcre(source, flags, { isAnchored, needsPlace });
  return { ...translation, offset, trigger, isGlobal, isEnclosed: flags.includes('e') };
}

function parseSubsignature(text: string, id: number, target: number): Subsignature<HexPattern> {
  if (text.includes('/')) return parsePcre(text, id, target);
  if (text.startsWith('fuzzy_img#')) skip('image hash');
  if (text.startsWith('$')) skip('macro');
  if (text.includes('#')) {
    const comparison = parseByteCompare(text);
    return comparison.after < id ? comparison : skip();
  }
  const [pattern = '', modifiers = '', extra] = text.split('::');
  const colon = pattern.indexOf(':');
  if (extra !== undefined) skip();
  const offset = colon < 0 ? undefined : parseOffset(pattern.slice(0, colon), target);
  return parsePattern(pattern.slice(colon + 1), offset, modifiers);
}

/** A semicolon between the slashes of a regular expression divides nothing. */
function joinRegularExpressions(pieces: readonly string[]): string[] {
  const fields: string[] = [];
  let isOpen = false;
  for (const piece of pieces) {
    fields.push(isOpen ? `${fields.pop()};${piece}` : piece);
    if (piece.includes('/') && (piece.match(/(?<!\\)\//g)?.length ?? 0) % 2 === 1) isOpen = !isOpen;
  }
  return fields;
}

export function parseLogical(line: string): Signature {
  const [name, block = '', logic = '', ...pieces] = line.split(';');
  if (!name) skip();
  const { target, conditions } = parseTargetBlock(block);
  const expression = parseExpression(logic);
  const fields = joinRegularExpressions(pieces);
  if (fields.length !== highestIdIn(expression) + 1 || fields.length > MAX_SUBSIGNATURES) skip();
  const subsignatures = fields.map((field, id) => parseSubsignature(field, id, target));
  return { name, target, conditions, logic, expression, subsignatures };
}
