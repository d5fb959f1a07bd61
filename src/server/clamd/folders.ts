// Opens the paths that clients name, if they really lie under the folders that the operator lists.
// A path is opened first, and the kernel is then asked where that file is, so no link can be swapped in between.
// Paths here have one character a byte, since a file's name need not be UTF-8.
import { constants, realpathSync, statSync } from 'node:fs';
import { type FileHandle, lstat, open, readdir, readlink } from 'node:fs/promises';
import { dirname, isAbsolute } from 'node:path';
import { codeOf, forbidden, invalid } from '../../base/errors.js';
import { USE_STREAM } from './commands.js';

/** Linux's flag that finds a file without opening it: opening a device or a pipe has effects. */
const O_PATH = 0o10000000;
const MAX_FOLDER_DEPTH = 100;
/** The same for every path outside, so that a client does not learn what exists there. */
const NOT_LISTED = `The path is not under the server's clamdFolders. ${USE_STREAM}`;

/** A file to scan, or why a path cannot be. `path` is as the client would write it. */
export type Entry = { readonly path: string } & (
  | { readonly file: FileHandle; readonly realPath: string }
  | { readonly error: unknown }
);

const bytesOf = (path: string): Buffer => Buffer.from(path, 'latin1');
const withSlash = (path: string): string => (path.endsWith('/') ? path : `${path}/`);
const linkTo = (descriptor: number): string => `/proc/self/fd/${descriptor}`;

export const locationOf = (descriptor: number): Promise<string> => readlink(linkTo(descriptor), 'latin1');

function explained(error: unknown): unknown {
  if (codeOf(error) === 'EACCES') return forbidden("The server's user may not read it. Use clamdscan --fdpass.");
  return ['ENOENT', 'ENOTDIR'].includes(String(codeOf(error))) ? invalid('No such file or directory.') : error;
}

export class Folders {
  readonly #roots: readonly string[];

  constructor(listed: readonly string[]) {
    this.#roots = listed.map((folder) => {
      if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
        throw invalid(`Bad setting clamdFolders: ${folder} is not a folder.`);
      }
      return withSlash(realpathSync.native(folder, 'latin1'));
    });
  }

  /** The file at a path, or those under it in name order. The caller closes each. */
  async *entries(path: string): AsyncGenerator<Entry> {
    if (this.#roots.length === 0) yield { path, error: forbidden(NOT_LISTED) };
    else if (!isAbsolute(path)) yield { path, error: invalid('The path must be absolute.') };
    else yield* this.#walk(path, path, 0, new Set());
  }

  async *#walk(path: string, route: string, depth: number, visited: Set<string>): AsyncGenerator<Entry> {
    let place: FileHandle | undefined;
    try {
      place = await open(bytesOf(route), O_PATH).catch((error: unknown) => this.#refuseMissing(route, error));
      const realPath = await this.#listedLocationOf(place);
      const stats = await place.stat();
      if (stats.isFile()) {
        yield { path, realPath, file: await open(linkTo(place.fd), constants.O_RDONLY | constants.O_NONBLOCK) };
      } else if (!stats.isDirectory()) {
        // Inside a folder, a pipe or a socket has no content to miss.
        if (depth === 0) throw invalid('It is not a regular file.');
      } else if (!visited.has(realPath)) {
        if (depth === MAX_FOLDER_DEPTH) throw invalid(`It lies more than ${MAX_FOLDER_DEPTH} folders deep.`);
        visited.add(realPath);
        for (const name of (await readdir(linkTo(place.fd), 'latin1')).sort()) {
          yield* this.#walk(withSlash(path) + name, `${linkTo(place.fd)}/${name}`, depth + 1, visited);
        }
      }
    } catch (error) {
      yield { path, error: explained(error) };
    } finally {
      await place?.close();
    }
  }

  async #listedLocationOf(place: FileHandle): Promise<string> {
    const location = await locationOf(place.fd);
    if (!this.#roots.some((root) => withSlash(location).startsWith(root))) throw forbidden(NOT_LISTED);
    return location;
  }

  /** Gives the real cause only where it tells nothing of the world outside: in a listed folder, and not for a link. */
  async #refuseMissing(route: string, error: unknown): Promise<never> {
    const isLink = (await lstat(bytesOf(route)).catch(() => undefined))?.isSymbolicLink();
    if (isLink || route === '/') throw forbidden(NOT_LISTED);
    const folder = dirname(route);
    const parent = await open(bytesOf(folder), O_PATH).catch((cause: unknown) => this.#refuseMissing(folder, cause));
    await this.#listedLocationOf(parent).finally(() => parent.close());
    throw error;
  }
}
