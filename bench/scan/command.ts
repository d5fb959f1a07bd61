// Times `sallyport scan`, and sets contenders side by side.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printTable } from '../../eval/payloads/table.js';
import { builtPath } from '../../src/base/package.js';
import { builtInSources } from '../../src/engines/sources.js';
import type { ScanResult } from '../../src/scans/result-schema.js';
import { medianBy, type Sample } from './setting.js';

const ROUNDS = 3;
/** Hash lists in ClamAV's format go to its engine. */
const BARE_ENGINES = ['signatures', 'threat-feeds', 'clamav'];

/** These leave only the signatures and the feeds on. */
export const BARE_FLAGS = [
  '--disabled-engines',
  builtInSources()
    .flatMap(({ label }) => (BARE_ENGINES.includes(label) ? [] : [label]))
    .join(),
];

export interface Pass {
  readonly rate: number;
  readonly flagged: number;
  readonly incomplete: number;
}

/** The command says nothing when it is ready, so the clock starts at its first output, which is not counted. */
export async function timeCommand(args: readonly string[]): Promise<Pass> {
  const child = spawn(process.execPath, [builtPath('cli/main.js'), 'scan', '--json', ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const chunks: { at: number; bytes: Buffer }[] = [];
  child.stdout.on('data', (bytes: Buffer) => chunks.push({ at: performance.now(), bytes }));
  const [code] = await once(child, 'close');
  const [first, last] = [chunks[0], chunks.at(-1)];
  if (code > 1 || !first || !last) throw new Error(`sallyport scan ended with code ${code}.`);
  const lines = String(Buffer.concat(chunks.map(({ bytes }) => bytes)))
    .trimEnd()
    .split('\n');
  const results = lines.map((line) => JSON.parse(line) as ScanResult);
  return {
    rate: (1000 * (results.length - String(first.bytes).split('\n').length)) / (last.at - first.at),
    flagged: results.filter(({ safetyScore }) => safetyScore.recommendedAction !== 'Allow').length,
    incomplete: results.filter(({ incomplete }) => incomplete).length,
  };
}

/** Rounds alternate, so that a drift in the machine's speed falls on both. */
export async function compare(contenders: Readonly<Record<string, () => Promise<Pass>>>): Promise<void> {
  const entries = Object.entries(contenders).map(([name, time]) => ({ name, time, passes: [] as Pass[] }));
  for (let round = 0; round < ROUNDS; round++) for (const { time, passes } of entries) passes.push(await time());
  const medians = entries.map(({ name, passes }) => ({ name, ...medianBy(passes, ({ rate }) => rate) }));
  const base = medians[0]?.rate ?? 0;
  console.log(`Each file once, newly started; the median of ${ROUNDS} rounds\n`);
  printTable(
    ['', 'files/s', 'times', 'flagged', 'incomplete'],
    medians.map((it) => [it.name, it.rate.toFixed(0), (it.rate / base).toFixed(2), it.flagged, it.incomplete]),
  );
}

/** Returns the paths. */
export function writeSamples(folder: string, samples: readonly Sample[]): string[] {
  mkdirSync(folder);
  return samples.map(({ name, bytes }, number) => {
    const path = join(folder, `${String(number).padStart(4, '0')}-${name}`);
    writeFileSync(path, bytes);
    return path;
  });
}
