// The server's handle on the thread that parses large payload requests. The thread ends when it has idled.
import { Piscina } from 'piscina';
import { Refusal } from '../base/errors.js';
import { FairRunner } from '../base/fairness/fair-runner.js';
import type { Owner } from '../base/fairness/owner.js';
import { builtPath } from '../base/package.js';
import { SECOND_MS } from '../base/units.js';
import type { BodyBytes } from './body-bytes.js';
import type { ParsedPayload, PayloadAnswer, PayloadTask } from './payload-thread.js';

const IDLE_MS = 30 * SECOND_MS;

export class PayloadParser {
  readonly #runner = new FairRunner(1);
  #thread: Piscina | undefined;

  parse(owner: Owner, body: BodyBytes, signal: AbortSignal): Promise<ParsedPayload> {
    const arrivedAt = Date.now();
    return this.#runner.run(owner, async () => {
      signal.throwIfAborted();
      this.#thread ??= new Piscina({
        filename: builtPath('server/payload-thread.js'),
        minThreads: 0,
        maxThreads: 1,
        idleTimeout: IDLE_MS,
        // A thread that sleeps in Atomics.wait collects no garbage.
        atomics: 'disabled',
        recordTiming: false,
        execArgv: [],
      });
      const task: PayloadTask = { buffer: body.takeBuffer(), arrivedAt };
      const answer: PayloadAnswer = await this.#thread.run(task, { transferList: [task.buffer] });
      if (!('refusal' in answer)) return answer;
      throw new Refusal(answer.refusal.status, answer.refusal.code, answer.refusal.message);
    });
  }
}
