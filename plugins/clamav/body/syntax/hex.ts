// A hex pattern is a series of parts with jumps between them: `*`, `{n-m}`, and `{n}` from 128 on. A part is made of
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

const TOKEN = /((?:[\da-f]{2})+)|([\da-f?]{2})|\{(\d*)(-?)(\d*)\}|\[(\d+)(?:-(\d+))?\]|(!?)\(([BLW])\)|(!?\(|[|)*])/iy;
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
function jump(low: string, dash: string, high: string): Token {
  if (dash) return { kind: 'jump', min: Number(low), max: Number(high) || Infinity };
  const count = low === '' ? skip() : Number(low);
  return count < MIN_JUMP ? { kind: 'any', count } : { kind: 'jump', min: count, max: count };
}

/** In the wide form a zero follows each byte and each wildcard for one, but jumps keep their lengths. */
function tokensOf(text: string, isWide: boolean): Token[] {
  const tokens: Token[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < text.length; ) {
    const [, hex, pair, low, dash = '', high = '', min, max = min, not, name, mark] = TOKEN.exec(text) ?? skip();
    if (hex) tokens.push(literal(hex, isWide));
    else if (pair) tokens.push(wildcard(pair), ...(isWide ? [literal('00', false)] : []));
    else if (low !== undefined) tokens.push(jump(low, dash, high));
    else if (min) tokens.push({ kind: 'distance', min: Number(min), max: Number(max) });
    else if (name)
      tokens.push({ kind: 'class', name: /[BLW]/.test(name) ? (name as ByteClass) : skip(), isNegated: not === '!' });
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

/** clamscan takes a nibble there for any byte. */
function near(side: Side, distance: Token | undefined, anchor: readonly Token[], isWide: boolean): Element {
  const [first] = anchor;
  const isOneByte =
    anchor.every(({ kind }) => kind === 'bytes' || kind === 'nibble' || kind === 'any') &&
    lengthsOf(anchor as Element[])[0] === (isWide ? 2 : 1);
  if (distance?.kind !== 'distance' || !isOneByte || distance.min > distance.max || distance.max > MAX_DISTANCE) skip();
  const byte = first?.kind === 'bytes' ? first.bytes[0] : undefined;
  return { kind: 'near', side, min: distance.min, max: distance.max, byte };
}

function elementsOf(tokens: Token[], isWide: boolean): Element[] {
  const isDistance = ({ kind }: Token): boolean => kind === 'distance';
  const [before, after]: [Element[], Element[]] = [[], []];
  const first = tokens.findIndex(isDistance);
  const [head] = tokens;
  if (first > 0 && first <= (isWide ? 2 : 1) && !(head?.kind === 'bytes' && head.bytes.length > (isWide ? 2 : 1))) {
    const anchor = tokens.splice(0, first);
    before.push(near('before', tokens.shift(), anchor, isWide));
  }
  const last = tokens.findIndex(isDistance);
  if (last >= 0) {
    const anchor = tokens.splice(last + 1);
    after.push(near('after', tokens.pop(), anchor, isWide));
  }
  const rest = tokens.reverse();
  const elements = readElements(rest, 0).map((element, index, { length }): Element => {
    if (element.kind !== 'class' || (index > 0 && index < length - 1)) return element;
    return { ...element, side: index === 0 ? 'before' : 'after' };
  });
  const hasTwoBytes = elements.some((element) => element.kind === 'bytes' && element.bytes.length >= 2);
  if (rest.length > 0 || !hasTwoBytes || elements.filter(({ kind }) => kind === 'choice').length > MAX_CHOICES) skip();
  return [...before, ...elements, ...after];
}

export function parseHex(text: string, { isWide, isFullWord }: Form): Part[] {
  const parts: { gap: Part['gap']; elements: Element[] }[] = [];
  if (text.length >= 4 && text.length % 2 === 0 && PLAIN.test(text)) {
    parts.push({ gap: [0, 0], elements: [literal(text, isWide)] });
  } else {
    let gap: Part['gap'] = [0, 0];
    let tokens: Token[] = [];
    for (const token of tokensOf(text, isWide)) {
      if (token.kind !== 'jump') tokens.push(token);
      else {
        parts.push({ gap, elements: elementsOf(tokens, isWide) });
        [gap, tokens] = [[token.min, token.max], []];
      }
    }
    if (parts.push({ gap, elements: elementsOf(tokens, isWide) }) > MAX_PARTS) skip();
  }
  if (isFullWord) {
    parts[0]?.elements.unshift({ kind: 'class', name: 'W', isNegated: false, side: 'before' });
    parts.at(-1)?.elements.push({ kind: 'class', name: 'W', isNegated: false, side: 'after' });
  }
  return parts;
}
