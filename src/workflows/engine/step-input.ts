// A step's input as it is shown. Large values are left out, or a loop would store its list once for each item.
import { weigh } from '../expressions/context.js';
import { isRecord } from '../json-value.js';
import { MAX_STEP_INPUT_CHARS } from '../limits.js';

const MAX_WEIGHT = 250;
const MAX_MEMBERS = 20;
const MAX_DEPTH = 3;

/** Counting an object's members takes as long as it has them. */
const memberCounts = new WeakMap<object, number>();

function abridge(value: unknown, depth: number): unknown {
  if (weigh(value, MAX_WEIGHT) <= MAX_WEIGHT) return value;
  // Never a part of a text, which could be part of a secret.
  if (!isRecord(value))
    return `(${(value as string).length} ${Array.isArray(value) ? 'items' : 'characters'}, not shown)`;
  const count = memberCounts.get(value) ?? Object.keys(value).length;
  memberCounts.set(value, count);
  if (depth === 0 || count > MAX_MEMBERS) return `(${count} members, not shown)`;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, abridge(member, depth - 1)]));
}

export function stepInputText(input: object): string {
  for (let depth = MAX_DEPTH; ; depth--) {
    const text = JSON.stringify(abridge(input, depth));
    if (text.length <= MAX_STEP_INPUT_CHARS || depth === 0) return text;
  }
}
