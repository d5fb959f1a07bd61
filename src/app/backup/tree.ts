// Reads a part of the data directory as members of an archive.
import { realpathSync } from 'node:fs';
import { lstat, readdir, readlink, realpath, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { codeOf } from '../../base/errors.js';
import { fileMember, isPlainPath, type Member } from '../../base/packed-files.js';

/** What `writeDurably` has not finished. */
const DRAFT = /\.[0-9a-f-]{36}\.tmp$/;
const LEADS_NOWHERE = ['ENOENT', 'ELOOP', 'ENOTDIR'];

export class Tree {
  /** What could not be found, as paths. The backup goes on without them. */
  readonly missing: string[] = [];
  readonly #dataDir: string;
  /** A link may lead to a folder around these. Closing a lock's file there would even release the lock. */
  readonly #barred: readonly string[];

  constructor(dataDir: string, scratch: string) {
    this.#dataDir = dataDir;
    this.#barred = [dataDir, scratch].map((path) => realpathSync(path));
  }

  /** The file or folder `name`, with all that is in it. */
  async *members(name: string, path = join(this.#dataDir, name), above = this.#barred): AsyncGenerator<Member> {
    if (DRAFT.test(name)) return;
    try {
      const target = await this.#innerLink(name, path);
      if (target) return yield { name, type: 'symlink', size: 0, target, content: [] };
      const stats = await stat(path);
      if (stats.isFile()) yield* fileMember(name, path, { mayGrow: true });
      const real = stats.isDirectory() && (await realpath(path));
      if (!real || above.includes(real)) return;
      yield { name, type: 'directory', size: 0, content: [] };
      for (const entry of (await readdir(path)).sort()) {
        yield* this.members(`${name}/${entry}`, join(path, entry), [...above, real]);
      }
    } catch (error) {
      if (!LEADS_NOWHERE.includes(String(codeOf(error)))) throw error;
      this.missing.push(path);
    }
  }

  /**
   * A relative link within the directory stays a link, since package managers rely on those. Any other is followed:
   * what it leads to may not exist where the backup is restored.
   */
  async #innerLink(name: string, path: string): Promise<string | undefined> {
    if (!(await lstat(path)).isSymbolicLink()) return undefined;
    const target = posix.normalize(await readlink(path));
    const inner = posix.join(posix.dirname(name), target);
    if (posix.isAbsolute(target) || !isPlainPath(inner)) return undefined;
    const real = await realpath(path);
    return real === (await realpath(join(this.#dataDir, inner)).catch(() => undefined)) ? target : undefined;
  }
}
