// Counts the matches of a hex pattern. Like clamscan, it counts each match of the last part that the others lead up to.
import type { Span } from 'sallyport/plugin';
import { MAX_SPREAD, NO_ATOM, PART, type Records } from '../tables/layout.js';
import { LOWER_CASE, type Outline, outlineOf, type Run } from '../tables/part-code.js';
import type { Hits } from './find-parts.js';
import { type PartMatcher, TooCostly } from './part-matcher.js';

/** Below this, trying each offset is cheaper than a search. */
const MIN_SEARCH_BYTES = 32;
/** Bounds the memory of one pattern. */
const MAX_RANGES = 1_000_000;

/** The first and the last offset at which a match may start. */
export type Window = readonly [from: number, to: number];

export interface Link {
  readonly part: number;
  /** The bytes between the previous part and this one. */
  readonly minGap: number;
  readonly maxGap: number;
}

export interface Tally {
  readonly count: number;
  /** Where the last match starts. */
  readonly last: number;
}

export const NO_MATCH: Tally = { count: 0, last: -1 };

export class PatternSearch {
  readonly #records: Records;
  readonly #bytes: Buffer;
  readonly #matcher: PartMatcher;
  readonly #hits: ReadonlyMap<number, Hits>;
  /** Of the parts that are not indexed, as far as they have been searched for in the whole buffer. */
  readonly #searched = new Map<number, Tally>();

  constructor(records: Records, bytes: Buffer, matcher: PartMatcher, hits: ReadonlyMap<number, Hits>) {
    this.#records = records;
    this.#bytes = bytes;
    this.#matcher = matcher;
    this.#hits = hits;
  }

  /** Without `window`, anywhere. Unless `needsCount`, it may stop at the first match. */
  tally(links: readonly Link[], window: Window | undefined, needsCount: boolean): Tally {
    const { part } = links[0] as Link;
    if (links.length > 1 || window) return this.#tallyChain(links, window ?? [0, Infinity], needsCount);
    const atom = this.#records.words[part + PART.atom] as number;
    if (atom !== NO_ATOM && (atom & MAX_SPREAD) === 0) return this.#hits.get(part) ?? NO_MATCH;
    const key = needsCount ? part : -part;
    const tally = this.#searched.get(key) ?? this.#tallyChain(links, [0, Infinity], needsCount);
    this.#searched.set(key, tally);
    return tally;
  }

  firstSpan(links: readonly Link[], window: Window = [0, Infinity]): Span | undefined {
    const { count, last, end } = this.#tallyChain(links, window, false);
    return count > 0 ? { start: last, end } : undefined;
  }

  /** Where each part can start, given where the index found it and those after it. Undefined if one cannot. */
  #windowsOf(links: readonly Link[], outlines: readonly Outline[]): Window[] | undefined {
    const windows: Window[] = [];
    let [endFrom, endTo] = [0, this.#bytes.length];
    for (let index = links.length - 1; index >= 0; index--) {
      const { part, minGap, maxGap } = links[index] as Link;
      const { minLength, maxLength } = outlines[index] as Outline;
      const isIndexed = this.#records.words[part + PART.atom] !== NO_ATOM;
      const hits = isIndexed ? this.#hits.get(part) : { first: 0, last: Infinity };
      if (!hits) return undefined;
      const [from, to] = [Math.max(hits.first, endFrom - maxLength), Math.min(hits.last, endTo - minLength)];
      if (from > to) return undefined;
      windows[index] = [from, to];
      [endFrom, endTo] = [from - maxGap, to - minGap];
    }
    return windows;
  }

  #tallyChain(links: readonly Link[], [first, last]: Window, needsCount: boolean): Tally & { end: number } {
    const outlines = links.map(({ part }) => outlineOf(this.#records, part));
    const windows = this.#windowsOf(links, outlines);
    const tally = { count: 0, last: -1, end: -1 };
    if (!windows) return tally;
    // Triples: the first and last offset at which the next part may start, and where that match began.
    let reach = [first, last, -1];
    for (const [index, { part }] of links.entries()) {
      const [from, to] = windows[index] as Window;
      const outline = outlines[index] as Outline;
      const following = links[index + 1];
      // The earliest match of a part reaches all that a later one does, when any gap may follow.
      const needsAll = following ? following.maxGap < Infinity || outline.maxLength > outline.minLength : needsCount;
      const next: number[] = [];
      let done = from;
      for (let at = 0; at < reach.length && (needsAll || next.length + tally.count === 0); at += 3) {
        const origin = reach[at + 2] as number;
        const limit = Math.min(reach[at + 1] as number, to);
        this.#eachMatch(part, outline, Math.max(reach[at] as number, done), limit, (start, end) => {
          if (following) extend(next, end + following.minGap, end + following.maxGap, origin < 0 ? start : origin);
          else {
            tally.count++;
            tally.end = end;
            tally.last = origin < 0 ? start : origin;
          }
          return needsAll;
        });
        done = Math.max(done, limit + 1);
      }
      reach = next;
    }
    return tally;
  }

  /** Calls `take` with each match that starts from `from` to `to`, in order, for as long as it returns true. */
  #eachMatch(
    part: number,
    { runs }: Outline,
    from: number,
    to: number,
    take: (start: number, end: number) => boolean,
  ): void {
    const find = to - from < MIN_SEARCH_BYTES ? undefined : this.#finderOf(runs, to);
    for (let start = from; start <= to; start++) {
      if (find) start = find(start);
      if (start > to) return;
      const end = this.#matcher.endOf(part, start);
      if (end >= 0 && !take(start, end)) return;
    }
  }

  /** A function for the next offset at which the longest run is in its place. */
  #finderOf(runs: readonly Run[], to: number): (from: number) => number {
    const { at, length, offset, spread, ignoresCase } = runs.reduce((best, run) =>
      run.length > best.length ? run : best,
    );
    const needle = this.#records.bytes.subarray(at, at + length);
    const bytes = this.#bytes.subarray(0, to + offset + spread + length);
    return (from) => {
      const found = ignoresCase ? foldedIndexOf(bytes, needle, from + offset) : bytes.indexOf(needle, from + offset);
      return found < 0 ? Infinity : Math.max(from, found - offset - spread);
    };
  }
}

/** Adds a range to those in `reach`, which stay apart and in order. */
function extend(reach: number[], from: number, to: number, origin: number): void {
  if (from > to) return;
  if (reach.length > 3 * MAX_RANGES) throw new TooCostly();
  let at = reach.length;
  while (at > 0 && (reach[at - 3] as number) > from) at -= 3;
  if (at === 0 || (reach[at - 2] as number) < from) reach.splice(at, 0, from, to, origin);
  else reach[at - 2] = Math.max(reach[at - 2] as number, to);
}

/** By the needle's first and last byte alone. */
function foldedIndexOf(bytes: Buffer, needle: Buffer, from: number): number {
  const last = needle.length - 1;
  const [head, end] = [needle[0], needle[last]];
  for (let at = from; at + last < bytes.length; at++) {
    if (LOWER_CASE[bytes[at] as number] === head && LOWER_CASE[bytes[at + last] as number] === end) return at;
  }
  return -1;
}
