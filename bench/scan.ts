// Files a second over HTTP with every default engine, beside clamd: same files, signatures and threads, no caches.
import { printTable } from '../eval/payloads/table.js';
import { MB } from '../src/base/units.js';
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { clamdContender, uploader } from './scan/contenders.js';
import { race, type Start } from './scan/race.js';
import { type Sample, secondsSince, withSetting } from './scan/setting.js';

async function printEngineShares(samples: readonly Sample[], imports: readonly string[]): Promise<void> {
  const scanner = await openInProcessScanner({ imports });
  const spent = new Map<string, number>();
  let unpackedBytes = 0;
  for (const { name, bytes } of samples) {
    const { work } = await scanner.file(bytes, name);
    unpackedBytes += work.unpackedBytes;
    for (const [engine, ms] of Object.entries(work.engineMs ?? {})) spent.set(engine, (spent.get(engine) ?? 0) + ms);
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
  withSetting(async ({ signatures, imports, samples, positive, serve }) => {
    const ours: Start = async (_folder, atEnd) => {
      const start = performance.now();
      const server = await serve();
      atEnd(server.stop);
      const readySeconds = secondsSince(start);
      return { name: 'Sallyport', pid: server.pid, readySeconds, prepare: uploader(server, atEnd) };
    };
    await race(ours, (folder, atEnd) => clamdContender(folder, signatures, atEnd), samples, positive);
    await printEngineShares(samples, imports);
  });
