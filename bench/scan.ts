// Files a second over HTTP with every default engine, beside clamd: same files, signatures and threads, no caches.
import { printTable } from '../eval/payloads/table.js';
import { MB } from '../src/base/units.js';
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { treeMemoryMb } from './appliance.js';
import { CLIENTS, type Contender, clamdContender, type Outcome, timePass, uploader } from './scan/contenders.js';
import { medianBy, type Sample, secondsSince, THREADS, withSetting } from './scan/setting.js';

const ROUNDS = 3;

/** Rounds alternate between the two, so that a drift in the machine's speed falls on both. */
async function race(contenders: readonly Contender[], samples: readonly Sample[], positive: Sample): Promise<void> {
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
  const rows = contenders.map(({ name, pid, readySeconds }, index) => {
    const { seconds, answers } = medians[index] as (typeof medians)[number];
    const count = (outcome: Outcome): number => answers.filter((it) => it.outcome === outcome).length;
    const rates = [(samples.length / seconds).toFixed(0), (megabytes / seconds).toFixed(1)];
    return [
      name,
      ...rates,
      count('flagged'),
      count('incomplete'),
      readySeconds.toFixed(1),
      treeMemoryMb(pid).toFixed(0),
    ];
  });
  printTable(['', 'files/s', 'MB/s', 'flagged', 'incomplete', 'ready, s', 'resident MB'], rows);
  console.log(
    `Sallyport against clamd: ${((medians[1]?.seconds ?? 0) / (medians[0]?.seconds ?? 0)).toFixed(2)} times\n`,
  );
}

async function printEngineShares(samples: readonly Sample[], imports: readonly string[]): Promise<void> {
  const scanner = await openInProcessScanner({ imports });
  const spent = new Map<string, number>();
  let unpackedBytes = 0;
  for (const { name, bytes } of samples) {
    const { work } = await scanner.file(bytes, name);
    unpackedBytes += work.unpackedBytes;
    for (const [engine, ms] of Object.entries(work.engineMs)) spent.set(engine, (spent.get(engine) ?? 0) + ms);
  }
  await scanner.close();
  const total = [...spent.values()].reduce((sum, ms) => sum + ms, 0);
  console.log(`One further pass on one thread, with no server; ${(unpackedBytes / MB).toFixed(1)} MB unpacked\n`);
  const ranked = [...spent].filter(([, ms]) => ms > 0).sort((a, b) => b[1] - a[1]);
  printTable(
    ['engine', 'ms', 'share'],
    ranked.map(([engine, ms]) => [engine, ms.toFixed(0), `${((100 * ms) / total).toFixed(1)}%`]),
  );
}

export const run = (): Promise<void> =>
  withSetting(async ({ folder, signatures, imports, samples, positive, serve, atEnd }) => {
    const start = performance.now();
    const server = await serve();
    const readySeconds = secondsSince(start);
    const ours = { name: 'Sallyport', pid: server.pid, readySeconds, prepare: uploader(server, atEnd) };
    const peer = await clamdContender(folder, signatures, atEnd);

    await race([ours, peer], samples, positive);
    await printEngineShares(samples, imports);
  });
