// The supervisor: queues scans, keeps a scan host running, and replaces it after a crash, a hang or a reload.
import PQueue from 'p-queue';
import { conflict, messageOf, unavailable } from '../../base/errors.js';
import { NOBODY, type Owner } from '../../base/fairness/owner.js';
import type { Logger } from '../../base/log.js';
import { type ConfinementStatus, confinementStatus } from '../../base/processes/confinement.js';
import type { ScanReport } from '../../base/scan-report.js';
import { MINUTE_MS, SECOND_MS } from '../../base/units.js';
import type { ScanJob } from '../job.js';
import { type EnginePlan, type EngineStatus, isFailed } from '../loader.js';
import { HostLauncher, type HostOptions, type ReadyHost } from './host-launcher.js';
import { type LaneSetup, Lanes } from './lanes.js';
import { QueueRoom } from './queue-room.js';
import { blame, OVERDUE, ScanFailure } from './scan-failure.js';
import { SideHost } from './side-host.js';

const MAX_RESTART_DELAY_MS = MINUTE_MS;

/** `degraded` lacks an engine. `restarting` has no host that answers, and scans wait for the next one. */
export const READINESS = ['ready', 'loading', 'degraded', 'restarting'] as const;
export type Readiness = (typeof READINESS)[number];

export interface PoolOptions extends HostOptions, LaneSetup {
  /** How many scans may wait for a thread. */
  readonly queueLimit: number;
  /** Read anew for every host. */
  readonly plan: () => EnginePlan;
  readonly log: Logger;
}

export interface ScanOptions {
  readonly owner?: Owner;
  /** Called just before each attempt. Throwing withdraws the scan. */
  readonly beforeRun?: () => void;
  /** For callers that bound their own work and must not be refused. */
  readonly bypassLimit?: boolean;
}

function failScan(error: unknown): never {
  throw new ScanFailure(messageOf(error));
}

