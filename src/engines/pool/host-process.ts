// The supervisor's handle on one scan host.
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { CHECK_INTERVAL_MS, Child, type Ending } from '../../base/processes/child.js';
import type { Confinement } from '../../base/processes/confinement.js';
import { OPTIMISE_LATER } from '../../base/processes/v8-flags.js';
import type { ScanReport } from '../../base/scan-report.js';
import { KB } from '../../base/units.js';
import { grantsFor } from '../grants.js';
import { type Budgets, type ScanJob, timeAllowedMs } from '../job.js';
import type { EngineStatus } from '../loader.js';
import { FrameReader, idOf, reportJsonOf, SCANS_FD } from './frames.js';
import { HostWatch } from './host-watch.js';
import { MAX_FILES_PER_MESSAGE, sendFiles } from './open-files.js';
import { type FromHost, type HostSetup, type Outcome, TRACE_FD, type TraceVerb } from './protocol.js';

/** Every core has a scan thread, so whatever V8 does in the background is taken from them. */
const V8_FLAGS = [
  '--single-threaded-gc',
  // By default a heap may hold three times its live size in garbage, and each thread has one.
  '--heap-growing-percent=50',
  // For the host's own thread. The uploads that it has passed on are freed only when its few objects fill this.
  '--max-semi-space-size=1',
  // By default a pattern is compiled twice in each thread: for an interpreter, and natively when it is next used.
  '--no-regexp-tier-up',
  // For a thread to collect what loading left behind.
  '--expose-gc',
  ...OPTIMISE_LATER,
];

/** Once it has freed one large block, glibc by default keeps all such blocks, and does so for each thread. */
const MALLOC_SETTINGS = { MALLOC_MMAP_THRESHOLD_: String(128 * KB), MALLOC_TRIM_THRESHOLD_: String(256 * KB) };

export interface Death {
  /** Completes "the engine ...". */
  readonly cause: string;
  /** The engine that was loading or, in a tracing host, scanning. */
  readonly engine: string | undefined;
  /** Killed by someone else, which may have nothing to do with what it was doing. */
  readonly fromOutside: boolean;
  /** It stopped answering. That counts as from outside, and no content is ever blamed for it. */
  readonly isFrozen: boolean;
}

export type HostAnswer =
  | { readonly type: 'report'; readonly report: ScanReport }
  | { readonly type: 'failed'; readonly reason: string }
  | { readonly type: 'overdue'; readonly engine: string | undefined }
  | { readonly type: 'returned' }
  | { readonly type: 'died'; readonly death: Death };

export interface Supervision {
  /** How long any one engine may take to load. */
  readonly loadTimeoutMs: number;
  readonly confinement: Confinement;
}

interface Pending {
  readonly id: number;
  readonly job: ScanJob;
  readonly allowedMs: number;
  readonly resolve: (answer: HostAnswer) => void;
  isRerun?: boolean;
}

const SETTLED = { job: undefined, resolve: undefined };

export class HostProcess {
  /** The engines' states, or how the host died before it had them. */
  readonly loaded: Promise<readonly EngineStatus[] | Death>;
  readonly ended: Promise<Death>;
  readonly #child: Child;
  readonly #budgets: Budgets;
  readonly #watch = new HostWatch();
  readonly #pending = new Map<number, Pending>();
  readonly #loading: string[] = [];
  readonly #unsent: Pending[] = [];
  /** Since an engine last began or ended a step. Undefined once all have loaded. */
  #loadingMs: number | undefined = 0;
  #nextId = 0;
  #running: string | undefined;
  #cause: string | undefined;
  #death: Death | undefined;
  #isRetired = false;

