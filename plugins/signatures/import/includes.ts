import { posix } from 'node:path';

/** Which files of an import include which. An `include` never reaches outside the import. */
export class IncludeGraph {
  readonly #files: ReadonlySet<string>;
  readonly #byBaseName = new Map<string, string[]>();
  readonly #included = new Map<string, string[]>();

  constructor(files: readonly string[]) {
    this.#files = new Set(files);
    for (const file of files) append(this.#byBaseName, posix.basename(file), file);
  }

  /** Records that `file` includes `path`. False when the import has no such file. */
  add(file: string, path: string): boolean {
    const target = this.#find(file, path.replaceAll('\\', '/'));
    if (target !== undefined) append(this.#included, file, target);
    return target !== undefined;
  }

  /** `file` and all that it includes, nearest first. */
  reachableFrom(file: string): Set<string> {
    const reached = new Set([file]);
    for (const next of reached) for (const target of this.#included.get(next) ?? []) reached.add(target);
    return reached;
  }

  /** What YARA would compile together: each file that no other includes, with its includes. */
  namespaces(): Set<string>[] {
    const included = new Set([...this.#included.values()].flat());
    const namespaces = [...this.#files].filter((file) => !included.has(file)).map((file) => this.reachableFrom(file));
    const covered = new Set(namespaces.flatMap((files) => [...files]));
    const inCycles = [...this.#files].filter((file) => !covered.has(file));
    return [...namespaces, ...inCycles.map((file) => this.reachableFrom(file))];
  }

  #find(file: string, path: string): string | undefined {
    const relative = posix.join(posix.dirname(file), path);
    if (this.#files.has(relative)) return relative;
    // Index files are often written for another working directory.
    const namesakes = this.#byBaseName.get(posix.basename(path)) ?? [];
    const tail = `/${posix.normalize(path).replace(/^(\.*\/)+/, '')}`;
    return namesakes.find((name) => `/${name}`.endsWith(tail)) ?? (namesakes.length === 1 ? namesakes[0] : undefined);
  }
}

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
