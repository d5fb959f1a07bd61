import { resolve } from 'node:path';
import type { Command } from 'commander';
import { type Conversion, describeProblem } from '../content/convert.js';
import type { ImportOutcome } from '../content/import.js';
import { newCommand, printable, settingsOf } from './command.js';
import { onServer } from './console.js';
import { explainUnseen } from './unseen-paths.js';

const MAX_IGNORED_NAMED = 5;

interface ImportFlags {
  readonly name?: string;
  readonly as?: string;
  readonly allowOlder?: boolean;
  readonly json?: boolean;
}

export function describeConversion({ sets, ignored, ignoredCount }: Conversion): string[] {
  const lines: string[] = [];
  for (const { name, signedBy, kind, entries, skipped, notes, problems } of sets) {
    lines.push(`  ${signedBy ? `${name}, ` : ''}${kind}: ${entries} ${entries === 1 ? 'entry' : 'entries'}`);
    lines.push(...notes.map((note) => `    ${note}`));
    lines.push(...Object.entries(skipped).map(([what, count]) => `    skipped ${count}: ${what}`));
    lines.push(...problems.map((problem) => `    ${describeProblem(problem)}`));
  }
  if (ignoredCount > 0) {
    const more = ignoredCount > MAX_IGNORED_NAMED ? `, and ${ignoredCount - MAX_IGNORED_NAMED} more` : '';
    lines.push(`  of no known kind, and ignored: ${ignored.slice(0, MAX_IGNORED_NAMED).join(', ')}${more}`);
  }
  return lines;
}

function describe(outcome: ImportOutcome): string[] {
  const { name, replaced, bundle } = outcome;
  if (!bundle) return [`${replaced ? 'Replaced' : 'Imported'} ${name}`, ...describeConversion(outcome)];
  return [
    `Applied ${name}, signed by ${bundle.key.name} at ${bundle.createdAt}`,
    ...describeConversion(outcome),
    ...bundle.removed.map((removed) => `  removed ${removed}`),
  ];
}

async function runImportCommand(paths: string[], flags: ImportFlags, command: Command): Promise<void> {
  const settings = settingsOf(command);
  const { name, as: kind, allowOlder } = flags;
  const request = { paths: paths.map((path) => resolve(path)), name, kind, allowOlder };
  const served = await onServer(settings, 'import', request).catch(explainUnseen(request.paths));
  const outcomes = served ?? (await (await import('../app/content-jobs.js')).runImport(settings, request));
  if (flags.json) return console.log(JSON.stringify(outcomes));
  for (const line of outcomes.flatMap(describe)) console.log(printable(line));
  if (served) console.log('The running server is using it.');
}

export function importCommand(): Command {
  return newCommand('import', 'Import rules, feeds, advisories and models: all of the paths, or none')
    .argument('<path...>', 'files, folders, archives or signed bundles')
    .option('--name <name>', 'store it under this name, in place of whatever has it now')
    .option('--as <kind>', 'take it as this kind, such as allow-list, where the content cannot tell')
    .option('--allow-older', 'apply a bundle although a later one has been applied')
    .option('--json', 'print the report as JSON')
    .action(runImportCommand);
}
