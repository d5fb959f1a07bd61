// Makes one set of an import's databases and loose files, and builds only those that the replaced set lacks.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { copyFile, link, mkdir, readdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, posix } from 'node:path';
import type { ImportContext, ImportProblem, ImportReport, SourceFile } from 'sallyport/plugin';
import { isClamavDatabase } from '#detection';
import { FORMAT, isSuperseded, type Manifest, type Release, readManifest } from '../store/layout.js';
import { isBookkeeping } from './claim.js';
import { assertChecksum, eachMember, releaseOf } from './cvd.js';
import { DatabaseWriter } from './database-writer.js';

const UPDATE_FILE = /^(.+)-(\d+)\.cdiff$/i;
const PUA_OFF = 'PUA, while the option pua is off';

/** A .cvd or .cld, or else all the loose files. */
interface Source {
  readonly files: readonly SourceFile[];
  readonly release?: Release;
}

/** Another release of Sallyport may understand more, so it builds afresh. */
async function digestOf({ files }: Source): Promise<string> {
  const { version } = createRequire(import.meta.url)('sallyport/package.json');
  const digest = createHash('sha256').update(`${version} ${FORMAT}`);
  for (const { name, size, path } of files) {
    digest.update(`\n${posix.basename(name)}\n${size}\n`);
    for await (const chunk of createReadStream(path)) digest.update(chunk);
  }
  return digest.digest('hex');
}

async function linkFolder(from: string, to: string): Promise<void> {
  await mkdir(to);
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    // Some network file systems have no hard links.
    await (entry.isDirectory()
      ? linkFolder(source, target)
      : link(source, target).catch(() => copyFile(source, target)));
  }
}

async function build({ files, release }: Source, directory: string): Promise<void> {
  await mkdir(directory);
  const writer = new DatabaseWriter(directory);
  try {
    for (const file of files) {
      if (release) {
        await assertChecksum(file);
        await eachMember(file, (name, chunks) => writer.addFile(`${file.name}/${name}`, chunks));
      } else await writer.addFile(file.name, createReadStream(file.path));
    }
    writer.finish(release);
  } finally {
    writer.close();
  }
}

/** cvdupdate keeps the .cdiff files that led up to a database. A later one means that the database lags. */
function unappliedUpdates(files: readonly SourceFile[], releases: readonly Release[]): ImportProblem[] {
  return files.flatMap(({ name: file }) => {
    const [, name, version] = UPDATE_FILE.exec(posix.basename(file).toLowerCase()) ?? [];
    if (
      !name ||
      releases.some((release) => posix.basename(release.name) === name && release.version >= Number(version))
    )
      return [];
    return [{ file, message: `A .cdiff is not applied. Import a ${name}.cvd or ${name}.cld of version ${version}` }];
  });
}

function reportOf(manifests: readonly Manifest[], usesPua: boolean): Required<Omit<ImportReport, 'notes'>> {
  const skipped: Record<string, number> = {};
  const skip = (kind: string, count: number): void => {
    if (count > 0) skipped[kind] = (skipped[kind] ?? 0) + count;
  };
  let entries = 0;
  for (const { groups, ignored, skipped: own } of manifests) {
    entries += (groups.standard?.signatures ?? 0) + ignored.length;
    if (usesPua) entries += groups.pua?.signatures ?? 0;
    else skip(PUA_OFF, groups.pua?.signatures ?? 0);
    for (const [kind, count] of Object.entries(own)) skip(kind, count);
  }
  return { entries, skipped, problems: manifests.flatMap(({ problems }) => problems) };
}

export async function convert(
  claimed: readonly SourceFile[],
  directory: string,
  { options, replaces }: ImportContext,
): Promise<ImportReport> {
  const files = claimed.filter((file) => !isBookkeeping(file));
  const packed = files.filter(isClamavDatabase).map((file) => ({ files: [file], release: releaseOf(file) }));
  const loose = files.filter((file) => !isClamavDatabase(file));
  const releases = packed.map(({ release }) => release);
  const sources: Source[] = loose.length > 0 ? [...packed, { files: loose }] : packed;

  const manifests: Manifest[] = [];
  const notes: string[] = [];
  for (const source of sources) {
    const title = source.release ? `${source.files[0]?.name}, version ${source.release.version}` : 'loose files';
    if (isSuperseded(source.release, releases)) {
      notes.push(`${title}: left out for a later version`);
      continue;
    }
    const digest = await digestOf(source);
    const target = join(directory, digest);
    if (existsSync(target)) continue;
    const isUnchanged = replaces !== undefined && existsSync(join(replaces, digest));
    await (isUnchanged ? linkFolder(join(replaces, digest), target) : build(source, target));
    if (packed.length > 0) notes.push(`${title}: ${isUnchanged ? 'unchanged' : 'read'}`);
    manifests.push(readManifest(target));
  }
  const report = reportOf(manifests, options.pua === true);
  return { ...report, notes, problems: [...unappliedUpdates(claimed, releases), ...report.problems] };
}
