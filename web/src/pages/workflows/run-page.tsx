import { Pencil, Play, RotateCw, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useLocation, useParams } from 'wouter';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { useApi, WAITING_MS } from '../../api/queries';
import type { RunView, StepCount } from '../../api/types';
import { toneOf } from '../../ui/badge';
import { ActionButton, Button } from '../../ui/button';
import { formatCount, humanise } from '../../ui/format';
import { Page } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { arranged } from './arrange';
import { Canvas, LeaveLoop, type NodeLook, type Place } from './canvas';
import { type Graph, graphAt } from './graph';
import { countOf, RunDetails, StepDetails } from './run-details';
import { timeTaken } from './runs-page';

const isUnderWay = (run: RunView | undefined): boolean => run?.status === 'queued' || run?.status === 'running';

const MOST_URGENT_FIRST = ['failed', 'running', 'cancelled', 'succeeded'] as const;

/** Of a node's steps, the status that most needs to be seen speaks for all. */
function lookOf(counts: readonly StepCount[], first: RunView['steps'][number] | undefined): NodeLook {
  const status = MOST_URGENT_FIRST.find((it) => countOf(counts, it) > 0);
  if (!status) return { tone: 'neutral', note: 'Not run' };
  const [some, all] = [countOf(counts, status), countOf(counts)];
  const times = `${some < all ? `${formatCount(some)} of ` : ''}${formatCount(all)} times`;
  const parts = [humanise(status), all > 1 ? times : first && timeTaken(first)];
  return { tone: toneOf(status), note: parts.filter(Boolean).join(' · ') };
}

function RunActions({ run }: { run: RunView }): ReactNode {
  const [, navigate] = useLocation();
  const act = (verb: string): Promise<{ runId: string }> => call('POST', `/api/runs/${run.runId}/${verb}`);
  if (isUnderWay(run)) return <ActionButton icon={Square} label="Cancel the run" action={() => act('cancel')} />;
  return (
    <>
      {run.status !== 'succeeded' && (
        <ActionButton icon={RotateCw} label="Retry where it stopped" action={() => act('retry')} />
      )}
      <ActionButton
        icon={Play}
        label="Run again"
        action={async () => navigate(`/runs/${(await act('rerun')).runId}`)}
      />
    </>
  );
}

function Run({ run }: { run: RunView }): ReactNode {
  const program = useApi<Graph>(`/api/workflows/${run.workflowId}/versions/${run.version}`);
  const [place, setPlace] = useState<Place>({ loops: [] });
  const select = (selectedId: string | undefined): void => setPlace({ ...place, selectedId });
  // The run itself lists only its first steps. Its status is in the address, so that the last counts are read too.
  const counted = useApi<{ counts: StepCount[] }>(`/api/runs/${run.runId}/step-counts#${run.status}`, {
    refreshMs: isUnderWay(run) ? WAITING_MS : undefined,
    keepPrevious: true,
  });
  const countsOf = (id: string): StepCount[] => counted.data?.counts.filter(({ nodeId }) => nodeId === id) ?? [];
  const node = program.data && graphAt(program.data, place.loops).nodes.find(({ id }) => id === place.selectedId);
  const actions = (
    <>
      <LeaveLoop place={place} onChange={setPlace} />
      {node && <Button label="The whole run" onClick={() => select(undefined)} />}
      <Link className="button" href={`/workflows/${run.workflowId}`}>
        <Pencil size={15} aria-hidden /> Open the workflow
      </Link>
      {useCan()('workflow:Run') && <RunActions run={run} />}
    </>
  );
  return (
    <Page
      title={run.workflowName}
      lead={`Run ${run.runId} of version ${run.version}`}
      parent={{ href: '/runs', label: 'Runs' }}
      actions={actions}
    >
      <div className="workbench" key={String(place.loops)}>
        <Loaded query={program}>
          {(graph) => (
            <Canvas
              graph={arranged(graphAt(graph, place.loops))}
              selectedId={node?.id}
              lookOf={({ id }) =>
                counted.data
                  ? lookOf(
                      countsOf(id),
                      run.steps.find(({ nodeId }) => nodeId === id),
                    )
                  : { tone: 'neutral', note: '…' }
              }
              onSelect={select}
            />
          )}
        </Loaded>
        <div className="inspector">
          {node ? (
            <StepDetails
              key={node.id}
              node={node}
              run={run}
              counts={countsOf(node.id)}
              onEnterLoop={() => setPlace({ loops: [...place.loops, node.id] })}
            />
          ) : (
            <RunDetails run={run} />
          )}
        </div>
      </div>
    </Page>
  );
}

export function RunPage(): ReactNode {
  const query = useApi<RunView>(`/api/runs/${useParams().id}`, { refreshMs: (run) => isUnderWay(run) && WAITING_MS });
  return <Loaded query={query}>{(run) => <Run run={run} />}</Loaded>;
}
