// Matches all body signatures against an item, on one thread.
import { LRUCache } from 'lru-cache';
import type { Item, ScanContext } from 'sallyport/plugin';
import { type Target, targetsOf } from '../../targets/index.js';
import { PART, type Records, recordsIn } from '../tables/layout.js';
import type { SharedBody, TargetTables } from '../tables/share.js';
import { Evaluation, type Searches } from './evaluation.js';
import { type Hits, PartFinder } from './find-parts.js';
import { type LoadedSignature, loadSignature, meetsPrecondition } from './load-signature.js';
import { PartMatcher, TooCostly } from './part-matcher.js';
import { PatternSearch } from './pattern-search.js';
import { Placement } from './placement.js';
import { RegexRunner } from './regex-runner.js';

/** Beside those that are looked at in every file. */
const MAX_LOADED_SIGNATURES = 5000;

type Context = Pick<ScanContext, 'timeIsUp' | 'incomplete'>;

export interface BodyMatch {
  readonly name: string;
  /** Its place among the directories that were shared. */
  readonly database: number;
}

/** False when the work had to be given up. */
function finishes(work: () => void): boolean {
  try {
    work();
    return true;
  } catch (error) {
    if (error instanceof TooCostly) return false;
    throw error;
  }
}

export class BodyMatcher {
  readonly #shared: SharedBody;
  readonly #records: Records;
  readonly #loaded: LRUCache<number, LoadedSignature>;

  constructor(shared: SharedBody) {
    this.#shared = shared;
    this.#records = recordsIn(shared.records);
    this.#loaded = new LRUCache({
      max: shared.byTarget.reduce((sum, { unindexed }) => sum + unindexed.length, MAX_LOADED_SIGNATURES),
      memoMethod: (address) => loadSignature(this.#records, address),
    });
  }

  /** `isIgnored` says which signatures not to try. */
  match(item: Item, context: Context, isIgnored: (match: BodyMatch) => boolean = () => false): BodyMatch[] {
    const { targets, bases } = this.#shared;
    const matches = new Map<number, BodyMatch>();
    for (const target of targets.size > 0 ? targetsOf(item, targets, context) : []) {
      this.#eachCandidate(item, target, context, (address, signature, isTrue) => {
        if (matches.has(address) || signature.conditions.handlerType) return;
        const match = (): BodyMatch => ({
          name: signature.name,
          database: bases.findLastIndex((base) => base <= address),
        });
        const isDecided = finishes(() => isTrue() && !isIgnored(match()) && matches.set(address, match()));
        if (!isDecided && !isIgnored(match()))
          context.incomplete(`the ClamAV signature ${signature.name} took too long`);
      });
    }
    return [...matches.values()];
  }

  #eachCandidate(
    item: Item,
    target: Target,
    context: Context,
    consider: (address: number, signature: LoadedSignature, isTrue: () => boolean) => void,
  ): void {
    const records = this.#records;
    const { bytes } = target;
    const { passes, unindexed } = this.#shared.byTarget[target.target] as TargetTables;
    const matcher = new PartMatcher(records, bytes);
    const finder = new PartFinder(records, matcher);
    if (!finishes(() => finder.find(bytes, passes))) {
      context.incomplete('too many near matches of ClamAV signatures');
      return;
    }
    const searches: Searches = {
      bytes,
      placement: new Placement(item, target),
      patterns: new PatternSearch(records, bytes, matcher, finder.hits),
      regexes: new RegexRunner(bytes),
    };
    for (const address of [...this.#wokenBy(finder.hits), ...unindexed]) {
      if (!meetsPrecondition(records, address, finder.hits)) continue;
      if (context.timeIsUp) {
        context.incomplete('time ran out while matching ClamAV signatures');
        return;
      }
      const signature = this.#loaded.memo(address);
      if (!searches.placement.fits(signature.conditions)) continue;
      matcher.renewBudget();
      consider(address, signature, () => new Evaluation(signature, searches).isTrue(signature.expression));
    }
  }

  #wokenBy(hits: ReadonlyMap<number, Hits>): Set<number> {
    const { words } = this.#records;
    const woken = new Set<number>();
    for (const part of hits.keys()) {
      const list = part + (words[part + PART.wakes] as number);
      if (list === part) continue;
      for (let index = words[list] as number; index > 0; index--) woken.add(part + (words[list + index] as number));
    }
    return woken;
  }
}
