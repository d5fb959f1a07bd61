// What stands beside a run's graph: the run as a whole, or the steps of one node.
import { Repeat } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { NodeDefinition, RunView } from '../../api/types';
import { Status } from '../../ui/badge';
import { Button } from '../../ui/button';
import { formatTime } from '../../ui/format';
import { Card, Facts } from '../../ui/layout';
import { Empty, Notice } from '../../ui/states';
import { Pager } from '../../ui/table';
import { Json, Untrusted } from '../../ui/text';
import { isLoop } from './graph';
import { timeTaken } from './runs-page';

export type Step = RunView['steps'][number];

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
          Steps:
            run.stepCount > run.steps.length
              ? `${run.stepCount}, of which the first ${run.steps.length} are shown`
              : run.stepCount,
        }}
      />
      <Labelled title="Input" value={run.input} />
      {run.status === 'succeeded' && <Labelled title="Output" value={run.output} />}
      <p className="hint">Select a node to see its output.</p>
    </Card>
  );
}

interface StepDetailsProps {
  readonly node: NodeDefinition;
  /** More than one inside a loop or a cycle. */
  readonly steps: readonly Step[];
  onEnterLoop(): void;
}

export function StepDetails({ node, steps, onEnterLoop }: StepDetailsProps): ReactNode {
  const [index, setIndex] = useState(() =>
    Math.max(
      0,
      steps.findIndex(({ status }) => status === 'failed'),
    ),
  );
  const step = steps[index];
  return (
    <Card title={node.id}>
      {isLoop(node) && <Button icon={Repeat} label="Open the body" onClick={onEnterLoop} />}
      {!step && <Empty title="This node has not run" />}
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
      {step?.status === 'succeeded' && <Labelled title="Output" value={step.output} />}
      {steps.length > 1 && (
        <Pager
          summary={`Execution ${index + 1} of ${steps.length}`}
          onPrevious={index > 0 ? () => setIndex(index - 1) : undefined}
          onNext={index < steps.length - 1 ? () => setIndex(index + 1) : undefined}
        />
      )}
    </Card>
  );
}
