import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { LIVE_MS, useAll } from '../../api/queries';
import type { RunSummary, WorkflowSummary } from '../../api/types';
import { Status } from '../../ui/badge';
import { DAY_FILTERS, type Filter } from '../../ui/filters';
import { formatDuration } from '../../ui/format';
import { choicesById } from '../../ui/forms/field-spec';
import { Card, Page } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import type { Column } from '../../ui/table';
import { NONE, Time, Untrusted } from '../../ui/text';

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
    cell: ({ runId, workflowName }) => (
      <Link href={`/runs/${runId}`}>
        <Untrusted text={workflowName} />
      </Link>
    ),
  },
  { title: 'Status', cell: ({ status }) => <Status value={status} /> },
  { title: 'Trigger', look: 'nowrap', cell: ({ trigger }) => trigger },
  { title: 'Error', look: 'minor', cell: ({ error }) => error ?? NONE },
  { title: 'Took', look: 'number', cell: (run) => timeTaken(run) ?? NONE },
  { title: 'When', cell: ({ createdAt }) => <Time value={createdAt} /> },
];

export function RunsPage(): ReactNode {
  const filters: Filter[] = [
    {
      name: 'workflowId',
      label: 'Workflow',
      choices: choicesById(useAll<WorkflowSummary>('/api/workflows', 'workflows')),
    },
    { name: 'status', label: 'Status', choices: RUN_STATUSES },
    ...DAY_FILTERS,
  ];
  return (
    <Page title="Runs" lead="Every run that is still kept, newest first.">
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
