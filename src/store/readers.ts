// The threads for reads that may take long. The second starts when an account would have to wait for another's read.
import { Piscina } from 'piscina';
import { FairRunner } from '../base/fairness/fair-runner.js';
import type { Owner } from '../base/fairness/owner.js';
import { builtPath } from '../base/package.js';

export const READER_THREAD = builtPath('store/reader-thread.js');

export class Readers {
  readonly #path: string;
  readonly #runner = new FairRunner(1, 1);
  readonly #idle: Piscina[] = [];
  readonly #reading = new Set<Promise<unknown>>();
  #pause: Promise<void> | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** Calls an export of a built module. `before` runs when the read's turn has come. */
  run<Result>(owner: Owner, filename: string, name: string, task: unknown, before: () => void): Promise<Result> {
    return this.#runner.run(owner, async () => {
      before();
      while (this.#pause) await this.#pause;
      const thread = this.#idle.pop() ?? this.#start();
      const reading = thread.run(task, { filename, name }) as Promise<Result>;
      this.#reading.add(reading);
      try {
        return await reading;
      } finally {
        this.#reading.delete(reading);
        this.#idle.push(thread);
      }
    });
  }

  /** Runs `work` while no thread reads. Calls that overlap share the first one's work. */
  pauseFor(work: () => void): Promise<void> {
    this.#pause ??= Promise.allSettled(this.#reading).then(() => {
      this.#pause = undefined;
      work();
    });
    return this.#pause;
  }

  /** After the reads that have been asked for. */
  async close(): Promise<void> {
    await this.#runner.idle();
    await this.#pause;
    for (const thread of this.#idle.splice(0)) {
      await thread.run(undefined, { name: 'close' });
      await thread.destroy();
    }
  }

  #start(): Piscina {
    const workerData = { path: this.#path };
    return new Piscina({ filename: READER_THREAD, workerData, minThreads: 1, maxThreads: 1, execArgv: [] });
  }
}
