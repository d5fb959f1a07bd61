// The scan host: a child process that owns the Piscina pool. Threads cannot contain native code; a process can.
import PQueue from 'p-queue';
import { Piscina } from 'piscina';
import { codeOf } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { GRACE_MS, type ScanJob, timeAllowedMs } from '../job.js';
import { type EngineStatus, importEngines, prepareEngines, statusOf } from '../loader.js';
import {
  type FromHost,
  type HostSetup,
  type ThreadData,
  type ThreadTask,
  type ToHost,
  trace,
  traceLoading,
} from './protocol.js';
import type { ThreadAnswer } from './thread.js';

const MEMORY_CHECK_INTERVAL_MS = 100;

type Scan = (id: number, job: ScanJob) => void;

function send(message: FromHost): void {
  process.send?.(message);
}

/** `process.exit` would wait for a thread that is stuck in native code. */
function die(cause: string): void {
  try {
    trace('die', cause);
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

function dieWithThread(error: unknown): void {
  die(codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? 'ran out of memory' : 'ended its thread');
}

/** Resolves with what each thread could not set up. */
function threadsReady(pool: Piscina, threads: number): Promise<EngineStatus[]> {
  return new Promise((resolve) => {
    const absent = new Map<string, EngineStatus>();
    let waiting = threads;
    pool.on('message', (message: { absent?: EngineStatus[] }) => {
      for (const status of message?.absent ?? []) absent.set(status.name, status);
      if (message?.absent && --waiting === 0) resolve([...absent.values()]);
    });
  });
}

function dispatcher(pool: Piscina, { setup, prepared, running }: ThreadData): Scan {
  // Tasks wait here and not in Piscina, so that a deadline starts when a thread takes the task.
  const queue = new PQueue({ concurrency: setup.threads });
  const freeSlots = Array.from({ length: setup.threads }, (_, slot) => slot);
  const waiting = new Set<number>();
  let isStuck = false;

  const giveUp = (id: number, slot: number): void => {
    isStuck = true;
    send({ type: 'overdue', id, engine: prepared[running[slot] as number]?.name });
    for (const other of waiting) send({ type: 'returned', id: other });
    queue.clear();
    waiting.clear();
  };

  const run = async (id: number, job: ScanJob): Promise<void> => {
    waiting.delete(id);
    const slot = freeSlots.pop() as number;
    running[slot] = -1;
    const timer = setTimeout(giveUp, timeAllowedMs(setup.budgets, job.size) + 2 * GRACE_MS, id, slot);
    const answer = (await pool.run({ job, slot } satisfies ThreadTask)) as ThreadAnswer;
    clearTimeout(timer);
    freeSlots.push(slot);
    send('failure' in answer ? { type: 'failed', id, reason: answer.failure } : { type: 'report', id, report: answer });
  };

  return (id, job) => {
    if (isStuck) return send({ type: 'returned', id });
    waiting.add(id);
    queue.add(() => run(id, job)).catch(dieWithThread);
  };
}

async function load(setup: HostSetup): Promise<Scan> {
  setInterval(() => {
    if (process.memoryUsage.rss() > setup.memoryMb * MB) die(`used more than ${setup.memoryMb} MB of memory`);
  }, MEMORY_CHECK_INTERVAL_MS);
  const watch = traceLoading();
  const { engines, absent } = await prepareEngines(await importEngines(setup.plan, watch), watch);
  const workerData: ThreadData = {
    setup,
    absent,
    prepared: engines.map(({ source, engine, shared }) => ({ label: source.label, name: engine.name, shared })),
    running: new Int32Array(new SharedArrayBuffer(setup.threads * Int32Array.BYTES_PER_ELEMENT)),
  };
  const pool = new Piscina({
    filename: new URL('./thread.js', import.meta.url).href,
    // A thread that idled out would have to compile its rules again.
    minThreads: setup.threads,
    maxThreads: setup.threads,
    // An idle thread keeps its event loop, so that an engine's timers and sockets work between scans.
    atomics: 'disabled',
    recordTiming: false,
    resourceLimits: { maxOldGenerationSizeMb: setup.heapMb, stackSizeMb: 8 },
    workerData,
  });
  pool.on('error', dieWithThread);
  for (const thread of pool.threads) thread.once('error', dieWithThread).once('exit', dieWithThread);
  const notReady = await threadsReady(pool, setup.threads);
  const lost = notReady.filter((status) => !absent.some(({ name }) => name === status.name));
  const ready = engines.filter(({ engine }) => !lost.some(({ name }) => name === engine.name));
  send({ type: 'ready', engines: [...ready.map((it) => statusOf(it.source, 'ready', it.engine)), ...absent, ...lost] });
  return dispatcher(pool, workerData);
}

let scan: Scan;
process.on('message', (message: ToHost) => {
  if (message.type === 'scan') return scan(message.id, message.job);
  load(message.setup).then((loaded) => {
    scan = loaded;
  }, dieWithThread);
});
process.on('disconnect', () => die('lost its parent'));
// Node would print the error, and its message may quote a payload.
process.on('uncaughtException', () => die('threw outside a scan'));
// A terminal or a service manager signals the whole group, and the parent needs us to finish its scans.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
