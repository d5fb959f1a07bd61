// Runs the engines' importers on one path, to make content sets.
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { syncPath } from '../base/durable-file.js';
import { invalid, messageOf } from '../base/errors.js';
import { withMissingGrant } from '../base/processes/confinement.js';
import type { Importer, ImportProblem, OptionValues, SourceFile } from '../plugin/index.js';
import type { CatalogueEntry, ContentCatalogue } from './content-catalogue.js';
import { updatedAtOf } from './freshness.js';
import { HEAD_BYTES } from './gather.js';

export const MAX_LISTED = 1000;
const MAX_PROBLEMS_IN_ERROR = 5;

export interface EngineImporter {
  readonly engine: string;
  readonly options: OptionValues;
  readonly importer: Importer;
}

export interface ImportedSet extends CatalogueEntry {
  readonly problems: readonly ImportProblem[];
  readonly skipped: Readonly<Record<string, number>>;
  readonly notes: readonly string[];
}

export type Label = Pick<CatalogueEntry, 'name' | 'origin' | 'signedBy'>;

export interface Conversion {
  /** Those with no entry too, since they say what went wrong. */
  readonly sets: readonly ImportedSet[];
  /** Files that no importer knew: the first thousand, and how many there were. */
  readonly ignored: readonly string[];
  readonly ignoredCount: number;
}

export const describeProblem = ({ file, line, message }: ImportProblem): string =>
  `${file}${line === undefined ? '' : `:${line}`}: ${message}`;

const namesOf = ({ kind, formerKind }: Importer): string[] => (formerKind ? [kind, formerKind] : [kind]);

/** Names are left out, since a nightly job may put the date in them. */
async function hashOf(files: readonly SourceFile[]): Promise<string> {
  const hash = createHash('sha256');
  for (const file of files) {
    // Asking for a small member's path would write it to disk.
    for await (const chunk of file.size <= HEAD_BYTES ? [file.head()] : createReadStream(file.path)) hash.update(chunk);
  }
  return hash.digest('hex');
}

async function convert(
  catalogue: ContentCatalogue,
  { engine, options, importer }: EngineImporter,
  files: readonly SourceFile[],
  label: Label,
): Promise<ImportedSet> {
  const id = randomUUID();
  const directory = catalogue.directoryOf(id);
  await mkdir(directory);
  const replaced = catalogue.located().find(({ name, kind }) => name === label.name && kind === importer.kind);
  const context = { options, replaces: replaced?.directory };
  try {
    const sourceHash = await hashOf(files);
    const { entries, problems = [], skipped = {}, notes = [] } = await importer.convert(files, directory, context);
    for (const written of await readdir(directory, { recursive: true })) await syncPath(join(directory, written));
    for (const folder of [directory, dirname(directory)]) await syncPath(folder);
    const same = catalogue.current().sets.find((set) => set.kind === importer.kind && set.sourceHash === sourceHash);
    const age = { importedAt: new Date().toISOString(), sourceHash, unchangedSince: same && updatedAtOf(same) };
    const listed = problems.slice(0, MAX_LISTED);
    return { id, ...label, engine, kind: importer.kind, entries, ...age, problems: listed, skipped, notes };
  } catch (error) {
    throw invalid(withMissingGrant(`${label.name} cannot be imported as ${importer.kind}: ${messageOf(error)}`, error));
  }
}

function refuseEmpty(name: string, sets: readonly ImportedSet[], kinds: readonly string[]): never {
  if (sets.length === 0) throw invalid(`${name} holds nothing of a known kind (${kinds.join(', ')}).`);
  const problems = sets.flatMap((set) => set.problems).slice(0, MAX_PROBLEMS_IN_ERROR);
  const skipped = sets.flatMap((set) => Object.entries(set.skipped)).map(([kind, count]) => `skipped ${count} ${kind}`);
  throw invalid([`${name} holds no usable entry.`, ...problems.map(describeProblem), ...skipped].join('\n  '));
}

const isLeftOut = ({ problems, skipped }: ImportedSet): boolean =>
  problems.length === 0 && Object.keys(skipped).length > 0;

/** Throws unless the files give an entry or, with `mayAllBeSkipped`, hold only what is understood and left out. */
export async function convertFiles(
  catalogue: ContentCatalogue,
  available: readonly EngineImporter[],
  files: readonly SourceFile[],
  label: Label,
  kind: string | undefined,
  mayAllBeSkipped: boolean,
): Promise<Conversion> {
  const unclaimed = new Set(files);
  const sets: ImportedSet[] = [];
  for (const entry of available.filter(({ importer }) => kind === undefined || namesOf(importer).includes(kind))) {
    const claimed = await entry.importer.claim(files, kind === entry.importer.kind);
    for (const file of claimed) unclaimed.delete(file);
    if (claimed.length > 0) sets.push(await convert(catalogue, entry, claimed, label));
  }
  if (sets.every((set) => set.entries === 0) && !(mayAllBeSkipped && sets.length > 0 && sets.every(isLeftOut)))
    refuseEmpty(
      label.name,
      sets,
      available.map(({ importer }) => importer.kind),
    );
  return { sets, ignored: [...unclaimed].slice(0, MAX_LISTED).map((file) => file.name), ignoredCount: unclaimed.size };
}

/** What a bundle asks of each part: no kind in it may fail altogether, and none of the `promised` may be missing. */
export function assertWhole(
  name: string,
  { sets }: Conversion,
  promised: readonly string[] = [],
  available: readonly EngineImporter[] = [],
): void {
  const failed = sets.find(({ entries, problems }) => entries === 0 && problems.length > 0);
  if (failed) refuseEmpty(`${name}, as ${failed.kind},`, [failed], []);
  const taken = available
    .filter(({ importer }) => sets.some((set) => set.kind === importer.kind && set.entries > 0))
    .flatMap(({ importer }) => namesOf(importer));
  const missing = promised.find((kind) => !taken.includes(kind));
  if (missing) throw invalid(`${name} holds ${missing}, which no engine here took. Is its engine switched off?`);
}
