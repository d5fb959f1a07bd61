import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { invalid } from '../base/errors.js';
import { bundleRefusal, type Manifest } from './bundle/format.js';
import { isBundleFile, openBundle } from './bundle/open.js';
import type { TrustedKey, TrustedKeys } from './bundle/trusted-keys.js';
import type { CatalogueEntry, ContentCatalogue, Generation } from './content-catalogue.js';
import { assertWhole, type Conversion, convertFiles, type EngineImporter, type Label, MAX_LISTED } from './convert.js';
import { gather } from './gather.js';

export interface ImportRequest {
  readonly paths: readonly string[];
  /** Stores the content under this name, in place of whatever has it now. */
  readonly name?: string;
  /** What an uploaded file was called, since its path says nothing. It stands in for a missing `name`. */
  readonly fileName?: string;
  /** Takes the files as this kind, where their content cannot tell. */
  readonly kind?: string;
  /** Applies a bundle although a later one has been applied. */
  readonly allowOlder?: boolean;
}

/** What a change of content is held to. */
export interface ContentChecks {
  readonly trustedKeys: TrustedKeys;
  readonly requireSigned: boolean;
  /** Sees the sets that would become current, and the engines that get new ones. It throws if they do not load. */
  readonly verify: (sets: readonly CatalogueEntry[], engines: ReadonlySet<string>) => Promise<void>;
}

/** What became of one path. */
export interface ImportOutcome extends Conversion {
  readonly name: string;
  readonly replaced: boolean;
  /** Set for a signed bundle, whose sets have names of their own. */
  readonly bundle?: { readonly createdAt: string; readonly key: TrustedKey; readonly removed: readonly string[] };
}

/** A path keeps its name when imported again. Another path with the same last part must not displace it. */
function nameFor(origin: string, sets: readonly CatalogueEntry[]): string {
  const earlier = sets.find((set) => set.origin === origin);
  if (earlier) return earlier.name;
  let name = basename(origin);
  for (let number = 2; sets.some((set) => set.name === name); number++) name = `${basename(origin)}-${number}`;
  return name;
}

/** The next generation, as it grows path by path. */
class Draft {
  sets: Generation['sets'];
  bundled: Generation['bundled'];
  readonly #catalogue: ContentCatalogue;
  readonly #importers: readonly EngineImporter[];
  readonly #scratch: string;

  constructor(catalogue: ContentCatalogue, importers: readonly EngineImporter[], current: Generation, scratch: string) {
    this.sets = current.sets;
    this.bundled = current.bundled;
    this.#catalogue = catalogue;
    this.#importers = importers;
    this.#scratch = scratch;
  }

  addUnsigned(path: string, fileName: string, request: ImportRequest): Promise<ImportOutcome> {
    const given = request.name ?? request.fileName;
    const label = given === undefined ? { name: nameFor(path, this.sets), origin: path } : { name: given };
    // `import *.cvd` names bytecode.cvd too.
    return this.#add(path, fileName, label, request.kind, request.paths.length > 1);
  }

  async addBundle(path: string, name: string, request: ImportRequest, keys: TrustedKeys): Promise<ImportOutcome> {
    const { manifest, key, unpack } = openBundle(path, name, keys);
    if (request.name !== undefined || request.kind !== undefined) {
      throw invalid(`The bundle ${name} names its own content and kinds. Import it with no name or kind.`);
    }
    this.#noteDates(name, manifest, request.allowOlder);
    const folder = join(this.#scratch, randomUUID());
    await unpack(folder);
    const parts: ImportOutcome[] = [];
    for (const [index, part] of manifest.parts.entries()) {
      const label = { name: part.name, signedBy: key.fingerprint };
      const outcome = await this.#add(join(folder, String(index)), part.fileName, label, part.kind);
      assertWhole(part.name, outcome, part.kinds, this.#importers);
      parts.push(outcome);
    }
    // A site may have missed the bundle that brought a name, so one that is absent is no fault.
    const removed = manifest.remove.filter((unwanted) => this.#drop(unwanted));
    return {
      name,
      replaced: parts.some((part) => part.replaced),
      sets: parts.flatMap((part) => part.sets),
      ignored: parts.flatMap((part) => part.ignored).slice(0, MAX_LISTED),
      ignoredCount: parts.reduce((sum, part) => sum + part.ignoredCount, 0),
      bundle: { createdAt: manifest.createdAt, key, removed },
    };
  }

  /** Dates go by name and not by key: feeds may come on different schedules, and a new key must not reopen the past. */
  #noteDates(bundleName: string, { createdAt, parts, remove }: Manifest, allowOlder = false): void {
    const names = new Set([...parts.map(({ name }) => name), ...remove]);
    const later = this.bundled.find((it) => names.has(it.name) && Date.parse(it.createdAt) > Date.parse(createdAt));
    if (later && !allowOlder) {
      throw bundleRefusal(
        'outdated',
        `The bundle ${bundleName} was made at ${createdAt}, and is older than the one of ${later.createdAt} that last ` +
          `changed "${later.name}". If you mean to go back, use \`sallyport import --allow-older\`.`,
      );
    }
    const others = this.bundled.filter(({ name }) => !names.has(name));
    this.bundled = [...others, ...[...names].map((name) => ({ name, createdAt }))];
  }

  async #add(
    path: string,
    fileName: string,
    label: Label,
    kind: string | undefined,
    mayAllBeSkipped = false,
  ): Promise<ImportOutcome> {
    const files = await gather(path, fileName, join(this.#scratch, randomUUID()));
    const conversion = await convertFiles(this.#catalogue, this.#importers, files, label, kind, mayAllBeSkipped);
    const usable = conversion.sets.filter((set) => set.entries > 0);
    const replaced = usable.length > 0 && this.#drop(label.name);
    this.sets = [...this.sets, ...usable.map(({ problems: _problems, notes: _notes, ...entry }) => entry)];
    return { name: label.name, replaced, ...conversion };
  }

  /** Whether there was content of that name. */
  #drop(name: string): boolean {
    const count = this.sets.length;
    this.sets = this.sets.filter((set) => set.name !== name);
    return this.sets.length < count;
  }
}

/** Imports every path, or none of them. */
export async function importContent(
  catalogue: ContentCatalogue,
  importers: readonly EngineImporter[],
  request: ImportRequest,
  { trustedKeys, requireSigned, verify }: ContentChecks,
): Promise<ImportOutcome[]> {
  const kinds = importers.map(({ importer }) => importer.kind);
  if (request.kind && !kinds.includes(request.kind))
    throw invalid(`The kinds are ${kinds.join(', ')}; not ${request.kind}.`);
  if (request.name !== undefined && request.paths.length > 1) throw invalid('A name can be given to one path only.');

  const outcomes: ImportOutcome[] = [];
  await catalogue.update(async (current, scratch) => {
    const draft = new Draft(catalogue, importers, current, scratch);
    for (const path of new Set(request.paths.map((given) => resolve(given)))) {
      const fileName = request.fileName || basename(path);
      if (!existsSync(path)) throw invalid(`${path} does not exist.`);
      if (isBundleFile(path)) outcomes.push(await draft.addBundle(path, fileName, request, trustedKeys));
      else if (!requireSigned) outcomes.push(await draft.addUnsigned(path, fileName, request));
      else throw bundleRefusal('required', `${fileName} is not a signed bundle, and requireSignedContent is on.`);
    }
    await verify(draft.sets, new Set(outcomes.flatMap((outcome) => outcome.sets.map((set) => set.engine))));
    return { sets: draft.sets, bundled: draft.bundled };
  });
  return outcomes;
}
