// `npm run soak`. Exits 0 when every promise held, 1 when one was broken, and 2 when it could not run.
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../src/base/errors.js';
import { FAULTS, type Fault } from './faults.js';
import { runProgram } from './program.js';
import { reportOf } from './report.js';
import { hasOwnMounts, rerunWithOwnMounts } from './small-disk.js';
import { fillsDisk, type SoakOptions, soak } from './soak.js';

const ALL_FAULTS = Object.keys(FAULTS) as Fault[];

function numberBetween(least: number, most: number): (text: string) => number {
  return (text) => {
    if (Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a number from ${least} to ${most}.`);
  };
}

function faultsOf(text: string): Fault[] {
  const faults = (text === 'none' ? [] : text.split(',')) as Fault[];
  if (faults.every((fault) => ALL_FAULTS.includes(fault))) return faults;
  throw new InvalidArgumentError(`Give "none", or some of ${ALL_FAULTS.join(',')}.`);
}

function readOptions(): SoakOptions {
  return new Command('npm run soak --')
    .description('Loads a server of its own, injects faults, and checks that nothing acknowledged was lost.')
    .addOption(new Option('--seed <text>', 'decides the load and the faults').default(String(randomInt(1e6)), 'random'))
    .option('--seconds <number>', 'the least time under load', numberBetween(1, 14_400), 120)
    .option('--faults <list>', 'separated by commas; "none" watches memory instead', faultsOf, ALL_FAULTS)
    .option('--pace <number>', "divides the clients' pauses", numberBetween(0.5, 20), 1)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .parse()
    .opts();
}

async function main(): Promise<number> {
  const options = readOptions();
  if (fillsDisk(options) && !hasOwnMounts()) return rerunWithOwnMounts(process.argv.slice(1));
  if ((await runProgram('clamdscan', ['--help'])).code === null)
    throw new Error('The soak needs clamdscan. Install it.');
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(2));
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-soak-'));
  console.log(`Seed ${options.seed}, ${options.seconds} s, in ${folder}`);
  const findings = await soak(options, folder);
  console.log([...reportOf(options, findings)].join('\n'));
  if (findings.violations.length > 0) {
    console.log(`\nFAILED with seed ${options.seed}. The ledger, the log and the data are in ${folder}.`);
    return 1;
  }
  rmSync(folder, { recursive: true });
  console.log('\nEvery promise held.');
  return 0;
}

process.exitCode = await main().catch((error: unknown) => {
  console.error(messageOf(error));
  return 2;
});
