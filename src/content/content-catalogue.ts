// Lists imported content. A generation is an immutable list of immutable sets; `current.json` is switched by a rename.
import { readdirSync, readFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isBackupRunning } from '../base/backup-hold.js';
import { writeDurably } from '../base/durable-file.js';
import { codeOf, conflict, messageOf, Refusal } from '../base/errors.js';
import { tryLock } from '../base/file-lock.js';
import type { ContentSet } from '../plugin/index.js';

const FORMAT = 1;
/** A host that is still loading, or that outlived a failed reload, reads the sets of an older generation. */
const GENERATIONS_KEPT = 3;
const ROLLBACK_STEPS = 3;

export interface CatalogueEntry {
  readonly id: string;
  readonly name: string;
  readonly engine: string;
  readonly kind: string;
  readonly entries: number;
  /** What was left out, counted by kind. */
  readonly skipped?: Readonly<Record<string, number>>;
  readonly importedAt: string;
  /** SHA-256 over the files that it was made from. */
  readonly sourceHash?: string;
  /** When those same files were first imported, if this import only repeated them. */
  readonly unchangedSince?: string;
  /** The path that it came from. Importing that path again replaces it. */
  readonly origin?: string;
  /** The fingerprint of the key that signed its bundle. */
  readonly signedBy?: string;
}

export interface Generation {
  readonly format: number;
  readonly generation: number;
  /** The generation that a rollback returns to. A rollback is itself a new one, and takes over its target's. */
  readonly previous: number | null;
  readonly sets: readonly CatalogueEntry[];
  /** For each name that a bundle has set or removed, when the last such bundle was made. */
  readonly bundled: readonly { readonly name: string; readonly createdAt: string }[];
}

export class NewerContent extends Error {}

/** An earlier generation is a change too: the one that goes back to it. */
export type Change = Pick<Generation, 'sets'> & Partial<Pick<Generation, 'previous' | 'bundled'>>;

const NOTHING: Generation = { format: FORMAT, generation: 0, previous: null, sets: [], bundled: [] };

const textOf = (generation: Generation): string => JSON.stringify(generation, null, 2);

function readGeneration(path: string): Generation | undefined {
  let generation: Generation;
  try {
    generation = JSON.parse(readFileSync(path, 'utf8')) as Generation;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
  if (generation.format > FORMAT)
    throw new NewerContent(`${path} was written by a newer release of Sallyport. Upgrade to open it.`);
  return { ...NOTHING, ...generation };
}

export class ContentCatalogue {
  readonly folder: string;

  constructor(dataDir: string) {
    this.folder = join(dataDir, 'content');
  }

  current(): Generation {
    return readGeneration(join(this.folder, 'current.json')) ?? NOTHING;
  }

  directoryOf(setId: string): string {
    return join(this.folder, 'sets', setId);
  }

  /** The sets as engines get them. */
  located(sets = this.current().sets): (ContentSet & { engine: string })[] {
    return sets.map(({ id, name, kind, engine }) => ({ name, kind, engine, directory: this.directoryOf(id) }));
  }

  /** The content that a rollback would bring back, if it is still kept. */
  before({ previous }: Generation): Generation | undefined {
    if (previous === 0) return NOTHING;
    return previous === null ? undefined : readGeneration(this.#pathOf(previous));
  }

  /** `latest`, and the generations that rollbacks can reach from it. */
  lineage(latest: Generation): Generation[] {
    const found: Generation[] = [];
    for (let at: Generation | undefined = latest; at && found.length <= ROLLBACK_STEPS; at = this.before(at)) {
      found.push(at);
    }
    return found;
  }

  /** What makes up the current content and its rollbacks, by path within the folder. */
  snapshot(): { texts: Record<string, string>; folders: string[] } {
    const kept = this.lineage(this.current()).filter(({ generation }) => generation > 0);
    const texts = Object.fromEntries(kept.map((it) => [`generations/${it.generation}.json`, textOf(it)]));
    if (kept[0]) texts['current.json'] = textOf(kept[0]);
    return { texts, folders: [...new Set(kept.flatMap(({ sets }) => sets.map(({ id }) => `sets/${id}`)))] };
  }

  /**
   * Makes what `change` returns the next generation. It gets the current one and a scratch folder. If it throws,
   * nothing changes, and whatever it wrote is swept away.
   */
  async update(change: (current: Generation, scratch: string) => Promise<Change>): Promise<void> {
    for (const name of ['sets', 'generations']) await mkdir(join(this.folder, name), { recursive: true, mode: 0o700 });
    const unlock = tryLock(join(this.folder, 'lock'));
    if (!unlock) throw conflict('Another import is running on this data directory.');
    try {
      const current = this.current();
      const changed = await change(current, join(this.folder, 'scratch'));
      const { sets, bundled = current.bundled, previous = current.generation } = changed;
      const generation = current.generation + 1;
      const text = textOf({ format: FORMAT, generation, previous, sets, bundled });
      await writeDurably(this.#pathOf(generation), text);
      await writeDurably(join(this.folder, 'current.json'), text);
    } finally {
      await this.#sweep().finally(unlock);
    }
  }

  /** Removes the sets with this name, or the one with this id, and returns them. */
  async remove(nameOrId: string, kind?: string): Promise<CatalogueEntry[]> {
    let removed: CatalogueEntry[] = [];
    await this.update(async ({ sets }) => {
      const named = sets.filter((set) => [set.name, set.id].includes(nameOrId));
      if (named.length === 0) throw new Refusal(404, 'not_found', `No imported content is named "${nameOrId}".`);
      removed = named.filter((set) => set.kind === (kind ?? set.kind));
      if (removed.length === 0) {
        const kinds = named.map((set) => set.kind).join(', ');
        throw new Refusal(404, 'not_found', `"${nameOrId}" holds ${kinds}, and no ${kind}.`);
      }
      return { sets: sets.filter((set) => !removed.includes(set)) };
    });
    return removed;
  }

  #pathOf(generation: number): string {
    return join(this.folder, 'generations', `${generation}.json`);
  }

  async #sweep(): Promise<void> {
    const discard = (...path: string[]): Promise<void> =>
      rm(join(this.folder, ...path), { recursive: true, force: true });
    await discard('scratch');
    // A backup may be reading any older generation. The next change sweeps what is left now.
    if (isBackupRunning(dirname(this.folder))) return;
    const current = this.current();
    const reachable = this.lineage(current).map(({ generation }) => generation);
    const inUse = new Set(current.sets.map((set) => set.id));
    for (const file of readdirSync(join(this.folder, 'generations'))) {
      const generation = Number(file.replace(/\.json$/, ''));
      const age = current.generation - generation;
      if ((age >= 0 && age < GENERATIONS_KEPT) || reachable.includes(generation)) {
        for (const set of readGeneration(this.#pathOf(generation))?.sets ?? []) inUse.add(set.id);
      } else {
        await discard('generations', file);
      }
    }
    for (const id of readdirSync(join(this.folder, 'sets'))) if (!inUse.has(id)) await discard('sets', id);
  }
}
