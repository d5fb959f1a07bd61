// Joins the plans of all rule sets, once for a scan host. Its threads share whatever grows with the rules.
import { indexLiterals, type LiteralIndex, type Runs } from './literal-index.js';
import { ALWAYS, ofAnySize, type Prefilter } from './prefilter.js';
import { distinct, type SetPlan } from './set-plan.js';

/** Beyond this many, testing them costs a small file more than the search that they might save. */
const MAX_SHORT_PRECONDITIONS = 100;

export interface SharedSet extends Pick<SetPlan, 'rules' | 'prefilters' | 'triggered'> {
  /** A rule's number in the plan counts through all sets. */
  readonly firstRule: number;
  readonly literals: Runs;
}

/** Unfiltered rules that ask for the same first bytes, such as those of a Windows program. They run together. */
export interface Group {
  readonly rules: readonly number[];
  /** The group runs when one of these passes. They differ in sizes. */
  readonly preconditions: readonly Prefilter[];
  readonly isForEveryType: boolean;
}

export interface Plan {
  readonly ruleCount: number;
  readonly sets: readonly SharedSet[];
  readonly index: LiteralIndex;
  readonly groups: readonly Group[];
  readonly shortPreconditions: readonly Prefilter[];
}

/** Copies each typed array to shared memory. */
function share<Arrays extends object>(arrays: Arrays): Arrays {
  const entries = Object.entries(arrays).map(([name, array]: [string, Uint8Array | Uint32Array | Int32Array]) => {
    const Type = array instanceof Uint8Array ? Uint8Array : array instanceof Uint32Array ? Uint32Array : Int32Array;
    const copy = new Type(new SharedArrayBuffer(array.byteLength) as unknown as ArrayBuffer);
    copy.set(array);
    return [name, copy];
  });
  return Object.fromEntries(entries);
}

function groupsOf(unfiltered: SetPlan['unfiltered']): Group[] {
  const groups = new Map<string, { rules: number[]; preconditions: Prefilter[]; isForEveryType: boolean }>();
  for (const [rule, precondition] of unfiltered) {
    const type = ofAnySize(precondition);
    const key = JSON.stringify(type);
    const group = groups.get(key) ?? { rules: [], preconditions: [], isForEveryType: type === ALWAYS };
    groups.set(key, group);
    group.rules.push(rule);
    group.preconditions.push(precondition);
  }
  return [...groups.values()].map((group) => ({ ...group, preconditions: distinct(group.preconditions) }));
}

function fewOf(preconditions: readonly Prefilter[]): Prefilter[] {
  const candidates = [preconditions, preconditions.map(ofAnySize)].map(distinct);
  return candidates.find(({ length }) => length <= MAX_SHORT_PRECONDITIONS) ?? [ALWAYS];
}

export function joinPlans(plans: readonly SetPlan[]): Plan {
  const sets: SharedSet[] = [];
  const unfiltered: SetPlan['unfiltered'][number][] = [];
  let ruleCount = 0;
  for (const plan of plans) {
    const { runs, values, masks } = plan.literals;
    sets.push({
      firstRule: ruleCount,
      rules: share(plan.rules),
      prefilters: share(plan.prefilters),
      triggered: share(plan.triggered),
      literals: share({ runs, values, masks }),
    });
    for (const [rule, precondition] of plan.unfiltered) unfiltered.push([ruleCount + rule, precondition]);
    ruleCount += plan.rules.ends.length;
  }
  return {
    ruleCount,
    sets,
    index: indexLiterals(plans.map((plan) => plan.literals)),
    groups: groupsOf(unfiltered),
    shortPreconditions: fewOf(plans.flatMap((plan) => plan.shortPreconditions)),
  };
}
