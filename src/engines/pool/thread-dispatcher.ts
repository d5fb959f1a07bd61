// Assigns scans to the scan host's threads, and abandons a thread that passes its deadline.
import type { Piscina } from 'piscina';
import { GRACE_MS, timeAllowedMs } from '../job.js';
import { idOf, isLargeJob, priorityOf, reportJsonOf, sizeOf } from './frames.js';
import {
  NO_SCAN,
  now,
  type Outcome,
  type Preparation,
  type ScanEnd,
  type ThreadData,
  type ThreadTask,
} from './protocol.js';
import { HOLD_MS, MAX_SMALL_FRAME_BYTES, SmallScans } from './small-scans.js';

const CHECK_INTERVAL_MS = 50;
/** While small scans or their reports wait. */
const BUSY_CHECK_INTERVAL_MS = 20;
/** A check that comes this late means that the process was stopped, or the machine suspended. */
const PAUSE_MS = 1000;
/** Size only hints at cost. A small scan that has run this long, such as one of a dense archive, counts as large. */
const LONG_SCAN_MS = 100;
/** The spare thread costs time and memory to load, so it starts only once the reserve has been held this long. */
const SPARE_AFTER_MS = 500;
/** An account that needed the reserve is likely to need it again. */
const KEEP_RESERVE_MS = 60_000;
/** A thread that waits is woken this often, to show that no timer of an engine holds it. */
const SIGN_OF_LIFE_MS = 1000;

type DispatchData = ThreadData & Pick<Preparation, 'prepared'>;

interface Task {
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
  readonly #urgent: Buffer[] = [];
  readonly #large: Buffer[] = [];
  readonly #small: SmallScans;
  /** Small scans for which shared memory has no room yet. */
  readonly #overflow: Buffer[] = [];
  /** By slot. */
  readonly #tasks = new Map<number, Task>();
  readonly #outcomes: Outcome[] = [];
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
    this.#small = new SmallScans(data.smallScans);
    this.#answer = answer;
    this.#fail = fail;
    setInterval(() => this.#check(), CHECK_INTERVAL_MS);
    this.dispatch();
  }

