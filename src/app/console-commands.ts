// What the operator's console can ask of an open appliance. Access to the data directory is the only credential.
import type { Actor } from '../accounts/principal.js';
import type { ImportRequest } from '../content/import.js';
import type { Appliance } from './appliance.js';

const consoleOf = ({ accounts }: Appliance): Actor => ({ account: { id: accounts.operatorAccountId() as string } });

export const CONSOLE_COMMANDS = {
  reload: (appliance: Appliance, _input: null) => appliance.engineAdmin.reload(consoleOf(appliance)),
  import: (appliance: Appliance, request: ImportRequest) => appliance.engineAdmin.import(consoleOf(appliance), request),
  remove: (appliance: Appliance, { name, kind }: { name: string; kind?: string }) =>
    appliance.engineAdmin.remove(consoleOf(appliance), name, kind),
  rollback: (appliance: Appliance, _input: null) => appliance.engineAdmin.rollBack(consoleOf(appliance)),
  trust: (appliance: Appliance, { path, name }: { path: string; name?: string }) =>
    appliance.engineAdmin.trust(consoleOf(appliance), path, name),
  distrust: (appliance: Appliance, key: string) => appliance.engineAdmin.distrust(consoleOf(appliance), key),
  resetKey: (appliance: Appliance, _input: null) => appliance.keys.resetOperatorKey(),
  resetPassword: (appliance: Appliance, email: string | null) => appliance.signIn.local.resetPassword(email),
  checkProviders: (appliance: Appliance, _input: null) => appliance.signIn.health.check(),
};

export type ConsoleCommand = keyof typeof CONSOLE_COMMANDS;
export type InputOf<Command extends ConsoleCommand> = Parameters<(typeof CONSOLE_COMMANDS)[Command]>[1];
export type ResultOf<Command extends ConsoleCommand> = Awaited<ReturnType<(typeof CONSOLE_COMMANDS)[Command]>>;

export async function runConsoleCommand(appliance: Appliance, command: string, input: unknown): Promise<unknown> {
  if (!Object.hasOwn(CONSOLE_COMMANDS, command))
    throw new Error(`The running server does not know "${command}". Restart it.`);
  return CONSOLE_COMMANDS[command as ConsoleCommand](appliance, input as never);
}
