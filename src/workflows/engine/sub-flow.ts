// A sub-flow is a run of its own, but it skips the queue and is driven by its caller, also after a restart.
import { MB } from '../../base/units.js';
import { JsonValue } from '../json-value.js';
import { MAX_CALL_DEPTH, MAX_INPUT_BYTES } from '../limits.js';
import type { Step } from '../nodes/node-type.js';
import { Cancelled, PermanentFailure, Suspended } from '../outcomes.js';
import { theOne } from '../refusals.js';
import { isOver, runRecordOf } from '../run-records.js';
import { SUB_FLOW_UNITS } from './pacer.js';
import type { Run } from './run.js';

/** Inside a write. Returns the new run's id. */
function insertSubFlow({ parts, record: parent }: Run, workflow: string, input: unknown): string {
  const { accountId } = parent;
  const { text } = JsonValue.of(input);
  if (Buffer.byteLength(text) > MAX_INPUT_BYTES) {
    throw new PermanentFailure(`The sub-flow's input is larger than the limit of ${MAX_INPUT_BYTES / MB} MB.`);
  }
  const { id: workflowId } = theOne('workflow', workflow, parts.catalogue.matching(accountId, workflow));
  const record = runRecordOf(
    {
      accountId,
      workflowId,
      version: parts.catalogue.runnable(accountId, workflowId).version,
      trigger: 'flow.call',
      status: 'running',
      input: parts.services.vault.maskOf(accountId).json(text),
      parentId: parent.id,
      rootId: parent.rootId ?? parent.id,
      chain: JSON.stringify([...JSON.parse(parent.chain), parent.workflowId]),
    },
    parts.clock(),
  );
  parts.records.insert(record);
  return record.id;
}

export async function callFlow(parent: Run, step: Step, workflowId: string, input: unknown): Promise<JsonValue> {
  if (parent.depth >= MAX_CALL_DEPTH) {
    throw new PermanentFailure(`Nested workflows are past the depth limit of ${MAX_CALL_DEPTH}.`);
  }
  await parent.parts.pacer.spend(parent.account.id, SUB_FLOW_UNITS);
  step.stop.throwIfStopped();
  const runId = await step.once(() => insertSubFlow(parent, workflowId, input));
  const record = parent.parts.records.find(runId);
  if (!record) throw new Error(`The sub-flow's run ${runId} was deleted.`);
  if (!isOver(record.status)) {
    const run = parent.subFlow(record);
    const ignoreStop = step.stop.onStop((reason) =>
      run.stop.stop(reason instanceof Suspended ? reason : new Cancelled('The calling step ended.')),
    );
    await run.execute();
    ignoreStop();
  }
  step.stop.throwIfStopped();
  if (record.status === 'succeeded') return new JsonValue(record.output ?? 'null');
  throw new Error(`The sub-flow ${record.status === 'failed' ? `failed: ${record.error}` : 'was cancelled.'}`);
}
