// What the supervisor, the scan host and its threads tell each other.
import { writeSync } from 'node:fs';
import type { MessagePort } from 'node:worker_threads';
import type { Budgets } from '../job.js';
import type { EnginePlan, EngineStatus, LoadWatcher } from '../loader.js';
import type { SmallScansMemory } from './small-scans.js';

export interface HostSetup {
  readonly plan: EnginePlan;
  readonly threads: number;
  /** Further threads, which small scans get while long ones hold all the others. */
  readonly reservedThreads: number;
  readonly budgets: Budgets;
  /** The whole host's resident memory. */
  readonly memoryMb: number;
  /** Each thread's JavaScript heap. */
  readonly heapMb: number;
  /** Traces every engine call, so that a crash names its engine. Too slow for the main host. */
  readonly traceScans?: boolean;
}

/** Errors are returned, so that a rejected task always means a dead thread. */
export type ThreadAnswer =
  /** As JSON, which the host passes on without taking it apart. */
  | { readonly type: 'report'; readonly json: string }
  /** The scan could not start, through no fault of an engine. */
  | { readonly type: 'failed'; readonly reason: string };

export type Outcome = {
  readonly id: number;
  /** Its time ran out while the whole host did not run, so the answer may be for want of time alone. */
  readonly wasPaused?: boolean;
} & (
  | ThreadAnswer
  /** Its thread is stuck for good. */
  | { readonly type: 'overdue'; readonly engine: string | undefined }
  /** To be run again, because the host is waiting to be replaced. */
  | { readonly type: 'returned' }
);

export type FromHost =
  { type: 'ready'; engines: readonly EngineStatus[] } | { type: 'outcomes'; outcomes: readonly Outcome[] };

/** What the first thread of a host works out for all of them. */
export interface Preparation {
  /** In order. */
  readonly prepared: readonly { readonly name: string; readonly shared: unknown; readonly status: EngineStatus }[];
  readonly absent: readonly EngineStatus[];
}

export type FromThread =
  /** It is sent the preparation on this port, or `undefined` if it is to send one. */
  | { readonly type: 'imported'; readonly port: MessagePort }
  | { readonly type: 'loaded'; readonly absent: readonly EngineStatus[] };

export interface ThreadData {
  readonly setup: HostSetup;
  /** For each slot, the index in `prepared` of the engine that is running. */
  readonly running: Int32Array;
  /** For each slot, the scan that is running. Between scans `id` is `NO_SCAN`, and `startedAt` the last sign of life. */
  readonly scans: Readonly<Record<'id' | 'size' | 'startedAt', Float64Array>>;
  readonly smallScans: SmallScansMemory;
  /** Whether the thread lets the server and the reserved threads go first. */
  readonly yields?: boolean;
}

export const NO_SCAN = -1;

/** Without a job, the thread takes small scans until it is called back, or has an answer that the host must see. */
export interface ThreadTask {
  /** A frame. */
  readonly job?: Uint8Array;
  readonly slot: number;
}

/** A scan that the thread leaves to the host to answer. */
export interface ScanEnd {
  readonly id: number;
  readonly answer: ThreadAnswer;
  /** When it began, if its time ran out. */
  readonly overranSince: number | undefined;
}

/** Milliseconds that all threads agree on, and that no change of the system's time moves. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6;

/** Descriptors go to the host on this socket, and its traces come back. */
export const TRACE_FD = 4;

/**
 * `enter` and `leave` bracket an engine's loading, `run` names the engine that is scanning, `die` gives a cause, and
 * `alive` is the heartbeat.
 */
export type TraceVerb = 'enter' | 'leave' | 'run' | 'die' | 'alive';

/** Messages are queued and die with an aborting process; a write to a pipe has happened when it returns. */
export function trace(verb: TraceVerb, subject: string): void {
  writeSync(TRACE_FD, `${JSON.stringify([verb, subject])}\n`);
}

export function traceLoading(): LoadWatcher {
  let current = '';
  return (label) => {
    trace(label === undefined ? 'leave' : 'enter', label ?? current);
    current = label ?? '';
  };
}
