// Reads a signature's record: its precondition in place, and the rest into objects.
import type { Expression } from '../syntax/expression.js';
import { parseExpression } from '../syntax/expression.js';
import type { Offset } from '../syntax/offset.js';
import type { Signature, Subsignature } from '../syntax/signature.js';
import {
  NO_ATOM,
  PART,
  type Records,
  SIGNATURE,
  type StoredPart,
  type StoredSignature,
  TERM,
  TERM_BITS,
} from '../tables/layout.js';
import { MAX_TERMS } from '../tables/signature-record.js';
import type { Hits } from './find-parts.js';
import type { Link } from './pattern-search.js';

interface LoadedPattern {
  readonly offset?: Offset;
  readonly forms: readonly (readonly Link[])[];
}

export type LoadedSubsignature = Subsignature<LoadedPattern>;
export type LoadedSignature = Omit<Signature<LoadedPattern>, 'logic' | 'target'>;

const stack = new Float64Array(MAX_TERMS);

/** False when the parts that the index found are too few for the signature. */
export function meetsPrecondition({ words }: Records, signature: number, hits: ReadonlyMap<number, Hits>): boolean {
  const start = signature + SIGNATURE.precondition;
  const end = start + (words[signature + SIGNATURE.preconditionWords] as number);
  let top = 0;
  for (let at = start; at < end; at++) {
    const kind = (words[at] as number) & ((1 << TERM_BITS) - 1);
    const number = (words[at] as number) >>> TERM_BITS;
    let value = 0;
    if (kind <= TERM.anchoredPart) {
      value = hits.get(signature - number)?.count ?? (words[signature - number + PART.atom] === NO_ATOM ? Infinity : 0);
    } else if (kind === TERM.unknown) value = Infinity;
    else if (kind === TERM.atLeast) value = (stack[--top] as number) >= number ? (stack[top] as number) : 0;
    else {
      let isComplete = true;
      for (let operands = number; operands > 0; operands--) {
        value += stack[--top] as number;
        isComplete &&= stack[top] !== 0;
      }
      if (kind === TERM.all && !isComplete) value = 0;
    }
    stack[top++] = value;
  }
  return stack[0] !== 0;
}

/** Puts regular expressions last, so that they run only when all else has not decided. */
function cheapestFirst(expression: Expression, subsignatures: readonly LoadedSubsignature[]): Expression {
  const hasRegex = (each: Expression): boolean => {
    if (typeof each === 'number') return 'trigger' in (subsignatures[each] as LoadedSubsignature);
    return 'operands' in each ? each.operands.some(hasRegex) : hasRegex(each.operand);
  };
  if (typeof expression === 'number' || !('operands' in expression) || !hasRegex(expression)) return expression;
  const operands = expression.operands.map((operand) => cheapestFirst(operand, subsignatures));
  return { ...expression, operands: operands.sort((one, other) => Number(hasRegex(one)) - Number(hasRegex(other))) };
}

export function loadSignature({ words, bytes }: Records, address: number): LoadedSignature {
  const start = (address + SIGNATURE.precondition + (words[address + SIGNATURE.preconditionWords] as number)) * 4;
  const json = bytes.toString('latin1', start, start + (words[address + SIGNATURE.jsonBytes] as number));
  const [name, logic, stored, conditions = {}]: StoredSignature = JSON.parse(json);
  const linkOf = ([distance, minGap = 0, maxGap = 0]: StoredPart): Link => ({
    part: address - distance,
    minGap,
    maxGap: maxGap < 0 ? Infinity : maxGap,
  });
  const subsignatures = stored.map((each): LoadedSubsignature => {
    if (typeof each === 'number') return { offset: undefined, forms: [[linkOf([each])]] };
    return 'forms' in each ? { offset: each.offset, forms: each.forms.map((parts) => parts.map(linkOf)) } : each;
  });
  return { name, conditions, subsignatures, expression: cheapestFirst(parseExpression(logic), subsignatures) };
}
