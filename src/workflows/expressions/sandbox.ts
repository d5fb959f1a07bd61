// The child processes that run snippets, and the expressions that are not cheap. Each runs one task at a
// time, so that killing it harms no other task.
import { CHECK_INTERVAL_MS, Child } from '../../base/processes/child.js';
import type { Confinement } from '../../base/processes/confinement.js';
import { MB, MINUTE_MS } from '../../base/units.js';
import { MAX_SANDBOX_BYTES } from '../limits.js';
import { CodeFailure } from '../outcomes.js';
import { Slots } from '../slots.js';
import type { Stop } from '../stop.js';
import type { Context, Reads } from './context.js';
import type { Language, SandboxAnswer, SandboxTask } from './sandbox-child.js';
import { SharedDataSender } from './shared-data.js';

const MAX_CHILDREN = 8;
const MAX_CHILDREN_PER_ACCOUNT = 4;
const IDLE_MS = MINUTE_MS;
/** A process that has just answered is not asked whether it is stopped, which would slow a loop down. */
const JUST_NOW_MS = 20;
const PREPARE_TIMEOUT_MS = MINUTE_MS;
const MAX_FREEZES = 3;

interface Runner {
  readonly child: Child;
  readonly languages: Set<Language>;
  readonly data: SharedDataSender;
  /** Set while it loads a runtime, which no node's timeout covers. */
  preparingMs?: number;
  idleSince?: number;
  idleTimer?: NodeJS.Timeout;
}

class Frozen extends Error {}

export interface SandboxRequest extends Pick<SandboxTask, 'language' | 'source' | 'maxOutputBytes'> {
  readonly context: Context;
  /** What `context` was projected by. Given in a loop, it lets the process keep the large values for the next item. */
  readonly reads?: Reads;
}

export interface SandboxCaller {
  readonly accountId: string;
  readonly stop: Stop;
  /** Wraps the wait for a process, which is no fault of the node's. */
  offTheClock<Result>(waiting: Promise<Result>): Promise<Result>;
}

export class Sandbox {
  readonly #slots = new Slots(MAX_CHILDREN, MAX_CHILDREN_PER_ACCOUNT);
  readonly #idle = new Set<Runner>();
  readonly #alive = new Set<Child>();
  readonly #confinement: Confinement;

  constructor(confinement: Confinement) {
    this.#confinement = confinement;
  }

  /** Resolves to JSON text. The task is made only once a process is free, since its context may be large. */
  async run(caller: SandboxCaller, request: SandboxRequest): Promise<string | undefined> {
    const { accountId, stop } = caller;
    await caller.offTheClock(Promise.resolve(this.#slots.acquire(accountId, stop)));
    let answer: SandboxAnswer | undefined;
    try {
      // Code has no effects, so it can be run again.
      for (let tries = 1; !answer; tries++) {
        answer = await this.#runOnce(caller, request).catch((error: unknown) => {
          if (error instanceof Frozen && tries < MAX_FREEZES) return undefined;
          throw error;
        });
      }
    } finally {
      this.#slots.release(accountId);
    }
    if ('error' in answer) throw new CodeFailure(answer.error);
    return 'json' in answer ? answer.json : undefined;
  }

  /** Busy processes end with their steps, so those are stopped first. */
  async close(): Promise<void> {
    await this.#slots.close();
    for (const runner of this.#idle) this.#end(runner);
    await Promise.all([...this.#alive].map(({ ended }) => ended));
  }

  async #runOnce(caller: SandboxCaller, request: SandboxRequest): Promise<SandboxAnswer> {
    const runner = this.#take();
    try {
      await caller.offTheClock(prepare(runner, request.language));
      caller.stop.throwIfStopped();
      const answer = await caller.stop.race<SandboxAnswer>(send(runner, request));
      // What one task leaves behind must not take the next past the memory limit.
      if (answer.residentBytes > MAX_SANDBOX_BYTES / 2) this.#end(runner);
      else this.#park(runner);
      return answer;
    } catch (error) {
      this.#end(runner);
      throw error;
    }
  }

  #take(): Runner {
    const runner = [...this.#idle].at(-1);
    if (!runner) return this.#start();
    this.#idle.delete(runner);
    clearTimeout(runner.idleTimer);
    if (performance.now() - (runner.idleSince ?? 0) < JUST_NOW_MS || !runner.child.isStopped) return runner;
    this.#end(runner);
    return this.#take();
  }

  #start(): Runner {
    const child: Child = new Child('workflows/expressions/sandbox-child.js', {
      confinement: this.#confinement,
      // Above the watchdog's limit, which ends the process without a crash report in the server's log.
      nodeFlags: [`--max-old-space-size=${(2 * MAX_SANDBOX_BYTES) / MB}`, '--disallow-code-generation-from-strings'],
      onCheck: () => {
        if (runner.preparingMs === undefined) return;
        runner.preparingMs += CHECK_INTERVAL_MS;
        if (runner.preparingMs > PREPARE_TIMEOUT_MS) child.abandon();
      },
    });
    const runner: Runner = { child, languages: new Set(), data: new SharedDataSender() };
    this.#alive.add(child);
    void child.ended.then(() => {
      this.#alive.delete(child);
      this.#end(runner);
    });
    return runner;
  }

  #park(runner: Runner): void {
    runner.idleSince = performance.now();
    runner.idleTimer = setTimeout(() => this.#end(runner), IDLE_MS).unref();
    this.#idle.add(runner);
  }

  #end(runner: Runner): void {
    clearTimeout(runner.idleTimer);
    this.#idle.delete(runner);
    runner.child.kill();
  }
}

/** Throws what `onDeath` makes when the process ends by itself. */
async function ask<Answer>(child: Child, message: Language | SandboxTask, onDeath: () => Error): Promise<Answer> {
  const outcome = await child.ask<Answer>(message);
  if ('answer' in outcome) return outcome.answer;
  throw outcome.isFrozen ? new Frozen('The process that runs code stopped answering.') : (outcome.error ?? onDeath());
}

async function prepare(runner: Runner, language: Language): Promise<void> {
  if (runner.languages.has(language)) return;
  runner.preparingMs = 0;
  const onDeath = (): Error => new Error('The process that runs code did not start.');
  const { error } = await ask<{ error?: string }>(runner.child, language, onDeath);
  if (error) throw new Error(error);
  runner.preparingMs = undefined;
  runner.languages.add(language);
}

async function send(runner: Runner, request: SandboxRequest): Promise<SandboxAnswer> {
  const { context, reads, ...task } = request;
  const answer = await ask<SandboxAnswer>(
    runner.child,
    { ...task, ...runner.data.pack(context, reads) },
    () => new CodeFailure(`The code used more than ${MAX_SANDBOX_BYTES / MB} MB of memory, or crashed its process.`),
  );
  if (!('lacksData' in answer)) return answer;
  runner.data.forget();
  return send(runner, request);
}
