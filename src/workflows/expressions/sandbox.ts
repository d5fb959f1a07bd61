// The child processes that run snippets, and the expressions that are not provably cheap. Each runs one task at a
// time in a pool of its own, so that killing it harms no other task.
import type { Tinypool } from 'tinypool';
import { builtPath } from '../../base/package.js';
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

interface Child {
  readonly pool: Tinypool;
  readonly languages: Set<Language>;
  readonly data: SharedDataSender;
  idleTimer?: NodeJS.Timeout;
}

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
  readonly #idle = new Set<Child>();
  readonly #ending = new Set<Promise<void>>();

  /** Resolves to JSON text. The task is made only once a process is free, since its context may be large. */
  async run(caller: SandboxCaller, request: SandboxRequest): Promise<string | undefined> {
    const { accountId, stop } = caller;
    await caller.offTheClock(Promise.resolve(this.#slots.acquire(accountId, stop)));
    let child: Child | undefined;
    let answer: SandboxAnswer;
    try {
      child = await caller.offTheClock(this.#take(request.language));
      stop.throwIfStopped();
      const running = send(child, request).catch(() => {
        throw new CodeFailure(
          `The code used more than ${MAX_SANDBOX_BYTES / MB} MB of memory, or crashed its process.`,
        );
      });
      answer = await stop.race<SandboxAnswer>(running);
      // What one task leaves behind must not take the next past the memory limit.
      if (answer.residentBytes > MAX_SANDBOX_BYTES / 2) this.#end(child);
      else this.#park(child);
    } catch (error) {
      if (child) this.#end(child);
      throw error;
    } finally {
      this.#slots.release(accountId);
    }
    if ('error' in answer) throw new CodeFailure(answer.error);
    return 'json' in answer ? answer.json : undefined;
  }

  /** Busy processes end with their steps, so those are stopped first. */
  async close(): Promise<void> {
    await this.#slots.close();
    for (const child of this.#idle) this.#end(child);
    await Promise.all(this.#ending);
  }

  async #take(language: Language): Promise<Child> {
    const child = [...this.#idle].at(-1) ?? {
      pool: await startProcess(),
      languages: new Set<Language>(),
      data: new SharedDataSender(),
    };
    this.#idle.delete(child);
    clearTimeout(child.idleTimer);
    if (child.languages.has(language)) return child;
    try {
      await child.pool.run(language, { name: 'prepare' });
    } catch (error) {
      this.#end(child);
      throw error;
    }
    child.languages.add(language);
    return child;
  }

  #park(child: Child): void {
    child.idleTimer = setTimeout(() => this.#end(child), IDLE_MS).unref();
    this.#idle.add(child);
  }

  #end(child: Child): void {
    clearTimeout(child.idleTimer);
    this.#idle.delete(child);
    const ending: Promise<void> = child.pool
      .destroy()
      .catch(() => {})
      .finally(() => this.#ending.delete(ending));
    this.#ending.add(ending);
  }
}

async function send(child: Child, request: SandboxRequest): Promise<SandboxAnswer> {
  const { context, reads, ...task } = request;
  const answer: SandboxAnswer = await child.pool.run({
    ...task,
    ...child.data.pack(context, reads),
  } satisfies SandboxTask);
  if (!('lacksData' in answer)) return answer;
  child.data.forget();
  return send(child, request);
}

async function startProcess(): Promise<Tinypool> {
  const { Tinypool } = await import('tinypool');
  const pool = new Tinypool({
    runtime: 'child_process',
    filename: builtPath('workflows/expressions/sandbox-child.js'),
    minThreads: 1,
    maxThreads: 1,
    env: {},
    // Above the watchdog's limit, which ends the process without a crash report in the server's log.
    execArgv: [`--max-old-space-size=${(2 * MAX_SANDBOX_BYTES) / MB}`, '--disallow-code-generation-from-strings'],
  });
  // A process that dies while idle is replaced by its pool.
  pool.on('error', () => {});
  return pool;
}
