// The memory of the whole process tree after work, with real rules and the malware model, and the time of a restart.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRowFile, spread } from '../eval/payloads/labelled-rows.js';
import { printTable } from '../eval/payloads/table.js';
import { KB } from '../src/base/units.js';
import {
  type BenchServer,
  cpuMicrosecondsOf,
  proportionalMb,
  runCommand,
  startAppliance,
  sumOverTree,
  treeMemoryMb,
} from './appliance.js';
import { realRules } from './footprint/rules.js';
import { ordinaryFiles } from './scan/corpus.js';
import { medianBy, readSample, type Sample, secondsSince, withFolder } from './scan/setting.js';
import { size } from './size.js';
import { testDataPath } from './test-data.js';

const RULES = 3000;
const FILES = size('files', 3000);
const PAYLOADS = size('payloads', 200);
const RESTARTS = size('restarts', 3);
const THREADS = 2;
const MORE_THREADS = 4;
/** Above the size from which a scan counts as large. */
const LARGE_PAYLOAD_BYTES = 96 * KB;
/** Of the work, every so-many-th piece is sent again beside large payloads. */
const RESERVE_STEP = 10;

type Work = Sample | string;
type Memory = readonly [proportional: number, resident: number];

const memoryOf = ({ pid }: BenchServer): Memory => [sumOverTree(pid, proportionalMb), treeMemoryMb(pid)];
const serve = (dataDir: string, threads: number): Promise<BenchServer> =>
  startAppliance(dataDir, '--threads', String(threads));

async function scan({ url, key }: BenchServer, work: Work): Promise<void> {
  const authorization = `Bearer ${key}`;
  const form = new FormData();
  if (typeof work !== 'string') form.set('file', new Blob([work.bytes]), work.name);
  const response = await (typeof work === 'string'
    ? fetch(`${url}/api/scan/payload`, {
        method: 'POST',
        headers: { authorization, 'content-type': 'application/json' },
        body: JSON.stringify({ payload: work }),
      })
    : fetch(`${url}/api/scan?wait=true`, { method: 'POST', headers: { authorization }, body: form }));
  const answer = await response.text();
  if (!response.ok) throw new Error(`A scan was answered with ${response.status}: ${answer}`);
}

async function scanAll(server: BenchServer, queue: IterableIterator<Work>, clients: number): Promise<void> {
  const client = async (): Promise<void> => {
    for (const work of queue) await scan(server, work);
  };
  await Promise.all(Array.from({ length: clients }, client));
}

/** Small scans reach the reserved thread only while large ones hold all the others. */
async function reachReserve(server: BenchServer, threads: number, work: readonly Work[], large: string): Promise<void> {
  let isDone = false;
  function* largeOnes(): Generator<string> {
    for (let number = 0; !isDone; number++) yield `${number} ${large}`;
  }
  const small = scanAll(server, work.values(), 1).finally(() => {
    isDone = true;
  });
  await Promise.all([scanAll(server, largeOnes(), threads + 1), small]);
}

async function printMemory(dataDirOf: (name: string) => string): Promise<void> {
  const texts = readRowFile(testDataPath('data/agent/injection.jsonl')).map(({ text }) => text);
  const work = [...ordinaryFiles(FILES).map(readSample), ...spread(texts, PAYLOADS)];
  const large = texts.join('\n\n').slice(0, LARGE_PAYLOAD_BYTES);
  const measure = async (threads: number): Promise<number[]> => {
    const server = await serve(dataDirOf(`threads-${threads}`), threads);
    try {
      const atReady = memoryOf(server);
      await scanAll(server, work.values(), 2 * threads);
      await reachReserve(server, threads, spread(work, work.length / RESERVE_STEP), large);
      return [...atReady, ...memoryOf(server)];
    } finally {
      await server.stop();
    }
  };
  const [few, more] = [await measure(THREADS), await measure(MORE_THREADS)];
  const further = more.map((value, column) => (value - (few[column] as number)) / (MORE_THREADS - THREADS));
  const row = (name: string, values: readonly number[]): (string | number)[] => [name, ...values.map(Math.round)];
  console.log(`MB of all processes, when ready and after ${FILES} files and ${PAYLOADS} payloads:\n`);
  printTable(
    ['Threads, beside the reserved one', 'Ready: PSS', 'Ready: sum of RSS', 'After: PSS', 'After: sum of RSS'],
    [row(String(THREADS), few), row(String(MORE_THREADS), more), row('Each further', further)],
  );
}

async function timeStart(dataDir: string): Promise<{ seconds: number; cpuSeconds: number }> {
  const start = performance.now();
  const server = await serve(dataDir, THREADS);
  const times = { seconds: secondsSince(start), cpuSeconds: sumOverTree(server.pid, cpuMicrosecondsOf) / 1e6 };
  await server.stop();
  return times;
}

async function printRestarts(empty: string, full: string): Promise<void> {
  const rounds = [];
  // A first start also makes the database and the operator, so it is not counted.
  for (let round = 0; round <= RESTARTS; round++) rounds.push([await timeStart(empty), await timeStart(full)] as const);
  const [without, withContent] = medianBy(rounds.slice(1), ([one, other]) => other.seconds / one.seconds);
  const row = (name: string, without: number, withContent: number): string[] => [
    name,
    ...[without, withContent, withContent / without].map((value) => value.toFixed(2)),
  ];
  console.log(`A restart until /readyz, on ${THREADS} threads; the median of ${RESTARTS} pairs:\n`);
  printTable(
    ['Seconds', 'Empty', 'With content', 'Ratio'],
    [row('Elapsed', without.seconds, withContent.seconds), row('CPU', without.cpuSeconds, withContent.cpuSeconds)],
  );
}

export const run = (): Promise<void> =>
  withFolder(async (folder) => {
    const { source, originals } = realRules(RULES);
    const [rules, imported] = [join(folder, 'real.yar'), join(folder, 'imported')];
    writeFileSync(rules, source);
    console.log(`${RULES} rules: ${originals} of ReversingLabs, and copies of them with other bytes.`);
    console.log(
      runCommand('import', '--data-dir', imported, rules, testDataPath('data/ember2024/EMBER2024_all.model.gz')),
    );
    // Each server makes its own first key.
    const dataDirOf = (name: string): string => {
      cpSync(imported, join(folder, name), { recursive: true, verbatimSymlinks: true });
      return join(folder, name);
    };
    await printMemory(dataDirOf);
    if (RESTARTS > 0) await printRestarts(join(folder, 'empty'), imported);
  });
