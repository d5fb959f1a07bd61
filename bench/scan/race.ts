// Sallyport and a peer on the same files, each newly started and given every file once, and the table of how they did.
import { printTable } from '../../eval/payloads/table.js';
import { MB } from '../../src/base/units.js';
import { cpuMicrosecondsOf, proportionalMb, sumOverTree } from '../appliance.js';
import { type Answer, CLIENTS, type Contender, type Outcome, timePass } from './contenders.js';
import { medianBy, type Sample, type Setting, THREADS, withFolder } from './setting.js';

const ROUNDS = 3;

/** Starts a contender, and resolves once it is ready. */
export type Start = (folder: string, atEnd: Setting['atEnd']) => Promise<Contender>;

interface Pass extends Pick<Contender, 'name' | 'readySeconds'> {
  readonly seconds: number;
  readonly answers: readonly Answer[];
  readonly cpuMicroseconds: number;
  readonly memoryMb: number;
}

const firstPass = (start: Start, samples: readonly Sample[], positive: Sample): Promise<Pass> =>
  withFolder(async (folder, atEnd) => {
    const contender = await start(folder, atEnd);
    const { name, pid, helperPid, readySeconds } = contender;
    const total = (measure: (pid: number) => number): number =>
      sumOverTree(pid, measure) + (helperPid ? sumOverTree(helperPid, measure) : 0);
    const before = total(cpuMicrosecondsOf);
    const pass = await timePass(contender, samples);
    const used = { cpuMicroseconds: total(cpuMicrosecondsOf) - before, memoryMb: total(proportionalMb) };
    if ((await contender.prepare(positive)(0)).outcome !== 'flagged')
      throw new Error(`${name} did not load the signatures.`);
    return { name, readySeconds, ...pass, ...used };
  });

/** Rounds alternate between the two, so that a drift in the machine's speed falls on both. */
export async function race(ours: Start, peer: Start, samples: readonly Sample[], positive: Sample): Promise<void> {
  const rounds: { passes: Pass[]; times: number }[] = [];
  while (rounds.length < ROUNDS) {
    const [own, other] = [await firstPass(ours, samples, positive), await firstPass(peer, samples, positive)];
    rounds.push({ passes: [own, other], times: other.seconds / own.seconds });
  }
  const megabytes = samples.reduce((sum, { bytes }) => sum + bytes.length, 0) / MB;
  console.log(
    `${samples.length} files, ${megabytes.toFixed(1)} MB, each once; ${THREADS} threads, ${CLIENTS} clients; the median of ${ROUNDS} rounds\n`,
  );
  const median = medianBy(rounds, ({ times }) => times);
  printTable(
    ['', 'files/s', 'MB/s', 'CPU ms a file', 'flagged', 'incomplete', 'ready, s', 'PSS MB'],
    median.passes.map(({ name, seconds, answers, cpuMicroseconds, readySeconds, memoryMb }) => {
      const count = (outcome: Outcome): number => answers.filter((it) => it.outcome === outcome).length;
      return [
        name,
        (samples.length / seconds).toFixed(0),
        (megabytes / seconds).toFixed(1),
        (cpuMicroseconds / 1000 / samples.length).toFixed(2),
        count('flagged'),
        count('incomplete'),
        readySeconds.toFixed(1),
        memoryMb.toFixed(0),
      ];
    }),
  );
  const each = rounds.map(({ times }) => times.toFixed(2)).join(', ');
  console.log(`Sallyport against ${median.passes[1]?.name}: ${median.times.toFixed(2)} times (rounds: ${each})\n`);
}
