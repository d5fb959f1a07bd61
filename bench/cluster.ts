// How many cores one server can feed: a worker's CPU time for a scan, over the time that the server's busiest
// thread spends on it. First with a real worker, then at full load with a stand-in for 32 threads.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { readRowFile, spread } from '../eval/payloads/labelled-rows.js';
import { printTable, share } from '../eval/payloads/table.js';
import { builtPath } from '../src/base/package.js';
import { KB, MB } from '../src/base/units.js';
import type { BenchServer } from './appliance.js';
import { type Cpu, type Pass, sendAll, startBroker, workerIsReady } from './cluster/site.js';
import { record, StandIn } from './cluster/stand-in.js';
import { rawPost } from './connection.js';
import { archiveOf, LARGE_FILES } from './scan/large-files.js';
import { type Sample, THREADS, uploadOf, withSetting } from './scan/setting.js';
import { testDataPath } from './test-data.js';

const STAND_IN_THREADS = 32;
const CLIENTS = 256;
const FILES = 1500;
const PAYLOADS = 400;

interface Kind {
  readonly name: string;
  readonly samples: readonly Sample[];
  /** How often the stand-in gets each, so that there are enough for its threads. */
  readonly repeats: number;
}

async function kindsOf(corpus: readonly Sample[]): Promise<[Kind, ...Kind[]]> {
  const samples = corpus.slice(0, FILES);
  const between = (low: number, high: number): Sample[] =>
    samples.filter(({ bytes }) => bytes.length > low && bytes.length <= high);
  const large = Object.values(LARGE_FILES).map((make) => make(corpus, 10 * MB));
  return [
    { name: 'ordinary files', samples, repeats: 2 },
    { name: '  up to 16 KB', samples: between(-1, 16 * KB), repeats: 2 },
    { name: '  16 to 256 KB', samples: between(16 * KB, 256 * KB), repeats: 2 },
    { name: '  above 256 KB', samples: between(256 * KB, Infinity), repeats: 4 },
    { name: 'files of 10 MB', samples: large, repeats: 3 },
    { name: 'tar.gz of 100 small files', samples: Array(12).fill(await archiveOf(samples, 100)), repeats: 20 },
  ];
}

function payloadRequests({ key }: BenchServer): Buffer[] {
  const rows = readRowFile(testDataPath('data/agent/injection.jsonl')).filter(({ label }) => label === 0);
  const headers = { Authorization: `Bearer ${key}`, 'Content-Type': 'application/json' };
  return spread(rows, PAYLOADS).map(({ text }) =>
    rawPost('/api/scan/payload', headers, JSON.stringify({ payload: text })),
  );
}

function uploadsOf(server: BenchServer, samples: readonly Sample[], repeats = 1): Buffer[] {
  const requests = samples.map((sample) => uploadOf(server, sample, '?wait=true'));
  return Array.from({ length: repeats }, () => requests).flat();
}

/** The server's own thread takes some of the files, so the time of both scan hosts is spread over all of them. */
function scanMsOf({ cpu, onWorkers }: Pass): number {
  const [server, , worker] = cpu as [Cpu, Cpu, Cpu];
  return server.children + worker.children + (onWorkers > 0 ? worker.process / onWorkers : 0);
}

const COLUMNS = ['', 'on the worker', 'scan', 'server: main thread', 'next thread', 'process', 'broker', 'cores fed'];

function rowOf(name: string, { cpu, onWorkers }: Pass, scanMs: number): string[] {
  const [server, broker] = cpu as [Cpu, Cpu];
  const times = [scanMs, server.main, server.second, server.process, broker.process].map((ms) => ms.toFixed(2));
  return [name, share(onWorkers, 1), ...times, (scanMs / Math.max(server.main, server.second)).toFixed(1)];
}

function realRowOf(name: string, pass: Pass): string[] {
  const workerMs = pass.onWorkers > 0 ? ((pass.cpu[2] as Cpu).main / pass.onWorkers).toFixed(2) : '-';
  return [...rowOf(name, pass, scanMsOf(pass)), workerMs];
}

export const run = (): Promise<void> =>
  withSetting(async ({ folder, dataDir, samples, serve, atEnd }) => {
    const kinds = await kindsOf(samples);
    const broker = await startBroker(folder);
    atEnd(broker.stop);
    const flags = ['--nats', broker.url, '--data-dir', folder, '--threads', String(THREADS), '--worker-name', 'real'];
    const worker = spawn(process.execPath, [builtPath('cli/main.js'), 'worker', ...flags], { stdio: 'ignore' });
    const exited = once(worker, 'exit');
    const stopWorker = (): Promise<unknown> => {
      worker.kill();
      return exited;
    };
    atEnd(stopWorker);
    const [server, recording] = await Promise.all([
      serve('--nats', broker.url, '--threads', '1'),
      record(dataDir, [...new Set(kinds.flatMap((kind) => kind.samples))]),
    ]);
    await workerIsReady(server, 'real');

    const pids = [server.pid, broker.pid, worker.pid as number];
    const first = await sendAll(server, uploadsOf(server, kinds[0].samples), CLIENTS, pids);
    const passes: Pass[] = [];
    for (const kind of kinds) passes.push(await sendAll(server, uploadsOf(server, kind.samples), CLIENTS, pids));
    const payloads = await sendAll(server, payloadRequests(server), CLIENTS, pids);
    await stopWorker();
    console.log(`CPU ms a scan, with a real worker of ${THREADS} threads and up to ${CLIENTS} clients\n`);
    printTable(
      [...COLUMNS, 'worker: main thread'],
      [
        realRowOf('ordinary files, first pass', first),
        ...passes.map((pass, index) => realRowOf((kinds[index] as Kind).name, pass)),
        realRowOf('payloads (never sent)', payloads),
      ],
    );

    const standIn = new StandIn(broker.url, join(folder, 'stand-in'), STAND_IN_THREADS, recording);
    atEnd(() => standIn.stop());
    await workerIsReady(server, 'stand-in');
    const rows: string[][] = [];
    for (const [index, kind] of kinds.entries()) {
      const scanMs = scanMsOf(passes[index] as Pass);
      standIn.pace(kind.samples, scanMs);
      const pass = await sendAll(server, uploadsOf(server, kind.samples, kind.repeats), CLIENTS, pids.slice(0, 2));
      const meanKb = kind.samples.reduce((sum, { bytes }) => sum + bytes.length, 0) / kind.samples.length / KB;
      rows.push([...rowOf(kind.name, pass, scanMs), meanKb.toFixed(0), pass.perSecond.toFixed(0)]);
    }
    console.log(`The same with a stand-in for ${STAND_IN_THREADS} threads; "scan" is from above\n`);
    printTable([...COLUMNS, 'mean KB', 'scans/s here'], rows);
  });
