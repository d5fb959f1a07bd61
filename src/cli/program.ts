import { CommanderError } from 'commander';
import { messageOf } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { backupCommand } from './backup.js';
import { EXIT_ERROR, newCommand, printable } from './command.js';
import { contentCommand } from './content.js';
import { doctorCommand } from './doctor.js';
import { guardCommand } from './guard.js';
import { importCommand } from './import.js';
import { pluginCommand } from './plugin.js';
import { resetKeyCommand } from './reset-key.js';
import { resetPasswordCommand } from './reset-password.js';
import { restoreCommand } from './restore.js';
import { scanCommand } from './scan.js';
import { serveCommand } from './serve.js';
import { workerCommand } from './worker.js';

const program = newCommand('sallyport', 'Decides what may come in.').version(VERSION);
program.configureHelp({ showGlobalOptions: true });
program
  .option('--data-dir <folder>', 'where the database, content and plugins are kept')
  .option('--config <file>', 'settings file (default: config.json in the data directory)')
  .addCommand(serveCommand())
  .addCommand(workerCommand())
  .addCommand(scanCommand())
  .addCommand(guardCommand())
  .addCommand(importCommand())
  .addCommand(contentCommand())
  .addCommand(pluginCommand())
  .addCommand(backupCommand())
  .addCommand(restoreCommand())
  .addCommand(doctorCommand())
  .addCommand(resetKeyCommand())
  .addCommand(resetPasswordCommand());

/**
 * These write files for the user to pass on, or start the user's own program. Any other writes only what is private,
 * as do its children and plugins.
 */
const KEEPS_UMASK = ['plugin new', 'content fetch', 'content bundle', 'content keygen', 'guard mcp'];
program.hook('preAction', (_program, command) => {
  if (!KEEPS_UMASK.includes(`${command.parent?.name()} ${command.name()}`)) process.umask(0o077);
});

// A reader that leaves, such as `head`, has not seen every verdict, so that is no success.
process.stdout.on('error', () => process.exit(EXIT_ERROR));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`sallyport: ${printable(messageOf(error), '\n')}`);
  // Commander would exit 1 on a usage error, which here means that something was found.
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_ERROR;
}
