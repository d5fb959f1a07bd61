import type { Command } from 'commander';
import { SCANNER_SETTINGS } from '../app/settings.js';
import { addSettingFlags, newCommand, settingsOf } from './command.js';

interface ScanFlags {
  readonly json?: boolean;
  readonly payload?: boolean;
  readonly profile?: string;
}

async function scan(paths: string[], flags: ScanFlags, command: Command): Promise<void> {
  const settings = settingsOf(command);
  const { runScan } = await import('./scan-run.js');
  const policy =
    flags.profile === undefined
      ? {}
      : (await import('../scans/stored-policy.js')).readStoredPolicy(settings.dataDir, flags.profile);
  const scanType = flags.payload ? 'payload' : 'file';
  process.exitCode = await runScan(settings, { paths, scanType, policy, asJson: flags.json ?? false });
}

export function scanCommand(): Command {
  const command = newCommand(
    'scan',
    'Scan files and folders with no server. Exits 0 on Allow, 1 on Review or Block, 2 on error',
  )
    .argument('<path...>', 'files or folders; - is standard input')
    .option('--json', 'print one result a line')
    .option('--payload', "scan as an agent's payload, with the engines that read text")
    .option('--profile <name or id>', 'use a scan profile of the data directory');
  return addSettingFlags(command, SCANNER_SETTINGS).action(scan);
}
