// The supervisor's handle on one scan host.
import { type ChildProcess, fork } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { builtPath } from '../../base/package.js';
import type { ScanReport } from '../../base/scan-report.js';
import { KB } from '../../base/units.js';
import type { ScanJob } from '../job.js';
import type { EngineStatus } from '../loader.js';
import {
  type FromHost,
  type HostSetup,
  type NumberedJob,
  type Outcome,
  type ToHost,
  TRACE_FD,
  type TraceVerb,
} from './protocol.js';

/** Every core has a scan thread, so whatever V8 does in the background is taken from them. */
const V8_FLAGS = [
  '--single-threaded-gc',
  // By default a heap may hold three times its live size in garbage, and each thread has one.
  '--heap-growing-percent=50',
  // A quarter of the default. Every thread fills two such spaces with new objects.
  '--max-semi-space-size=4',
  // For a thread to collect what loading left behind.
  '--expose-gc',
  // Each thread optimises its own code, and Node 20 does so for much that is barely warm. Later ones lack the flag.
  ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=500000'] : []),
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
}

export type HostAnswer =
  | { readonly type: 'report'; readonly report: ScanReport }
  | { readonly type: 'failed'; readonly reason: string }
  | { readonly type: 'overdue'; readonly engine: string | undefined }
  | { readonly type: 'returned' }
  | { readonly type: 'died'; readonly death: Death };

/** Plugins get no key and no setting of ours through the environment. */
export function pluginEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('SALLYPORT_'));
  return { ...Object.fromEntries(inherited), ORT_DISABLE_TELEMETRY: '1' };
}

export class HostProcess {
  /** The engines' states, or how the host died before it had them. */
  readonly loaded: Promise<readonly EngineStatus[] | Death>;
  readonly ended: Promise<Death>;
  readonly #child: ChildProcess;
  readonly #answers = new Map<number, (answer: HostAnswer) => void>();
  readonly #loading: string[] = [];
  readonly #unsent: NumberedJob[] = [];
  #loadTimer: NodeJS.Timeout | undefined;
  #nextId = 0;
  #running: string | undefined;
  #cause: string | undefined;
  #death: Death | undefined;
  #isRetired = false;

  /** `loadTimeoutMs` is how long any one engine may take to load. */
  constructor(setup: HostSetup, loadTimeoutMs: number) {
    // What plugins print goes to standard error: standard output may be carrying results.
    this.#child = fork(builtPath('engines/pool/host.js'), {
      serialization: 'advanced',
      stdio: ['ignore', 2, 2, 'ipc', 'pipe'],
      execArgv: V8_FLAGS,
      env: { ...MALLOC_SETTINGS, ...pluginEnvironment() },
    });
    this.#loadTimer = setTimeout(() => this.kill(`did not load within ${loadTimeoutMs / 1000} s`), loadTimeoutMs);
    const traces = this.#child.stdio?.[TRACE_FD] as Readable | undefined;
    if (traces) createInterface({ input: traces }).on('line', (line) => this.#onTrace(line));
    this.ended = new Promise((resolve) => {
      this.#child.once('close', (code, signal) => resolve(this.#onEnd(code, signal)));
      // A failed send is followed by `close`; a failed spawn may not be.
      this.#child.on('error', (error) => {
        if (this.#child.pid !== undefined) return;
        this.#cause = `could not be started (${error.message})`;
        resolve(this.#onEnd(null, null));
      });
    });
    const ready = new Promise<readonly EngineStatus[]>((resolve) => {
      this.#child.on('message', (message: FromHost) => {
        if (message.type === 'outcomes') return this.#onOutcomes(message.outcomes);
        this.#stopLoadTimer();
        resolve(message.engines);
      });
    });
    this.loaded = Promise.race([ready, this.ended]);
    this.#send({ type: 'load', setup });
  }

  get inFlight(): number {
    return this.#answers.size;
  }

  get hasScanned(): boolean {
    return this.#nextId > 0;
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  scan(job: ScanJob): Promise<HostAnswer> {
    if (this.#death) return Promise.resolve({ type: 'returned' });
    return new Promise((resolve) => {
      const id = this.#nextId++;
      this.#answers.set(id, resolve);
      // The scans of one turn share a message, and with it the host's wake-up.
      if (this.#unsent.push({ id, job }) > 1) return;
      process.nextTick(() => this.#send({ type: 'scan', scans: this.#unsent.splice(0) }));
    });
  }

  /** Ends the host once its scans have been answered. */
  retire(): void {
    this.#isRetired = true;
    if (this.inFlight === 0) this.kill();
  }

  kill(cause = 'was stopped'): void {
    this.#cause ??= cause;
    this.#child.kill('SIGKILL');
  }

  #send(message: ToHost): void {
    if (this.#child.connected) this.#child.send(message);
  }

  #onOutcomes(outcomes: readonly Outcome[]): void {
    for (const outcome of outcomes) {
      const isReport = outcome.type === 'report';
      this.#settle(outcome.id, isReport ? { type: 'report', report: JSON.parse(outcome.json) as ScanReport } : outcome);
    }
  }

  #settle(id: number, answer: HostAnswer): void {
    this.#answers.get(id)?.(answer);
    this.#answers.delete(id);
    if (this.#isRetired) this.retire();
  }

  #stopLoadTimer(): void {
    clearTimeout(this.#loadTimer);
    this.#loadTimer = undefined;
  }

  #onTrace(line: string): void {
    const [verb, subject] = JSON.parse(line) as [TraceVerb, string];
    this.#loadTimer?.refresh();
    if (verb === 'enter') this.#loading.push(subject);
    else if (verb === 'leave') this.#loading.splice(this.#loading.indexOf(subject), 1);
    else if (verb === 'run') this.#running = subject;
    else this.#cause ??= subject;
  }

  #onEnd(code: number | null, signal: NodeJS.Signals | null): Death {
    this.#stopLoadTimer();
    const death: Death = {
      cause: this.#cause ?? (signal ? `crashed with ${signal}` : `ended its process with code ${code}`),
      engine: this.#loading.at(-1) ?? this.#running,
      fromOutside: this.#cause === undefined && signal === 'SIGKILL',
    };
    this.#death = death;
    for (const id of this.#answers.keys()) this.#settle(id, { type: 'died', death });
    return death;
  }
}
