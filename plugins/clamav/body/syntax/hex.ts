// A hex pattern is a series of parts with jumps between them: `*`, `{n-m}`, and `{n}` from 128 on or after another jump
// in braces. A part is made of
//
//   6a  ??  6?  ?a  {n}        bytes, and wildcards
//   (aa|bbcc)  !(aa|bb)        alternatives
//   (B)  (L)  (W)              at its edge, a test of what lies beside it; elsewhere, one byte of a class
//   aa[x-y]...  ...[x-y]aa     a byte at some distance, which like a boundary is no part of the match
import { skip } from './skip.js';

const MIN_JUMP = 128;
const MAX_DISTANCE = 32;
const MAX_PARTS = 1000;
const MAX_NESTING = 8;
/** Bounds the recursion of a match. */
const MAX_CHOICES = 256;

const TOKEN =
  /((?:[\da-fA-F]{2})+)|([\da-fA-F?]{2})|\{(\d*)(?:(-)(\d*))?\}|\[(\d+)(?:-(\d+))?\]|(!?)\(([BLW])\)|(!?\(|[|)*])/y;
const PLAIN = /^[\da-f]+$/i;

export type ByteClass = 'B' | 'L' | 'W';
export type Side = 'before' | 'after';

export type Element =
  | { readonly kind: 'bytes'; readonly bytes: Buffer }
  | { readonly kind: 'nibble'; readonly mask: number; readonly value: number }
  | { readonly kind: 'any'; readonly count: number }
  | { readonly kind: 'choice'; readonly isNegated: boolean; readonly options: readonly (readonly Element[])[] }
  | { readonly kind: 'class'; readonly name: ByteClass; readonly isNegated: boolean; readonly side?: Side }
  | { readonly kind: 'near'; readonly side: Side; readonly min: number; readonly max: number; readonly byte?: number };

export interface Part {
  /** How many bytes may lie between the previous part and this one. */
  readonly gap: readonly [min: number, max: number];
  readonly elements: readonly Element[];
}

export interface Form {
  readonly isWide: boolean;
  readonly isFullWord: boolean;
}

type Token =
  | Element
  | { readonly kind: 'jump' | 'distance'; readonly min: number; readonly max: number }
  | { readonly kind: '(' | '!(' | '|' | ')' };

function literal(hex: string, isWide: boolean): Element {
  const bytes = Buffer.from(hex, 'hex');
  return { kind: 'bytes', bytes: isWide ? Buffer.from(bytes.toString('latin1'), 'utf16le') : bytes };
}

function wildcard(pair: string): Element {
  if (pair === '??') return { kind: 'any', count: 1 };
  return { kind: 'nibble', mask: pair[0] === '?' ? 0x0f : 0xf0, value: Number.parseInt(pair.replace('?', '0'), 16) };
}

/** As in clamscan, a longest jump of 0 sets no limit. */
function jump(low: string, dash: string, high: string, followsJump: boolean): Token {
  if (dash) return { kind: 'jump', min: Number(low), max: Number(high) || Infinity };
  const count = low === '' ? skip() : Number(low);
  return count < MIN_JUMP && !followsJump ? { kind: 'any', count } : { kind: 'jump', min: count, max: count };
}

/**
 * In the wide form a zero follows each byte and each wildcard for one, but jumps keep their lengths. There, and in a full
 * word, clamscan reads `[x-y]` as a jump.
 */
function tokensOf(text: string, { isWide, isFullWord }: Form): Token[] {
  const tokens: Token[] = [];
  const source = isWide || isFullWord ? text.replace(/\[([\d-]+)\]/g, '{$1}') : text;
  let hasJumped = false;
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < source.length; ) {
    const [, hex, pair, low, dash = '', high = '', min, max = min, not, name, mark] = TOKEN.exec(source) ?? skip();
    if (hex) tokens.push(literal(hex, isWide));
    else if (pair) tokens.push(wildcard(pair), ...(isWide ? [literal('00', false)] : []));
    else if (low !== undefined) {
      tokens.push(jump(low, dash, high, hasJumped));
      hasJumped ||= tokens.at(-1)?.kind === 'jump';
    } else if (min) tokens.push({ kind: 'distance', min: Number(min), max: Number(max) });
    else if (name) tokens.push({ kind: 'class', name: name as ByteClass, isNegated: not === '!' });
    else tokens.push(mark === '*' ? { kind: 'jump', min: 0, max: Infinity } : { kind: mark as '(' });
  }
  return tokens;
}

