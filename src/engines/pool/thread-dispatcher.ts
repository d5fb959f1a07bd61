// Assigns scans to the scan host's threads, and abandons a thread that passes its deadline.
import type { Piscina } from 'piscina';
import { GRACE_MS, isLarge, timeAllowedMs } from '../job.js';
import { closeFiles } from './open-files.js';
import {
  type NumberedJob,
  now,
  type Outcome,
  type ThreadAnswer,
  type ThreadData,
  type ThreadTask,
} from './protocol.js';

const CHECK_INTERVAL_MS = 50;
/** A check that comes this late means that the process was stopped, or the machine suspended. */
const PAUSE_MS = 1000;
/** Size only hints at cost. A small scan that has run this long, such as one of a dense archive, counts as large. */
const LONG_SCAN_MS = 100;
/** The spare thread costs time and memory to load, so it starts only once the reserve has been held this long. */
const SPARE_AFTER_MS = 500;
/** An account that needed the reserve is likely to need it again. */
const KEEP_RESERVE_MS = 60_000;

interface Task {
  readonly scans: readonly NumberedJob[];
  readonly pool: Piscina;
  readonly isLarge: boolean;
}

export interface Threads {
  readonly regular: Piscina;
  readonly reserved: Piscina | undefined;
  /** One more thread, for an account that finds even the reserve held by others. None if it lacks an engine. */
  readonly startSpare: () => Promise<Piscina | undefined>;
}

/** Scans wait here and not in Piscina, so that a deadline starts when a thread takes the scan. */
export class ThreadDispatcher {
  readonly #threads: Threads;
  readonly #data: ThreadData;
  readonly #answer: (outcomes: readonly Outcome[]) => void;
  readonly #fail: (error: unknown) => void;
  readonly #urgent: NumberedJob[] = [];
  readonly #small: NumberedJob[] = [];
  readonly #large: NumberedJob[] = [];
  /** By slot. */
  readonly #tasks = new Map<number, Task>();
  #spare: Piscina | 'unavailable' | undefined;
  #isStuck = false;
  #checkedAt = now();
  #resumedAt = -Infinity;
  #reserveKeptUntil = -Infinity;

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
    for (const scan of scans) {
      if (scan.job.priority === 'account') this.#reserveKeptUntil = now() + KEEP_RESERVE_MS;
      (scan.job.priority ? this.#urgent : isLarge(scan.job) ? this.#large : this.#small).push(scan);
    }
    this.#dispatch();
  }

  #dispatch(): void {
    const queues = [this.#urgent, this.#small, this.#large];
    if (this.#isStuck) {
      const returned = queues.flatMap((queue) => queue.splice(0));
      if (returned.length > 0) this.#answer(returned.map(({ id }) => ({ type: 'returned', id })));
      return;
    }
    while (
      queues.some(({ length }) => length > 0) &&
      (this.#fillRegular() || this.#fillReserve() || this.#fillSpare())
    );
  }

  #tasksOn(pool: Piscina): { isLarge: boolean; ranMs: number }[] {
    const { startedAt } = this.#data;
    return [...this.#tasks]
      .filter(([, task]) => task.pool === pool)
      .map(([slot, { isLarge }]) => ({ isLarge, ranMs: now() - (startedAt[slot] as number) }));
  }

  #fillRegular(): boolean {
    const { threads, batchSize } = this.#data.setup;
    const { regular } = this.#threads;
    if (this.#tasksOn(regular).length >= threads) return false;
    // The supervisor rations large scans, so those that have come this far go before the small ones.
    const first = this.#urgent.shift() ?? this.#large.shift();
    const count = Math.min(batchSize, Math.ceil(this.#small.length / threads));
    return this.#start(regular, first ? [first] : this.#small.splice(0, count));
  }

  #fillReserve(): boolean {
    const { regular, reserved } = this.#threads;
    if (!reserved || this.#tasksOn(reserved).length >= this.#data.setup.reservedThreads) return false;
    const tasks = this.#tasksOn(regular);
    // Where only slow small scans hold the threads, the next is likely to be as slow, and would hold the reserve too.
    const isKept = now() < this.#reserveKeptUntil && !tasks.some(({ isLarge }) => isLarge);
    const areAllLong = !isKept && tasks.every(({ isLarge, ranMs }) => isLarge || ranMs > LONG_SCAN_MS);
    const scan = this.#urgent.shift() ?? (areAllLong ? this.#small.shift() : undefined);
    return scan !== undefined && this.#start(reserved, [scan]);
  }

  #fillSpare(): boolean {
    const { reserved, startSpare } = this.#threads;
    const index = this.#urgent.findIndex(({ job }) => job.priority === 'account');
    if (!reserved || index < 0 || this.#spare === 'unavailable') return false;
    if (this.#spare) {
      return this.#tasksOn(this.#spare).length === 0 && this.#start(this.#spare, this.#urgent.splice(index, 1));
    }
    if (this.#tasksOn(reserved).some(({ ranMs }) => ranMs < SPARE_AFTER_MS)) return false;
    this.#spare = 'unavailable';
    startSpare().then((pool) => {
      this.#spare = pool ?? 'unavailable';
    }, this.#fail);
    return false;
  }

  #start(pool: Piscina, scans: readonly NumberedJob[]): true {
    const task: Task = { pool, scans, isLarge: scans.some(({ job }) => isLarge(job)) };
    const { setup, running, place, startedAt } = this.#data;
    let slot = 0;
    while (this.#tasks.has(slot)) slot++;
    this.#tasks.set(slot, task);
    running[slot] = -1;
    place[slot] = 0;
    const beganAt = now();
    startedAt[slot] = beganAt;
    // Bytes arrive as a view of a whole message, all of which would be cloned for each of them.
    const transferList: ArrayBuffer[] = [];
    const jobs = task.scans.map(({ job }) => {
      if ('descriptor' in job.source) return job;
      const bytes = new Uint8Array(job.source.bytes);
      transferList.push(bytes.buffer);
      return { ...job, source: { bytes } };
    });
    pool.run({ jobs, slot } satisfies ThreadTask, { transferList }).then((answers: ThreadAnswer[]) => {
      if (this.#tasks.get(slot) !== task) return;
      this.#tasks.delete(slot);
      this.#notePause();
      this.#dispatch();
      closeFiles(task.scans);
      this.#answer(
        task.scans.map(({ id, job }, index) => {
          const wasPaused = this.#resumedAt > beganAt && now() - beganAt >= timeAllowedMs(setup.budgets, job.size);
          return { ...(answers[index] as ThreadAnswer), id, wasPaused };
        }),
      );
    }, this.#fail);
    return true;
  }

  #notePause(): void {
    const time = now();
    if (time - this.#checkedAt > PAUSE_MS) this.#resumedAt = time;
    this.#checkedAt = time;
  }

  #check(): void {
    this.#notePause();
    const { setup, prepared, running, place, startedAt } = this.#data;
    for (const [slot, { scans }] of this.#tasks) {
      const current = scans[place[slot] as number] as NumberedJob;
      // A pause is no fault of the content's, so its time starts over.
      const runningMs = this.#checkedAt - Math.max(startedAt[slot] as number, this.#resumedAt);
      if (runningMs < timeAllowedMs(setup.budgets, current.job.size) + 2 * GRACE_MS) continue;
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
