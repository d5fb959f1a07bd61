import { join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { collected, newCommand, placesOf, printable } from './command.js';
import { interruption } from './interruption.js';

interface RestoreFlags {
  readonly identity?: string[];
  readonly replace?: boolean;
  readonly check?: boolean;
}

async function restore(file: string, flags: RestoreFlags, command: Command): Promise<void> {
  const { checkBackup, restoreBackup } = await import('../app/backup/restore.js');
  const passphrase = process.env[(await import('../app/backup/encryption.js')).PASSPHRASE_VARIABLE];
  const options = { passphrase, identityFiles: flags.identity, replace: flags.replace, signal: interruption() };
  if (flags.check) {
    const { createdAt, release } = await checkBackup(resolve(file), options);
    return console.log(printable(`The backup of ${createdAt}, by release ${release}, is whole and can be restored.`));
  }
  const { dataDir, configPath } = placesOf(command);
  const { createdAt } = await restoreBackup(resolve(file), dataDir, options);
  console.log(printable(`Restored the backup of ${createdAt} into ${dataDir}.`));
  const restoredConfig = join(dataDir, 'config.json');
  if (configPath !== restoredConfig) {
    console.log(printable(`${configPath} was left alone. The backup's settings, if any, are in ${restoredConfig}.`));
  }
}

export function restoreCommand(): Command {
  return newCommand('restore', 'Fill the data directory from a backup, with the server stopped')
    .argument('<file>', 'as `backup` wrote it')
    .option('--identity <file>', 'the age secret key; for a passphrase, set SALLYPORT_BACKUP_PASSPHRASE', collected)
    .option('--replace', 'discard the data that the directory holds')
    .addOption(new Option('--check', 'verify the backup, and restore nothing').conflicts('replace'))
    .action(restore);
}
