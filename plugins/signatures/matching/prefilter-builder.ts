// Derives a rule's prefilter from the few kinds of expression below. Any other passes always, and so does a whole
// condition that does not parse.
import { type Anchor, type Expression, parseCondition, type Quantifier } from '../source/condition.js';
import { literalOf } from '../source/literal.js';
import type { ParsedRule, Pattern } from '../source/rule.js';
import { neededToBeDefined, neededToBeTrue, neededToEqual } from './modules.js';
import { ALWAYS, allOf, type Prefilter } from './prefilter.js';

/** A range of offsets up to this long is tried one by one. */
const MAX_OFFSETS = 64;
const ANY_SIZE = Number.MAX_SAFE_INTEGER;

const integerOf = (expression: Expression | undefined): number | undefined =>
  expression?.kind === 'integer' ? expression.value : undefined;

function quantified(quantifier: Quantifier, of: readonly Prefilter[]): Prefilter {
  const atLeast = quantifier === 'all' ? of.length : quantifier === 'any' ? 1 : integerOf(quantifier);
  // `0 of` means none.
  return atLeast ? { kind: 'some', atLeast, of } : ALWAYS;
}

/** `filesize < 1MB` */
function sizeLimit(operator: string, limit: number): Prefilter {
  if (operator === '==') return { kind: 'size', min: limit, max: limit };
  if (operator === '<' || operator === '<=') return { kind: 'size', min: 0, max: limit };
  return operator === '>' || operator === '>=' ? { kind: 'size', min: limit, max: ANY_SIZE } : ALWAYS;
}

/** `uint16(0) == 0x5a4d` */
function fixedBytes(reader: string, offset: number | undefined, value: number): Prefilter {
  const [, bits, bigEndian] = /^uint(8|16|32)(be)?$/.exec(reader) ?? [];
  if (!bits || offset === undefined || value >= 2 ** Number(bits)) return ALWAYS;
  const values = [...Buffer.from(value.toString(16).padStart(Number(bits) / 4, '0'), 'hex')];
  return { kind: 'bytes', offset, values: bigEndian ? values : values.reverse() };
}

function occurrence(pattern: Pattern, anchor?: Anchor): Prefilter {
  const occurs: Prefilter = { kind: 'pattern', definition: pattern.definition };
  if (!anchor) return occurs;
  const [first, last] = [integerOf(anchor.first), integerOf(anchor.last)];
  const literal = first !== undefined && last !== undefined && last - first <= MAX_OFFSETS && literalOf(pattern);
  return allOf([literal ? { kind: 'placed', literal, first, last } : neededToBeDefined(anchor.first), occurs]);
}

class PrefilterBuilder {
  readonly #patterns: readonly Pattern[];
  /** What `$` stands for, inside a loop over patterns. */
  readonly #current: Pattern | undefined;

  constructor(patterns: readonly Pattern[], current?: Pattern) {
    this.#patterns = patterns;
    this.#current = current;
  }

  build(expression: Expression): Prefilter {
    const each = (operands: readonly Expression[]): Prefilter[] => operands.map((operand) => this.build(operand));
    switch (expression.kind) {
      case 'and':
        return allOf(each(expression.operands));
      case 'or':
        return quantified('any', each(expression.operands));
      case 'of':
        return quantified(expression.quantifier, each(expression.operands));
      case 'of-patterns': {
        const occurrences = this.#named(expression.names).map((pattern) => occurrence(pattern, expression.anchor));
        return quantified(expression.quantifier, occurrences);
      }
      case 'for-patterns': {
        // Loops within loops would multiply.
        if (this.#current) return ALWAYS;
        const builders = this.#named(expression.names).map((it) => new PrefilterBuilder(this.#patterns, it));
        const bodies = builders.map((builder) => builder.build(expression.body));
        return quantified(expression.quantifier, bodies);
      }
      case 'match':
        return this.#occurrence(expression.pattern, expression.anchor);
      case 'compare': {
        const { left, operator, right } = expression;
        return allOf([neededToBeDefined(left), neededToBeDefined(right), this.#comparison(left, operator, right)]);
      }
      case 'name':
        return expression.name.includes('.') ? neededToBeTrue(expression) : { kind: 'rule', name: expression.name };
      default:
        return neededToBeTrue(expression);
    }
  }

  #comparison(left: Expression, operator: string, right: Expression): Prefilter {
    const value = integerOf(right);
    if (value === undefined) return operator === '==' ? neededToEqual(left, right) : ALWAYS;
    if (left.kind === 'filesize') return sizeLimit(operator, value);
    if (left.kind === 'call' && operator === '==') return fixedBytes(left.name, integerOf(left.operands[0]), value);
    const excludesZero = operator === '>' || (value > 0 && (operator === '>=' || operator === '=='));
    return left.kind === 'count' && excludesZero ? this.#occurrence(left.pattern) : ALWAYS;
  }

  #occurrence(name: string, anchor?: Anchor): Prefilter {
    const pattern = name === '$' ? this.#current : this.#patterns.find((it) => it.name === name);
    return pattern ? occurrence(pattern, anchor) : ALWAYS;
  }

  #named(names: readonly string[]): Pattern[] {
    return this.#patterns.filter((pattern) =>
      names.some((name) => (name.endsWith('*') ? pattern.name.startsWith(name.slice(0, -1)) : pattern.name === name)),
    );
  }
}

export function buildPrefilter(rule: ParsedRule): Prefilter {
  const condition = parseCondition(rule.condition);
  return condition ? new PrefilterBuilder(rule.patterns).build(condition.expression) : ALWAYS;
}
