// A database of the official one's size, beside clamd: rate, memory, time until ready, and the same samples found.
// `--scale=0.05` makes the database smaller.
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { printTable } from '../eval/payloads/table.js';
import { MB } from '../src/base/units.js';
import { builtInSources } from '../src/engines/sources.js';
import {
  cpuMicrosecondsOf,
  proportionalMb,
  runCommand,
  startAppliance,
  sumOverTree,
  treeMemoryMb,
} from './appliance.js';
import { generatedDatabase } from './clamav/database.js';
import { type Answer, CLIENTS, type Contender, clamdContender, timePass, uploader } from './scan/contenders.js';
import { ordinaryFiles, windowsPrograms } from './scan/corpus.js';
import { readSample, type Sample, secondsSince, THREADS, withFolder } from './scan/setting.js';

const FILES = 1000;
/** The contenders take turns at slices of the files, so that a drift in the machine's speed falls on all. */
const SLICES = 5;
/** The engines that do what clamd does: match its signatures, and open what it opens. */
const LIKE_CLAMD = ['clamav', 'archives', 'embedded-files', 'mail', 'markup', 'office', 'pdf'];

interface Result {
  readonly contender: Contender;
  readonly answers: Answer[];
  seconds: number;
  cpuMicroseconds: number;
  found: number;
}

async function race(contenders: readonly Contender[], samples: Sample[], planted: Sample[]): Promise<Result[]> {
  const results = contenders.map(
    (contender): Result => ({ contender, answers: [], seconds: 0, cpuMicroseconds: 0, found: 0 }),
  );
  for (const result of results) {
    const named = (await timePass(result.contender, planted)).answers.flatMap(({ rules }) => rules);
    for (const { name } of planted) {
      if (named.includes(name)) result.found++;
      else console.log(`${result.contender.name} missed ${name}`);
    }
  }
  for (let slice = 0; slice < SLICES; slice++) {
    const files = samples.filter((_, at) => at % SLICES === slice);
    for (const result of results) {
      const spent = (): number => sumOverTree(result.contender.pid, cpuMicrosecondsOf);
      const before = spent();
      const { seconds, answers } = await timePass(result.contender, files);
      result.cpuMicroseconds += spent() - before;
      result.seconds += seconds;
      result.answers.push(...answers);
    }
  }
  return results;
}

function print(results: readonly Result[], planted: number): void {
  const figures = results.map(({ contender, seconds, cpuMicroseconds, answers, found }) => ({
    ...contender,
    rate: answers.length / seconds,
    cpuMs: cpuMicroseconds / 1000 / answers.length,
    memory: sumOverTree(contender.pid, proportionalMb),
    resident: treeMemoryMb(contender.pid),
    counts: [
      `${found} of ${planted}`,
      ...['flagged', 'incomplete'].map((outcome) => answers.filter((it) => it.outcome === outcome).length),
    ],
  }));
  printTable(
    ['', 'files/s', 'CPU ms a file', 'ready, s', 'PSS MB', 'RSS MB', 'planted found', 'flagged', 'incomplete'],
    figures.map((it) => [
      it.name,
      ...[it.rate, it.cpuMs, it.readySeconds].map((figure) => figure.toFixed(1)),
      ...[it.memory, it.resident].map(Math.round),
      ...it.counts,
    ]),
  );
  const peer = figures.pop() as (typeof figures)[number];
  for (const ours of figures) {
    const ratio = (figure: 'rate' | 'memory' | 'readySeconds'): string => (ours[figure] / peer[figure]).toFixed(2);
    console.log(
      `${ours.name}: ${ratio('rate')} times clamd's rate, in ${ratio('memory')} of its memory, ready in ${ratio('readySeconds')} of its time`,
    );
  }
}

export const run = (): Promise<void> =>
  withFolder(async (folder, atEnd) => {
    const scale = Number(process.argv.find((flag) => flag.startsWith('--scale='))?.split('=')[1] ?? 1);
    const database = generatedDatabase(scale);
    const signatures = join(database, 'signatures');
    const imported = join(folder, 'imported');
    const importStart = performance.now();
    const summary = runCommand('import', '--data-dir', imported, signatures);
    console.log(summary);
    console.log(`Scale ${scale}. The import took ${secondsSince(importStart).toFixed(0)} s.`);

    const serve = async (name: string, ...flags: string[]): Promise<Contender> => {
      const dataDir = join(folder, name.replace(/\W/g, ''));
      mkdirSync(dataDir);
      symlinkSync(join(imported, 'content'), join(dataDir, 'content'));
      const start = performance.now();
      const server = await startAppliance(dataDir, '--threads', String(THREADS), '--cache-mb', '0', ...flags);
      atEnd(server.stop);
      return { name, pid: server.pid, readySeconds: secondsSince(start), prepare: uploader(server, atEnd) };
    };
    const others = builtInSources().flatMap(({ label }) => (LIKE_CLAMD.includes(label) ? [] : label));
    const log = join(folder, 'clamd.log');
    const contenders = [
      await serve('Every engine'),
      await serve('ClamAV signatures and unpacking', '--disabled-engines', others.join()),
      await clamdContender(folder, signatures, atEnd, { LogFile: log }),
    ];
    // It passes over a signature that it does not support.
    const loaded = /Loaded (\d+) signatures/.exec(readFileSync(log, 'utf8'))?.[1];
    console.log(`clamd loaded ${loaded} signatures.`);
    if (!summary.includes(` ${loaded} entries`)) throw new Error('The two sides did not load the same signatures.');

    const samples = [...ordinaryFiles(FILES), ...windowsPrograms()].map(readSample);
    const planted = readdirSync(join(database, 'planted')).map((name) => readSample(join(database, 'planted', name)));
    const results = await race(contenders, samples, planted);
    const megabytes = samples.reduce((sum, { bytes }) => sum + bytes.length, 0) / MB;
    console.log(
      `${samples.length} files, ${megabytes.toFixed(1)} MB, each sent once; ${THREADS} threads, ${CLIENTS} clients\n`,
    );
    print(results, planted.length);
    if (results.some(({ found }) => found < planted.length)) throw new Error('A planted sample was missed.');
  });
