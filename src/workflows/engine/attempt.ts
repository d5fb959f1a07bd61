// One attempt at a step: the `Step` that a node works with, and its timeout.
import { hash } from 'node:crypto';
import type { Account } from '../../accounts/principal.js';
import { MB } from '../../base/units.js';
import type { Origin } from '../../messaging/events.js';
import { missingKeysOf } from '../expressions/configuration-guard.js';
import { type Context, project, type Reads, weigh } from '../expressions/context.js';
import { describeJsonataError, type Expression } from '../expressions/expression.js';
import { MAX_VALUE_WEIGHT, type MeteredProgram } from '../expressions/metered-program.js';
import type { SandboxCaller, SandboxRequest } from '../expressions/sandbox.js';
import type { Template } from '../expressions/template.js';
import { JsonValue } from '../json-value.js';
import { DEFAULT_NODE_TIMEOUT_MS, MAX_STEP_OUTPUT_BYTES } from '../limits.js';
import type { Graph } from '../model/graph.js';
import type { CompiledNode, NodeServices, Step } from '../nodes/node-type.js';
import { CodeFailure } from '../outcomes.js';
import type { StepRecord } from '../run-records.js';
import { Stop } from '../stop.js';
import { STEP_UNITS } from './pacer.js';
import type { Run } from './run.js';
import { Scope } from './scope.js';
import { stepInputText } from './step-input.js';
import { callFlow } from './sub-flow.js';

/** The sandbox reads a loop's data once, where the server's process would for each item. */
const MAX_INLINE_WEIGHT_IN_LOOP = 500;
/** This much of an expression's cost makes one of the pacer's units. */
const COST_PER_UNIT = 8;

export class Attempt implements Step, SandboxCaller {
  readonly stop: Stop;
  readonly #run: Run;
  readonly #scope: Scope;
  readonly #node: CompiledNode;
  readonly #record: StepRecord;
  #timeoutMs = Infinity;
  #dueAt = Infinity;
  #keptBytes = 0;
  #input: object = {};
  #cancelTimeout: (() => void) | undefined;

  constructor(run: Run, scope: Scope, node: CompiledNode, record: StepRecord, outer: Stop) {
    this.stop = new Stop(outer);
    this.#run = run;
    this.#scope = scope;
    this.#node = node;
    this.#record = record;
    this.#setTimeout(node.timeoutMs ?? Infinity);
  }

  get account(): Account {
    return this.#run.account;
  }

  get accountId(): string {
    return this.#run.account.id;
  }

  get runId(): string {
    return this.#run.record.id;
  }

