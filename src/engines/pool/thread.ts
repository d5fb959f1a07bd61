// A Piscina thread: sets every engine up once, then walks one scan at a time.
import { once } from 'node:events';
import { setImmediate as endOfTurn } from 'node:timers/promises';
import { MessageChannel, parentPort } from 'node:worker_threads';
import { workerData } from 'piscina';
import { messageOf } from '../../base/errors.js';
import { giveWay } from '../../base/give-way.js';
import { asBuffer } from '../child-content.js';
import { timeAllowedMs } from '../job.js';
import { type EngineSet, importEngines, type LoadWatcher, prepareEngines, setUpEngines, statusOf } from '../loader.js';
import { lookUp } from '../look-up.js';
import { walk } from '../walk.js';
import { idOf, readJob, reportFrame, sizeOf } from './frames.js';
import { readAndClose } from './open-files.js';
import {
  type FromThread,
  NO_SCAN,
  now,
  type Preparation,
  type ScanEnd,
  type ThreadAnswer,
  type ThreadData,
  type ThreadTask,
  trace,
  traceLoading,
} from './protocol.js';
import { HOLD_MS, SmallScans } from './small-scans.js';

const { setup, running, scans, yields } = workerData as ThreadData;
const smallScans = new SmallScans((workerData as ThreadData).smallScans);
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

async function answerTo(set: EngineSet, frame: Buffer, slot: number): Promise<ThreadAnswer> {
  const { job: given, source } = readJob(frame);
  try {
    const bytes = typeof source === 'number' ? readAndClose(source, given.size) : source;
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

async function scan(set: EngineSet, job: Buffer, slot: number): Promise<ScanEnd> {
  const id = idOf(job);
  const size = sizeOf(job);
  const startedAt = now();
  running[slot] = -1;
  scans.size[slot] = size;
  // Before the id, or the host could hold one scan's time against another.
  scans.startedAt[slot] = startedAt;
  scans.id[slot] = id;
  const answer = await answerTo(set, job, slot);
  const endedAt = now();
  scans.startedAt[slot] = endedAt;
  scans.id[slot] = NO_SCAN;
  const overran = endedAt - startedAt >= timeAllowedMs(setup.budgets, size);
  return { id, answer, overranSince: overran ? startedAt : undefined };
}

async function takeSmallScans(set: EngineSet, slot: number): Promise<ScanEnd | undefined> {
  for (let turnBegan = now(); ; ) {
    const job = smallScans.next();
    if (job === 'wanted') return undefined;
    if (job instanceof Promise) {
      smallScans.send();
      await job;
      scans.startedAt[slot] = now();
      continue;
    }
    const end = await scan(set, job, slot);
    if (end.answer.type !== 'report' || end.overranSince !== undefined) return end;
    const report = reportFrame(end.id, end.answer.json);
    const isTurnOver = now() - turnBegan >= HOLD_MS;
    // A report waits for others only while the threads will not run out of scans.
    if (isTurnOver || smallScans.jobs.size < setup.threads / 2 || !smallScans.hold(slot, report))
      smallScans.send(report);
    if (!isTurnOver) continue;
    // For engines' timers and sockets, and for freeing native objects.
    await endOfTurn();
    turnBegan = now();
  }
}

export default load().then((set) => {
  // A thread that is seldom used would otherwise keep the garbage of its loading.
  globalThis.gc?.();
  if (yields) giveWay();
  parentPort?.postMessage({ type: 'loaded', absent: set.absent } satisfies FromThread);
  return ({ job, slot }: ThreadTask): Promise<ScanEnd | undefined> =>
    job ? scan(set, asBuffer(job), slot) : takeSmallScans(set, slot);
});
