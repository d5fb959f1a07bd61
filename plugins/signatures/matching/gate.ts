// A gate is a test that must pass for a rule's condition to hold. Whatever it does not understand counts as passed, so
// it only ever saves work: the verdict on a rule is always YARA-X's.
import { type Literal, literalOf, mayStartIn } from '../source/literal.js';
import type { ParsedRule, Pattern } from '../source/rule.js';
import { integerValue, type Token } from '../source/tokens.js';

export type Gate =
  | { readonly kind: 'open' }
  | { readonly kind: 'pattern'; readonly number: number }
  | { readonly kind: 'some'; readonly atLeast: number; readonly of: readonly Gate[] }
  | { readonly kind: 'size'; readonly min: number; readonly max: number }
  | { readonly kind: 'bytes'; readonly offset: number; readonly hex: string }
  | { readonly kind: 'placed'; readonly literal: Literal; readonly first: number; readonly last: number };

const OPEN: Gate = { kind: 'open' };
const CLOSED: Gate = { kind: 'some', atLeast: 1, of: [] };
const MAX_NESTING = 32;
/** A range of offsets up to this long is tried one by one. */
const MAX_PLACES = 64;

/** Splits at `word` outside all brackets. */
function splitAt(tokens: readonly Token[], word: string): Token[][] {
  const parts: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token.text === '(' || token.text === '[') depth++;
    if (token.text === ')' || token.text === ']') depth--;
    if (depth === 0 && token.text === word) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

/** The position of the bracket that closes the one at `start`, or -1. */
function closingBracket(tokens: readonly Token[], start: number): number {
  if (tokens[start]?.text !== '(') return -1;
  let depth = 0;
  for (let at = start; at < tokens.length; at++) {
    if (tokens[at]?.text === '(') depth++;
    if (tokens[at]?.text === ')' && --depth === 0) return at;
  }
  return -1;
}

/** `filesize < 1MB` */
function sizeGate([subject, operator, number, extra]: readonly Token[]): Gate | undefined {
  const limit = integerValue(number);
  if (subject?.text !== 'filesize' || limit === undefined || extra) return undefined;
  if (operator?.text === '<' || operator?.text === '<=') return { kind: 'size', min: 0, max: limit };
  if (operator?.text === '>' || operator?.text === '>=') return { kind: 'size', min: limit, max: Infinity };
  return undefined;
}

/** `uint16(0) == 0x5a4d` */
function bytesGate([reader, open, at, close, operator, number, extra]: readonly Token[]): Gate | undefined {
  const [, bits, bigEndian] = reader?.text.match(/^uint(8|16|32)(be)?$/) ?? [];
  const offset = integerValue(at);
  const value = integerValue(number);
  if (!bits || offset === undefined || value === undefined || value >= 2 ** Number(bits)) return undefined;
  if (open?.text !== '(' || close?.text !== ')' || operator?.text !== '==' || extra) return undefined;
  const bytes = Buffer.from(value.toString(16).padStart(Number(bits) / 4, '0'), 'hex');
  return { kind: 'bytes', offset, hex: (bigEndian ? bytes : bytes.reverse()).toString('hex') };
}

const isPlacement = (next: Token | undefined): boolean => !next || next.text === 'at' || next.text === 'in';

/** `at 0` or `in (0..16)` */
function placesOf(tokens: readonly Token[]): { first: number; last: number } | undefined {
  const shape = tokens.map(({ kind, text }) => (kind === 'number' ? 'N' : text)).join(' ');
  if (shape !== 'at N' && shape !== 'in ( N .. N )') return undefined;
  const numbers = tokens.filter(({ kind }) => kind === 'number').map(integerValue);
  const [first, last] = [numbers[0], numbers.at(-1)];
  return first !== undefined && last !== undefined && last - first <= MAX_PLACES ? { first, last } : undefined;
}

class GateBuilder {
  readonly #patterns: readonly Pattern[];
  readonly #skipsRegexes: boolean;

  constructor(rule: ParsedRule) {
    this.#patterns = rule.patterns;
    // Authors guard a slow regular expression with a size limit, which a search for all patterns at once would ignore.
    this.#skipsRegexes = rule.condition.some((token) => token.text === 'filesize');
  }

  expression(tokens: readonly Token[], depth: number): Gate {
    // The declarations of a `with` may hold `and` and `or` outside any bracket.
    if (depth > MAX_NESTING || splitAt(tokens, 'with').length > 1) return OPEN;
    const alternatives = splitAt(tokens, 'or').map((alternative): Gate => {
      const terms = splitAt(alternative, 'and').map((term) => this.#term(term, depth));
      return terms.length === 1 ? (terms[0] as Gate) : { kind: 'some', atLeast: terms.length, of: terms };
    });
    return alternatives.length === 1 ? (alternatives[0] as Gate) : { kind: 'some', atLeast: 1, of: alternatives };
  }

  #term(tokens: readonly Token[], depth: number): Gate {
    const end = closingBracket(tokens, 0);
    if (end > 0 && end === tokens.length - 1) return this.expression(tokens.slice(1, -1), depth + 1);
    return this.#single(tokens) ?? this.#quantified(tokens) ?? sizeGate(tokens) ?? bytesGate(tokens) ?? OPEN;
  }

