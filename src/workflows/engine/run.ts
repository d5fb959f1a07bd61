// One run while it is in memory, and the limits that hold for it as a whole.
import type { Account } from '../../accounts/principal.js';
import { messageOf } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { LazyObject } from '../expressions/context.js';
import { JsonValue } from '../json-value.js';
import * as limits from '../limits.js';
import type { Graph } from '../model/graph.js';
import type { CompiledNode } from '../nodes/node-type.js';
import { Cancelled, Suspended } from '../outcomes.js';
import { isOver, type RunRecord, type StepRecord } from '../run-records.js';
import { Stop } from '../stop.js';
import { Journal } from './journal.js';
import type { LiveRun } from './live-runs.js';
import type { EngineParts } from './parts.js';
import { retryDelayMs } from './retries.js';
import { Scope } from './scope.js';

const TIMED_OUT = 'Workflow execution timed out';

/** Executes one graph of a run. A loop's step and a call's step start further graphs, and reach it through their run. */
export type Interpreter = (run: Run, graph: Graph<CompiledNode>, scope: Scope, outer: Stop) => Promise<JsonValue>;

/** What a run shares with its sub-flows. */
interface Family {
  readonly root: Run;
  executions: number;
  openSteps: number;
  heldBytes: number;
}

export class Run implements LiveRun {
  readonly parts: EngineParts;
  readonly record: RunRecord;
  readonly account: Account;
  readonly journal: Journal;
  readonly stop = new Stop();
  /** How many calls lie between this run and the top. */
  readonly depth: number;
  /** The members of an expression's context that are the same throughout the run. */
  readonly shared: LazyObject;
  /** Set when the run could not be written, and so was suspended. */
  writeFailure: { readonly error: unknown } | undefined;
  /** Set when a step of the run or of a sub-flow failed for a reason that may pass. */
  outage: { readonly error: unknown } | undefined;
  deadline = Infinity;
  ended: Promise<void> | undefined;
  readonly #interpreter: Interpreter;
  readonly #family: Family;
  readonly #earlierSteps = new Map<string, StepRecord[]>();
  readonly #notices = new Set<string>();
  #stepCount = 0;
  #finishCount = 0;
  #outputBytes = 0;
  #heldBytes = 0;
  #inputChars = 0;

  constructor(
    parts: EngineParts,
    interpreter: Interpreter,
    record: RunRecord,
    account: Account,
    isStored: boolean,
    parent?: Run,
  ) {
    this.parts = parts;
    this.#interpreter = interpreter;
    this.record = record;
    this.account = account;
    this.depth = parent ? parent.depth + 1 : 0;
    this.#family = parent ? parent.#family : { root: this, executions: 0, openSteps: 0, heldBytes: 0 };
    this.journal = new Journal(parts, record, isStored, (error) => {
      const { root } = this.#family;
      root.writeFailure ??= { error };
      root.stop.stop(new Suspended());
    });
    const input = new JsonValue(record.input);
    const members: Record<string, () => unknown> = {
      input: () => input.value,
      config: () => parts.services.configurations.valuesOf(account.id),
      run: () => ({ id: record.id, workflowId: record.workflowId, trigger: record.trigger }),
    };
    this.shared = new LazyObject(
      (name) => (Object.hasOwn(members, name) ? members[name]?.() : undefined),
      () => Object.keys(members),
    );
  }

  /** Resolves, and never rejects, once the run has ended on disk or has been suspended. */
  execute(): Promise<void> {
    this.ended = this.#execute();
    return this.ended;
  }

