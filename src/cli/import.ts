import { resolve } from 'node:path';
import type { Command } from 'commander';
import { describeProblem, type ImportOutcome } from '../content/import.js';
import { newCommand, printable, settingsOf } from './command.js';
import { onServer } from './console.js';

const MAX_IGNORED_NAMED = 5;

interface ImportFlags {
  readonly name?: string;
  readonly as?: string;
  readonly json?: boolean;
}

function describe({ name, replaced, sets, ignored, ignoredCount }: ImportOutcome): string[] {
  const lines = [`${replaced ? 'Replaced' : 'Imported'} ${name}`];
  for (const { kind, entries, skipped, problems } of sets) {
    lines.push(`  ${kind}: ${entries} ${entries === 1 ? 'entry' : 'entries'}`);
    lines.push(...Object.entries(skipped).map(([what, count]) => `    skipped ${count}: ${what}`));
    lines.push(...problems.map((problem) => `    ${describeProblem(problem)}`));
  }
  if (ignoredCount > 0) {
    const more = ignoredCount > MAX_IGNORED_NAMED ? `, and ${ignoredCount - MAX_IGNORED_NAMED} more` : '';
    lines.push(`  of no known kind, and ignored: ${ignored.slice(0, MAX_IGNORED_NAMED).join(', ')}${more}`);
  }
  return lines;
}

async function runImportCommand(paths: string[], flags: ImportFlags, command: Command): Promise<void> {
  const settings = settingsOf(command);
  const request = { paths: paths.map((path) => resolve(path)), name: flags.name, kind: flags.as };
  const served = await onServer(settings, 'import', request);
  const outcomes = served ?? (await (await import('../app/engine-admin.js')).runImport(settings, request));
  if (flags.json) return console.log(JSON.stringify(outcomes));
  for (const line of outcomes.flatMap(describe)) console.log(printable(line));
  if (served) console.log('The running server is using it.');
}

export function importCommand(): Command {
  return newCommand('import', 'Import rules, feeds, advisories and models: all of the paths, or none')
    .argument('<path...>', 'files, folders or archives')
    .option('--name <name>', 'store it under this name, in place of whatever has it now')
    .option('--as <kind>', 'take it as this kind, such as allow-list, where the content cannot tell')
    .option('--json', 'print the report as JSON')
    .action(runImportCommand);
}
