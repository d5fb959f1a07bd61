import { randomUUID } from 'node:crypto';
import { mkdir, readdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { syncPath } from '../base/durable-file.js';
import { invalid, messageOf } from '../base/errors.js';
import type { Importer, ImportProblem, SourceFile } from '../plugin/index.js';
import type { Catalogue, CatalogueEntry } from './catalogue.js';
import { gather } from './gather.js';

const MAX_LISTED = 1000;
const MAX_PROBLEMS_IN_ERROR = 5;

export interface ImportRequest {
  readonly paths: readonly string[];
  /** Stores the content under this name, in place of whatever has it now. */
  readonly name?: string;
  /** What an uploaded file was called, since its path says nothing. */
  readonly fileName?: string;
  /** Takes the files as this kind, where their content cannot tell. */
  readonly kind?: string;
}

export interface EngineImporter {
  readonly engine: string;
  readonly importer: Importer;
}

export interface ImportedSet extends CatalogueEntry {
  readonly problems: readonly ImportProblem[];
  readonly skipped: Readonly<Record<string, number>>;
}

/** What became of one path. */
export interface ImportOutcome {
  readonly name: string;
  readonly replaced: boolean;
  readonly sets: readonly ImportedSet[];
  /** Files that no importer knew: the first thousand, and how many there were. */
  readonly ignored: readonly string[];
  readonly ignoredCount: number;
}

export const describeProblem = ({ file, line, message }: ImportProblem): string =>
  `${file}${line === undefined ? '' : `:${line}`}: ${message}`;

/** A path keeps its name when imported again. Another path with the same last part must not displace it. */
function nameFor(origin: string, sets: readonly CatalogueEntry[]): string {
  const earlier = sets.find((set) => set.origin === origin);
  if (earlier) return earlier.name;
  let name = basename(origin);
  for (let number = 2; sets.some((set) => set.name === name); number++) name = `${basename(origin)}-${number}`;
  return name;
}

async function convert(
  catalogue: Catalogue,
  { engine, importer }: EngineImporter,
  files: readonly SourceFile[],
  label: Pick<CatalogueEntry, 'name' | 'origin'>,
): Promise<ImportedSet> {
  const id = randomUUID();
  const directory = catalogue.directoryOf(id);
  await mkdir(directory);
  try {
    const { entries, problems = [], skipped = {} } = await importer.convert(files, directory);
    for (const written of await readdir(directory, { recursive: true })) await syncPath(join(directory, written));
    for (const folder of [directory, dirname(directory)]) await syncPath(folder);
    const importedAt = new Date().toISOString();
    const listed = problems.slice(0, MAX_LISTED);
    return { id, ...label, engine, kind: importer.kind, entries, importedAt, problems: listed, skipped };
  } catch (error) {
    throw invalid(`${label.name} cannot be imported as ${importer.kind}: ${messageOf(error)}`);
  }
}

function refuseEmpty(name: string, sets: readonly ImportedSet[], kinds: readonly string[]): never {
  if (sets.length === 0) throw invalid(`${name} holds nothing of a known kind (${kinds.join(', ')}).`);
  const problems = sets.flatMap((set) => set.problems).slice(0, MAX_PROBLEMS_IN_ERROR);
  const skipped = sets.flatMap((set) => Object.entries(set.skipped)).map(([kind, count]) => `skipped ${count} ${kind}`);
  throw invalid([`${name} holds no usable entry.`, ...problems.map(describeProblem), ...skipped].join('\n  '));
}

/**
 * Imports every path, or none of them. `verify` sees the sets that would become current, and the engines that got new
 * ones; it throws if they do not load.
 */
export async function importContent(
  catalogue: Catalogue,
  available: readonly EngineImporter[],
  request: ImportRequest,
  verify: (sets: readonly CatalogueEntry[], engines: ReadonlySet<string>) => Promise<void>,
): Promise<ImportOutcome[]> {
  const kinds = available.map(({ importer }) => importer.kind);
  const importers = available.filter(({ importer }) => importer.kind === (request.kind ?? importer.kind));
  if (request.kind && importers.length === 0) throw invalid(`The kinds are ${kinds.join(', ')}; not ${request.kind}.`);
  if (request.name !== undefined && request.paths.length > 1) throw invalid('A name can be given to one path only.');

  const outcomes: ImportOutcome[] = [];
  await catalogue.update(async (current, scratch) => {
    let sets = current;
    for (const origin of new Set(request.paths.map((path) => resolve(path)))) {
      const name = request.name ?? nameFor(origin, sets);
      const label = { name, origin: request.name === undefined ? origin : undefined };
      const files = await gather(origin, request.fileName || basename(origin), join(scratch, randomUUID()));
      const unclaimed = new Set(files);
      const converted: ImportedSet[] = [];
      for (const entry of importers) {
        const claimed = await entry.importer.claim(files, request.kind !== undefined);
        for (const file of claimed) unclaimed.delete(file);
        if (claimed.length > 0) converted.push(await convert(catalogue, entry, claimed, label));
      }
      const usable = converted.filter((set) => set.entries > 0);
      if (usable.length === 0) refuseEmpty(name, converted, kinds);
      const kept = sets.filter((set) => set.name !== name);
      const ignored = [...unclaimed].slice(0, MAX_LISTED).map((file) => file.name);
      outcomes.push({
        name,
        replaced: kept.length < sets.length,
        sets: converted,
        ignored,
        ignoredCount: unclaimed.size,
      });
      sets = [...kept, ...usable.map(({ problems: _problems, skipped: _skipped, ...entry }) => entry)];
    }
    await verify(sets, new Set(outcomes.flatMap((outcome) => outcome.sets.map((set) => set.engine))));
    return sets;
  });
  return outcomes;
}
