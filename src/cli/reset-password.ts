import type { Command } from 'commander';
import { newCommand, printable, settingsOf } from './command.js';
import { onAppliance } from './console.js';

export function resetPasswordCommand(): Command {
  return newCommand('reset-password', 'Give a local user a new password, print it, and turn off their second factor')
    .argument('[email]', "the user's address (default: the operator's)")
    .action(async (email: string | undefined, _flags, command: Command) => {
      const login = await onAppliance(settingsOf(command), 'resetPassword', email ?? null);
      if (login.hadTotp) console.error('Two-factor sign-in is now off for this user, who can enrol again.');
      console.error(`The new password of ${printable(login.email)}:`);
      console.log(login.password);
    });
}
