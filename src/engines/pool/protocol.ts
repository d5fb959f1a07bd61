// What the supervisor, the scan host and its threads tell each other.
import { writeSync } from 'node:fs';
import type { ScanReport } from '../../base/scan-report.js';
import type { Budgets, ScanJob } from '../job.js';
import type { EnginePlan, EngineStatus, LoadWatcher } from '../loader.js';

export interface HostSetup {
  readonly plan: EnginePlan;
  readonly threads: number;
  readonly budgets: Budgets;
  /** The whole host's resident memory. */
  readonly memoryMb: number;
  /** Each thread's JavaScript heap. */
  readonly heapMb: number;
  /** Traces every engine call, so that a crash names its engine. Too slow for the main host. */
  readonly traceScans?: boolean;
}

export type ToHost = { type: 'load'; setup: HostSetup } | { type: 'scan'; id: number; job: ScanJob };

export type FromHost =
  | { type: 'ready'; engines: readonly EngineStatus[] }
  | { type: 'report'; id: number; report: ScanReport }
  /** The scan could not start, through no fault of an engine. */
  | { type: 'failed'; id: number; reason: string }
  /** Its thread is stuck for good. */
  | { type: 'overdue'; id: number; engine: string | undefined }
  /** Never started, because the host is waiting to be replaced. */
  | { type: 'returned'; id: number };

export interface ThreadData {
  readonly setup: HostSetup;
  /** The engines that the host has prepared, in order. */
  readonly prepared: readonly { readonly label: string; readonly name: string; readonly shared: unknown }[];
  readonly absent: readonly EngineStatus[];
  /** For each slot, the index in `prepared` of the engine that is running. */
  readonly running: Int32Array;
}

export interface ThreadTask {
  readonly job: ScanJob;
  readonly slot: number;
}

export const TRACE_FD = 4;

/** `enter` and `leave` bracket an engine's loading, `run` names the engine that is scanning, `die` gives a cause. */
export type TraceVerb = 'enter' | 'leave' | 'run' | 'die';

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