  /** Call `dispatch` afterwards. A frame that is not `isOwn` is copied. */
  add(job: Buffer, isOwn: boolean): void {
    const priority = priorityOf(job);
    if (priority === 'account') this.#reserveKeptUntil = now() + KEEP_RESERVE_MS;
    const isSmall = !isLargeJob(job) && job.length <= MAX_SMALL_FRAME_BYTES;
    const queue = priority ? this.#urgent : isSmall ? this.#overflow : this.#large;
    if (queue === this.#overflow && queue.length === 0 && !this.#isStuck && this.#small.jobs.push(job)) return;
    queue.push(isOwn ? job : Buffer.from(new Uint8Array(job).buffer));
  }

  /** Starts what can start. */
  dispatch(): void {
    const small = this.#small;
    const overflow = this.#overflow;
    if (this.#isStuck) {
      this.#returnAll();
    } else {
      while (overflow.length > 0 && small.jobs.push(overflow[0] as Buffer)) overflow.shift();
      while (this.#fillRegular() || this.#fillReserve() || this.#fillSpare());
    }
    small.callBack(this.#urgent.length + this.#large.length);
    if (small.jobs.size > 0 || small.isHolding) this.#checkSoon();
    if (this.#outcomes.length > 0) this.#answer(this.#outcomes.splice(0));
  }

  #returnAll(): void {
    const jobs = [this.#urgent, this.#large, this.#overflow].flatMap((queue) => queue.splice(0));
    for (let job = this.#small.jobs.shift(); job; job = this.#small.jobs.shift()) jobs.push(job);
    for (const job of jobs) this.#outcomes.push({ type: 'returned', id: idOf(job) });
  }

  #countOn(pool: Piscina): number {
    let count = 0;
    for (const task of this.#tasks.values()) if (task.pool === pool) count++;
    return count;
  }

  /** For a thread that is between scans, `ranMs` is negative. */
  #hasTask(pool: Piscina, test: (isLarge: boolean, ranMs: number) => boolean): boolean {
    const { id, startedAt } = this.#data.scans;
    const time = now();
    for (const [slot, task] of this.#tasks) {
      const ranMs = id[slot] === NO_SCAN ? -1 : time - (startedAt[slot] as number);
      if (task.pool === pool && test(task.isLarge, ranMs)) return true;
    }
    return false;
  }

  #fillRegular(): boolean {
    const { regular } = this.#threads;
    if (this.#countOn(regular) >= this.#data.setup.threads) return false;
    // The supervisor rations large scans, so those that have come this far go before the small ones.
    return this.#start(regular, this.#urgent.shift() ?? this.#large.shift());
  }

  #fillReserve(): boolean {
    const { regular, reserved } = this.#threads;
    if (this.#urgent.length + this.#small.jobs.size === 0) return false;
    if (!reserved || this.#countOn(reserved) >= this.#data.setup.reservedThreads) return false;
    if (this.#hasTask(regular, (_isLarge, ranMs) => ranMs < 0)) return false;
    // Where only slow small scans hold the threads, the next is likely to be as slow, and would hold the reserve too.
    const isKept = now() < this.#reserveKeptUntil && !this.#hasTask(regular, (isLarge) => isLarge);
    const areAllLong = !isKept && !this.#hasTask(regular, (isLarge, ranMs) => !isLarge && ranMs <= LONG_SCAN_MS);
    const scan = this.#urgent.shift() ?? (areAllLong ? this.#small.jobs.shift() : undefined);
    return scan !== undefined && this.#start(reserved, scan);
  }

  #fillSpare(): boolean {
    const { reserved, startSpare } = this.#threads;
    const index = this.#urgent.findIndex((job) => priorityOf(job) === 'account');
    if (!reserved || index < 0 || this.#spare === 'unavailable') return false;
    if (this.#spare) {
      return this.#countOn(this.#spare) === 0 && this.#start(this.#spare, this.#urgent.splice(index, 1)[0]);
    }
    if (this.#hasTask(reserved, (_isLarge, ranMs) => ranMs < SPARE_AFTER_MS)) return false;
    this.#spare = 'unavailable';
    startSpare().then((pool) => {
      this.#spare = pool ?? 'unavailable';
    }, this.#fail);
    return false;
  }

  /** Without a job, the thread takes small scans. */
  #start(pool: Piscina, job: Buffer | undefined): true {
    const task: Task = { pool, isLarge: job !== undefined && isLargeJob(job) };
    const { running, scans } = this.#data;
    let slot = 0;
    while (this.#tasks.has(slot)) slot++;
    this.#tasks.set(slot, task);
    running[slot] = -1;
    scans.id[slot] = job ? idOf(job) : NO_SCAN;
    scans.size[slot] = job ? sizeOf(job) : 0;
    scans.startedAt[slot] = now();
    const transferList = job ? [job.buffer as ArrayBuffer] : [];
    pool.run({ job, slot } satisfies ThreadTask, { transferList }).then((end: ScanEnd | undefined) => {
      if (this.#tasks.get(slot) !== task) return;
      this.#notePause();
      this.#tasks.delete(slot);
      this.#answerHeld(slot);
      const wasPaused = this.#resumedAt > (end?.overranSince ?? Infinity);
      if (end) this.#outcomes.push({ id: end.id, wasPaused, ...end.answer });
      this.dispatch();
    }, this.#fail);
    return true;
  }

  #answerHeld(slot: number): void {
    for (const report of this.#small.takeHeld(slot)) {
      this.#outcomes.push({ type: 'report', id: idOf(report), json: reportJsonOf(report) });
    }
  }

  #checkSoon(): void {
    this.#holdTimer ??= setTimeout(() => {
      this.#holdTimer = undefined;
      this.#check();
    }, BUSY_CHECK_INTERVAL_MS);
  }

  #notePause(): void {
    const time = now();
    if (time - this.#checkedAt > PAUSE_MS) this.#resumedAt = time;
    this.#checkedAt = time;
  }

  #check(): void {
    this.#notePause();
    const { setup, prepared, running, scans } = this.#data;
    for (const slot of this.#tasks.keys()) {
      const id = scans.id[slot] as number;
      const startedAt = scans.startedAt[slot] as number;
      if (id === NO_SCAN && this.#checkedAt - startedAt > SIGN_OF_LIFE_MS) this.#small.wake(Infinity);
      // A slow scan holds up no report.
      if (this.#checkedAt - startedAt >= HOLD_MS) this.#answerHeld(slot);
      // A pause is no fault of the content's, so its time starts over.
      const runningMs = this.#checkedAt - Math.max(startedAt, this.#resumedAt);
      if (runningMs < timeAllowedMs(setup.budgets, scans.size[slot] as number) + 2 * GRACE_MS) continue;
      this.#isStuck = true;
      if (id === NO_SCAN) continue;
      this.#tasks.delete(slot);
      const engine = prepared[running[slot] as number]?.name;
      this.#outcomes.push({ type: 'overdue', id, engine });
    }
    this.dispatch();
  }
}
