// Commands that write go through the running server when there is one, so that the directory has a single writer.
import { existsSync } from 'node:fs';
import type { ConsoleCommand, InputOf, ResultOf } from '../app/console-commands.js';
import { askServer } from '../app/control.js';
import type { Settings } from '../app/settings.js';

/** The commands that do not go on to write to the directory themselves when no server takes them. */
const NOT_WRITING: readonly string[] = ['reload'];

async function askOrPrepare(dataDir: string, command: string, input: unknown): ReturnType<typeof askServer> {
  const answer = await askServer(dataDir, command, input);
  if (!answer && !NOT_WRITING.includes(command)) (await import('../app/data-directory.js')).prepareForCommand(dataDir);
  return answer;
}

/** Undefined when no server is running. */
export async function onServer<Command extends ConsoleCommand>(
  { dataDir }: Settings,
  command: Command,
  input: InputOf<Command>,
): Promise<ResultOf<Command> | undefined> {
  return (await askOrPrepare(dataDir, command, input))?.result as ResultOf<Command> | undefined;
}

/** With no server running, opens the data directory for the length of the command. */
export async function onAppliance<Command extends ConsoleCommand>(
  settings: Settings,
  command: Command,
  input: InputOf<Command>,
): Promise<ResultOf<Command>> {
  const answer = await askOrPrepare(settings.dataDir, command, input);
  if (answer) return answer.result as ResultOf<Command>;
  const { databasePath } = await import('../store/store.js');
  if (!existsSync(databasePath(settings.dataDir)))
    throw new Error(`${settings.dataDir} holds no database yet. Run \`sallyport serve\` first.`);
  const { openAppliance } = await import('../app/appliance.js');
  const { runConsoleCommand } = await import('../app/console-commands.js');
  const { createLogger } = await import('../base/log.js');
  const appliance = await openAppliance({
    settings,
    reread: () => settings,
    clock: Date.now,
    log: createLogger('error'),
  });
  try {
    return (await runConsoleCommand(appliance, command, input)) as ResultOf<Command>;
  } finally {
    await appliance.close();
  }
}