  #select(fits: (name: string) => boolean, placement: readonly Token[]): Gate[] {
    const places = placesOf(placement);
    return this.#patterns.flatMap((pattern, number): Gate[] => {
      if (!fits(pattern.name)) return [];
      const occurs: Gate = pattern.isRegex && this.#skipsRegexes ? OPEN : { kind: 'pattern', number };
      const literal = places && literalOf(pattern);
      return [literal ? { kind: 'some', atLeast: 2, of: [occurs, { kind: 'placed', literal, ...places }] } : occurs];
    });
  }

  /** `$a`, `$a at 0`, `#a > 2` */
  #single([first, ...rest]: readonly Token[]): Gate | undefined {
    const [operator, number, extra] = rest;
    if (first?.kind !== 'pattern' || first.text.length === 1) return undefined;
    const count = extra ? undefined : integerValue(number);
    const needsOne = operator?.text === '>' || (count !== 0 && (operator?.text === '>=' || operator?.text === '=='));
    const isPresence = first.text.startsWith('$') && isPlacement(operator);
    const isCount = first.text.startsWith('#') && count !== undefined && needsOne;
    return isPresence || isCount ? this.#select((name) => name.slice(1) === first.text.slice(1), rest)[0] : undefined;
  }

  /** `any of them`, `2 of ($a*, $b) in (0..99)` */
  #quantified(tokens: readonly Token[]): Gate | undefined {
    if (tokens[1]?.text !== 'of') return undefined;
    const end = tokens[2]?.text === 'them' ? 2 : closingBracket(tokens, 2);
    if (end < 0 || !isPlacement(tokens[end + 1])) return undefined;
    const listed = splitAt(tokens.slice(3, end), ',').map((item) => item.map((token) => token.text).join(''));
    const items = end === 2 ? ['$*'] : listed;
    if (!items.every((item) => /^\$\w*\*?$/.test(item))) return undefined;
    const members = items.flatMap((item) =>
      this.#select(
        (name) => (item.endsWith('*') ? name.startsWith(item.slice(0, -1)) : name === item),
        tokens.slice(end + 1),
      ),
    );
    const quantifier = tokens[0]?.text;
    const atLeast = quantifier === 'all' ? members.length : quantifier === 'any' ? 1 : integerValue(tokens[0]);
    return atLeast ? { kind: 'some', atLeast, of: members } : undefined;
  }
}

export function buildGate(rule: ParsedRule): Gate {
  return new GateBuilder(rule).expression(rule.condition, 0);
}

/** `found` holds the numbers of the rule's patterns that occur. Without `bytes`, only the patterns are tested. */
export function passes(gate: Gate, found: { has(pattern: number): boolean }, bytes?: Buffer): boolean {
  switch (gate.kind) {
    case 'open':
      return true;
    case 'pattern':
      return found.has(gate.number);
    case 'some':
      return gate.of.filter((part) => passes(part, found, bytes)).length >= gate.atLeast;
    case 'size':
      return !bytes || (bytes.length >= gate.min && bytes.length <= gate.max);
    case 'bytes':
      return !bytes || bytes.subarray(gate.offset, gate.offset + gate.hex.length / 2).toString('hex') === gate.hex;
    case 'placed':
      return !bytes || mayStartIn(gate.literal, bytes, gate.first, gate.last);
  }
}

export function patternsOf(gate: Gate): number[] {
  if (gate.kind === 'some') return gate.of.flatMap(patternsOf);
  return gate.kind === 'pattern' ? [gate.number] : [];
}

/** What is left to ask of the bytes once it is known which patterns occur. */
export function assuming(gate: Gate, occurs: (pattern: number) => boolean): Gate {
  if (gate.kind === 'pattern') return occurs(gate.number) ? OPEN : CLOSED;
  if (gate.kind !== 'some') return gate;
  const parts = gate.of.map((part) => assuming(part, occurs));
  const atLeast = gate.atLeast - parts.filter((part) => part === OPEN).length;
  const of = parts.filter((part) => part !== OPEN && part !== CLOSED);
  if (atLeast <= 0) return OPEN;
  if (atLeast > of.length) return CLOSED;
  return of.length === 1 ? (of[0] as Gate) : { kind: 'some', atLeast, of };
}
