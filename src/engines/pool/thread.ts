// A Piscina thread: sets every engine up once, then walks one scan at a time.
import { readFileSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { workerData } from 'piscina';
import { messageOf } from '../../base/errors.js';
import type { ScanReport } from '../../base/scan-report.js';
import { asBuffer } from '../child-content.js';
import { type EngineSet, importEngines, setUpEngines } from '../loader.js';
import { walk } from '../walk.js';
import { type ThreadData, type ThreadTask, trace, traceLoading } from './protocol.js';

/** Errors are returned, so that a rejected task always means a dead thread. */
export type ThreadAnswer = ScanReport | { readonly failure: string };

const { setup, prepared, absent, running } = workerData as ThreadData;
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

async function scan(set: EngineSet, { job, slot }: ThreadTask): Promise<ThreadAnswer> {
  try {
    const bytes = 'path' in job.source ? readFileSync(job.source.path) : asBuffer(job.source.bytes);
    return await walk(bytes, job, set, setup.budgets, (name) => {
      running[slot] = indexByName.get(name) ?? -1;
      if (setup.traceScans) trace('run', name);
    });
  } catch (error) {
    return { failure: job.request.scanType === 'file' ? messageOf(error) : 'the payload could not be read' };
  }
}

export default load().then((set) => {
  parentPort?.postMessage({ absent: set.absent });
  return (task: ThreadTask): Promise<ThreadAnswer> => scan(set, task);
});
