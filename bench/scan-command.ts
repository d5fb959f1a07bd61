// `sallyport scan` beside YARA-X and SHA-256 called directly, and on two threads beside one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printTable } from '../eval/payloads/table.js';
import { builtPath } from '../src/base/package.js';
import { builtInSources } from '../src/engines/sources.js';
import type { ScanResult } from '../src/scans/result-schema.js';
import { startDirect } from './scan/direct.js';
import { medianBy, secondsSince, THREADS, withSetting } from './scan/setting.js';

const ROUNDS = 5;
/** The list is scanned this many times over in a run, which then lasts some seconds. */
const REPEATS = 3;
const BARE_ENGINES = ['signatures', 'clamav'];

interface Pass {
  readonly rate: number;
  readonly flagged: number;
  readonly incomplete: number;
}

/** The command says nothing when it is ready, so the clock starts at its first output, which is not counted. */
async function timeCommand(args: readonly string[]): Promise<Pass> {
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
async function compare(contenders: Readonly<Record<string, () => Promise<Pass>>>): Promise<void> {
  const entries = Object.entries(contenders).map(([name, time]) => ({ name, time, passes: [] as Pass[] }));
  for (let round = 0; round < ROUNDS; round++) for (const { time, passes } of entries) passes.push(await time());
  const medians = entries.map(({ name, passes }) => ({ name, ...medianBy(passes, ({ rate }) => rate) }));
  const base = medians[0]?.rate ?? 0;
  printTable(
    ['', 'files/s', 'times', 'flagged', 'incomplete'],
    medians.map((it) => [it.name, it.rate.toFixed(0), (it.rate / base).toFixed(2), it.flagged, it.incomplete]),
  );
}

export const run = (): Promise<void> =>
  withSetting(async ({ folder, dataDir, signatures, samples, positive, atEnd }) => {
    const files = join(folder, 'files');
    mkdirSync(files);
    const written = [...samples, positive].map(({ name, bytes }, number) => {
      const path = join(files, `${String(number).padStart(4, '0')}-${name}`);
      writeFileSync(path, bytes);
      return path;
    });
    const paths: string[] = Array(REPEATS).fill(written).flat();
    const command = (threads: number, ...flags: string[]): Promise<Pass> =>
      timeCommand(['--data-dir', dataDir, '--threads', String(threads), ...flags, ...Array(REPEATS).fill(files)]);
    const others = builtInSources().flatMap(({ label }) => (BARE_ENGINES.includes(label) ? [] : [label]));
    const direct = async (threads: number, list: readonly string[]): Promise<() => Promise<Pass>> => {
      const scanner = await startDirect(signatures, list, threads);
      atEnd(scanner.close);
      return async () => {
        const start = performance.now();
        const flagged = await scanner.scan();
        return { rate: list.length / secondsSince(start), flagged, incomplete: 0 };
      };
    };

    console.log(`${samples.length} files and one that matches, ${REPEATS} times over; median of ${ROUNDS} rounds\n`);
    await compare({
      [`YARA-X and SHA-256, ${THREADS} threads`]: await direct(THREADS, paths),
      [`signatures and hashes, ${THREADS} threads`]: () => command(THREADS, '--disabled-engines', others.join()),
    });
    await compare({ 'every engine, 1 thread': () => command(1), 'every engine, 2 threads': () => command(2) });
    console.log('What a second core gives on this machine when threads share nothing; the list once over\n');
    await compare({
      'YARA-X and SHA-256, 1 thread': await direct(1, written),
      'YARA-X and SHA-256, 2 threads': await direct(2, written),
    });
  });
