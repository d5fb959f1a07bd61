// A copy from another machine, or by a user whose programs we cannot see, may pause for longer than we wait. Deleting
// its file would lose the rest. So a taken file is only put aside, where its writer can go on, and is deleted later.
import type { Clock } from '../base/clock.js';
import { HOUR_MS } from '../base/units.js';
import type { Store } from '../store/store.js';
import type { Folder, Share } from './folder.js';
import { InFolder, isUnchanged } from './in-folder.js';
import type { Journal, Move } from './journal.js';
import { IN, withinTaken } from './layout.js';
import { workingName } from './names.js';
import { OutFolder } from './out-folder.js';

const KEEP_MS = HOUR_MS;
const MAX_FILES = 10_000;
/** The share rests for this many times as long as it took to look at them all. */
const PAUSE_FACTOR = 10;

interface LateWritesParts {
  readonly store: Store;
  readonly share: Share;
  readonly journal: Journal;
  readonly clock: Clock;
  readonly settleMs: number;
}

/** `isWithdrawn` if the incomplete copy was still in out/. */
type PutBackListener = (path: string, isWithdrawn: boolean) => Promise<void>;

export class LateWrites {
  readonly #parts: LateWritesParts;
  readonly #in: InFolder;
  readonly #out: OutFolder;
  /** By id, oldest first. */
  readonly #watched = new Map<string, Move>();
  #nextLookAt = 0;

  constructor(parts: LateWritesParts) {
    this.#parts = parts;
    this.#in = new InFolder(parts.share);
    this.#out = new OutFolder(parts.share);
  }

  watch(move: Move): void {
    this.#watched.set(move.id, move);
  }

  isWatching(id: string): boolean {
    return this.#watched.has(id);
  }

  async poll(onPutBack: PutBackListener): Promise<void> {
    const { store, share, journal, clock, settleMs } = this.#parts;
    const startedAt = performance.now();
    if (this.#watched.size === 0 || startedAt < this.#nextLookAt) return;
    const moves = [...this.#watched.values()];
    const { freeBytes } = await share.within(IN, (top) => top.disk());
    // They may take up as much of the disk as is left free.
    let surplusBytes = (moves.reduce((sum, { size }) => sum + size, 0) - freeBytes) / 2;
    const ended: Move[] = [];
    await withinTaken(share, async (taken) => {
      for (const [index, move] of moves.entries()) {
        const isOver =
          surplusBytes > 0 || moves.length - index > MAX_FILES || clock() - Number(move.takenAt) >= KEEP_MS;
        if (isOver) surplusBytes -= move.size;
        // One that cannot be read or moved just now is looked at again.
        if (await this.#look(move, taken, isOver, onPutBack).catch(() => false)) ended.push(move);
      }
    });
    if (ended.length > 0) await store.write(() => ended.map((move) => journal.delete(move)));
    for (const { id } of ended) this.#watched.delete(id);
    this.#nextLookAt = performance.now() + Math.max(settleMs, PAUSE_FACTOR * (performance.now() - startedAt));
  }

  /** True once the file is no longer aside. */
  async #look(move: Move, taken: Folder | undefined, isOver: boolean, onPutBack: PutBackListener): Promise<boolean> {
    const aside = workingName(move.id);
    const lookIn = async (folder: Folder): Promise<boolean | undefined> => {
      const stats = await folder.stat(aside);
      if (!stats) return undefined;
      if (await isUnchanged(folder, aside, stats, move)) {
        if (isOver) await folder.remove(aside);
        return isOver;
      }
      const isWithdrawn = move.staged !== undefined && (await this.#out.withdraw({ ...move, path: move.staged.path }));
      await this.#in.putBack(move, folder);
      await onPutBack(move.path, isWithdrawn);
      return true;
    };
    return (taken && (await lookIn(taken))) ?? (await this.#in.ifBeside(move.path, lookIn)) ?? true;
  }
}