export function lengthsOf(elements: readonly Element[]): [min: number, max: number] {
  let [min, max] = [0, 0];
  for (const element of elements) {
    if (element.kind === 'choice') {
      const lengths = element.options.map(lengthsOf);
      min += lengths.reduce((least, [length]) => Math.min(least, length), Infinity);
      max += lengths.reduce((most, [, length]) => Math.max(most, length), 0);
      continue;
    }
    let length = element.kind === 'near' || (element.kind === 'class' && element.side) ? 0 : 1;
    if (element.kind === 'bytes') length = element.bytes.length;
    if (element.kind === 'any') length = element.count;
    min += length;
    max += length;
  }
  return [min, max];
}

function isFixed(elements: readonly Element[]): boolean {
  const [min, max] = lengthsOf(elements);
  return min === max;
}

/** Reads from the end of `rest`, up to the mark that ends an alternative. */
function readElements(rest: Token[], depth: number): Element[] {
  const elements: Element[] = [];
  for (let token = rest.at(-1); token && token.kind !== '|' && token.kind !== ')'; token = rest.at(-1)) {
    rest.pop();
    if (token.kind === 'jump' || token.kind === 'distance') skip();
    else if (token.kind === '(' || token.kind === '!(') elements.push(readChoice(rest, token.kind === '!(', depth + 1));
    else elements.push(token as Element);
  }
  return elements;
}

function readChoice(rest: Token[], isNegated: boolean, depth: number): Element {
  if (depth > MAX_NESTING) skip();
  const options: Element[][] = [];
  do options.push(readElements(rest, depth));
  while ((rest.pop() ?? skip()).kind === '|');
  const choice: Element = { kind: 'choice', isNegated, options };
  return (isNegated || depth > 1) && !isFixed([choice]) ? skip() : choice;
}

const isOneByte = (token: Token | undefined): boolean =>
  token?.kind === 'nibble' || ((token?.kind === 'bytes' || token?.kind === 'any') && lengthsOf([token])[0] === 1);

/** Takes `aa[x-y]` off the start of `tokens`, or `[x-y]aa` off their end. clamscan takes a nibble there for any byte. */
function takeNear(side: Side, tokens: Token[]): Element[] {
  const [anchor, distance] = side === 'before' ? tokens : [tokens.at(-1), tokens.at(-2)];
  if (distance?.kind !== 'distance' || !isOneByte(anchor)) return [];
  if (distance.min > distance.max || distance.max > MAX_DISTANCE) skip();
  tokens.splice(side === 'before' ? 0 : -2, 2);
  return [{ ...distance, kind: 'near', side, byte: anchor?.kind === 'bytes' ? anchor.bytes[0] : undefined }];
}

function elementsOf(tokens: Token[]): Element[] {
  const [before, after] = [takeNear('before', tokens), takeNear('after', tokens)];
  const rest = tokens.reverse();
  const elements = readElements(rest, 0).map((element, index, { length }): Element => {
    if (element.kind !== 'class' || (index > 0 && index < length - 1)) return element;
    return { ...element, side: index === 0 ? 'before' : 'after' };
  });
  const hasTwoBytes = elements.some((element) => element.kind === 'bytes' && element.bytes.length >= 2);
  if (rest.length > 0 || !hasTwoBytes || elements.filter(({ kind }) => kind === 'choice').length > MAX_CHOICES) skip();
  return [...before, ...elements, ...after];
}

export function parseHex(text: string, form: Form): Part[] {
  if (!form.isFullWord && text.length >= 4 && text.length % 2 === 0 && PLAIN.test(text)) {
    return [{ gap: [0, 0], elements: [literal(text, form.isWide)] }];
  }
  const parts: Part[] = [];
  let gap: Part['gap'] = [0, 0];
  let tokens: Token[] = [];
  for (const token of tokensOf(form.isFullWord ? `(W)${text}(W)` : text, form)) {
    if (token.kind !== 'jump') tokens.push(token);
    else {
      parts.push({ gap, elements: elementsOf(tokens) });
      [gap, tokens] = [[token.min, token.max], []];
    }
  }
  return parts.push({ gap, elements: elementsOf(tokens) }) > MAX_PARTS ? skip() : parts;
}
