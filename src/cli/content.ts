import type { Command } from 'commander';
import { newCommand, printable, printTable, settingsOf } from './command.js';
import { onServer } from './console.js';
import { contentFetchCommand } from './content-fetch.js';

async function list(flags: { json?: boolean }, command: Command): Promise<void> {
  const { Catalogue } = await import('../content/catalogue.js');
  const { sets } = new Catalogue(settingsOf(command).dataDir).current();
  if (flags.json) return console.log(JSON.stringify(sets));
  if (sets.length === 0) return console.log('Nothing has been imported. Add content with `sallyport import PATH`.');
  const rows = sets.map(({ name, kind, entries, importedAt }) => [name, kind, String(entries), importedAt]);
  printTable([['NAME', 'KIND', 'ENTRIES', 'IMPORTED'], ...rows]);
}

async function remove(name: string, { kind }: { kind?: string }, command: Command): Promise<void> {
  const { Catalogue } = await import('../content/catalogue.js');
  const settings = settingsOf(command);
  const removed =
    (await onServer(settings, 'remove', { name, kind })) ?? (await new Catalogue(settings.dataDir).remove(name, kind));
  for (const set of removed) console.log(printable(`Removed ${set.name} (${set.kind})`));
}

export function contentCommand(): Command {
  return newCommand('content', 'Manage imported content')
    .addCommand(newCommand('list', 'Show what has been imported').option('--json', 'print JSON').action(list))
    .addCommand(contentFetchCommand())
    .addCommand(
      newCommand('remove', 'Remove what was imported under a name')
        .argument('<name>', 'as `content list` shows it')
        .option('--kind <kind>', 'remove only this kind')
        .action(remove),
    );
}
