// A rule's prefilter is a cheap test that passes wherever the rule can match. It is derived from the few kinds of
// expression below; any other passes always, and so does a whole condition that does not parse.
import { type Anchor, type Expression, parseCondition, type Quantifier } from '../source/condition.js';
import { type Literal, literalOf, mayStartIn } from '../source/literal.js';
import type { ParsedRule, Pattern } from '../source/rule.js';

export type Prefilter =
  | { readonly kind: 'always' }
  | { readonly kind: 'pattern'; readonly number: number }
  | { readonly kind: 'some'; readonly atLeast: number; readonly of: readonly Prefilter[] }
  | { readonly kind: 'size'; readonly min: number; readonly max: number }
  | { readonly kind: 'bytes'; readonly offset: number; readonly hex: string }
  | { readonly kind: 'placed'; readonly literal: Literal; readonly first: number; readonly last: number };

export const ALWAYS: Prefilter = { kind: 'always' };
const NEVER: Prefilter = { kind: 'some', atLeast: 1, of: [] };
/** A range of offsets up to this long is tried one by one. */
const MAX_OFFSETS = 64;

const integerOf = (expression: Expression | undefined): number | undefined =>
  expression?.kind === 'integer' ? expression.value : undefined;

function quantified(quantifier: Quantifier, of: readonly Prefilter[]): Prefilter {
  const atLeast = quantifier === 'all' ? of.length : quantifier === 'any' ? 1 : integerOf(quantifier);
  // `0 of` means none.
  return atLeast ? { kind: 'some', atLeast, of } : ALWAYS;
}

/** `filesize < 1MB` */
function sizeLimit(operator: string, limit: number): Prefilter {
  if (operator === '<' || operator === '<=') return { kind: 'size', min: 0, max: limit };
  return operator === '>' || operator === '>=' ? { kind: 'size', min: limit, max: Infinity } : ALWAYS;
}

/** `uint16(0) == 0x5a4d` */
function fixedBytes(reader: string, offset: number | undefined, value: number): Prefilter {
  const [, bits, bigEndian] = /^uint(8|16|32)(be)?$/.exec(reader) ?? [];
  if (!bits || offset === undefined || value >= 2 ** Number(bits)) return ALWAYS;
  const bytes = Buffer.from(value.toString(16).padStart(Number(bits) / 4, '0'), 'hex');
  return { kind: 'bytes', offset, hex: (bigEndian ? bytes : bytes.reverse()).toString('hex') };
}

class PrefilterBuilder {
  readonly #patterns: readonly Pattern[];
  readonly #skipsRegexes: boolean;

  constructor(rule: ParsedRule) {
    this.#patterns = rule.patterns;
    // Authors guard a slow regular expression with a size limit, which a search for all patterns at once would ignore.
    this.#skipsRegexes = rule.condition.some((token) => token.text === 'filesize');
  }

  build(expression: Expression): Prefilter {
    const each = (operands: readonly Expression[]): Prefilter[] => operands.map((operand) => this.build(operand));
    switch (expression.kind) {
      case 'and':
        return quantified('all', each(expression.operands));
      case 'or':
        return quantified('any', each(expression.operands));
      case 'of':
        return quantified(expression.quantifier, each(expression.operands));
      case 'of-patterns':
        return quantified(expression.quantifier, this.#matches(expression.names, expression.anchor));
      case 'match':
        return this.#matches([expression.pattern], expression.anchor)[0] ?? ALWAYS;
      case 'compare':
        return this.#comparison(expression.left, expression.operator, integerOf(expression.right));
      default:
        return ALWAYS;
    }
  }

  #comparison(left: Expression, operator: string, value: number | undefined): Prefilter {
    if (value === undefined) return ALWAYS;
    if (left.kind === 'filesize') return sizeLimit(operator, value);
    if (left.kind === 'call' && operator === '==') return fixedBytes(left.name, integerOf(left.operands[0]), value);
    const excludesZero = operator === '>' || (value > 0 && (operator === '>=' || operator === '=='));
    return left.kind === 'count' && excludesZero ? (this.#matches([left.pattern])[0] ?? ALWAYS) : ALWAYS;
  }

  /** A test for each pattern that one of `names` stands for. */
  #matches(names: readonly string[], anchor?: Anchor): Prefilter[] {
    const [first, last] = [integerOf(anchor?.first), integerOf(anchor?.last)];
    const isNarrow = first !== undefined && last !== undefined && last - first <= MAX_OFFSETS;
    return this.#patterns.flatMap((pattern, number): Prefilter[] => {
      const fits = (name: string): boolean =>
        name.endsWith('*') ? pattern.name.startsWith(name.slice(0, -1)) : pattern.name === name;
      if (!names.some(fits)) return [];
      const occurs: Prefilter = pattern.isRegex && this.#skipsRegexes ? ALWAYS : { kind: 'pattern', number };
      const literal = isNarrow && literalOf(pattern);
      return [literal ? quantified('all', [occurs, { kind: 'placed', literal, first, last }]) : occurs];
    });
  }
}

export function buildPrefilter(rule: ParsedRule): Prefilter {
  const condition = parseCondition(rule.condition);
  return condition ? new PrefilterBuilder(rule).build(condition.expression) : ALWAYS;
}

/** `found` holds the numbers of the rule's patterns that occur. Without `bytes`, only the patterns are tested. */
export function passes(prefilter: Prefilter, found: { has(pattern: number): boolean }, bytes?: Buffer): boolean {
  switch (prefilter.kind) {
    case 'always':
      return true;
    case 'pattern':
      return found.has(prefilter.number);
    case 'some':
      return prefilter.of.filter((part) => passes(part, found, bytes)).length >= prefilter.atLeast;
    case 'size':
      return !bytes || (bytes.length >= prefilter.min && bytes.length <= prefilter.max);
    case 'bytes':
      return (
        !bytes ||
        bytes.subarray(prefilter.offset, prefilter.offset + prefilter.hex.length / 2).toString('hex') === prefilter.hex
      );
    case 'placed':
      return !bytes || mayStartIn(prefilter.literal, bytes, prefilter.first, prefilter.last);
  }
}

export function patternsOf(prefilter: Prefilter): number[] {
  if (prefilter.kind === 'some') return prefilter.of.flatMap(patternsOf);
  return prefilter.kind === 'pattern' ? [prefilter.number] : [];
}

/** What is left to ask of the bytes once it is known which patterns occur. */
export function assuming(prefilter: Prefilter, occurs: (pattern: number) => boolean): Prefilter {
  if (prefilter.kind === 'pattern') return occurs(prefilter.number) ? ALWAYS : NEVER;
  if (prefilter.kind !== 'some') return prefilter;
  const parts = prefilter.of.map((part) => assuming(part, occurs));
  const atLeast = prefilter.atLeast - parts.filter((part) => part === ALWAYS).length;
  const of = parts.filter((part) => part !== ALWAYS && part !== NEVER);
  if (atLeast <= 0) return ALWAYS;
  if (atLeast > of.length) return NEVER;
  return of.length === 1 ? (of[0] as Prefilter) : { kind: 'some', atLeast, of };
}
