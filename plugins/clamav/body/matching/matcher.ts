// Matches all body signatures against an item, on one thread.
import { LRUCache } from 'lru-cache';
import type { Item, Span } from 'sallyport/plugin';
import { buffersOf } from '../../targets/buffers.js';
import type { Budget, Target } from '../../targets/index.js';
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

export interface BodyMatch {
  readonly name: string;
  /** Its place among the directories that were shared. */
  readonly database: number;
  /** In the item's own bytes. */
  readonly span?: Span;
}

interface Outcome {
  readonly address: number;
  readonly signature: LoadedSignature;
  readonly isDecided: boolean;
  readonly span?: Span;
}

const TOO_COSTLY = Symbol('too costly');

function unlessTooCostly<Result>(work: () => Result): Result | typeof TOO_COSTLY {
  try {
    return work();
  } catch (error) {
    if (error instanceof TooCostly) return TOO_COSTLY;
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

  wants(target: number): boolean {
    return this.#shared.targets.has(0) || this.#shared.targets.has(target);
  }

  /** In one buffer of the item. `isIgnored` says which signatures do not count. */
  match(item: Item, buffer: Target, context: Budget, isIgnored: (match: BodyMatch) => boolean): BodyMatch[] {
    const { bases } = this.#shared;
    const matches = new Map<number, BodyMatch>();
    const matchBuffer = (target: Target, asType?: string): void => {
      const otherTypes = new Set<string>();
      for (const { address, signature, isDecided, span } of this.#outcomesIn(item, target, context)) {
        const { name, conditions } = signature;
        const match = { name, database: bases.findLastIndex((base) => base <= address), span };
        if (matches.has(address) || isIgnored(match)) continue;
        if (!isDecided) context.incomplete(`the ClamAV signature ${name} took too long`);
        // One that matches the file again as its own type is reported, as in clamscan.
        else if (!conditions.handlerType || conditions.handlerType === asType) matches.set(address, match);
        else if (target.isRaw) otherTypes.add(conditions.handlerType);
      }
      for (const type of otherTypes) {
        for (const retyped of buffersOf(target.bytes, type.replace('CL_TYPE_', ''), () => true)) {
          matchBuffer({ ...target, ...retyped, isRaw: false }, type);
        }
      }
    };
    if (this.wants(buffer.target)) matchBuffer(buffer);
    return [...matches.values()];
  }

  /** The signatures that match, and those that took too long to tell. */
  #outcomesIn(item: Item, target: Target, context: Budget): Outcome[] {
    const records = this.#records;
    const { bytes } = target;
    const { passes, unindexed } = this.#shared.byTarget[target.target] as TargetTables;
    const matcher = new PartMatcher(records, bytes);
    const finder = new PartFinder(records, matcher);
    if (unlessTooCostly(() => finder.find(bytes, passes)) === TOO_COSTLY) {
      context.incomplete('too many near matches of ClamAV signatures');
      return [];
    }
    const searches: Searches = {
      bytes,
      placement: new Placement(item, target),
      patterns: new PatternSearch(records, bytes, matcher, finder.hits),
      regexes: new RegexRunner(bytes),
    };
    const outcomes: Outcome[] = [];
    for (const address of [...this.#wokenBy(finder.hits), ...unindexed]) {
      if (!meetsPrecondition(records, address, finder.hits)) continue;
      if (context.timeIsUp) {
        context.incomplete('time ran out while matching ClamAV signatures');
        break;
      }
      const signature = this.#loaded.memo(address);
      if (!searches.placement.fits(signature.conditions)) continue;
      matcher.renewBudget();
      const evaluation = new Evaluation(signature, searches);
      const isTrue = unlessTooCostly(() => evaluation.isTrue(signature.expression));
      if (!isTrue) continue;
      const span = isTrue === true && target.isRaw ? unlessTooCostly(() => evaluation.span()) : undefined;
      outcomes.push({ address, signature, isDecided: isTrue === true, span: span === TOO_COSTLY ? undefined : span });
    }
    return outcomes;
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
