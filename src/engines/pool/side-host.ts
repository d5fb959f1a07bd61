// Finds the scan that crashed a host, by running those that were in flight again, one at a time, in a separate host.
import PQueue from 'p-queue';
import { messageOf } from '../../base/errors.js';
import type { ScanReport } from '../../base/scan-report.js';
import type { ScanJob } from '../job.js';
import type { EnginePlan } from '../loader.js';
import type { HostLauncher, ReadyHost } from './host-launcher.js';
import { blame, OVERDUE, ScanFailure } from './scan-failure.js';

/** A kill from outside may be an operator's, or the kernel's answer to this very scan. Repeats tell them apart. */
const MAX_OUTSIDE_KILLS = 3;
const MAX_FREEZES = 3;

export class SideHost {
  readonly #queue = new PQueue({ concurrency: 1 });
  readonly #launcher: HostLauncher;
  #host: ReadyHost | undefined;
  #plan: EnginePlan | undefined;

  constructor(launcher: HostLauncher) {
    this.#launcher = launcher;
    this.#queue.on('idle', () => this.#drop());
  }

  scan(job: ScanJob, plan: EnginePlan, beforeRun?: () => void): Promise<ScanReport> {
    return this.#queue.add(() => this.#scanAlone(job, plan, beforeRun));
  }

  async #scanAlone(job: ScanJob, plan: EnginePlan, beforeRun?: () => void): Promise<ScanReport> {
    if (plan !== this.#plan) this.#drop();
    this.#plan = plan;
    for (let outsideKills = 0, freezes = 0; ; ) {
      this.#host ??= await this.#launcher.launch(plan, 'side').catch((error: unknown) => {
        throw new ScanFailure(messageOf(error));
      });
      beforeRun?.();
      const { process, fingerprint } = this.#host;
      const answer = await process.scan(job);
      if (answer.type === 'report') return answer.report;
      if (answer.type === 'failed') throw new ScanFailure(answer.reason);
      this.#drop();
      if (answer.type === 'overdue') throw blame(fingerprint, answer.engine, OVERDUE);
      if (answer.type === 'died' && answer.death.isFrozen) {
        if (++freezes >= MAX_FREEZES) throw new ScanFailure(`the scan host ${answer.death.cause} ${freezes} times`);
      } else if (answer.type === 'died' && (!answer.death.fromOutside || ++outsideKills >= MAX_OUTSIDE_KILLS)) {
        throw blame(fingerprint, answer.death.engine, answer.death.cause);
      }
    }
  }

  #drop(): void {
    this.#host?.process.kill();
    this.#host = undefined;
  }
}