  async #execute(): Promise<void> {
    const { record, parts } = this;
    parts.live.add(this);
    this.hold(record.input.length);
    let cancelTimeout: (() => void) | undefined;
    try {
      // Otherwise a run that calls a wrong address would hold up its queue for a day, although that has been mended.
      if (this.#family.root.record.retryForMs !== null) record.version = parts.catalogue.versionToResume(record);
      const { graph, timeoutMs, notices } = parts.catalogue.compiled(record.workflowId, record.version);
      this.#begin(timeoutMs);
      for (const notice of notices) this.notice(notice);
      cancelTimeout = parts.timers.at(this.deadline, () => this.stop.stop(new Error(TIMED_OUT)));
      record.output = (await this.runGraph(graph, new Scope('', this.shared), this.stop)).text;
      record.status = 'succeeded';
    } catch (error) {
      const reason = this.stop.reason ?? error;
      if (!(reason instanceof Suspended)) {
        record.status = reason instanceof Cancelled ? 'cancelled' : 'failed';
        record.error = this.describe(reason);
      }
    }
    cancelTimeout?.();
    if (record.status === 'failed') this.#queueAgainIfDue();
    if (isOver(record.status)) record.finishedAt = parts.clock();
    await this.journal.saveRun().catch(() => {});
    this.#family.heldBytes -= this.#heldBytes;
    parts.live.remove(this, this.#heldBytes);
  }

  get isOutOfTime(): boolean {
    return this.parts.clock() >= Math.min(this.deadline, this.#family.root.deadline);
  }

  noteOutage(error: unknown): void {
    this.#family.root.outage = { error };
  }

  /** A step's input as it is stored, for as long as the run has room for them. */
  acceptInput(json: string): string | null {
    this.#inputChars += json.length;
    if (this.#inputChars <= limits.MAX_RUN_STEP_INPUT_CHARS)
      return this.parts.services.vault.maskOf(this.account.id).json(json);
    this.notice(`Steps' inputs past the first ${limits.MAX_RUN_STEP_INPUT_CHARS / MB} MB were not kept.`);
    return null;
  }

  /** The workflow's own graph, or the body of a loop. */
  runGraph(graph: Graph<CompiledNode>, scope: Scope, outer: Stop): Promise<JsonValue> {
    return this.#interpreter(this, graph, scope, outer);
  }

  /** The run of a stored sub-flow. It counts towards this run's limits. */
  subFlow(record: RunRecord): Run {
    return new Run(this.parts, this.#interpreter, record, this.account, true, this);
  }

  /** The steps of a scope from before the run was resumed. Each scope asks once. */
  takeEarlierSteps(scope: string): StepRecord[] {
    const steps = this.#earlierSteps.get(scope) ?? [];
    this.#earlierSteps.delete(scope);
    return steps;
  }

  /** Counts and charges a new step, and returns its number. */
  countStep(): number {
    if (this.#family.executions >= limits.MAX_EXECUTIONS_PER_RUN) {
      this.#family.root.fail(`The run reached the limit of ${limits.MAX_EXECUTIONS_PER_RUN} node executions.`);
    }
    try {
      this.parts.usage.takeUnit(this.account);
    } catch (error) {
      this.#family.root.fail(messageOf(error));
    }
    this.#family.executions++;
    return ++this.#stepCount;
  }

  /** Pair it with `closeStep`, also when it throws. */
  openStep(): void {
    if (++this.#family.openSteps <= limits.MAX_OPEN_STEPS) return;
    this.#family.root.fail(`The run has more than ${limits.MAX_OPEN_STEPS} steps open at once. Lower a concurrency.`);
  }

  closeStep(): void {
    this.#family.openSteps--;
  }

  nextFinishOrder(): number {
    return ++this.#finishCount;
  }

  countOutput(bytes: number): void {
    this.#outputBytes += bytes;
    this.hold(bytes);
    if (this.#outputBytes <= limits.MAX_RUN_OUTPUT_BYTES) return;
    this.fail(`The run's total output is larger than the limit of ${limits.MAX_RUN_OUTPUT_BYTES / MB} MB.`);
  }

  /** Counts memory that the run keeps until it ends, or gives back with a negative number. */
  hold(bytes: number): void {
    this.#heldBytes += bytes;
    this.#family.heldBytes += bytes;
    this.parts.live.grow(this, bytes);
    if (this.#family.heldBytes <= limits.MAX_HELD_BYTES) return;
    const message = `The run holds more than ${limits.MAX_HELD_BYTES / MB} MB of data at once. Lower a concurrency.`;
    this.#family.root.stop.stop(new Error(message));
  }

  notice(text: string): void {
    if (this.#notices.has(text) || this.#notices.size >= limits.MAX_NOTICES) return;
    this.#notices.add(text);
    this.journal.saveNotice(text);
  }

  /** Ends the whole run; no error edge catches this. */
  fail(message: string): never {
    this.stop.stop(new Error(message));
    throw this.stop.reason;
  }

  /** An error's text as it may be stored. It is masked before it is cut, which could leave part of a secret. */
  describe(error: unknown): string {
    try {
      return this.parts.services.vault.maskOf(this.account.id).text(messageOf(error)).slice(0, limits.MAX_ERROR_CHARS);
    } catch {
      return 'The vault cannot be read. Restore the encryption key that belongs to this database.';
    }
  }

  /** The failure and the return to the queue share a commit, so a crash cannot come between them. */
  #queueAgainIfDue(): void {
    const { record, outage } = this;
    const now = this.parts.clock();
    if (!outage || record.retryForMs === null || now >= record.queuedAt + record.retryForMs) return;
    record.status = 'queued';
    record.timeLeftMs = null;
    record.retryAt = now + retryDelayMs(++record.retries, outage.error);
  }

  #begin(timeoutMs: number): void {
    const { record } = this;
    const now = this.parts.clock();
    const lastActiveAt = record.startedAt === null ? now : this.#recall();
    // The time for which the server was down does not count.
    const usedMs = Math.max(0, lastActiveAt - (record.resumedAt ?? now));
    record.timeLeftMs = record.timeLeftMs === null ? timeoutMs : record.timeLeftMs - usedMs;
    record.resumedAt = now;
    record.startedAt ??= now;
    record.status = 'running';
    record.error = null;
    record.retryAt = null;
    this.deadline = now + record.timeLeftMs;
    void this.journal.saveRun();
  }

  /** Reads what the run did before, and returns when it last did anything. */
  #recall(): number {
    const { records } = this.parts;
    let lastActiveAt = 0;
    for (const step of records.stepsOf(this.record.id)) {
      if (!this.#earlierSteps.has(step.scope)) this.#earlierSteps.set(step.scope, []);
      this.#earlierSteps.get(step.scope)?.push(step);
      this.#stepCount = step.seq;
      this.#finishCount = Math.max(this.#finishCount, step.finishOrder ?? 0);
      this.countOutput(Buffer.byteLength(step.output ?? ''));
      this.#inputChars += step.input?.length ?? 0;
      lastActiveAt = Math.max(lastActiveAt, step.finishedAt ?? step.startedAt);
    }
    if (this.depth === 0) this.#family.executions = this.#stepCount + records.countStepsOfSubFlows(this.record.id);
    return lastActiveAt;
  }
}
