// Runs one graph in one scope: first replays the steps that are on record, then executes those that are due.

import { JsonValue } from '../json-value.js';
import type { Edge, Graph, Vertex } from '../model/graph.js';
import type { CompiledNode } from '../nodes/node-type.js';
import type { StepRecord } from '../run-records.js';
import { Stop } from '../stop.js';
import type { Run } from './run.js';
import { runStep } from './run-step.js';
import type { Scope } from './scope.js';
import { type Activation, TokenFlow } from './token-flow.js';

type Due = Activation<CompiledNode>;

const keyOfStep = ({ nodeId, execution }: StepRecord): string => `${nodeId} ${execution}`;
const keyOfDue = ({ vertex, execution }: Due): string => `${vertex.node.id} ${execution}`;

function edgesTaken(
  { node, outgoing }: Vertex<CompiledNode>,
  step: StepRecord,
  output: JsonValue,
): Edge<CompiledNode>[] {
  if (step.status === 'failed') return outgoing.filter(({ when }) => when === 'error');
  let branch = node.type.branchOf?.(output.value);
  if (branch === 'error' || !outgoing.some(({ when }) => when === branch)) branch = 'default';
  return outgoing.filter(({ when }) => when === undefined || when === branch);
}

/** Resolves to the output of the last node to finish. A failure stops the other branches, and waits for them. */
export function runGraph(run: Run, graph: Graph<CompiledNode>, scope: Scope, outer: Stop): Promise<JsonValue> {
  const flow = new TokenFlow(graph);
  let lastOutput = JsonValue.NULL;
  const goOnFrom = ({ vertex }: Due, step: StepRecord): Due[] => {
    lastOutput = new JsonValue(step.output ?? 'null');
    scope.outputs.set(vertex.node.id, lastOutput);
    return flow.finish(vertex, edgesTaken(vertex, step, lastOutput));
  };

  const earlier = run.takeEarlierSteps(scope.path);
  const due = new Map(flow.start().map((next) => [keyOfDue(next), next]));
  const finished = earlier.filter((step) => step.finishOrder !== null);
  for (const step of finished.sort((a, b) => Number(a.finishOrder) - Number(b.finishOrder))) {
    const done = due.get(keyOfStep(step));
    if (!done) throw new Error(`The run's record does not fit its workflow at node "${step.nodeId}".`);
    due.delete(keyOfStep(step));
    for (const next of goOnFrom(done, step)) due.set(keyOfDue(next), next);
  }
  if (due.size === 0) return Promise.resolve(lastOutput);
  const begun = new Map(earlier.map((step) => [keyOfStep(step), step]));

  return new Promise((resolve, reject) => {
    const stop = new Stop(outer);
    let open = 0;
    const launch = async (current: Due): Promise<void> => {
      open++;
      try {
        const step = await runStep(run, scope, current, stop, begun.get(keyOfDue(current)));
        step.finishOrder = run.nextFinishOrder();
        run.journal.saveStep(step);
        for (const next of goOnFrom(current, step)) void launch(next);
      } catch (error) {
        stop.stop(error as Error);
      }
      if (--open > 0) return;
      stop.release();
      if (stop.reason) reject(stop.reason);
      else resolve(lastOutput);
    };
    for (const current of due.values()) void launch(current);
  });
}
