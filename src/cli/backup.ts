import type { Command } from 'commander';
import { megabytes, newCommand, placesOf, printable } from './command.js';
import { interruption } from './interruption.js';

async function backup(file: string, { json }: { json?: boolean }, command: Command): Promise<void> {
  const { createBackup } = await import('../app/backup/create.js');
  const output = (await import('../base/output-file.js')).outputPathOf(file);
  const places = placesOf(command);
  const report = await createBackup(places, output, interruption());
  for (const path of report.missing) console.error(printable(`sallyport: ${path} is missing, and was not backed up.`));
  if (json) return console.log(JSON.stringify(report));
  console.log(printable(`Backed up ${places.dataDir} to ${output} (${megabytes(report.bytes)}).`));
  console.log('It holds the encryption key, so guard it as you do the data directory.');
}

export function backupCommand(): Command {
  return newCommand('backup', 'Write the data directory to one file, whether or not a server is running')
    .argument('<file>', 'the backup to write; an earlier one of that name is replaced')
    .option('--json', 'print the report as JSON')
    .action(backup);
}
