// Decides which parts are indexed, and which of them wake each signature. A signature is woken only by a set of rare parts
// of which every match needs one, so a string that thousands of signatures share costs no more than another.
import type { Atom } from './atom-choice.js';
import { type Records, SIGNATURE, TERM, TERM_BITS } from './layout.js';

/** A part with atoms as rare as this is worth indexing although it wakes nothing, since that spares searching for it. */
const MIN_BITS_TO_INDEX = 14;
/** The shapes from here on need a look at every offset, for few bytes. */
const FIRST_POOR_SHAPE = 4;
/** No estimate is trusted beyond this. */
const MAX_BITS = 34;
/** Looking at one place in every file costs about as much as a part of this rarity. */
const ANCHORED_BITS = 16;

export const isWorthIndexing = ({ shape, bits }: Pick<Atom, 'shape' | 'bits'>): boolean =>
  shape < FIRST_POOR_SHAPE && bits >= MIN_BITS_TO_INDEX;

export interface PartFacts extends Pick<Atom, 'shape' | 'bits'> {
  /** How many signatures have it. */
  readonly uses: number;
}

interface Wakers {
  /** Undefined when the signature must be looked at in every file. */
  readonly parts: readonly number[] | undefined;
  readonly cost: number;
}

export function termsOf({ words }: Records, signature: number): Int32Array {
  const start = signature + SIGNATURE.precondition;
  return words.subarray(start, start + (words[signature + SIGNATURE.preconditionWords] as number));
}

function wakersOfPart(part: number, isAnchored: boolean, facts: PartFacts): Wakers {
  if (isAnchored && !isWorthIndexing(facts)) return { parts: undefined, cost: 2 ** -ANCHORED_BITS };
  const bits =
    facts.shape < FIRST_POOR_SHAPE ? Math.min(facts.bits, MAX_BITS) : Math.min(facts.bits, ANCHORED_BITS - 1);
  return { parts: [part], cost: (facts.uses * facts.uses + 1 / (1 + facts.bits)) * 2 ** -bits };
}

export function wakersOf(records: Records, signature: number, factsOf: (part: number) => PartFacts): Wakers['parts'] {
  const stack: Wakers[] = [];
  for (const term of termsOf(records, signature)) {
    const [kind, number] = [term & ((1 << TERM_BITS) - 1), term >>> TERM_BITS];
    if (kind === TERM.part || kind === TERM.anchoredPart) {
      stack.push(wakersOfPart(signature - number, kind === TERM.anchoredPart, factsOf(signature - number)));
    } else if (kind === TERM.unknown) stack.push({ parts: undefined, cost: Infinity });
    else if (kind === TERM.all) {
      stack.push(stack.splice(-number).reduce((best, other) => (other.cost < best.cost ? other : best)));
    } else if (kind === TERM.any) {
      const operands = stack.splice(-number);
      const parts = operands.every((each) => each.parts) ? operands.flatMap((each) => each.parts ?? []) : undefined;
      stack.push({ parts, cost: operands.reduce((sum, { cost }) => sum + cost, 0) });
    }
  }
  return stack[0]?.parts;
}
