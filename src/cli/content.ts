import type { Command } from 'commander';
import { conflict } from '../base/errors.js';
import type { Rollback } from '../content/rollback.js';
import { newCommand, printable, printTable, settingsOf } from './command.js';
import { onServer } from './console.js';
import { contentBundleCommand } from './content-bundle.js';
import { contentFetchCommand } from './content-fetch.js';
import { contentKeyCommands } from './content-keys.js';

const FINGERPRINT_SHOWN = 16;

async function list(flags: { json?: boolean }, command: Command): Promise<void> {
  const { ContentCatalogue } = await import('../content/content-catalogue.js');
  const { sets } = new ContentCatalogue(settingsOf(command).dataDir).current();
  if (flags.json) return console.log(JSON.stringify(sets));
  if (sets.length === 0) return console.log('Nothing has been imported. Add content with `sallyport import PATH`.');
  const rows = sets.map(({ name, kind, entries, importedAt, signedBy }) => [
    ...[name, kind, String(entries), importedAt],
    signedBy?.slice(0, FINGERPRINT_SHOWN) ?? '-',
  ]);
  printTable([['NAME', 'KIND', 'ENTRIES', 'IMPORTED', 'SIGNED BY'], ...rows]);
  for (const { name, kind, skipped = {} } of sets) {
    const lines = Object.entries(skipped).map(([what, count]) => `  ${count}: ${what}`);
    if (lines.length > 0)
      for (const line of ['', `Skipped in ${name} (${kind})`, ...lines]) console.log(printable(line));
  }
}

async function remove(name: string, { kind }: { kind?: string }, command: Command): Promise<void> {
  const { ContentCatalogue } = await import('../content/content-catalogue.js');
  const settings = settingsOf(command);
  const removed =
    (await onServer(settings, 'remove', { name, kind })) ??
    (await new ContentCatalogue(settings.dataDir).remove(name, kind));
  for (const set of removed) console.log(printable(`Removed ${set.name} (${set.kind})`));
}

function printRollback({ removed, restored }: Rollback, removing: string, restoring: string): void {
  for (const [verb, sets] of Object.entries({ [removing]: removed, [restoring]: restored })) {
    for (const set of sets) console.log(printable(`  ${verb} ${set.name} (${set.kind}, imported ${set.importedAt})`));
  }
}

async function previewRollback(dataDir: string, json: boolean | undefined): Promise<void> {
  const { ContentCatalogue } = await import('../content/content-catalogue.js');
  const { NOTHING_TO_ROLL_BACK, nextRollback } = await import('../content/rollback.js');
  const next = nextRollback(new ContentCatalogue(dataDir));
  if (!next) throw conflict(NOTHING_TO_ROLL_BACK);
  if (json) return console.log(JSON.stringify(next));
  console.log('Nothing was changed. A rollback would:');
  printRollback(next, 'remove', 'restore');
}

async function rollback({ json, dryRun }: { json?: boolean; dryRun?: boolean }, command: Command): Promise<void> {
  const settings = settingsOf(command);
  if (dryRun) return previewRollback(settings.dataDir, json);
  const served = await onServer(settings, 'rollback', null);
  const outcome = served ?? (await (await import('../app/content-jobs.js')).runRollback(settings));
  if (json) return console.log(JSON.stringify(outcome));
  console.log('Rolled back the last change of content.');
  printRollback(outcome, 'removed', 'restored');
  if (served) console.log('The running server is using it.');
}

export function contentCommand(): Command {
  const content = newCommand('content', 'Manage imported content')
    .addCommand(newCommand('list', 'Show what has been imported').option('--json', 'print JSON').action(list))
    .addCommand(contentFetchCommand())
    .addCommand(
      newCommand('remove', 'Remove what was imported under a name')
        .argument('<name>', 'as `content list` shows it')
        .option('--kind <kind>', 'remove only this kind')
        .action(remove),
    )
    .addCommand(
      newCommand('rollback', 'Undo the last import or removal; again to go further back')
        .option('--dry-run', 'only show what it would remove and restore')
        .option('--json', 'print JSON')
        .action(rollback),
    )
    .addCommand(contentBundleCommand());
  for (const command of contentKeyCommands()) content.addCommand(command);
  return content;
}
