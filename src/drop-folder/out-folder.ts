// Puts a file in out/ exactly once: as a hidden draft, which takes a free name after that name has been journalled.
// So after a crash, a journalled draft that still has no other name is yet to be delivered, and any other has been.
import type { Supply } from '../quarantine/intake.js';
import { type Folder, GONE, type Share, unless } from './folder.js';
import { isUnchanged, type Original } from './in-folder.js';
import { OUT } from './layout.js';
import { splitPath, workingName } from './names.js';

/** The name that a draft is about to take. */
export interface Staged {
  readonly path: string;
  /** Of out/, which tells the share from the empty folder that it is mounted on. */
  readonly inode: string;
}

export interface Delivery {
  readonly id: string;
  readonly path: string;
  readonly size: number;
  readonly modifiedAt?: Date;
  readonly staged: Staged | undefined;
  /** Resolves once the journal has it. */
  stage(staged: Staged | undefined): Promise<void>;
  readonly supply: Supply;
}

async function hasArrived(out: Folder, draft: string, staged: Staged, inode: string): Promise<boolean> {
  const { folders, name } = splitPath(staged.path);
  const found = await out
    .within(folders, async (folder) => {
      const [waiting, target] = [await folder.stat(draft), await folder.stat(name)];
      if (!waiting) return target ? true : undefined;
      if (waiting.nlink <= 1n && waiting.ino !== target?.ino) return false;
      await folder.remove(draft);
      return true;
    })
    .catch(unless(GONE));
  // Neither is there, so the receiver has collected the file.
  return found ?? staged.inode === inode;
}

export class OutFolder {
  readonly #share: Share;

  constructor(share: Share) {
    this.#share = share;
  }

  /** Removes a delivered file, unless it has been collected or changed. */
  async withdraw(delivered: Original): Promise<boolean> {
    const { folders, name } = splitPath(delivered.path);
    const removing = this.#share.within(OUT, (out) =>
      out.within(folders, async (folder) => {
        const stats = await folder.stat(name);
        if (!stats || !(await isUnchanged(folder, name, stats, { ...delivered, stamp: '' }))) return false;
        await folder.remove(name);
        return true;
      }),
    );
    // Whatever keeps it there must not keep the whole file from following.
    return removing.catch(() => false);
  }

  /** Resolves to the path that the file got. */
  deliver(delivery: Delivery): Promise<string> {
    const draft = workingName(delivery.id);
    const { folders, name } = splitPath(delivery.path);
    return this.#share.within(OUT, async (out) => {
      const inode = String((await out.stat('.'))?.ino);
      if (delivery.staged) {
        if (await hasArrived(out, draft, delivery.staged, inode)) return delivery.staged.path;
        await delivery.stage(undefined);
      }
      return out.withinMade(folders, async (folder, prefix) => {
        await folder.remove(draft);
        try {
          await delivery.supply(async (chunks) => {
            if ((await folder.disk()).freeBytes < delivery.size) throw new Error('the disk is full');
            await folder.write(draft, chunks, delivery.modifiedAt);
          });
        } catch (error) {
          await folder.remove(draft).catch(() => {});
          throw error;
        }
        return (
          prefix + (await folder.moveToFree(draft, name, (free) => delivery.stage({ path: prefix + free, inode })))
        );
      });
    });
  }
}
