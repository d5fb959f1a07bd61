// Finds the files in in/ that have stopped changing. It lists and compares, since a share sends no change events, and
// it goes by our own clock, since the share's may be wrong.
import type { BigIntStats } from 'node:fs';
import { realpath } from 'node:fs/promises';
import type { Clock } from '../base/clock.js';
import { MB, MINUTE_MS } from '../base/units.js';
import { type Folder, GONE, type Share, unless } from './folder.js';
import { stampOf } from './in-folder.js';
import { IN } from './layout.js';
import { isTemporary } from './names.js';
import { describeProblem } from './problems.js';
import { openForWriting } from './writers.js';

const MAX_DEPTH = 64;
/** A file with a temporary name that lies unchanged for this long is what it is. */
const ABANDONED_MS = 10 * MINUTE_MS;
/** A copy that was seen to be slow may pause. A file that is empty, or has holes, may be laid out for one. */
const SLOW_COPY_FACTOR = 3;
const BLOCK_BYTES = 512n;

export interface Arrival {
  readonly path: string;
  stamp: string;
  /** Why it cannot be taken, when listing shows that. */
  readonly obstacle?: string;
  dueAt: number;
  failures: number;
  /** The problem that has been reported. */
  problem?: string;
}

export class Arrivals {
  /** By path. An entry is replaced when its file changes. */
  #seen = new Map<string, Arrival>();
  readonly #share: Share;
  readonly #clock: Clock;
  readonly #settleMs: number;

  constructor(share: Share, clock: Clock, settleMs: number) {
    this.#share = share;
    this.#clock = clock;
    this.#settleMs = settleMs;
  }

  /** At the last listing. */
  get count(): number {
    return this.#seen.size;
  }

  get stuck(): number {
    return [...this.#seen.values()].filter(({ failures }) => failures > 0).length;
  }

  /** Whether more files will soon be due. */
  get isSettling(): boolean {
    const now = this.#clock();
    const soon = now + SLOW_COPY_FACTOR * this.#settleMs;
    return [...this.#seen.values()].some(({ dueAt, failures }) => failures === 0 && dueAt > now && dueAt <= soon);
  }

  async list(isBusy: (path: string) => boolean): Promise<void> {
    const seen = new Map<string, Arrival>();
    const note = (path: string, stamp: string, waitMs: number, obstacle?: string): void => {
      const known = this.#seen.get(path);
      const dueAt = this.#clock() + waitMs;
      const arrival = known?.stamp === stamp ? known : { path, stamp, obstacle, dueAt, failures: 0 };
      // The temporary file beside it may have gone.
      if (arrival.failures === 0) arrival.dueAt = Math.min(arrival.dueAt, dueAt);
      seen.set(path, arrival);
    };
    const list = async (folder: Folder, prefix: string, depth: number): Promise<void> => {
      const names = new Set((await folder.names()).sort());
      for (const name of names) {
        const path = prefix + name;
        if (isBusy(path)) {
          const known = this.#seen.get(path);
          if (known) seen.set(path, known);
          continue;
        }
        try {
          const stats = await folder.stat(name);
          if (stats?.isDirectory()) {
            if (depth >= MAX_DEPTH) throw new Error(`it lies more than ${MAX_DEPTH} folders deep`);
            await folder.within([name], (inner) => list(inner, `${path}/`, depth + 1)).catch(unless(GONE));
          } else if (stats?.isFile()) {
            // Firefox and aria2 put a placeholder under the final name.
            const isDraft =
              path.split('/').some(isTemporary) || names.has(`${name}.part`) || names.has(`${name}.aria2`);
            note(path, stampOf(stats), isDraft ? Math.max(ABANDONED_MS, this.#settleMs) : this.#waitFor(path, stats));
          } else if (stats) {
            const sort = stats.isSymbolicLink() ? 'a link, and links are not followed' : 'not an ordinary file';
            note(path, `${stats.ino}`, this.#settleMs, `it is ${sort}`);
          }
        } catch (error) {
          const obstacle = describeProblem(error);
          note(path, obstacle, this.#settleMs, obstacle);
        }
      }
    };
    await this.#share.within(IN, (folder) => list(folder, '', 0));
    this.#seen = seen;
  }

  /** They need not be listed again first, since whoever takes one checks its stamp. */
  due(isBusy: (path: string) => boolean): Promise<Arrival[]> {
    const now = this.#clock();
    return this.#withoutOpen([...this.#seen.values()].filter(({ path, dueAt }) => dueAt <= now && !isBusy(path)));
  }

  /** It has been dealt with, so whatever has its name next is new. */
  forget(path: string): void {
    this.#seen.delete(path);
  }

  /** It was not as listed, and waits for the next listing. */
  markChanged(arrival: Arrival): void {
    Object.assign(arrival, { stamp: '', dueAt: Infinity });
  }

  #waitFor(path: string, { size, blocks }: BigIntStats): number {
    const hasChanged = this.#seen.has(path);
    const isUnfilled = size === 0n || (size > MB && blocks * BLOCK_BYTES < size);
    return this.#settleMs * (isUnfilled || hasChanged ? SLOW_COPY_FACTOR : 1);
  }

  /** A copy may pause for any length of time. */
  async #withoutOpen(due: Arrival[]): Promise<Arrival[]> {
    if (due.every(({ obstacle }) => obstacle)) return due;
    const open = await openForWriting(await this.#share.call(() => realpath(`${this.#share.path}/${IN}`, 'latin1')));
    for (const arrival of due) if (open.has(arrival.path)) arrival.dueAt = this.#clock() + this.#settleMs;
    return due.filter(({ path }) => !open.has(path));
  }
}
