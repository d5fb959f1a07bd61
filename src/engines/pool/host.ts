// The scan host: a child process that owns the Piscina pool. Threads cannot contain native code; a process can.
import { once } from 'node:events';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import type { MessagePort } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { codeOf } from '../../base/errors.js';
import { KB, MB } from '../../base/units.js';
import type { EngineStatus } from '../loader.js';
import { FrameReader, SCANS_FD } from './frames.js';
import { fileReceiver } from './open-files.js';
import {
  type FromHost,
  type FromThread,
  type HostSetup,
  type Preparation,
  type ThreadData,
  trace,
} from './protocol.js';
import { MAX_SMALL_FRAME_BYTES, smallScansMemory } from './small-scans.js';
import { ThreadDispatcher } from './thread-dispatcher.js';

const MEMORY_CHECK_INTERVAL_MS = 100;
const HEARTBEAT_INTERVAL_MS = 500;
/** A quarter of the default. Every thread fills two such spaces with new objects. */
const THREAD_SEMI_SPACE_MB = 4;
/** Below this, buffers included, a thread has no full collection. A few files' buffers would otherwise start one. */
const THREAD_UNCOLLECTED_MB = 32;
/** More than the socket holds. */
const READ_BYTES = 256 * KB;

// These hold for heaps that are made from now on. A thread's `resourceLimits` would lose to the process's own flag.
setFlagsFromString(`--max-semi-space-size=${THREAD_SEMI_SPACE_MB}`);
setFlagsFromString(`--initial-old-space-size=${THREAD_UNCOLLECTED_MB}`);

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

let preparation: Promise<Preparation> | undefined;

async function sharePreparation(port: MessagePort): Promise<void> {
  const known = preparation;
  preparation ??= once(port, 'message').then(([made]) => made as Preparation);
  port.postMessage(await known);
}

/** Resolves once all have loaded, with what any of them could not set up. */
function startThreads(threads: number, workerData: ThreadData): Promise<{ pool: Piscina; absent: EngineStatus[] }> {
  const pool = new Piscina({
    filename: new URL('./thread.js', import.meta.url).href,
    // A thread that idled out would have to compile its rules again.
    minThreads: threads,
    maxThreads: threads,
    // An idle thread keeps its event loop, so that an engine's timers and sockets work between scans.
    atomics: 'disabled',
    recordTiming: false,
    // A thread closes files that the host's own has received.
    trackUnmanagedFds: false,
    resourceLimits: { maxOldGenerationSizeMb: workerData.setup.heapMb, stackSizeMb: 8 },
    workerData,
  });
  pool.on('error', dieWithThread);
  for (const thread of pool.threads) thread.once('error', dieWithThread).once('exit', dieWithThread);
  return new Promise((resolve) => {
    const absent: EngineStatus[] = [];
    let waiting = threads;
    pool.on('message', (message: FromThread | undefined) => {
      if (message?.type === 'imported') sharePreparation(message.port).catch(dieWithThread);
      if (message?.type !== 'loaded') return;
      absent.push(...message.absent);
      if (--waiting === 0) resolve({ pool, absent });
    });
  });
}

async function load(setup: HostSetup): Promise<ThreadDispatcher> {
  setInterval(() => {
    if (process.memoryUsage.rss() > setup.memoryMb * MB) die(`used more than ${setup.memoryMb} MB of memory`);
  }, MEMORY_CHECK_INTERVAL_MS);
  const slots = setup.threads + setup.reservedThreads + 1;
  const numbers = (): Float64Array => new Float64Array(new SharedArrayBuffer(slots * Float64Array.BYTES_PER_ELEMENT));
  const workerData: ThreadData = {
    setup,
    running: new Int32Array(new SharedArrayBuffer(slots * Int32Array.BYTES_PER_ELEMENT)),
    scans: { id: numbers(), size: numbers(), startedAt: numbers() },
    smallScans: smallScansMemory(setup.threads, slots),
  };
  const hasReserve = setup.reservedThreads > 0;
  const [regular, reserved] = await Promise.all([
    startThreads(setup.threads, { ...workerData, yields: hasReserve }),
    hasReserve ? startThreads(setup.reservedThreads, workerData) : undefined,
  ]);
  const { prepared, absent } = (await preparation) as Preparation;
  const notReady = [...new Map([...regular.absent, ...(reserved?.absent ?? [])].map((it) => [it.name, it])).values()];
  const lost = notReady.filter((status) => !absent.some(({ name }) => name === status.name));
  const ready = prepared.map(({ status }) => status).filter((status) => !lost.some(({ name }) => name === status.name));
  send({ type: 'ready', engines: [...ready, ...absent, ...lost] });
  setInterval(() => trace('alive', ''), HEARTBEAT_INTERVAL_MS);
  const startSpare = async (): Promise<Piscina | undefined> => {
    const spare = await startThreads(1, workerData);
    // A plugin's files or its service may have gone since the start.
    return spare.absent.every((status) => notReady.some(({ name }) => name === status.name)) ? spare.pool : undefined;
  };
  const threads = { regular: regular.pool, reserved: reserved?.pool, startSpare };
  const data = { ...workerData, prepared };
  return new ThreadDispatcher(threads, data, (outcomes) => send({ type: 'outcomes', outcomes }), dieWithThread);
}

function receiveJobs(dispatcher: ThreadDispatcher): void {
  const receiveFile = fileReceiver();
  const frames = new FrameReader((job, isOwn) => {
    receiveFile(job);
    dispatcher.add(job, isOwn);
  }, MAX_SMALL_FRAME_BYTES);
  const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
  const callback = (length: number): boolean => {
    frames.write(buffer.subarray(0, length));
    dispatcher.dispatch();
    return true;
  };
  const options = { fd: SCANS_FD, readable: true, writable: false, onread: { buffer, callback } };
  new Socket(options as SocketConstructorOpts).on('error', () => die('lost its parent'));
}

process.once('message', (setup: HostSetup) => load(setup).then(receiveJobs).catch(dieWithThread));
process.on('disconnect', () => die('lost its parent'));
// Node would print the error, and its message may quote a payload.
process.on('uncaughtException', () => die('threw outside a scan'));
// A terminal or a service manager signals the whole group, and the parent needs us to finish its scans.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
