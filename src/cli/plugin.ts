import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { GRANT_SETTINGS } from '../app/settings.js';
import { shellWord } from '../base/shell-word.js';
import { sourceAt } from '../engines/sources.js';
import { addSettingFlags, EXIT_ERROR, EXIT_FOUND, newCommand, printable, printTable, settingsOf } from './command.js';
import { onServer } from './console.js';
import { scaffold } from './plugin-scaffold.js';

function create(folder: string, _flags: object, command: Command): void {
  const name = scaffold(folder);
  console.log(`Created the engine ${name} in ${folder}.

Edit index.js, then:
  sallyport plugin test ${shellWord(folder)}
  cp -r ${shellWord(resolve(folder))} ${shellWord(join(settingsOf(command).dataDir, 'plugins/'))}
  sallyport plugin reload`);
}

async function test(folder: string, flags: { cases?: string }, command: Command): Promise<void> {
  const { runCasesConfined } = await import('./plugin-test.js');
  const outcomes = await runCasesConfined(settingsOf(command), sourceAt(folder), flags.cases ?? join(folder, 'cases'));
  for (const { name, problems } of outcomes) {
    console.log(`${problems.length === 0 ? 'ok  ' : 'FAIL'} ${name}`);
    for (const problem of problems) console.log(`       ${printable(problem, '\n')}`);
  }
  const failed = outcomes.filter(({ problems }) => problems.length > 0).length;
  // A case's build-input.js may have left a timer or a socket open.
  process.stdout.write(`${outcomes.length - failed} passed, ${failed} failed\n`, () =>
    process.exit(failed > 0 ? EXIT_FOUND : 0),
  );
}

async function reload(_flags: object, command: Command): Promise<void> {
  const settings = settingsOf(command);
  const engines = await onServer(settings, 'reload', null);
  if (!engines) throw new Error(`No server is running on ${settings.dataDir}. Engines load when it starts.`);
  printTable(engines.map(({ name, version = '', state, error = '' }) => [name, version, state, error]));
  if (engines.some(({ state }) => state === 'failed')) process.exitCode = EXIT_ERROR;
}

export function pluginCommand(): Command {
  return newCommand('plugin', 'Write, test and load engines')
    .addCommand(newCommand('new', 'Create an engine, named after its folder').argument('<folder>').action(create))
    .addCommand(
      addSettingFlags(newCommand('test', "Run an engine's cases, confined as in a server"), GRANT_SETTINGS)
        .argument('<folder>')
        .option('--cases <folder>', 'where the cases are (default: cases, in the folder)')
        .action(test),
    )
    .addCommand(newCommand('reload', 'Have the running server load its engines anew').action(reload));
}
