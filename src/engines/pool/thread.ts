// A Piscina thread: sets every engine up once, then walks one scan at a time.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { MessageChannel, parentPort } from 'node:worker_threads';
import { workerData } from 'piscina';
import { messageOf } from '../../base/errors.js';
import { giveWay } from '../../base/give-way.js';
import { asBuffer } from '../child-content.js';
import type { ScanJob } from '../job.js';
import { type EngineSet, importEngines, type LoadWatcher, prepareEngines, setUpEngines, statusOf } from '../loader.js';
import { lookUp } from '../look-up.js';
import { walk } from '../walk.js';
import { Batches } from './batches.js';
import {
  type FromThread,
  type HostJob,
  now,
  type Preparation,
  type ThreadAnswer,
  type ThreadData,
  type ThreadTask,
  trace,
  traceLoading,
} from './protocol.js';

const { setup, running, startedAt, yields } = workerData as ThreadData;
const batches = new Batches((workerData as ThreadData).batches);
const indexByName = new Map<string, number>();

/** The first thread to have imported the engines prepares them, so that the host's own need not import them too. */
async function preparationOf(imported: EngineSet, watch: LoadWatcher): Promise<Preparation> {
  const { port1: ours, port2: port } = new MessageChannel();
  parentPort?.postMessage({ type: 'imported', port } satisfies FromThread, [port]);
  const [given] = (await once(ours, 'message')) as [Preparation | undefined];
  if (given) return given;
  const { engines, absent } = await prepareEngines(imported, watch);
  const prepared = engines.map(({ source, engine, shared }) => ({
    name: engine.name,
    shared,
    status: statusOf(source, 'ready', engine),
  }));
  ours.postMessage({ prepared, absent } satisfies Preparation);
  return { prepared, absent };
}

async function load(): Promise<EngineSet> {
  const watch = traceLoading();
  const imported = await importEngines(setup.plan, watch);
  const { prepared, absent } = await preparationOf(imported, watch);
  for (const [index, { name }] of prepared.entries()) indexByName.set(name, index);
  const engines = imported.engines.flatMap((loaded) => {
    const preparedOne = prepared.find(({ name }) => name === loaded.engine.name);
    return preparedOne ? [{ ...loaded, shared: preparedOne.shared }] : [];
  });
  const onlyHere = imported.absent.filter((status) => !absent.some(({ name }) => name === status.name));
  return setUpEngines({ engines, absent: [...absent, ...onlyHere] }, watch);
}

async function scan(set: EngineSet, { source, json }: HostJob, slot: number): Promise<ThreadAnswer> {
  const given = JSON.parse(json) as Omit<ScanJob, 'source'>;
  try {
    const bytes = typeof source === 'number' ? readFileSync(source) : asBuffer(source);
    const job = Object.assign(given, { source: { bytes } });
    if (job.lookUp) return { type: 'report', json: JSON.stringify(await lookUp(job.lookUp, job, set.engines)) };
    const report = await walk(bytes, job, set, setup.budgets, (name) => {
      running[slot] = indexByName.get(name) ?? -1;
      if (setup.traceScans) trace('run', name);
    });
    return { type: 'report', json: JSON.stringify(report) };
  } catch (error) {
    const reason = given.request.scanType === 'file' ? messageOf(error) : 'the payload could not be read';
    return { type: 'failed', reason };
  }
}

async function scanAll(set: EngineSet, { jobs, slot }: ThreadTask): Promise<ThreadAnswer> {
  startedAt[slot] = now();
  for (let index = 0; ; index++) {
    const answer = await scan(set, jobs[index] as HostJob, slot);
    // Before the next scan counts as begun, or the host could hold this one's time against it.
    startedAt[slot] = now();
    if (index === jobs.length - 1 || answer.type !== 'report' || !batches.append(slot, answer.json)) return answer;
  }
}

export default load().then((set) => {
  // A thread that is seldom used would otherwise keep the garbage of its loading.
  globalThis.gc?.();
  if (yields) giveWay();
  parentPort?.postMessage({ type: 'loaded', absent: set.absent } satisfies FromThread);
  return (task: ThreadTask): Promise<ThreadAnswer> => scanAll(set, task);
});