  get origin(): Origin {
    return { accountId: this.accountId, workflowId: this.#run.record.workflowId, cause: { runId: this.runId } };
  }

  get services(): NodeServices {
    return this.#run.parts.services;
  }

  get signal(): AbortSignal {
    return this.stop.signal;
  }

  get idempotencyKey(): string {
    const { scope, nodeId, execution } = this.#record;
    return hash('sha256', `${this.runId} ${scope} ${nodeId} ${execution}`).slice(0, 32);
  }

  get memo(): unknown {
    return this.#record.memo === null ? undefined : JSON.parse(this.#record.memo);
  }

  end(): void {
    this.#cancelTimeout?.();
    this.#dueAt = Infinity;
    this.stop.release();
    if (this.#keptBytes > 0) this.#run.hold(-this.#keptBytes);
  }

  showInput(values: object): void {
    if (this.stop.reason) return;
    this.#input = { ...this.#input, ...values };
    this.#record.input = this.#run.acceptInput(stepInputText(this.#input));
    this.#run.journal.saveStep(this.#record);
  }

  evaluate(expression: Expression): Promise<unknown> {
    const context = this.#contextOf(expression.reads);
    this.showInput(context);
    return this.#evaluate(expression, context);
  }

  async #evaluate(expression: Expression, context: Context): Promise<unknown> {
    const { source, reads, inline } = expression;
    for (const text of missingKeysOf(expression, context.config)) this.notice(`${text}.`);
    const done = inline && (await this.#tryInline(inline, context));
    const request = { language: 'jsonata', source, context, reads, maxOutputBytes: MAX_STEP_OUTPUT_BYTES } as const;
    const json = done ? done.json : await this.#inSandbox(request);
    return json === undefined ? undefined : JSON.parse(json);
  }

  async #tryInline(program: MeteredProgram, context: Context): Promise<{ readonly json?: string } | undefined> {
    const maxWeight = this.#isInLoop ? MAX_INLINE_WEIGHT_IN_LOOP : MAX_VALUE_WEIGHT;
    const weight = weigh(context, maxWeight);
    if (weight > maxWeight) return undefined;
    const { pacer } = this.#run.parts;
    try {
      return await program.evaluate(context, weight, (cost) => pacer.spend(this.accountId, cost / COST_PER_UNIT));
    } catch (error) {
      throw new CodeFailure(describeJsonataError(error));
    }
  }

  render(template: Template): Promise<unknown> {
    return template((expression) => this.#evaluate(expression, this.#contextOf(expression.reads)));
  }

  async runPython(code: string, reads: Reads): Promise<JsonValue> {
    const context = this.#contextOf(reads);
    this.showInput(context);
    const maxOutputBytes = this.account.plan.pythonOutputMb * MB;
    return new JsonValue(
      (await this.#inSandbox({ language: 'python', source: code, context, reads, maxOutputBytes })) ?? 'null',
    );
  }

  async offTheClock<Result>(waiting: Promise<Result>): Promise<Result> {
    const { clock } = this.#run.parts;
    const pausedAt = clock();
    this.#cancelTimeout?.();
    try {
      return await waiting;
    } finally {
      this.#dueAt += clock() - pausedAt;
      this.#armTimeout();
    }
  }

  keep(value: unknown): void {
    this.#setMemo(value);
    const bytes = this.#record.memo?.length ?? 0;
    this.#keptBytes += bytes;
    this.#run.hold(bytes);
    this.#run.journal.saveStep(this.#record);
  }

  keepInWrite(value: unknown): void {
    this.stop.throwIfStopped();
    this.#setMemo(value);
    this.#run.journal.writeStep(this.#record);
  }

  async once<Result>(work: () => Result): Promise<Result> {
    if (this.#record.memo !== null) return this.memo as Result;
    void this.#run.journal.flush();
    try {
      return await this.#run.parts.store.write(() => {
        this.stop.throwIfStopped();
        const result = work();
        this.keepInWrite(result);
        return result;
      });
    } catch (error) {
      if (!this.stop.reason) this.#record.memo = null;
      throw error;
    }
  }

  sleep(ms: number): Promise<void> {
    return this.#run.parts.timers.sleepUntil(this.#record.startedAt + ms, this.stop);
  }

  async runBody(body: Graph<CompiledNode>, item: unknown, index: number): Promise<JsonValue> {
    await this.#run.parts.pacer.spend(this.accountId, STEP_UNITS);
    const { scope, nodeId, execution } = this.#record;
    const path = `${scope && `${scope}/`}${nodeId}${execution > 1 ? `#${execution}` : ''}[${index}]`;
    return this.#run.runGraph(body, new Scope(path, this.#run.shared, { outer: this.#scope, item, index }), this.stop);
  }

  callFlow(workflowId: string, input: unknown): Promise<JsonValue> {
    return callFlow(this.#run, this, workflowId, input);
  }

  notice(text: string): void {
    this.#run.notice(`Node "${this.#node.id}": ${text}`);
  }

  get #isInLoop(): boolean {
    return this.#scope.path !== '';
  }

  #contextOf(reads: Reads): Context {
    return project(this.#scope.context, reads) as Context;
  }

  #setMemo(value: unknown): void {
    this.#record.memo = this.services.vault.maskOf(this.accountId).json(JsonValue.of(value).text);
  }

  async #inSandbox(request: SandboxRequest): Promise<string | undefined> {
    // A loop or a call may take the whole run's time, but its own expressions may not.
    const isUntimed = this.#node.timeoutMs === undefined;
    if (isUntimed) this.#setTimeout(DEFAULT_NODE_TIMEOUT_MS);
    try {
      return await this.#run.parts.sandbox.run(this, this.#isInLoop ? request : { ...request, reads: undefined });
    } finally {
      if (isUntimed) this.#setTimeout(Infinity);
    }
  }

  #setTimeout(ms: number): void {
    this.#cancelTimeout?.();
    this.#timeoutMs = ms;
    this.#dueAt = this.#run.parts.clock() + ms;
    this.#armTimeout();
  }

  /** With less time left than the node's timeout, the run's own is what ends the node. */
  #armTimeout(): void {
    if (this.#dueAt >= this.#run.deadline) return;
    this.#cancelTimeout = this.#run.parts.timers.at(this.#dueAt, () =>
      this.stop.stop(new Error(`The node timed out after ${this.#timeoutMs} ms.`)),
    );
  }
}
