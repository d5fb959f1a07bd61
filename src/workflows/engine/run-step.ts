// One execution of one node: its slot, its attempts and its record.
import { measureJson } from '../../base/json-shape.js';
import { MB } from '../../base/units.js';
import { storageFaultOf } from '../../store/storage-faults.js';
import { JsonValue } from '../json-value.js';
import { MAX_EXECUTIONS_PER_NODE, MAX_JSON_DEPTH, MAX_STEP_OUTPUT_BYTES } from '../limits.js';
import type { CompiledNode } from '../nodes/node-type.js';
import { PermanentFailure, Suspended, waitAskedBy } from '../outcomes.js';
import type { StepRecord } from '../run-records.js';
import type { Stop } from '../stop.js';
import { Attempt } from './attempt.js';
import { STEP_UNITS } from './pacer.js';
import { isOutage, retryDelayMs } from './retries.js';
import type { Run } from './run.js';
import type { Scope } from './scope.js';
import type { Activation } from './token-flow.js';

function recordOf(run: Run, scope: Scope, { vertex: { node }, execution }: Activation<CompiledNode>): StepRecord {
  if (execution > MAX_EXECUTIONS_PER_NODE) {
    run.fail(`Node "${node.id}" reached the limit of ${MAX_EXECUTIONS_PER_NODE} executions.`);
  }
  return {
    seq: run.countStep(),
    scope: scope.path,
    nodeId: node.id,
    type: node.type.type,
    execution,
    startedAt: run.parts.clock(),
    status: 'running',
    attempts: 0,
    finishedAt: null,
    finishOrder: null,
    error: null,
    memo: null,
    input: null,
    output: null,
  };
}

/** The output as it is stored and passed on. */
function acceptOutput(run: Run, result: unknown): string {
  const { text } = JsonValue.of(result);
  if (Buffer.byteLength(text) > MAX_STEP_OUTPUT_BYTES) {
    throw new PermanentFailure(`The output is larger than the limit of ${MAX_STEP_OUTPUT_BYTES / MB} MB.`);
  }
  if (measureJson(text, MAX_JSON_DEPTH).depth > MAX_JSON_DEPTH) {
    throw new PermanentFailure(`The output nests deeper than the limit of ${MAX_JSON_DEPTH} levels.`);
  }
  return run.parts.services.vault.maskOf(run.account.id).json(text);
}

async function attemptOnce(run: Run, scope: Scope, node: CompiledNode, step: StepRecord, stop: Stop): Promise<string> {
  const { slots, pacer } = run.parts;
  const { kind } = node.type;
  if (kind !== 'waiting') await slots.acquire(run.account.id, stop);
  let attempt: Attempt | undefined;
  try {
    await pacer.spend(run.account.id, STEP_UNITS);
    if (kind === 'external') await run.journal.flush();
    stop.throwIfStopped();
    attempt = new Attempt(run, scope, node, step, stop);
    const working = node.action(attempt);
    // A waiting node ends by itself when stopped, once the steps beneath it have.
    return acceptOutput(run, await (kind === 'waiting' ? working : attempt.stop.race(working)));
  } catch (error) {
    // The node's own write met a full disk, which is no fault of the node's.
    if (storageFaultOf(error)) run.journal.fail(error);
    throw attempt?.stop.reason ?? error;
  } finally {
    attempt?.end();
    if (kind !== 'waiting') slots.release(run.account.id);
  }
}

async function attemptAll(run: Run, scope: Scope, node: CompiledNode, step: StepRecord, stop: Stop): Promise<string> {
  // An attempt that a restart cut short is not held against the node.
  for (step.attempts ||= 1; ; step.attempts++) {
    run.journal.saveStep(step);
    try {
      return await attemptOnce(run, scope, node, step, stop);
    } catch (error) {
      if (stop.reason || error instanceof PermanentFailure || step.attempts >= node.attempts) throw error;
      if (run.parts.clock() + waitAskedBy(error) >= run.deadline) throw error;
      step.error = run.describe(error);
      step.memo = null;
      run.journal.saveStep(step);
      await run.parts.timers.sleepUntil(run.parts.clock() + retryDelayMs(step.attempts, error), stop);
    }
  }
}

/** Resolves when the graph can go on from the step: it succeeded, or it failed and has an error edge. */
export async function runStep(
  run: Run,
  scope: Scope,
  due: Activation<CompiledNode>,
  stop: Stop,
  begun: StepRecord | undefined,
): Promise<StepRecord> {
  const { node, outgoing } = due.vertex;
  stop.throwIfStopped();
  const step = begun ? { ...begun, status: 'running' as const, finishedAt: null } : recordOf(run, scope, due);
  const end = (changes: Partial<StepRecord>): StepRecord => {
    Object.assign(step, changes, { finishedAt: run.parts.clock() });
    run.journal.saveStep(step);
    return step;
  };
  try {
    run.openStep();
    const output = await attemptAll(run, scope, node, step, stop);
    run.countOutput(Buffer.byteLength(output));
    return end({ status: 'succeeded', error: null, memo: null, output });
  } catch (thrown) {
    if (stop.reason) {
      if (run.isOutOfTime && isOutage(node, thrown)) run.noteOutage(thrown);
      if (!(stop.reason instanceof Suspended)) end({ status: 'cancelled' });
      throw stop.reason;
    }
    const error = run.describe(thrown);
    if (outgoing.some(({ when }) => when === 'error')) {
      const output = JSON.stringify({ error });
      end({ status: 'failed', error, memo: null, output });
      run.countOutput(Buffer.byteLength(output));
      return step;
    }
    if (isOutage(node, thrown)) run.noteOutage(thrown);
    end({ status: 'failed', error });
    throw new Error(`Node "${node.id}" failed: ${error}`);
  } finally {
    run.closeStep();
  }
}
