// Assigns scans to the scan host's threads, and abandons a thread that passes its deadline.
import type { Piscina } from 'piscina';
import { GRACE_MS, timeAllowedMs } from '../job.js';
import { closeFiles } from './open-files.js';
import {
  type HostJob,
  now,
  type Outcome,
  type Preparation,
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
/** The longest that an answer waits for others, and for how many. */
const MAX_HOLD_MS = 10;
const MAX_HELD = 8;

type DispatchData = ThreadData & Pick<Preparation, 'prepared'>;

interface Task {
  readonly scans: readonly HostJob[];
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
  readonly #data: DispatchData;
  readonly #answer: (outcomes: readonly Outcome[]) => void;
  readonly #fail: (error: unknown) => void;
  readonly #urgent: HostJob[] = [];
  readonly #small: HostJob[] = [];
  readonly #large: HostJob[] = [];
  /** By slot. */
  readonly #tasks = new Map<number, Task>();
  readonly #held: Outcome[] = [];
  #holdTimer: NodeJS.Timeout | undefined;
  #spare: Piscina | 'unavailable' | undefined;
  #isStuck = false;
  #checkedAt = now();
  #resumedAt = -Infinity;
  #reserveKeptUntil = -Infinity;

  constructor(
    threads: Threads,
    data: DispatchData,
    answer: (outcomes: readonly Outcome[]) => void,
    fail: (error: unknown) => void,
  ) {
    this.#threads = threads;
    this.#data = data;
    this.#answer = answer;
    this.#fail = fail;
    setInterval(() => this.#check(), CHECK_INTERVAL_MS);
  }

  add(scans: readonly HostJob[]): void {
    for (const scan of scans) {
      if (scan.priority === 'account') this.#reserveKeptUntil = now() + KEEP_RESERVE_MS;
      (scan.priority ? this.#urgent : scan.isLarge ? this.#large : this.#small).push(scan);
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

  #countOn(pool: Piscina): number {
    let count = 0;
    for (const task of this.#tasks.values()) if (task.pool === pool) count++;
    return count;
  }

  #hasTask(pool: Piscina, test: (isLarge: boolean, ranMs: number) => boolean): boolean {
    const time = now();
    for (const [slot, task] of this.#tasks) {
      if (task.pool === pool && test(task.isLarge, time - (this.#data.startedAt[slot] as number))) return true;
    }
    return false;
  }

  #fillRegular(): boolean {
    const { threads, batchSize } = this.#data.setup;
    const { regular } = this.#threads;
    if (this.#countOn(regular) >= threads) return false;
    // The supervisor rations large scans, so those that have come this far go before the small ones.
    const first = this.#urgent.shift() ?? this.#large.shift();
    const count = Math.min(batchSize, Math.ceil(this.#small.length / threads));
    return this.#start(regular, first ? [first] : this.#small.splice(0, count));
  }

  #fillReserve(): boolean {
    const { regular, reserved } = this.#threads;
    if (!reserved || this.#countOn(reserved) >= this.#data.setup.reservedThreads) return false;
    // Where only slow small scans hold the threads, the next is likely to be as slow, and would hold the reserve too.
    const isKept = now() < this.#reserveKeptUntil && !this.#hasTask(regular, (isLarge) => isLarge);
    const areAllLong = !isKept && !this.#hasTask(regular, (isLarge, ranMs) => !isLarge && ranMs <= LONG_SCAN_MS);
    const scan = this.#urgent.shift() ?? (areAllLong ? this.#small.shift() : undefined);
    return scan !== undefined && this.#start(reserved, [scan]);
  }

  #fillSpare(): boolean {
    const { reserved, startSpare } = this.#threads;
    const index = this.#urgent.findIndex(({ priority }) => priority === 'account');
    if (!reserved || index < 0 || this.#spare === 'unavailable') return false;
    if (this.#spare) {
      return this.#countOn(this.#spare) === 0 && this.#start(this.#spare, this.#urgent.splice(index, 1));
    }
    if (this.#hasTask(reserved, (_isLarge, ranMs) => ranMs < SPARE_AFTER_MS)) return false;
    this.#spare = 'unavailable';
    startSpare().then((pool) => {
      this.#spare = pool ?? 'unavailable';
    }, this.#fail);
    return false;
  }

  #start(pool: Piscina, scans: readonly HostJob[]): true {
    const task: Task = { pool, scans, isLarge: scans.some(({ isLarge }) => isLarge) };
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
    for (const scan of scans) {
      if (typeof scan.source === 'number') continue;
      const bytes = new Uint8Array(scan.source);
      transferList.push(bytes.buffer);
      scan.source = bytes;
    }
    pool.run({ jobs: scans, slot } satisfies ThreadTask, { transferList }).then((answers: ThreadAnswer[]) => {
      if (this.#tasks.get(slot) !== task) return;
      this.#tasks.delete(slot);
      this.#notePause();
      this.#dispatch();
      closeFiles(task.scans);
      for (const [index, { id, size }] of scans.entries()) {
        const wasPaused = this.#resumedAt > beganAt && now() - beganAt >= timeAllowedMs(setup.budgets, size);
        this.#held.push({ id, wasPaused, ...(answers[index] as ThreadAnswer) });
      }
      if (this.#mayHold(task)) this.#holdTimer ??= setTimeout(() => this.#release(), MAX_HOLD_MS);
      else this.#release();
    }, this.#fail);
    return true;
  }

  /** While every thread has its next scan at hand, answers wait for each other, and share a message and a commit. */
  #mayHold({ scans, pool, isLarge }: Task): boolean {
    const { threads } = this.#data.setup;
    const isUrgent = isLarge || pool !== this.#threads.regular || scans.some(({ priority }) => priority);
    return !isUrgent && this.#small.length >= threads && this.#held.length < MAX_HELD;
  }

  #release(): void {
    clearTimeout(this.#holdTimer);
    this.#holdTimer = undefined;
    this.#answer(this.#held.splice(0));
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
      const current = scans[place[slot] as number] as HostJob;
      // A pause is no fault of the content's, so its time starts over.
      const runningMs = this.#checkedAt - Math.max(startedAt[slot] as number, this.#resumedAt);
      if (runningMs < timeAllowedMs(setup.budgets, current.size) + 2 * GRACE_MS) continue;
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
