// A logical expression joins the numbers of subsignatures with & and |. `X=n`, `X>n` and `X<n` test how often X matched,
// and `(X)>n,m` also that at least m of its subsignatures did.
import { skip } from './skip.js';

const MAX_LENGTH = 4096;
/** clamscan reads as far as it makes sense, so signatures with a stray comma or count are in use. */
const OPERAND = /^(?:(\d+)|\((.*)\))(?:([<=>])(\d+)(?:,(\d+))?)?(?:[,<=>][\d,<=>]*)?$/;

export type Comparison = '<' | '=' | '>';

export type Expression =
  | number
  | { readonly operator: '&' | '|'; readonly operands: readonly Expression[] }
  | { readonly operator: Comparison; readonly operand: Expression; readonly count: number; readonly distinct: number };

export const compare = <Value>(left: Value, operator: Comparison, right: Value): boolean =>
  operator === '=' ? left === right : operator === '<' ? left < right : left > right;

/** Neither operator binds tighter. clamscan divides at the first, but within parentheses at the last. */
function dividingOperator(text: string, isEnclosed: boolean): number {
  let [depth, found] = [0, -1];
  for (let at = 0; at < text.length && (isEnclosed || found < 0); at++) {
    const character = text[at];
    if (character === '(') depth++;
    else if (character === ')' && --depth < 0) skip();
    else if (depth === 0 && (character === '&' || character === '|')) found = at;
  }
  return found;
}

function parse(text: string, isEnclosed = false): Expression {
  const at = dividingOperator(text, isEnclosed);
  if (at >= 0) {
    const operator = text[at] as '&' | '|';
    const operandsOf = (side: Expression): readonly Expression[] =>
      typeof side !== 'number' && side.operator === operator ? side.operands : [side];
    return { operator, operands: [...operandsOf(parse(text.slice(0, at))), ...operandsOf(parse(text.slice(at + 1)))] };
  }
  const [, id, block, operator, count, distinct] = OPERAND.exec(text) ?? skip();
  const operand = block === undefined ? Number(id) : parse(block, true);
  if (!operator) return operand;
  return { operator: operator as Comparison, operand, count: Number(count), distinct: id ? 0 : Number(distinct ?? 0) };
}

export const parseExpression = (text: string): Expression =>
  text.length > MAX_LENGTH ? skip() : parse(text.replaceAll(' ', ''));

export function highestIdIn(expression: Expression): number {
  if (typeof expression === 'number') return expression;
  return 'operand' in expression ? highestIdIn(expression.operand) : Math.max(...expression.operands.map(highestIdIn));
}
