// Decides which parts are indexed. A signature is woken by its rarest parts of which every match needs one, and the next
// rarest are indexed to confirm that. The others are searched for only then, so a string that thousands of signatures
// share, and every other file holds, costs nothing.
import type { Atom } from './atom-choice.js';
import { type Records, SIGNATURE, TERM, TERM_BITS } from './layout.js';

/** A part with commoner atoms is indexed only if a signature has no other way to be woken. */
const MIN_BITS_TO_INDEX = 14;
/** The shapes from here on need a look at every offset, for few bytes. */
const FIRST_POOR_SHAPE = 4;
/** No estimate is trusted beyond this. */
const MAX_BITS = 34;
/** Looking at one place in every file costs about as much as a part of this rarity. */
const ANCHORED_BITS = 16;
const UNKNOWN_COST = 2 ** 64;

const isWorthIndexing = ({ shape, bits }: Pick<Atom, 'shape' | 'bits'>): boolean =>
  shape < FIRST_POOR_SHAPE && bits >= MIN_BITS_TO_INDEX;

export interface PartFacts extends Pick<Atom, 'shape' | 'bits'> {
  /** How many signatures have it. */
  readonly uses: number;
}

export interface Plan {
  /** Undefined when the signature must be looked at in every file. */
  readonly wakers: readonly number[] | undefined;
  readonly confirmers: readonly number[];
  readonly cost: number;
}

export function termsOf({ words }: Records, signature: number): Int32Array {
  const start = signature + SIGNATURE.precondition;
  return words.subarray(start, start + (words[signature + SIGNATURE.preconditionWords] as number));
}

function planOfPart(part: number, isAnchored: boolean, facts: PartFacts): Plan {
  if (isAnchored && !isWorthIndexing(facts)) return { wakers: undefined, confirmers: [], cost: 2 ** -ANCHORED_BITS };
  const bits =
    facts.shape < FIRST_POOR_SHAPE ? Math.min(facts.bits, MAX_BITS) : Math.min(facts.bits, ANCHORED_BITS - 1);
  return { wakers: [part], confirmers: [], cost: (facts.uses * facts.uses + 1 / (1 + facts.bits)) * 2 ** -bits };
}

export function planOf(records: Records, signature: number, factsOf: (part: number) => PartFacts): Plan {
  const stack: Plan[] = [];
  for (const term of termsOf(records, signature)) {
    const [kind, number] = [term & ((1 << TERM_BITS) - 1), term >>> TERM_BITS];
    if (kind === TERM.part || kind === TERM.anchoredPart) {
      stack.push(planOfPart(signature - number, kind === TERM.anchoredPart, factsOf(signature - number)));
    } else if (kind === TERM.unknown) stack.push({ wakers: undefined, confirmers: [], cost: UNKNOWN_COST });
    else if (kind === TERM.all) {
      const [best, second] = stack.splice(-number).sort((one, other) => one.cost - other.cost) as [Plan, Plan];
      const confirmers = second.wakers?.filter((part) => isWorthIndexing(factsOf(part))) ?? [];
      stack.push({ ...best, confirmers: [...best.confirmers, ...confirmers] });
    } else if (kind === TERM.any) {
      const plans = stack.splice(-number);
      stack.push({
        wakers: plans.every(({ wakers }) => wakers) ? plans.flatMap(({ wakers }) => wakers ?? []) : undefined,
        confirmers: plans.flatMap(({ confirmers }) => confirmers),
        cost: plans.reduce((sum, { cost }) => sum + cost, 0),
      });
    }
  }
  return stack[0] as Plan;
}
