import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { Command } from 'commander';
import type { Settings } from '../app/settings.js';
import { invalid } from '../base/errors.js';
import type { BundleRecipe } from '../content/bundle/write.js';
import { megabytes, newCommand, printable, settingsOf } from './command.js';
import { signingPassphrase } from './content-keys.js';
import { describeConversion } from './import.js';
import { interruption } from './interruption.js';

type Parts = BundleRecipe['parts'];

interface BundleFlags {
  readonly key: string;
  readonly output: string;
  readonly name?: string;
  readonly as?: string;
  readonly allowList?: readonly string[];
  readonly remove?: readonly string[];
  readonly check: boolean;
}

const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

function partsOf(paths: readonly string[], { name, as, allowList = [] }: BundleFlags): Parts {
  const given = [
    ...paths.map((path) => [path, as] as const),
    ...allowList.map((path) => [path, 'allow-list'] as const),
  ];
  if (name !== undefined && given.length !== 1) throw invalid('A name can be given to one path only.');
  return given.map(([relative, kind]) => {
    const path = resolve(relative);
    if (!existsSync(path)) throw invalid(`${path} does not exist.`);
    return { path, name: name ?? basename(path), fileName: basename(path), kind };
  });
}

/** Imports the parts into a scratch folder, since a fault is far cheaper to find on this side of the gap. */
async function tried(parts: Parts, settings: Settings, signal: AbortSignal): Promise<Parts> {
  const { tryImport } = await import('../app/content-jobs.js');
  const { assertWhole } = await import('../content/convert.js');
  const folder = await mkdtemp(join(tmpdir(), 'sallyport-bundle-'));
  const checked: Parts[number][] = [];
  try {
    for (const part of parts) {
      const { path, name, kind } = part;
      for (const outcome of await tryImport(settings, { paths: [path], name, kind }, folder, signal)) {
        assertWhole(name, outcome);
        for (const line of [name, ...describeConversion(outcome)]) console.log(printable(line));
        checked.push({ ...part, kinds: outcome.sets.filter((set) => set.entries > 0).map((set) => set.kind) });
      }
    }
    return checked;
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function bundle(paths: string[], flags: BundleFlags, command: Command): Promise<void> {
  const { assertReplaceable, isDiskFull, isInside, outputPathOf } = await import('../base/output-file.js');
  const { readPrivateKey } = await import('../content/bundle/keys.js');
  const { isBundleFile } = await import('../content/bundle/open.js');
  const { checkRecipe, writeBundle } = await import('../content/bundle/write.js');
  const key = readPrivateKey(flags.key, signingPassphrase());
  const output = outputPathOf(flags.output);
  const recipe = { parts: partsOf(paths, flags), remove: flags.remove ?? [], createdAt: new Date().toISOString() };
  checkRecipe(recipe);
  await assertReplaceable(output, 'bundle', isBundleFile);
  const inner = recipe.parts.find(({ path }) => isBundleFile(path));
  if (inner) throw invalid(`${inner.path} is a bundle already.`);
  const around = recipe.parts.find(({ path }) => isInside(output, path));
  if (around) throw invalid(`The bundle cannot be written into ${around.path}, which it carries.`);

  const signal = interruption();
  try {
    const parts = flags.check ? await tried(recipe.parts, settingsOf(command), signal) : recipe.parts;
    const bytes = await writeBundle(output, { ...recipe, parts }, key, signal);
    for (const name of recipe.remove) console.log(printable(`${name}\n  to be removed`, '\n'));
    console.log(
      printable(`Signed ${output} (${megabytes(bytes)}). Apply it with: sallyport import ${basename(output)}`),
    );
  } catch (error) {
    if (signal.aborted) throw new Error('Interrupted. No bundle was written.');
    throw isDiskFull(error) ? new Error(`The disk has no room for ${output}. No bundle was written.`) : error;
  }
}

export function contentBundleCommand(): Command {
  return newCommand('bundle', 'Pack content into one signed file, which `import` applies whole or not at all')
    .argument('[path...]', 'files, folders or archives, as `import` takes them')
    .requiredOption('--key <file>', 'the private key, from `content keygen` or openssl')
    .requiredOption('-o, --output <file>', 'the bundle to write')
    .option('--name <name>', 'the name of its one path at the site')
    .option('--as <kind>', 'take the paths as this kind, where their content cannot tell')
    .option('--allow-list <path>', 'also carry these hashes of trusted files; may be repeated', collect)
    .option('--remove <name>', 'remove the content of this name at the site; may be repeated', collect)
    .option('--no-check', 'do not try the content on the engines here first')
    .action(bundle);
}
