import type { Command } from 'commander';
import { SCANNER_SETTINGS, SERVER_SETTINGS } from '../app/settings.js';
import type { Outcome } from '../doctor/doctor.js';
import { addSettingFlags, EXIT_FOUND, newCommand, printable, settingsOf } from './command.js';

const MARKS = { ok: 'ok', skipped: '-', warning: 'WARN', failed: 'FAIL' };
const MARK_WIDTH = 6;
const NAME_WIDTH = 13;

interface DoctorFlags {
  readonly json?: boolean;
  readonly strict?: boolean;
  readonly skip?: string;
}

function print(outcome: Outcome): void {
  console.log(MARKS[outcome.status].padEnd(MARK_WIDTH) + outcome.check.padEnd(NAME_WIDTH) + printable(outcome.message));
  if ('fix' in outcome) console.log(`${' '.repeat(MARK_WIDTH + NAME_WIDTH)}Fix: ${printable(outcome.fix)}`);
}

async function doctor({ json, strict, skip = '' }: DoctorFlags, command: Command): Promise<void> {
  const { examine, SKIPPABLE_CHECKS } = await import('../doctor/doctor.js');
  const unwanted = skip.split(/[\s,]+/).filter(Boolean);
  const unknown = unwanted.find((name) => !SKIPPABLE_CHECKS.includes(name));
  if (unknown) throw new Error(`--skip takes ${SKIPPABLE_CHECKS.join(', ')}; not "${unknown}".`);
  const checks: Outcome[] = [];
  for await (const outcome of examine(() => settingsOf(command), unwanted)) {
    checks.push(outcome);
    if (!json) print(outcome);
  }
  const [failures = 0, warnings = 0] = ['failed', 'warning'].map(
    (wanted) => checks.filter(({ status }) => status === wanted).length,
  );
  const status = (failures > 0 && 'failed') || (warnings > 0 && 'warning') || 'ok';
  console.log(json ? JSON.stringify({ status, checks }) : `\nFailures: ${failures}. Warnings: ${warnings}.`);
  if (failures > 0 || (strict && warnings > 0)) process.exitCode = EXIT_FOUND;
}

export function doctorCommand(): Command {
  const command = newCommand('doctor', 'Check the install, the settings and the data directory, and change nothing')
    .option('--json', 'print the report as JSON')
    .option('--strict', 'exit 1 on a warning too')
    .option('--skip <checks>', 'leave out these, such as the slow ones: database,engines');
  return addSettingFlags(command, { ...SERVER_SETTINGS, ...SCANNER_SETTINGS }).action(doctor);
}
