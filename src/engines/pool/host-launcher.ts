import { createHash } from 'node:crypto';
import { VERSION } from '../../base/package.js';
import type { EnginePlan, EngineStatus } from '../loader.js';
import { stampOf } from '../sources.js';
import { HostProcess, type Supervision } from './host-process.js';
import type { HostSetup } from './protocol.js';

/** Deaths that no engine explains, before a launch is given up. */
const MAX_UNEXPLAINED_DEATHS = 5;

export interface HostOptions extends Omit<HostSetup, 'plan' | 'traceScans'>, Supervision {}

export interface ReadyHost {
  readonly process: HostProcess;
  readonly engines: readonly EngineStatus[];
  /** With the engines that have been found to break a host. */
  readonly plan: EnginePlan;
  /** Equal for two hosts that would give the same reports. */
  readonly fingerprint: string;
}

/** Starts scan hosts, and knows all that are alive. */
export class HostLauncher {
  readonly #options: HostOptions;
  readonly #alive = new Set<HostProcess>();
  #isClosed = false;

  constructor(options: HostOptions) {
    this.#options = options;
  }

  /** An engine that takes the host down while loading is marked broken, and the host is started without it. */
  async launch(firstPlan: EnginePlan, role: 'main' | 'side'): Promise<ReadyHost> {
    let plan = firstPlan;
    const alone = { threads: 1, reservedThreads: 0 };
    const wanted = role === 'main' ? this.#options : alone;
    let shape = wanted;
    for (let unexplained = 0; ; ) {
      const fingerprint = this.#fingerprintOf(plan);
      const { threads, reservedThreads } = shape;
      const isAlone = threads + reservedThreads === 1;
      const process = this.#start({ ...this.#options, plan, threads, reservedThreads, traceScans: role === 'side' });
      const loaded = await process.loaded;
      if (!('cause' in loaded)) {
        if (shape === wanted) return { process, engines: loaded, plan, fingerprint };
        process.kill();
        shape = wanted;
      } else if (isAlone && loaded.engine !== undefined && !loaded.fromOutside && !this.#isClosed) {
        plan = { ...plan, broken: { ...plan.broken, [loaded.engine]: `it ${loaded.cause}` } };
        shape = wanted;
        unexplained = 0;
      } else if (++unexplained >= MAX_UNEXPLAINED_DEATHS) {
        throw new Error(`the scan host ${loaded.cause}`);
      } else if (!loaded.fromOutside && !isAlone) {
        // Several threads load different engines at one moment; with one there is no doubt which did it.
        shape = alone;
      }
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const process of this.#alive) process.kill();
    await Promise.all([...this.#alive].map((process) => process.ended));
  }

  #start(setup: HostSetup): HostProcess {
    if (this.#isClosed) throw new Error('the scanner has been stopped');
    const process = new HostProcess(setup, this.#options);
    this.#alive.add(process);
    void process.ended.then(() => this.#alive.delete(process));
    return process;
  }

  #fingerprintOf({ sources, settings, content, grants }: EnginePlan): string {
    const { budgets, memoryMb, heapMb } = this.#options;
    const inputs = [VERSION, stampOf(sources), settings, content, grants, budgets, memoryMb, heapMb];
    return createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
  }
}
