import { join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { newCommand, placesOf, printable } from './command.js';
import { interruption } from './interruption.js';

async function restore(file: string, flags: { replace?: boolean; check?: boolean }, command: Command): Promise<void> {
  const { checkBackup, restoreBackup } = await import('../app/backup/restore.js');
  const signal = interruption();
  if (flags.check) {
    const { createdAt, release } = await checkBackup(resolve(file), signal);
    return console.log(printable(`The backup of ${createdAt}, by release ${release}, is whole and can be restored.`));
  }
  const { dataDir, configPath } = placesOf(command);
  const { createdAt } = await restoreBackup(resolve(file), dataDir, { replace: flags.replace, signal });
  console.log(printable(`Restored the backup of ${createdAt} into ${dataDir}.`));
  const restoredConfig = join(dataDir, 'config.json');
  if (configPath !== restoredConfig) {
    console.log(printable(`${configPath} was left alone. The backup's settings, if any, are in ${restoredConfig}.`));
  }
}

export function restoreCommand(): Command {
  return newCommand('restore', 'Fill the data directory from a backup, with the server stopped')
    .argument('<file>', 'as `backup` wrote it')
    .option('--replace', 'discard the data that the directory holds')
    .addOption(new Option('--check', 'verify the backup, and restore nothing').conflicts('replace'))
    .action(restore);
}
