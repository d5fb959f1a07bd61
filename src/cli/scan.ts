import { type Command, Option } from 'commander';
import { SCANNER_SETTINGS } from '../app/settings.js';
import { PAYLOAD_KINDS, type PayloadKind } from '../plugin/request.js';
import { addSettingFlags, newCommand, settingsOf } from './command.js';

const AS_PAYLOAD = { payload: true };

interface ScanFlags {
  readonly json?: boolean;
  readonly payload?: boolean;
  readonly kind?: PayloadKind;
  readonly context?: string;
  readonly redact?: boolean;
  readonly profile?: string;
  readonly report?: string;
}

async function scan(paths: string[], flags: ScanFlags, command: Command): Promise<void> {
  const settings = settingsOf(command);
  const { readContextFile, runScan } = await import('./scan-run.js');
  const policy =
    flags.profile === undefined
      ? {}
      : await (await import('../scans/stored-policy.js')).readStoredPolicy(settings.dataDir, flags.profile);
  const scanType = flags.payload ? 'payload' : 'file';
  const context = flags.context === undefined ? undefined : await readContextFile(flags.context);
  const report =
    flags.report === undefined ? undefined : await (await import('./scan-report.js')).reportPathsOf(flags.report);
  process.exitCode = await runScan(settings, {
    paths,
    scanType,
    kind: flags.kind,
    context,
    redact: flags.redact,
    policy,
    report,
    asJson: flags.json ?? false,
  });
}

export function scanCommand(): Command {
  const command = newCommand(
    'scan',
    'Scan files and folders with no server. Exits 0 on Allow, 1 on Review or Block, 2 on error',
  )
    .argument('<path...>', 'files or folders; - is standard input')
    .option('--json', 'print one result a line')
    .option('--payload', "scan as an agent's payload, with the engines that read text")
    .addOption(
      new Option('--kind <kind>', 'what the payload is to an agent').choices(PAYLOAD_KINDS).implies(AS_PAYLOAD),
    )
    .addOption(
      new Option('--context <file>', 'the turns before the payload, as JSON or a transcript').implies(AS_PAYLOAD),
    )
    .addOption(
      new Option(
        '--redact',
        'print the payload with its sensitive values replaced, and the verdict on standard error',
      ).implies(AS_PAYLOAD),
    )
    .option('--report <file>', 'write a report, as JSON and as a page to print: FILE.json and FILE.html')
    .option('--profile <name or id>', 'use a scan profile of the data directory');
  return addSettingFlags(command, SCANNER_SETTINGS).action(scan);
}
