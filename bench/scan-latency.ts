// What a full pool does to small scans and to publishes.
import { setTimeout as sleep } from 'node:timers/promises';
import { printTable } from '../eval/payloads/table.js';
import { KB, MB, SECOND_MS } from '../src/base/units.js';
import { type BenchServer, childrenOf, cpuMicrosecondsOf } from './appliance.js';
import { Connection } from './connection.js';
import { call, during, exchange, getAs, PUBLISH, percentile, postAs, register } from './messaging/load.js';
import { LARGE_FILES } from './scan/large-files.js';
import { type Sample, secondsSince, THREADS, uploadOf, withSetting } from './scan/setting.js';

const MAX_SMALL_BYTES = 16 * KB;
const PHASE_MS = 15 * SECOND_MS;
const PAUSE_MS = 5;
const BACKLOG_FILES = 6 * THREADS;

/** Sends the requests in turn, one at a time with a pause, and returns their latencies in milliseconds. */
async function probe(port: number, requests: readonly Buffer[], goesOn: () => boolean): Promise<number[]> {
  const connection = new Connection(port);
  const latencies: number[] = [];
  while (goesOn()) {
    const start = performance.now();
    await exchange(connection, requests[latencies.length % requests.length] as Buffer);
    latencies.push(performance.now() - start);
    await sleep(PAUSE_MS);
  }
  connection.close();
  return latencies;
}

async function busyCores({ pid }: BenchServer): Promise<number> {
  const children = childrenOf(pid);
  const spent = (): number => children.reduce((sum, child) => sum + cpuMicrosecondsOf(child), 0) / 1e6;
  const [before, start] = [spent(), performance.now()];
  await sleep(2 * SECOND_MS);
  return (spent() - before) / secondsSince(start);
}

/** Measures for as long as deferred 100 MB files are left for every thread, and then waits for the last of them. */
async function behindBacklog<Figure>(
  server: BenchServer,
  file: Sample,
  measure: (goesOn: () => boolean) => Promise<Figure>,
): Promise<Figure> {
  const request = uploadOf(server, file, '?defer=true');
  const queued = await Promise.all(
    Array.from({ length: BACKLOG_FILES }, () => call<{ scanId: string }>(server.port, request)),
  );
  const pending = new Set(queued.map(({ scanId }) => scanId));
  const watch = async (): Promise<void> => {
    for (; pending.size > 0; await sleep(SECOND_MS / 2)) {
      for (const id of [...pending].slice(0, 2 * THREADS)) {
        const { status } = await call<{ status: string }>(server.port, getAs(server.key, `/api/scan/${id}`));
        if (status !== 'pending') pending.delete(id);
      }
    }
  };
  const [figure] = await Promise.all([measure(() => pending.size > THREADS), watch()]);
  return figure;
}

async function whileUploading(
  port: number,
  uploads: readonly Buffer[],
  measuring: Promise<number[]>,
): Promise<number[]> {
  let sent = 0;
  let isOver = false;
  const client = async (): Promise<void> => {
    const connection = new Connection(port);
    while (!isOver) await exchange(connection, uploads[sent++ % uploads.length] as Buffer);
    connection.close();
  };
  const ending = measuring.finally(() => {
    isOver = true;
  });
  const [latencies] = await Promise.all([ending, ...Array.from({ length: 4 * THREADS }, client)]);
  return latencies;
}

function rowOf(name: string, latencies: readonly number[], alone: readonly number[]): (string | number)[] {
  const [median, worst] = [percentile(latencies, 0.5), percentile(latencies, 0.99)];
  return [name, latencies.length, median.toFixed(1), worst.toFixed(1), (worst / percentile(alone, 0.99)).toFixed(2)];
}

export const run = (): Promise<void> =>
  withSetting(async ({ samples, serve }) => {
    const server = await serve();
    const { port } = server;
    const uploads = samples.map((sample) => uploadOf(server, sample));
    const scans = uploads.filter((_, at) => (samples[at] as Sample).bytes.length <= MAX_SMALL_BYTES);
    const publishes = (await register(server, 1)).map((key) => postAs(key, '/api/entities/message', PUBLISH));
    const file = LARGE_FILES.JavaScript(samples, 100 * MB);
    // Cold code would make the figures alone look worse, and so the ratios better.
    await whileUploading(port, uploads, probe(port, publishes, during(PHASE_MS)));

    const scansAlone = await probe(port, scans, during(PHASE_MS));
    const publishesAlone = await probe(port, publishes, during(PHASE_MS));
    const scansBehind = await behindBacklog(server, file, (goesOn) => probe(port, scans, goesOn));
    const { cores, publishesBehind } = await behindBacklog(server, file, async (goesOn) => ({
      cores: await busyCores(server),
      publishesBehind: await probe(port, publishes, goesOn),
    }));
    const publishesBeside = await whileUploading(port, uploads, probe(port, publishes, during(PHASE_MS)));
    // Before and after, so that a drift in the machine's speed falls on both sides of a ratio.
    scansAlone.push(...(await probe(port, scans, during(PHASE_MS))));
    publishesAlone.push(...(await probe(port, publishes, during(PHASE_MS))));
    printTable(
      ['', 'requests', 'p50 ms', 'p99 ms', 'times alone'],
      [
        rowOf('small scans alone', scansAlone, scansAlone),
        rowOf('small scans behind 100 MB files', scansBehind, scansAlone),
        rowOf('publishes alone', publishesAlone, publishesAlone),
        rowOf('publishes behind 100 MB files', publishesBehind, publishesAlone),
        rowOf(`publishes beside ${4 * THREADS} uploading clients`, publishesBeside, publishesAlone),
      ],
    );
    console.log(`With no small scans, the backlog kept ${cores.toFixed(2)} cores busy on ${THREADS} threads.`);
  });
