/// <reference lib="es2024.sharedmemory" />
// Most scans are small, and take less time than a message between threads. So they wait in shared memory, where the
// regular threads take them one by one, and those threads send the reports to the supervisor by themselves.
import { writeSync } from 'node:fs';
import { codeOf } from '../../base/errors.js';
import { KB, MB } from '../../base/units.js';
import { SCANS_FD } from './frames.js';
import { queueMemory, SharedQueue } from './shared-queue.js';

/** Above what an upload in memory can be. */
export const MAX_SMALL_FRAME_BYTES = 320 * KB;
const QUEUE_BYTES_PER_THREAD = 512 * KB;
const MAX_QUEUE_BYTES = 8 * MB;
const HELD_BYTES_PER_SLOT = 64 * KB;
/** How long a report waits for others, with which it shares a message and a commit. */
export const HOLD_MS = 10;
const FULL_SOCKET_WAIT_MS = 1;

/** Changes whenever there is something new for the threads to do. */
const SIGNAL = 0;
/** How many threads the host needs for other scans. */
const WANTED = 1;
const WRITE_LOCK = 2;

export interface SmallScansMemory {
  readonly jobs: SharedArrayBuffer;
  /** For each slot, the reports that have not been sent yet. */
  readonly held: readonly SharedArrayBuffer[];
  readonly flags: Int32Array;
}

export const smallScansMemory = (threads: number, slots: number): SmallScansMemory => ({
  jobs: queueMemory(Math.min(threads * QUEUE_BYTES_PER_THREAD, MAX_QUEUE_BYTES)),
  held: Array.from({ length: slots }, () => queueMemory(HELD_BYTES_PER_SLOT)),
  flags: new Int32Array(new SharedArrayBuffer((WRITE_LOCK + 1) * Int32Array.BYTES_PER_ELEMENT)),
});

export class SmallScans {
  readonly jobs: SharedQueue;
  readonly #held: readonly SharedQueue[];
  readonly #flags: Int32Array;

  constructor({ jobs, held, flags }: SmallScansMemory) {
    this.jobs = new SharedQueue(jobs);
    this.#held = held.map((memory) => new SharedQueue(memory));
    this.#flags = flags;
  }

  /** In the host: calls so many threads back, each after its current scan. */
  callBack(threads: number): void {
    Atomics.store(this.#flags, WANTED, threads);
    this.wake(threads + this.jobs.size);
  }

  wake(count: number): void {
    if (count === 0) return;
    Atomics.add(this.#flags, SIGNAL, 1);
    Atomics.notify(this.#flags, SIGNAL, count);
  }

  /** On a thread: a job, the host's call, or else what to wait for. Waiting leaves the thread its event loop. */
  next(): Buffer | 'wanted' | Promise<unknown> {
    const flags = this.#flags;
    const signal = Atomics.load(flags, SIGNAL);
    if (Atomics.load(flags, WANTED) > 0 && Atomics.sub(flags, WANTED, 1) > 0) return 'wanted';
    return this.jobs.shift() ?? Promise.resolve(Atomics.waitAsync(flags, SIGNAL, signal).value);
  }

  /** On a thread. Returns false if there is no room. */
  hold(slot: number, report: Buffer): boolean {
    return (this.#held[slot] as SharedQueue).push(report);
  }

  /** Of one slot, or of all. */
  takeHeld(slot?: number): Buffer[] {
    const reports: Buffer[] = [];
    for (const queue of slot === undefined ? this.#held : this.#held.slice(slot, slot + 1)) {
      for (let report = queue.shift(); report; report = queue.shift()) reports.push(report);
    }
    return reports;
  }

  get isHolding(): boolean {
    return this.#held.some((queue) => queue.size > 0);
  }

  /** On a thread: sends the supervisor what all threads hold, and `report`. */
  send(report?: Buffer): void {
    const reports = this.takeHeld();
    if (report) reports.push(report);
    if (reports.length === 0) return;
    const flags = this.#flags;
    const bytes = Buffer.concat(reports);
    while (Atomics.exchange(flags, WRITE_LOCK, 1) === 1) Atomics.wait(flags, WRITE_LOCK, 1);
    for (let at = 0; at < bytes.length; ) {
      try {
        at += writeSync(SCANS_FD, bytes, at);
      } catch (error) {
        if (codeOf(error) !== 'EAGAIN') throw error;
        Atomics.wait(flags, WRITE_LOCK, 1, FULL_SOCKET_WAIT_MS);
      }
    }
    Atomics.store(flags, WRITE_LOCK, 0);
    Atomics.notify(flags, WRITE_LOCK, 1);
  }
}
