import { type Command, Option } from 'commander';
import { collected, megabytes, newCommand, placesOf, printable } from './command.js';
import { interruption } from './interruption.js';

interface BackupFlags {
  readonly recipient?: string[];
  readonly unencrypted?: boolean;
  readonly scratch?: string;
  readonly json?: boolean;
}

async function backup(file: string, flags: BackupFlags, command: Command): Promise<void> {
  const { recipient: recipients = [], unencrypted, scratch, json } = flags;
  const { encryptionTo, PASSPHRASE_VARIABLE, UNENCRYPTED } = await import('../app/backup/encryption.js');
  const passphrase = process.env[PASSPHRASE_VARIABLE];
  const encrypt = unencrypted ? UNENCRYPTED : encryptionTo(recipients, passphrase);
  const { createBackup } = await import('../app/backup/create.js');
  const output = (await import('../base/output-file.js')).outputPathOf(file);
  const places = placesOf(command);
  const report = await createBackup(places, output, { encrypt, passphrase, scratch, signal: interruption() });
  for (const path of report.missing) console.error(printable(`sallyport: ${path} is missing, and was not backed up.`));
  if (json) return console.log(JSON.stringify(report));
  console.log(printable(`Backed up ${places.dataDir} to ${output} (${megabytes(report.bytes)}).`));
  const needed = recipients.length > 0 ? "a recipient's secret key" : 'the passphrase';
  if (unencrypted) console.log('It holds the encryption key in the clear, so guard it as you do the data directory.');
  else console.log(`It is encrypted, and cannot be restored without ${needed}.`);
}

export function backupCommand(): Command {
  return newCommand('backup', 'Write the data directory to one encrypted file, whether or not a server is running')
    .argument('<file>', 'the backup to write; an earlier one of that name is replaced')
    .option('--recipient <key>', 'encrypt to this age public key, in place of SALLYPORT_BACKUP_PASSPHRASE', collected)
    .addOption(new Option('--unencrypted', 'write it in the clear, encryption key and all').conflicts('recipient'))
    .option('--scratch <folder>', 'where to copy the database meanwhile (default: the data directory)')
    .option('--json', 'print the report as JSON')
    .action(backup);
}
