// A copy by a program that we cannot see may pause for longer than we wait. It would then go on writing to a file that
// has no name any more. So the files that were removed last stay open for a while, and one that changes is put back.
import { randomUUID } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import type { Clock } from '../base/clock.js';
import { MINUTE_MS } from '../base/units.js';
import type { Folder, OpenFile, Share } from './folder.js';
import { IN } from './layout.js';
import { splitPath, workingName } from './names.js';

const WATCH_MS = 10 * MINUTE_MS;
const MAX_FILES = 128;
/** ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlay. A share does not keep a removed file so, and a stick must unmount. */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630];

interface Watched {
  readonly path: string;
  readonly file: OpenFile;
  stats: BigIntStats;
  changedAt: number;
  hasChanged: boolean;
}

export class LateWrites {
  readonly #share: Share;
  readonly #clock: Clock;
  readonly #settleMs: number;
  readonly #watched = new Set<Watched>();
  #allowedBytes = 0;

  constructor(share: Share, clock: Clock, settleMs: number) {
    this.#share = share;
    this.#clock = clock;
    this.#settleMs = settleMs;
  }

  /** Removes `name`, which lay at `path` and was taken as `stats` show it. */
  async remove(folder: Folder, name: string, path: string, stats: BigIntStats): Promise<void> {
    const { type, freeBytes } = await folder.disk();
    if (!LOCAL_DISKS.includes(type) || stats.nlink > 1n) return folder.remove(name);
    const file = await folder.openFile(name);
    await folder.remove(name).catch(async (error: unknown) => {
      await file.close();
      throw error;
    });
    this.#watched.add({ path, file, stats, changedAt: this.#clock(), hasChanged: false });
    this.#allowedBytes = freeBytes / 2;
    await this.#trim();
  }

  /** Tells `onPutBack` of each file that was written to and has settled again. */
  async poll(onPutBack: (path: string) => Promise<void>): Promise<void> {
    if (this.#watched.size === 0) return;
    this.#allowedBytes = (await this.#share.within(IN, (top) => top.disk())).freeBytes / 2;
    await this.#trim();
    for (const watched of [...this.#watched]) {
      const stats = await watched.file.stat().catch(() => undefined);
      if (!stats || !this.#watched.has(watched)) continue;
      const quietMs = this.#clock() - watched.changedAt;
      if (stats.size !== watched.stats.size || stats.mtimeNs !== watched.stats.mtimeNs) {
        Object.assign(watched, { stats, changedAt: this.#clock(), hasChanged: true });
      } else if (watched.hasChanged && quietMs >= this.#settleMs) {
        await this.#putBack(watched);
        watched.hasChanged = false;
        await onPutBack(watched.path);
      } else if (!watched.hasChanged && quietMs >= WATCH_MS) {
        await this.#release(watched);
      }
    }
  }

  async close(): Promise<void> {
    for (const watched of [...this.#watched]) await this.#release(watched);
  }

  /** An open file keeps its blocks, so these get a share of the free space. A paused copy is among the latest. */
  async #trim(): Promise<void> {
    const idle = [...this.#watched].filter(({ hasChanged }) => !hasChanged);
    let [count, bytes] = [0, 0];
    const surplus = idle
      .sort((a, b) => Number(b.stats.mtimeNs - a.stats.mtimeNs))
      .filter(({ stats: { size } }) => {
        if (count >= MAX_FILES || bytes + Number(size) > this.#allowedBytes) return true;
        count++;
        bytes += Number(size);
        return false;
      });
    await Promise.all(surplus.map((watched) => this.#release(watched)));
  }

  async #release(watched: Watched): Promise<void> {
    if (this.#watched.delete(watched)) await watched.file.close();
  }

  #putBack({ path, file, stats }: Watched): Promise<void> {
    const { folders, name } = splitPath(path);
    const draft = workingName(randomUUID());
    return this.#share.within(IN, (top) =>
      top.withinMade(folders, async (folder) => {
        await folder.write(draft, file.chunks(Number(stats.size)));
        await folder.moveToFree(draft, name);
      }),
    );
  }
}
