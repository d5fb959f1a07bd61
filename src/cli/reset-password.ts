import type { Command } from 'commander';
import { newCommand, printable, settingsOf } from './command.js';
import { onAppliance } from './console.js';

export function resetPasswordCommand(): Command {
  return newCommand('reset-password', 'Give a dashboard user a new password, print it, and end their sessions')
    .argument('[email]', "the user's address (default: the operator's)")
    .action(async (email: string | undefined, _flags, command: Command) => {
      const login = await onAppliance(settingsOf(command), 'resetPassword', email ?? null);
      console.error(`The new password of ${printable(login.email)}:`);
      console.log(login.password);
    });
}
