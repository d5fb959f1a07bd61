// Stores a signature: its parts, its precondition and its JSON.
import type { Expression } from '../syntax/expression.js';
import type { HexPattern, Signature } from '../syntax/signature.js';
import { skip } from '../syntax/skip.js';
import { SIGNATURE, type StoredPart, type StoredPattern, type StoredSignature, TERM, TERM_BITS } from './layout.js';
import { encodePart } from './part-code.js';
import type { RecordHeap } from './record-heap.js';

/** Triggers are written out, so they can multiply. */
export const MAX_TERMS = 20_000;
const MAX_NUMBER = 2 ** 28;
/** A pattern that may start in a wider window than this is searched for like one that may start anywhere. */
const MAX_ANCHORED_SHIFT = 1024;

const term = (kind: number, number = 0): number => (Math.min(number, MAX_NUMBER) << TERM_BITS) | kind;

type Stored = Signature<StoredPattern>['subsignatures'];

function addPatternTerms({ offset, forms }: StoredPattern, terms: number[]): void {
  const isAnchored = offset !== undefined && offset.from !== 'whole-section' && offset.shift <= MAX_ANCHORED_SHIFT;
  for (const parts of forms) {
    for (const [index, [distance]] of parts.entries()) {
      terms.push(term(isAnchored && index === 0 ? TERM.anchoredPart : TERM.part, distance));
    }
    if (parts.length > 1) terms.push(term(TERM.all, parts.length));
  }
  if (forms.length > 1) terms.push(term(TERM.any, forms.length));
}

function addTerms(expression: Expression, subsignatures: Stored, terms: number[]): void {
  if (terms.length > MAX_TERMS) skip();
  if (typeof expression === 'number') {
    const subsignature = subsignatures[expression] as Stored[number];
    if ('forms' in subsignature) addPatternTerms(subsignature, terms);
    else {
      addTerms('trigger' in subsignature ? subsignature.trigger : subsignature.after, subsignatures, terms);
      terms.push(term(TERM.unknown), term(TERM.all, 2));
    }
  } else if ('operands' in expression) {
    for (const operand of expression.operands) addTerms(operand, subsignatures, terms);
    terms.push(term(expression.operator === '&' ? TERM.all : TERM.any, expression.operands.length));
  } else {
    const { operator, count, distinct } = expression;
    const least = Math.max(distinct, operator === '<' ? 0 : operator === '=' ? count : count + 1);
    if (least === 0) terms.push(term(TERM.unknown));
    else {
      addTerms(expression.operand, subsignatures, terms);
      terms.push(term(TERM.atLeast, least));
    }
  }
}

function shortened({ offset, forms }: StoredPattern): StoredPattern | number {
  const only = !offset && forms.length === 1 && forms[0]?.length === 1 ? forms[0][0] : undefined;
  return only ? only[0] : { offset, forms };
}

/** Returns its address. */
export function storeSignature(heap: RecordHeap, { name, target, conditions, logic, ...signature }: Signature): number {
  const internParts = ({ ignoresCase, forms }: HexPattern): number[][] =>
    forms.map(({ isWide, parts }) =>
      parts.map(({ elements }) => heap.intern(target, encodePart(elements, { ignoresCase, isWide }))),
    );
  const addresses = signature.subsignatures.map((each) => ('forms' in each ? internParts(each) : []));
  const address = heap.length;
  const subsignatures = signature.subsignatures.map((each, id): Stored[number] => {
    if (!('forms' in each)) return each;
    const forms = each.forms.map(({ parts }, form) =>
      parts.map(({ gap: [min, max] }, index): StoredPart => {
        const distance = address - (addresses[id]?.[form]?.[index] as number);
        return index === 0 ? [distance] : [distance, min, max === Infinity ? -1 : max];
      }),
    );
    return { offset: each.offset, forms };
  });
  const terms: number[] = [];
  addTerms(signature.expression, subsignatures, terms);
  if (terms.length > MAX_TERMS) skip();

  const short = subsignatures.map((each) => ('forms' in each ? shortened(each) : each));
  const stored: StoredSignature =
    Object.keys(conditions).length > 0 ? [name, logic, short, conditions] : [name, logic, short];
  const json = JSON.stringify(stored);
  heap.allocate(SIGNATURE.precondition + terms.length + Math.ceil(json.length / 4));
  const { words, bytes } = heap.records;
  words.set([target, json.length, terms.length, ...terms], address);
  bytes.write(json, (address + SIGNATURE.precondition + terms.length) * 4, 'latin1');
  return address;
}
