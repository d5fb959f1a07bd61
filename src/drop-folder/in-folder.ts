// Reads and removes the files in in/, but never one that has changed since it was listed or scanned.
import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { type Folder, GONE, type OpenFile, type Share, unless } from './folder.js';
import { IN, withinTaken } from './layout.js';
import { splitPath, workingName } from './names.js';

/** The file is gone, or is another. That is no fault: what lies there now is a new arrival. */
export class Changed extends Error {}

/** A file as it was scanned. */
export interface Original {
  readonly id: string;
  readonly path: string;
  readonly size: number;
  readonly sha256: string;
  stamp: string;
}

/** What a rename leaves as it is. */
const coreOf = ({ ino, size, mtimeNs }: BigIntStats): string => `${ino} ${size} ${mtimeNs}`;

/** A writer can set back any time but the change time. That one also moves when we remove another hard link. */
export const stampOf = (stats: BigIntStats): string => `${coreOf(stats)} ${stats.nlink > 1n ? '' : stats.ctimeNs}`;

async function* checked(file: OpenFile, { size, sha256 }: Original): AsyncGenerator<Buffer> {
  const stats = await file.stat();
  if (!stats.isFile() || Number(stats.size) !== size) throw new Changed();
  const digest = createHash('sha256');
  for await (const chunk of file.chunks(size)) {
    digest.update(chunk);
    yield chunk;
  }
  if (digest.digest('hex') !== sha256) throw new Changed();
}

/** Only the content decides, since a chmod or a new mount changes the stamp. */
async function unchangedIn(folder: Folder, name: string, original: Original): Promise<BigIntStats> {
  const stats = await folder.stat(name);
  if (!stats?.isFile()) throw new Changed();
  if (stampOf(stats) === original.stamp) return stats;
  await folder.reading(name, async (file) => {
    for await (const _chunk of checked(file, original));
    if (stampOf(await file.stat()) !== stampOf(stats)) throw new Changed();
  });
  original.stamp = stampOf(stats);
  return stats;
}

/** For a file that has been renamed, which moves its change time. */
export async function isUnchanged(
  folder: Folder,
  name: string,
  stats: BigIntStats,
  original: Original,
): Promise<boolean> {
  if (original.stamp.startsWith(`${coreOf(stats)} `)) return true;
  return (await unchangedIn(folder, name, original).catch(unlessChanged)) !== undefined;
}

export class InFolder {
  readonly #share: Share;

  constructor(share: Share) {
    this.#share = share;
  }

  /** Throws `Changed` unless the file has this stamp both before and after `read`. */
  take<Taken>(
    { path, stamp }: Pick<Original, 'path' | 'stamp'>,
    read: (chunks: AsyncIterable<Buffer>, stats: BigIntStats) => Promise<Taken>,
  ): Promise<Taken> {
    return this.#reading(path, async (file) => {
      const stats = await file.stat();
      if (!stats.isFile() || stampOf(stats) !== stamp) throw new Changed();
      async function* chunks(): AsyncGenerator<Buffer> {
        yield* file.chunks(Number(stats.size));
        if (stampOf(await file.stat()) !== stamp) throw new Changed();
      }
      return read(chunks(), stats);
    });
  }

  /** The chunks end in `Changed` unless they are the bytes that were scanned. */
  reread<Result>(original: Original, work: (chunks: AsyncIterable<Buffer>) => Promise<Result>): Promise<Result> {
    return this.#reading(original.path, (file) => work(checked(file, original)));
  }

  async assertUnchanged(original: Original): Promise<void> {
    await this.#beside(original.path, (folder, name) => unchangedIn(folder, name, original));
  }

  /**
   * It is renamed and then looked at again, because a new file may take its name between a look and a removal.
   * With `isKept` it is only put aside: in the folder for that, or else where it is, as on another file system.
   */
  async remove(original: Original, isKept: boolean): Promise<void> {
    const aside = workingName(original.id);
    await this.ifBeside(original.path, async (folder, name) => {
      // A crash may have left it there.
      const wasAside = (await folder.stat(aside)) !== undefined;
      const before = await unchangedIn(folder, wasAside ? aside : name, original).catch(unlessChanged);
      if (!wasAside && !before) return;
      if (!wasAside) await folder.rename(name, aside);
      const after = await folder.stat(aside);
      if (!before || !after || coreOf(before) !== coreOf(after)) await folder.moveToFree(aside, name);
      // Under another hard link, nothing that is written to it is lost.
      else if (!isKept || after.nlink > 1n) await folder.remove(aside);
      else await withinTaken(this.#share, async (taken) => taken && folder.rename(aside, aside, taken)).catch(() => {});
      await folder.sync();
    });
  }

  /** Gives a file that lies aside in `from` its name again. Its writer is not disturbed. */
  putBack({ id, path }: Original, from: Folder): Promise<void> {
    const { folders, name } = splitPath(path);
    const aside = workingName(id);
    return this.#share.within(IN, (top) =>
      top.withinMade(folders, async (folder) => {
        await from.rename(aside, aside, folder);
        await folder.moveToFree(aside, name);
      }),
    );
  }

  /** Works in the folder of `path`, unless that has gone. */
  ifBeside<Result>(path: string, work: (folder: Folder, name: string) => Promise<Result>): Promise<Result | undefined> {
    return this.#beside(path, work).catch(unlessChanged);
  }

  #reading<Result>(path: string, work: (file: OpenFile) => Promise<Result>): Promise<Result> {
    return this.#beside(path, (folder, name) => folder.reading(name, work));
  }

  /** If in/ itself is missing, the share has gone and not the file. */
  #beside<Result>(path: string, work: (folder: Folder, name: string) => Promise<Result>): Promise<Result> {
    const { folders, name } = splitPath(path);
    return this.#share.within(IN, (top) =>
      top
        .within(folders, (folder) => work(folder, name))
        .catch((error: unknown) => {
          unless(GONE)(error);
          throw new Changed();
        }),
    );
  }
}

function unlessChanged(error: unknown): undefined {
  if (!(error instanceof Changed)) throw error;
  return undefined;
}
