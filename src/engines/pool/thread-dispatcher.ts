// Assigns scans to the scan host's threads, and abandons a thread that passes its deadline.
import type { Piscina } from 'piscina';
import { GRACE_MS, timeAllowedMs } from '../job.js';
import { Batches } from './batches.js';
import { closeFile } from './open-files.js';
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
/** How long a scan may hold up the others of its batch, and how long an answer waits for others. */
const SHORT_WAIT_MS = 10;
const MIN_BATCH_SIZE = 4;

type DispatchData = ThreadData & Pick<Preparation, 'prepared'>;

interface Task {
  /** Those that have not been answered or taken back. */
  readonly scans: HostJob[];
  readonly beganAt: number;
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
  readonly #batches: Batches;
  readonly #outcomes: Outcome[] = [];
  #shortTimer: NodeJS.Timeout | undefined;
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
    this.#batches = new Batches(data.batches);
    this.#answer = answer;
    this.#fail = fail;
    setInterval(() => this.#check(), CHECK_INTERVAL_MS);
  }

  add(scans: readonly HostJob[]): void {
    for (const scan of scans) {
      if (scan.priority === 'account') this.#reserveKeptUntil = now() + KEEP_RESERVE_MS;
      (scan.priority ? this.#urgent : scan.isLarge ? this.#large : this.#small).push(scan);
    }
    // These must get the next thread that finishes a scan.
    if (this.#urgent.length + this.#large.length > 0) this.#endBatches(0);
    this.#dispatch(true);
  }

  /** Starts what can start. While the threads have work at hand, answers may wait to share a message and a commit. */
  #dispatch(mayAnswersWait = false): void {
    if (this.#isStuck) {
      this.#endBatches(0);
      for (const queue of [this.#urgent, this.#small, this.#large]) {
        for (const { id } of queue.splice(0)) this.#outcomes.push({ type: 'returned', id });
      }
    } else {
      while (this.#fillRegular() || this.#fillReserve() || this.#fillSpare());
    }
    if (this.#outcomes.length === 0) return;
    if (mayAnswersWait && this.#isBusy()) this.#checkSoon();
    else this.#answer(this.#outcomes.splice(0));
  }

  /** Whether each thread has a next scan. */
  #isBusy(): boolean {
    let atHand = this.#small.length;
    for (const { scans } of this.#tasks.values()) atHand += scans.length - 1;
    return atHand >= this.#data.setup.threads;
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
    const idle = threads - this.#countOn(regular);
    if (idle <= 0) return false;
    // The supervisor rations large scans, so those that have come this far go before the small ones.
    const first = this.#urgent.shift() ?? this.#large.shift();
    if (first) return this.#start(regular, [first]);
    for (const [slot, task] of this.#tasks) if (this.#small.length === 0) this.#endBatch(slot, task);
    const count = Math.min(Math.max(batchSize, MIN_BATCH_SIZE), Math.ceil(this.#small.length / idle));
    return count > 0 && this.#start(regular, this.#small.splice(0, count));
  }

  #fillReserve(): boolean {
    const { regular, reserved } = this.#threads;
    if (this.#urgent.length + this.#small.length === 0) return false;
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

  #start(pool: Piscina, scans: HostJob[]): true {
    const task: Task = { pool, scans, beganAt: now(), isLarge: scans.some(({ isLarge }) => isLarge) };
    const isOrdinary = pool === this.#threads.regular && !task.isLarge && !scans[0]?.priority;
    const { running, startedAt } = this.#data;
    let slot = 0;
    while (this.#tasks.has(slot)) slot++;
    this.#tasks.set(slot, task);
    running[slot] = -1;
    startedAt[slot] = task.beganAt;
    this.#batches.open(slot);
    // Bytes arrive as a view of a whole message, all of which would be cloned for each of them.
    const transferList: ArrayBuffer[] = [];
    const jobs = scans.map((scan, index) => {
      if (typeof scan.source === 'number') return scan;
      const bytes = new Uint8Array(scan.source);
      transferList.push(bytes.buffer);
      // Only the later ones can be taken back.
      if (index === 0) scan.source = bytes;
      return { ...scan, source: bytes };
    });
    pool.run({ jobs, slot } satisfies ThreadTask, { transferList }).then((answer: ThreadAnswer) => {
      if (this.#tasks.get(slot) !== task) return;
      this.#notePause();
      this.#endBatch(slot, task);
      this.#tasks.delete(slot);
      this.#finish(task, answer);
      this.#dispatch(isOrdinary);
    }, this.#fail);
    if (scans.length > 1) this.#checkSoon();
    return true;
  }

  /** Answers the first of the task's scans. */
  #finish({ scans, beganAt }: Task, answer: ThreadAnswer): void {
    const scan = scans.shift() as HostJob;
    const wasPaused =
      this.#resumedAt > beganAt && now() - beganAt >= timeAllowedMs(this.#data.setup.budgets, scan.size);
    closeFile(scan);
    this.#outcomes.push({ id: scan.id, wasPaused, ...answer });
  }

  /** Leaves the task with the scan that is running. Earlier ones are answered, and later ones wait here again. */
  #endBatch(slot: number, task: Task): void {
    if (task.scans.length === 1) return;
    this.#notePause();
    for (const json of this.#batches.close(slot)) this.#finish(task, { type: 'report', json });
    this.#small.unshift(...task.scans.splice(1));
  }

  /** Returns whether any batch goes on. */
  #endBatches(minRunningMs: number): boolean {
    let goesOn = false;
    for (const [slot, task] of this.#tasks) {
      if (minRunningMs === 0 || now() - (this.#data.startedAt[slot] as number) >= minRunningMs)
        this.#endBatch(slot, task);
      goesOn ||= task.scans.length > 1;
    }
    return goesOn;
  }

  #checkSoon(): void {
    this.#shortTimer ??= setTimeout(() => {
      this.#shortTimer = undefined;
      if (this.#endBatches(SHORT_WAIT_MS)) this.#checkSoon();
      this.#dispatch();
    }, SHORT_WAIT_MS);
  }

  #notePause(): void {
    const time = now();
    if (time - this.#checkedAt > PAUSE_MS) this.#resumedAt = time;
    this.#checkedAt = time;
  }

  #check(): void {
    this.#notePause();
    const { setup, prepared, running, startedAt } = this.#data;
    this.#endBatches(SHORT_WAIT_MS);
    for (const [slot, { scans }] of this.#tasks) {
      const current = scans[0] as HostJob;
      // A pause is no fault of the content's, so its time starts over.
      const runningMs = this.#checkedAt - Math.max(startedAt[slot] as number, this.#resumedAt);
      if (runningMs < timeAllowedMs(setup.budgets, current.size) + 2 * GRACE_MS) continue;
      this.#isStuck = true;
      this.#tasks.delete(slot);
      const engine = prepared[running[slot] as number]?.name;
      this.#outcomes.push({ type: 'overdue', id: current.id, engine });
    }
    this.#dispatch();
  }
}
