// Assigns scans to the scan host's threads, and abandons a thread that passes its deadline.
import type { Piscina } from 'piscina';
import { GRACE_MS, isLarge, timeAllowedMs } from '../job.js';
import {
  type NumberedJob,
  now,
  type Outcome,
  type ThreadAnswer,
  type ThreadData,
  type ThreadTask,
} from './protocol.js';

const CHECK_INTERVAL_MS = 50;
/** Size only hints at cost. A small scan that has run this long, such as one of a dense archive, counts as large. */
const LONG_SCAN_MS = 100;

interface Task {
  readonly scans: readonly NumberedJob[];
  readonly isReserved: boolean;
  readonly isLarge: boolean;
}

export interface Threads {
  readonly regular: Piscina;
  readonly reserved: Piscina | undefined;
}

/** Scans wait here and not in Piscina, so that a deadline starts when a thread takes the scan. */
export class ThreadDispatcher {
  readonly #threads: Threads;
  readonly #data: ThreadData;
  readonly #answer: (outcomes: readonly Outcome[]) => void;
  readonly #fail: (error: unknown) => void;
  readonly #small: NumberedJob[] = [];
  readonly #large: NumberedJob[] = [];
  /** By slot. */
  readonly #tasks = new Map<number, Task>();
  #isStuck = false;

  constructor(
    threads: Threads,
    data: ThreadData,
    answer: (outcomes: readonly Outcome[]) => void,
    fail: (error: unknown) => void,
  ) {
    this.#threads = threads;
    this.#data = data;
    this.#answer = answer;
    this.#fail = fail;
    setInterval(() => this.#check(), CHECK_INTERVAL_MS);
  }

  add(scans: readonly NumberedJob[]): void {
    for (const scan of scans) (isLarge(scan.job) ? this.#large : this.#small).push(scan);
    this.#dispatch();
  }

  #dispatch(): void {
    const waiting = this.#small.length + this.#large.length;
    if (waiting === 0) return;
    if (this.#isStuck) {
      this.#answer([...this.#small.splice(0), ...this.#large.splice(0)].map(({ id }) => ({ type: 'returned', id })));
      return;
    }
    const { threads, reservedThreads, batchSize } = this.#data.setup;
    const regular = [...this.#tasks].filter(([, task]) => !task.isReserved);
    const isLong = ([slot, task]: [number, Task]): boolean =>
      task.isLarge || now() - (this.#data.startedAt[slot] as number) > LONG_SCAN_MS;
    if (regular.length < threads && this.#large.length > 0) {
      // The supervisor rations large scans, so those that have come this far go first.
      this.#start({ scans: this.#large.splice(0, 1), isLarge: true, isReserved: false });
    } else if (regular.length < threads) {
      const count = Math.min(batchSize, Math.ceil(waiting / threads));
      this.#start({ scans: this.#small.splice(0, count), isLarge: false, isReserved: false });
    } else if (this.#small.length > 0 && this.#tasks.size < threads + reservedThreads && regular.every(isLong)) {
      this.#start({ scans: this.#small.splice(0, 1), isLarge: false, isReserved: true });
    } else {
      return;
    }
    this.#dispatch();
  }

  #start(task: Task): void {
    const { running, place, startedAt } = this.#data;
    let slot = 0;
    while (this.#tasks.has(slot)) slot++;
    this.#tasks.set(slot, task);
    running[slot] = -1;
    place[slot] = 0;
    startedAt[slot] = now();
    // Bytes arrive as a view of a whole message, all of which would be cloned for each of them.
    const transferList: ArrayBuffer[] = [];
    const jobs = task.scans.map(({ job }) => {
      if ('path' in job.source) return job;
      const bytes = new Uint8Array(job.source.bytes);
      transferList.push(bytes.buffer);
      return { ...job, source: { bytes } };
    });
    const pool = (task.isReserved && this.#threads.reserved) || this.#threads.regular;
    pool.run({ jobs, slot } satisfies ThreadTask, { transferList }).then((answers: ThreadAnswer[]) => {
      if (this.#tasks.get(slot) !== task) return;
      this.#tasks.delete(slot);
      this.#dispatch();
      this.#answer(task.scans.map(({ id }, index) => ({ ...(answers[index] as ThreadAnswer), id })));
    }, this.#fail);
  }

  #check(): void {
    const { setup, prepared, running, place, startedAt } = this.#data;
    for (const [slot, { scans }] of this.#tasks) {
      const current = scans[place[slot] as number] as NumberedJob;
      if (now() - (startedAt[slot] as number) < timeAllowedMs(setup.budgets, current.job.size) + 2 * GRACE_MS) continue;
      this.#isStuck = true;
      this.#tasks.delete(slot);
      const engine = prepared[running[slot] as number]?.name;
      this.#answer(
        scans.map(({ id }) => (id === current.id ? { type: 'overdue', id, engine } : { type: 'returned', id })),
      );
    }
    this.#dispatch();
  }
}
