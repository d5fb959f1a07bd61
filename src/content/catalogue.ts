// What has been imported. A generation is an immutable list of immutable sets; `current.json` is switched by a rename.
import { readdirSync, readFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writeDurably } from '../base/durable-file.js';
import { codeOf, conflict, messageOf, Refusal } from '../base/errors.js';
import { tryLock } from '../base/file-lock.js';
import type { ContentSet } from '../plugin/index.js';

const FORMAT = 1;
/** A host that is still loading, or that outlived a failed reload, reads the sets of an older generation. */
const GENERATIONS_KEPT = 3;

export interface CatalogueEntry {
  readonly id: string;
  readonly name: string;
  readonly engine: string;
  readonly kind: string;
  readonly entries: number;
  readonly importedAt: string;
  /** The path that it came from. Importing that path again replaces it. */
  readonly origin?: string;
}

export interface Generation {
  readonly format: number;
  readonly generation: number;
  readonly sets: readonly CatalogueEntry[];
}

export class NewerContent extends Error {}

function readGeneration(path: string): Generation {
  let generation: Generation;
  try {
    generation = JSON.parse(readFileSync(path, 'utf8')) as Generation;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return { format: FORMAT, generation: 0, sets: [] };
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
  if (generation.format > FORMAT)
    throw new NewerContent(`${path} was written by a newer release of Sallyport. Upgrade to open it.`);
  return generation;
}

export class Catalogue {
  readonly folder: string;

  constructor(dataDir: string) {
    this.folder = join(dataDir, 'content');
  }

  current(): Generation {
    return readGeneration(join(this.folder, 'current.json'));
  }

  directoryOf(setId: string): string {
    return join(this.folder, 'sets', setId);
  }

  /** The sets as engines get them. */
  located(sets = this.current().sets): (ContentSet & { engine: string })[] {
    return sets.map(({ id, name, kind, engine }) => ({ name, kind, engine, directory: this.directoryOf(id) }));
  }

  /**
   * Makes what `change` returns the next generation. It gets the current sets and a scratch folder. If it throws,
   * nothing changes, and whatever it wrote is swept away.
   */
  async update(
    change: (sets: readonly CatalogueEntry[], scratch: string) => Promise<readonly CatalogueEntry[]>,
  ): Promise<void> {
    for (const name of ['sets', 'generations']) await mkdir(join(this.folder, name), { recursive: true, mode: 0o700 });
    const unlock = tryLock(join(this.folder, 'lock'));
    if (!unlock) throw conflict('Another import is running on this data directory.');
    try {
      const current = this.current();
      const sets = await change(current.sets, join(this.folder, 'scratch'));
      const generation = current.generation + 1;
      const text = JSON.stringify({ format: FORMAT, generation, sets } satisfies Generation, null, 2);
      await writeDurably(join(this.folder, 'generations', `${generation}.json`), text);
      await writeDurably(join(this.folder, 'current.json'), text);
    } finally {
      await this.#sweep().finally(unlock);
    }
  }

  /** Removes the sets with this name, or the one with this id, and returns them. */
  async remove(nameOrId: string, kind?: string): Promise<CatalogueEntry[]> {
    let removed: CatalogueEntry[] = [];
    await this.update(async (sets) => {
      removed = sets.filter((set) => [set.name, set.id].includes(nameOrId) && set.kind === (kind ?? set.kind));
      if (removed.length === 0) throw new Refusal(404, 'not_found', `No imported content is named "${nameOrId}".`);
      return sets.filter((set) => !removed.includes(set));
    });
    return removed;
  }

  async #sweep(): Promise<void> {
    const discard = (...path: string[]): Promise<void> =>
      rm(join(this.folder, ...path), { recursive: true, force: true });
    await discard('scratch');
    const current = this.current();
    const inUse = new Set(current.sets.map((set) => set.id));
    for (const file of readdirSync(join(this.folder, 'generations'))) {
      const age = current.generation - Number(file.replace(/\.json$/, ''));
      if (age >= 0 && age < GENERATIONS_KEPT) {
        for (const set of readGeneration(join(this.folder, 'generations', file)).sets) inUse.add(set.id);
      } else {
        await discard('generations', file);
      }
    }
    for (const id of readdirSync(join(this.folder, 'sets'))) if (!inUse.has(id)) await discard('sets', id);
  }
}