export class ScanPool {
  readonly #options: PoolOptions;
  readonly #launcher: HostLauncher;
  readonly #sideHost: SideHost;
  readonly #queue: Lanes;
  readonly #room = new QueueRoom();
  /** One host is started at a time. */
  readonly #launches = new PQueue({ concurrency: 1 });
  /** The host that takes new scans, or the one that last did. */
  #latest: ReadyHost | undefined;
  #isServing = false;
  #starting: Promise<ReadyHost> | undefined;
  #hostsLost = 0;
  #restartDelayMs = 0;
  #restartTimer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(options: PoolOptions) {
    const { threads, reservedThreads, budgets, memoryMb, heapMb, loadTimeoutMs, confinement } = options;
    this.#options = options;
    this.#launcher = new HostLauncher({
      threads,
      reservedThreads,
      budgets,
      memoryMb,
      heapMb,
      loadTimeoutMs,
      confinement,
    });
    this.#sideHost = new SideHost(this.#launcher);
    this.#queue = new Lanes(options);
  }

  /** Undefined until the first host has loaded. */
  get engines(): readonly EngineStatus[] | undefined {
    return this.#latest?.engines;
  }

  get readiness(): Readiness {
    if (!this.#latest) return this.#restartTimer ? 'restarting' : 'loading';
    if (!this.#isServing || !this.#latest.process.isAnswering) return 'restarting';
    return this.#latest.engines.some(isFailed) ? 'degraded' : 'ready';
  }

  get confinement(): ConfinementStatus {
    return confinementStatus(this.#options.confinement);
  }

  get fingerprint(): string | undefined {
    return this.#latest?.fingerprint;
  }

  /** What the host that `fingerprint` names has loaded. */
  get plan(): EnginePlan | undefined {
    return this.#latest?.plan;
  }

  get threads(): number {
    return this.#options.threads;
  }

  get hostPid(): number | undefined {
    return this.#isServing ? this.#latest?.process.pid : undefined;
  }

  /** To a crash or a hang; a reload is no loss. */
  get hostsLost(): number {
    return this.#hostsLost;
  }

  /** Scans that are waiting or running. */
  get load(): number {
    return this.#queue.load;
  }

  /** Starts a host if none is running, and resolves once it has loaded. */
  async ready(): Promise<readonly EngineStatus[]> {
    return (await this.#host()).engines;
  }

  /** Throws the 503 that `scan` would, so that a caller can refuse an upload before reading it. */
  assertRoom(owner: Owner): void {
    this.#room.assert(owner, this.threads + this.#options.queueLimit);
  }

  /** Rejects with a ScanFailure when there is no report to give. */
  async scan(job: ScanJob, { owner = NOBODY, beforeRun, bypassLimit }: ScanOptions = {}): Promise<ScanReport> {
    if (!bypassLimit) this.assertRoom(owner);
    const leave = this.#room.occupy(owner, job);
    try {
      const outcome = await this.#queue.add(owner, job, (given) => this.#scanInMainHost(given, beforeRun));
      return 'suspectUnder' in outcome ? await this.#sideHost.scan(job, outcome.suspectUnder, beforeRun) : outcome;
    } catch (error) {
      throw this.#isClosed ? unavailable('shutting_down', 'The scanner is shutting down.') : error;
    } finally {
      leave();
    }
  }

  /**
   * Loads the current plan into a fresh host, which takes over when ready. If that would lose an engine that works now,
   * the old host stays, and this throws.
   */
  async reload(): Promise<readonly EngineStatus[]> {
    const host = await this.#launches.add(async () => {
      // Read first: a host that crashes meanwhile can start again, so its engines still count.
      const wasRunning = this.#isServing || this.#starting !== undefined;
      const next = await this.#launcher.launch(this.#options.plan(), 'main');
      const working = wasRunning ? this.engines?.filter(({ state }) => state === 'ready') : [];
      const lost = next.engines.filter((it) => isFailed(it) && working?.some(({ name }) => name === it.name));
      if (lost.length === 0) return this.#adopt(next);
      next.process.kill();
      const reasons = lost.map(({ name, error }) => `${name} (${error})`).join('; ');
      throw conflict(`The running engines were kept, because these failed to load: ${reasons}`);
    });
    return host.engines;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#isServing = false;
    clearTimeout(this.#restartTimer);
    await this.#launcher.close();
  }

  async #scanInMainHost(job: ScanJob, beforeRun?: () => void): Promise<ScanReport | { suspectUnder: EnginePlan }> {
    for (;;) {
      const host = (this.#isServing && this.#latest) || (await this.#host().catch(failScan));
      beforeRun?.();
      const answer = await host.process.scan(job);
      if (answer.type === 'report') return answer.report;
      if (answer.type === 'failed') throw new ScanFailure(answer.reason);
      this.#replace(host, answer.type === 'died' ? answer.death.cause : 'has a stuck thread');
      if (answer.type === 'overdue') throw blame(host.fingerprint, answer.engine, OVERDUE);
      if (answer.type === 'died') return { suspectUnder: host.plan };
    }
  }

  async #host(): Promise<ReadyHost> {
    if (this.#isServing && this.#latest) return this.#latest;
    this.#starting ??= this.#launches
      .add(async () => {
        if (this.#isServing && this.#latest) return this.#latest;
        // After a crash the plan stays as it was: only a reload brings in new settings or content.
        return this.#adopt(await this.#launcher.launch(this.#latest?.plan ?? this.#options.plan(), 'main'));
      })
      .catch((error: unknown) => {
        this.#restartLater();
        throw error;
      })
      .finally(() => {
        this.#starting = undefined;
      });
    return this.#starting;
  }

  #adopt(host: ReadyHost): ReadyHost {
    this.#latest?.process.retire();
    this.#latest = host;
    this.#isServing = true;
    for (const { name, error } of host.engines.filter(isFailed)) {
      this.#options.log.error({ engine: name, reason: error }, 'an engine failed to load');
    }
    void host.process.ended.then((death) => this.#replace(host, death.cause));
    return host;
  }

  #replace(host: ReadyHost, cause: string): void {
    if (host !== this.#latest || !this.#isServing) return;
    this.#options.log.warn({ cause }, 'replacing the scan host');
    this.#hostsLost++;
    this.#isServing = false;
    host.process.retire();
    if (host.process.hasScanned) this.#restartDelayMs = 0;
    this.#restartLater();
  }

  /**
   * Ever later, or an engine that ends its host unprovoked would keep a core busy. A scan starts one at once, but none
   * may come: a load balancer sends nothing to a server that is not ready.
   */
  #restartLater(): void {
    if (this.#isClosed) return;
    const restart = (): void =>
      void this.#host().catch((error: unknown) => {
        if (!this.#isClosed) this.#options.log.error({ reason: messageOf(error) }, 'the scan host did not start');
      });
    clearTimeout(this.#restartTimer);
    this.#restartTimer = setTimeout(restart, this.#restartDelayMs).unref();
    this.#restartDelayMs = Math.min(2 * this.#restartDelayMs + SECOND_MS, MAX_RESTART_DELAY_MS);
  }
}
