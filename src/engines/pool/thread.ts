// A Piscina thread: sets every engine up once, then walks one scan at a time.
import { readFileSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { workerData } from 'piscina';
import { messageOf } from '../../base/errors.js';
import { giveWay } from '../../base/give-way.js';
import { asBuffer } from '../child-content.js';
import type { ScanJob } from '../job.js';
import { type EngineSet, importEngines, setUpEngines } from '../loader.js';
import { lookUp } from '../look-up.js';
import { walk } from '../walk.js';
import {
  type HostJob,
  now,
  type ThreadAnswer,
  type ThreadData,
  type ThreadTask,
  trace,
  traceLoading,
} from './protocol.js';

const { setup, prepared, absent, running, place, startedAt, yields } = workerData as ThreadData;
const indexByName = new Map(prepared.map(({ name }, index) => [name, index]));

async function load(): Promise<EngineSet> {
  const watch = traceLoading();
  const failed = new Set(absent.filter(({ state }) => state === 'failed').map(({ name }) => name));
  const sources = setup.plan.sources.filter((source) => prepared.some(({ label }) => label === source.label));
  const imported = await importEngines({ ...setup.plan, sources }, watch);
  const engines = imported.engines.map((loaded) => ({
    ...loaded,
    shared: prepared.find(({ name }) => name === loaded.engine.name)?.shared,
  }));
  return setUpEngines(
    { engines, absent: [...absent, ...imported.absent.filter(({ name }) => !failed.has(name))] },
    watch,
  );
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

async function scanAll(set: EngineSet, { jobs, slot }: ThreadTask): Promise<ThreadAnswer[]> {
  const answers: ThreadAnswer[] = [];
  for (const job of jobs) {
    startedAt[slot] = now();
    place[slot] = answers.length;
    answers.push(await scan(set, job, slot));
  }
  return answers;
}

export default load().then((set) => {
  // A thread that is seldom used would otherwise keep the garbage of its loading.
  globalThis.gc?.();
  if (yields) giveWay();
  parentPort?.postMessage({ absent: set.absent });
  return (task: ThreadTask): Promise<ThreadAnswer[]> => scanAll(set, task);
});
