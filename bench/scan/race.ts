// Sallyport and a peer on the same files, and the table of how they did.
import { printTable } from '../../eval/payloads/table.js';
import { MB } from '../../src/base/units.js';
import { treeMemoryMb } from '../appliance.js';
import { CLIENTS, type Contender, type Outcome, timePass } from './contenders.js';
import { medianBy, type Sample, THREADS } from './setting.js';

const ROUNDS = 3;

/** Rounds alternate between the two, so that a drift in the machine's speed falls on both. */
export async function race(
  contenders: readonly Contender[],
  samples: readonly Sample[],
  positive: Sample,
): Promise<void> {
  const passes = contenders.map((): Awaited<ReturnType<typeof timePass>>[] => []);
  for (const contender of contenders) {
    if ((await contender.prepare(positive)(0)).outcome !== 'flagged')
      throw new Error(`${contender.name} did not load the signatures.`);
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, contender] of contenders.entries()) passes[index]?.push(await timePass(contender, samples));
  }
  const megabytes = samples.reduce((sum, { bytes }) => sum + bytes.length, 0) / MB;
  const medians = passes.map((own) => medianBy(own, ({ seconds }) => seconds));
  console.log(
    `${samples.length} files, ${megabytes.toFixed(1)} MB; ${THREADS} threads, ${CLIENTS} clients; median of ${ROUNDS} rounds\n`,
  );
  const rows = contenders.map(({ name, pid, helperPid, readySeconds }, index) => {
    const { seconds, answers } = medians[index] as (typeof medians)[number];
    const count = (outcome: Outcome): number => answers.filter((it) => it.outcome === outcome).length;
    const rates = [(samples.length / seconds).toFixed(0), (megabytes / seconds).toFixed(1)];
    return [
      name,
      ...rates,
      count('flagged'),
      count('incomplete'),
      readySeconds.toFixed(1),
      (treeMemoryMb(pid) + (helperPid ? treeMemoryMb(helperPid) : 0)).toFixed(0),
    ];
  });
  printTable(['', 'files/s', 'MB/s', 'flagged', 'incomplete', 'ready, s', 'resident MB'], rows);
  console.log(
    `Sallyport against ${contenders[1]?.name}: ${((medians[1]?.seconds ?? 0) / (medians[0]?.seconds ?? 0)).toFixed(2)} times\n`,
  );
}
