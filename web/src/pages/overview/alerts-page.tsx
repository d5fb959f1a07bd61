import { Check, CheckCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { call, withQuery } from '../../api/client';
import { LIVE_MS } from '../../api/queries';
import type { Alert } from '../../api/types';
import { Status } from '../../ui/badge';
import { ActionButton } from '../../ui/button';
import { type Filter, queryOf, useAddress } from '../../ui/filters';
import { humanise } from '../../ui/format';
import { Page } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import type { Column } from '../../ui/table';
import { Time } from '../../ui/text';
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
  'syslog_overflow',
  'data_limit',
  'message_refused',
  'workflow',
];

const FILTERS: Filter[] = [
  { name: 'status', label: 'Status', choices: ['open', 'acknowledged', 'cleared'] },
  { name: 'type', label: 'Type', choices: TYPES.map((value) => ({ value, label: humanise(value) })) },
];

const COLUMNS: Column<Alert>[] = [
  { title: 'Severity', cell: ({ severity, clearedAt }) => <Status value={clearedAt ? 'cleared' : severity} /> },
  {
    title: 'Alert',
    cell: ({ message, details: { scanId } }) => (
      <>
        <Untrusted text={message} />{' '}
        {typeof scanId === 'string' && <Link href={`/history/${encodeURIComponent(scanId)}`}>Open the scan</Link>}
      </>
    ),
  },
  {
    title: 'Device',
    look: 'minor',
    cell: ({ entityId, entityName }) => <DeviceLink id={entityId} name={entityName} />,
  },
  { title: 'Times', look: 'number', cell: ({ count }) => count },
  { title: 'Last', cell: ({ lastAt }) => <Time value={lastAt} /> },
  {
    title: 'Acknowledged',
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
