// What stands beside a run's graph: the run as a whole, or the steps of one node.
import { Repeat } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { withQuery } from '../../api/client';
import { useApi } from '../../api/queries';
import type { NodeDefinition, RunView, StepCount } from '../../api/types';
import { Status } from '../../ui/badge';
import { Button } from '../../ui/button';
import { formatCount, formatTime } from '../../ui/format';
import { Card, Facts } from '../../ui/layout';
import { Empty, Notice } from '../../ui/states';
import { Pager } from '../../ui/table';
import { Json, Untrusted } from '../../ui/text';
import { isLoop } from './graph';
import { timeTaken } from './runs-page';

export const countOf = (counts: readonly StepCount[], status?: StepCount['status']): number =>
  counts.reduce((sum, it) => sum + (!status || it.status === status ? it.count : 0), 0);

function Labelled({ title, value }: { title: string; value: unknown }): ReactNode {
  return (
    <div className="stack tight">
      <h3>{title}</h3>
      <Json value={value} />
    </div>
  );
}

export function RunDetails({ run }: { run: RunView }): ReactNode {
  return (
    <Card title="Run">
      {run.error && (
        <Notice tone="bad">
          <Untrusted text={run.error} />
        </Notice>
      )}
      {[...new Set(run.notices)].map((text) => (
        <Notice key={text} tone="warn">
          <Untrusted text={text} />
        </Notice>
      ))}
      <Facts
        facts={{
          Status: <Status value={run.status} />,
          Trigger: run.parentRunId ? <Link href={`/runs/${run.parentRunId}`}>Another run</Link> : run.trigger,
          Created: formatTime(run.createdAt),
          Took: timeTaken(run),
          Steps: formatCount(run.stepCount),
          Retries: run.retries || undefined,
          'Next try': run.retryAt && formatTime(run.retryAt),
        }}
      />
      <Labelled title="Input" value={run.input} />
      {run.status === 'succeeded' && <Labelled title="Output" value={run.output} />}
      <p className="hint">Select a node to see its input and output.</p>
    </Card>
  );
}

interface StepDetailsProps {
  readonly node: NodeDefinition;
  readonly run: RunView;
  /** Of the node's steps: more than one inside a loop or a cycle. */
  readonly counts: readonly StepCount[];
  onEnterLoop(): void;
}

export function StepDetails({ node, run, counts, onEnterLoop }: StepDetailsProps): ReactNode {
  const [index, setIndex] = useState(0);
  const [wantsAll, setWantsAll] = useState(false);
  const failures = countOf(counts, 'failed');
  const isMixed = failures > 0 && failures < countOf(counts);
  const status = isMixed && !wantsAll ? 'failed' : undefined;
  const total = countOf(counts, status);
  const offset = Math.max(0, Math.min(index, total - 1));
  const path = withQuery(`/api/runs/${run.runId}/steps`, { nodeId: node.id, status, offset, limit: 1 });
  // The counts are in the address, so that the step is read again when they change.
  const query = useApi<Pick<RunView, 'steps'>>(`${path}#${JSON.stringify(counts)}`, { keepPrevious: true });
  const step = query.data?.steps[0];
  const toggle = (): void => {
    setWantsAll(!wantsAll);
    setIndex(0);
  };
  return (
    <Card title={node.id}>
      {isLoop(node) && <Button icon={Repeat} label="Open the body" onClick={onEnterLoop} />}
      {isMixed && <Button label={wantsAll ? 'Show only failures' : 'Show all executions'} onClick={toggle} />}
      {query.error && <Notice tone="bad">{query.error.message}</Notice>}
      {query.data && !step && <Empty title="This node has not run" />}
      {step?.error && (
        <Notice tone="bad">
          <Untrusted text={step.error} />
        </Notice>
      )}
      {step && (
        <Facts
          facts={{
            Status: <Status value={step.status} />,
            Type: node.type,
            Iteration: step.scope,
            Attempts: step.attempts,
            Started: formatTime(step.startedAt),
            Took: timeTaken(step),
          }}
        />
      )}
      {step && step.input !== null && <Labelled title="Input" value={step.input} />}
      {step?.status === 'succeeded' && <Labelled title="Output" value={step.output} />}
      {total > 1 && (
        <Pager
          summary={`${status ? 'Failure' : 'Execution'} ${formatCount(offset + 1)} of ${formatCount(total)}`}
          onPrevious={offset > 0 ? () => setIndex(offset - 1) : undefined}
          onNext={offset < total - 1 ? () => setIndex(offset + 1) : undefined}
        />
      )}
    </Card>
  );
}