  constructor(setup: HostSetup, { loadTimeoutMs, confinement }: Supervision) {
    this.#budgets = setup.budgets;
    this.#child = new Child('engines/pool/host.js', {
      confinement,
      grants: grantsFor(setup.plan),
      serialization: 'advanced',
      hasSockets: true,
      nodeFlags: V8_FLAGS,
      env: MALLOC_SETTINGS,
      onCheck: (activity) => this.#check(activity, loadTimeoutMs),
    });
    const traces = this.#socket(TRACE_FD);
    if (traces) {
      createInterface({ input: traces })
        .on(
          'line',
          this.#guarded((line: string) => this.#onTrace(line)),
        )
        // A host that dies before it has received a file resets the socket. Its end follows.
        .on('error', () => {});
    }
    const reports = new FrameReader((frame) => this.#onReport(idOf(frame), reportJsonOf(frame)));
    this.#socket(SCANS_FD)?.on(
      'data',
      this.#guarded((chunk: Buffer) => reports.write(chunk)),
    );
    this.ended = this.#child.ended.then((ending) => this.#onEnd(ending));
    const ready = new Promise<readonly EngineStatus[]>((resolve) => {
      const onMessage = (message: FromHost): void => {
        if (message.type === 'outcomes') {
          this.#onOutcomes(message.outcomes);
        } else {
          resolve([...message.engines]);
          this.#loadingMs = undefined;
        }
      };
      this.#child.process.on('message', this.#guarded(onMessage));
    });
    this.loaded = Promise.race([ready, this.ended]);
    this.#child.send(setup);
  }

  get inFlight(): number {
    return this.#pending.size;
  }

  /** False well before the host is given up. */
  get isAnswering(): boolean {
    return !this.#watch.isSilent && !this.#child.isStopped;
  }

  get hasScanned(): boolean {
    return this.#nextId > 0;
  }

  get pid(): number | undefined {
    return this.#child.process.pid;
  }

  scan(job: ScanJob): Promise<HostAnswer> {
    if (this.#death) return Promise.resolve({ type: 'returned' });
    return new Promise((resolve) => {
      const id = this.#nextId++;
      const pending = { id, job, resolve, allowedMs: timeAllowedMs(this.#budgets, job.size) };
      this.#pending.set(id, pending);
      this.#enqueue(pending);
    });
  }

  /** Ends the host once its scans have been answered. */
  retire(): void {
    this.#isRetired = true;
    if (this.inFlight === 0) this.kill();
  }

  kill(cause = 'was stopped'): void {
    this.#cause ??= cause;
    this.#child.kill();
  }

  #socket(descriptor: number): Socket | undefined {
    return this.#child.process.stdio?.at(descriptor) as Socket | undefined;
  }

  /** A host that has been taken over can send anything, and must not end the server with it. */
  #guarded<Input>(take: (input: Input) => void): (input: Input) => void {
    return (input) => {
      try {
        take(input);
      } catch {
        this.kill('sent a message that cannot be read');
      }
    };
  }

  /** The scans of one turn share a message, and with it the host's wake-up. */
  #enqueue(pending: Pending): void {
    if (this.#unsent.push(pending) > 1) return;
    setImmediate(() => {
      const socket = this.#socket(SCANS_FD);
      const onUnreadable = (id: number, reason: string): void => this.#settle(id, { type: 'failed', reason });
      socket?.cork();
      while (this.#unsent.length > 0) {
        const scans = this.#unsent.splice(0, MAX_FILES_PER_MESSAGE).filter(({ id }) => this.#pending.has(id));
        for (const piece of sendFiles(this.#socket(TRACE_FD), scans, this.inFlight, onUnreadable)) socket?.write(piece);
      }
      socket?.uncork();
    });
  }

  #onOutcomes(outcomes: readonly Outcome[]): void {
    for (const outcome of outcomes) {
      const pending = this.#pending.get(outcome.id);
      if (pending?.job.priority) this.#watch.overtaken();
      if (pending && outcome.wasPaused && !pending.isRerun) {
        pending.isRerun = true;
        this.#enqueue(pending);
        continue;
      }
      if (outcome.type === 'report') this.#onReport(outcome.id, outcome.json);
      else this.#settle(outcome.id, outcome);
    }
  }

  #onReport(id: number, json: string): void {
    this.#settle(id, { type: 'report', report: JSON.parse(json) as ScanReport });
  }

  #settle(id: number, answer: HostAnswer): void {
    const pending = this.#pending.get(id);
    pending?.resolve(answer);
    // A map's outgrown tables stay linked until a full collection, and would keep the content and the report with them.
    if (pending) Object.assign(pending, SETTLED);
    this.#pending.delete(id);
    if (this.#isRetired) this.retire();
  }

  #check(activity: 'asleep' | 'busy', loadTimeoutMs: number): void {
    if (this.#loadingMs === undefined) {
      if (this.#watch.isLost(activity, this.#pending)) this.#child.abandon();
      return;
    }
    this.#loadingMs += CHECK_INTERVAL_MS;
    if (this.#loadingMs > loadTimeoutMs) this.kill(`did not load within ${loadTimeoutMs / 1000} s`);
  }

  #onTrace(line: string): void {
    const [verb, subject] = JSON.parse(line) as [TraceVerb, string];
    this.#loadingMs &&= 0;
    if (verb === 'alive') this.#watch.heard();
    else if (verb === 'enter') this.#loading.push(subject);
    else if (verb === 'leave') this.#loading.splice(this.#loading.indexOf(subject), 1);
    else if (verb === 'run') this.#running = subject;
    else this.#cause ??= subject;
  }

  #onEnd({ code, signal, error, isFrozen = false }: Ending): Death {
    if (error) this.#cause = `could not be started (${error.message})`;
    if (isFrozen) this.#cause = 'stopped answering';
    const death: Death = {
      cause: this.#cause ?? (signal ? `crashed with ${signal}` : `ended its process with code ${code}`),
      engine: this.#loading.at(-1) ?? this.#running,
      fromOutside: isFrozen || (this.#cause === undefined && signal === 'SIGKILL'),
      isFrozen,
    };
    this.#death = death;
    for (const id of this.#pending.keys()) this.#settle(id, { type: 'died', death });
    return death;
  }
}
