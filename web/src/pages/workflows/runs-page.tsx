import { RotateCw, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { LIVE_MS, useAll } from '../../api/queries';
import type { RunSummary, WorkflowSummary } from '../../api/types';
import { Status } from '../../ui/badge';
import { DAY_FILTERS, type Filter, queryOf, SEARCH_FILTER, useAddress } from '../../ui/filters';
import { counted, formatDuration } from '../../ui/format';
import { choicesById, givenValues } from '../../ui/forms/field-spec';
import { ConfirmButton, FormButton } from '../../ui/forms/form-dialog';
import { Card, Page } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import type { Column } from '../../ui/table';
import { NONE, Time, Untrusted } from '../../ui/text';
import { toast } from '../../ui/toasts';

export const RUN_STATUSES: readonly RunSummary['status'][] = [
  'succeeded',
  'failed',
  'expired',
  'cancelled',
  'running',
  'queued',
];

export function timeTaken({ startedAt, finishedAt }: Pick<RunSummary, 'startedAt' | 'finishedAt'>): string | undefined {
  return startedAt && finishedAt ? formatDuration(Date.parse(finishedAt) - Date.parse(startedAt)) : undefined;
}

const COLUMNS: Column<RunSummary>[] = [
  {
    title: 'Workflow',
    sort: 'workflowName',
    cell: ({ runId, workflowName }) => (
      <Link href={`/runs/${runId}`}>
        <Untrusted text={workflowName} />
      </Link>
    ),
  },
  { title: 'Status', sort: 'status', cell: ({ status }) => <Status value={status} /> },
  { title: 'Trigger', sort: 'trigger', look: 'nowrap', cell: ({ trigger }) => trigger },
  { title: 'Error', sort: 'error', look: 'minor', cell: ({ error }) => error ?? NONE },
  { title: 'Took', sort: '-duration', look: 'number', cell: (run) => timeTaken(run) ?? NONE },
  { title: 'When', sort: '-createdAt', cell: ({ createdAt }) => <Time value={createdAt} /> },
];

/** Each acts on what the list's filters match, on every page. */
function ListActions({ filters }: { filters: readonly Filter[] }): ReactNode {
  const { status, ...chosen } = givenValues(queryOf(filters, useAddress()[0]));
  const retry = async (): Promise<void> => {
    const { retried } = await call<{ retried: number }>('POST', '/api/runs/retry', { ...chosen, status });
    toast(`${counted(retried, 'run')} queued again`);
  };
  const cancel = async (): Promise<void> => {
    const { cancelled } = await call<{ cancelled: number }>('POST', '/api/runs/cancel', chosen);
    toast(`${counted(cancelled, 'run')} cancelled`);
  };
  if (status === 'queued' && chosen.workflowId) {
    return (
      <ConfirmButton icon={Square} label="Cancel these runs" verb="Cancel the runs" action={cancel}>
        Every queued run that the filters match is cancelled. They can be retried later.
      </ConfirmButton>
    );
  }
  if (status === 'queued' || status === 'running' || status === 'succeeded') return null;
  return (
    <FormButton
      icon={RotateCw}
      label={`Retry ${status ?? 'failed'} runs`}
      submitLabel="Retry"
      fields={[]}
      onSubmit={retry}
    >
      Every {String(status ?? 'failed or expired')} run that the filters match goes on where it stopped, oldest first.
    </FormButton>
  );
}

export function RunsPage(): ReactNode {
  const filters: Filter[] = [
    SEARCH_FILTER,
    {
      name: 'workflowId',
      label: 'Workflow',
      choices: choicesById(useAll<WorkflowSummary>('/api/workflows', 'workflows')),
    },
    { name: 'status', label: 'Status', choices: RUN_STATUSES },
    ...DAY_FILTERS,
  ];
  return (
    <Page
      title="Runs"
      lead="Every run that is still kept, newest first."
      actions={useCan()('workflow:Run') && <ListActions filters={filters} />}
    >
      <Card flush>
        <PagedTable
          path="/api/runs"
          plural="runs"
          filters={filters}
          columns={COLUMNS}
          refreshMs={LIVE_MS}
          empty={['No runs yet', 'Open a workflow and run it, or subscribe it to an event.']}
        />
      </Card>
    </Page>
  );
}
