import type { Command } from 'commander';
import { newCommand, settingsOf } from './command.js';
import { onAppliance } from './console.js';

export function resetKeyCommand(): Command {
  return newCommand('reset-key', "Replace the operator's key, and print the new one").action(
    async (_flags, command: Command) => {
      console.log((await onAppliance(settingsOf(command), 'resetKey', null)).apiKey);
    },
  );
}
