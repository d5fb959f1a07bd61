import { Check, CheckCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { call, withQuery } from '../../api/client';
import { LIVE_MS } from '../../api/queries';
import type { Alert } from '../../api/types';
import { Status } from '../../ui/badge';
import { ActionButton } from '../../ui/button';
import { type Filter, queryOf, SEARCH_FILTER, useAddress } from '../../ui/filters';
import { humanise } from '../../ui/format';
import { Page } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import type { Column } from '../../ui/table';
import { JsonPreview, Time, Untrusted } from '../../ui/text';
import { DeviceLink } from '../devices/device-link';

const TYPES: Alert['type'][] = [
  'alarm',
  'validation_failed',
  'entity_offline',
  'file_held',
  'file_not_held',
  'quarantine_full',
  'drop_folder',
  'allowed_file_listed',
  'content_stale',
  'webhook_lost',
  'syslog_overflow',
  'data_limit',
  'message_refused',
  'workflow',
];

const FILTERS: Filter[] = [
  SEARCH_FILTER,
  { name: 'status', label: 'Status', choices: ['open', 'acknowledged', 'cleared'] },
  { name: 'type', label: 'Type', choices: TYPES.map((value) => ({ value, label: humanise(value) })) },
];

/** The run that an alert is about, or else what the workflow's author put in it. */
function WorkflowDetails({ details: { workflowId: _workflowId, ...own } }: Pick<Alert, 'details'>): ReactNode {
  const { text, reason, runId } = own;
  if (reason && typeof runId === 'string')
    return <Link href={`/runs/${encodeURIComponent(runId)}`}>Open the latest run</Link>;
  const count = Object.keys(own).length;
  if (count === 0) return null;
  return (
    <div className="muted">
      {typeof text === 'string' && count === 1 ? <Untrusted text={text} /> : <JsonPreview value={own} />}
    </div>
  );
}

const COLUMNS: Column<Alert>[] = [
  {
    title: 'Severity',
    sort: '-severity',
    cell: ({ severity, clearedAt }) => <Status value={clearedAt ? 'cleared' : severity} />,
  },
  {
    title: 'Alert',
    sort: 'message',
    cell: ({ type, message, details, details: { scanId } }) => (
      <>
        <Untrusted text={message} />
        {typeof scanId === 'string' && (
          <p>
            <Link href={`/history/${encodeURIComponent(scanId)}`}>Open the scan</Link>
          </p>
        )}
        {type === 'workflow' && <WorkflowDetails details={details} />}
      </>
    ),
  },
  {
    title: 'Device',
    sort: 'entityName',
    look: 'minor',
    cell: ({ entityId, entityName }) => <DeviceLink id={entityId} name={entityName} />,
  },
  { title: 'Times', sort: '-count', look: 'number', cell: ({ count }) => count },
  { title: 'Last', sort: '-lastAt', cell: ({ lastAt }) => <Time value={lastAt} /> },
  {
    title: 'Acknowledged',
    sort: '-acknowledgedAt',
    cell: ({ acknowledgedAt, acknowledgedBy }) => acknowledgedBy ?? <Time value={acknowledgedAt} />,
  },
];

export function AlertsPage(): ReactNode {
  const [search] = useAddress();
  const chosen = queryOf(FILTERS, search);
  return (
    <Page
      title="Alerts"
      lead="Raised by alarms, failed validation, silent devices, held files, data limits and workflows."
    >
      <ResourceTable
        title="All alerts"
        path="/api/alerts"
        plural="alerts"
        noun="alert"
        write="alert:Write"
        filters={FILTERS}
        columns={COLUMNS}
        refreshMs={LIVE_MS}
        nameOf={() => 'this alert'}
        empty={['No alerts', 'Nothing needs your attention.']}
        actions={
          <ActionButton
            icon={CheckCheck}
            label="Acknowledge all"
            action={() => call('POST', withQuery('/api/alerts/acknowledge', chosen))}
          />
        }
        rowActions={({ id, acknowledgedAt }) =>
          !acknowledgedAt && (
            <ActionButton
              iconOnly
              icon={Check}
              label="Acknowledge"
              action={() => call('POST', `/api/alerts/${id}/acknowledge`)}
            />
          )
        }
      />
    </Page>
  );
}
