import type { ReactNode } from 'react';
import { useParams } from 'wouter';
import { useApi } from '../../api/queries';
import type { FileView, Recipient } from '../../api/types';
import { Status } from '../../ui/badge';
import { formatBytes, formatCount } from '../../ui/format';
import { Card, Facts, Page } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import { Loaded } from '../../ui/states';
import type { Column } from '../../ui/table';
import { Time, Untrusted } from '../../ui/text';
import { PROGRESS_MS } from './deliveries';
import { DeviceLink } from './device-link';
import { FileActions } from './file-actions';
import { nameInPath } from './message-list';

export const finishedOf = ({ downloads, recipients }: FileView): string =>
  `${formatCount(downloads)} of ${formatCount(recipients)}`;

const columnsFor = ({ size }: FileView): Column<Recipient>[] => [
  {
    title: 'Device',
    sort: 'entityName',
    cell: ({ entityId, entityName }) => <DeviceLink id={entityId} name={entityName} />,
  },
  { title: 'Status', cell: ({ status }) => <Status value={status} /> },
  {
    title: 'Progress',
    cell: ({ bytes }) => (
      <span className="row">
        <progress aria-label="Sent" value={bytes} max={size || 1} /> {formatBytes(bytes)}
      </span>
    ),
  },
  { title: 'Finished', sort: '-delivered_at', cell: ({ delivered_at }) => <Time value={delivered_at} /> },
];

export function TransferPage(): ReactNode {
  const path = `/api/files/${useParams().id}`;
  const query = useApi<FileView>(path, { refreshMs: PROGRESS_MS });
  return (
    <Page
      title={query.data?.filename ?? 'Transfer'}
      parent={{ href: '/transfers', label: 'Transfers' }}
      actions={query.data && <FileActions file={query.data} />}
    >
      <Loaded query={query}>
        {(file) => (
          <>
            <Card title="File">
              <Facts
                facts={{
                  Status: <Status value={file.status} />,
                  Verdict: file.threat_level && <Status value={file.threat_level} />,
                  Reason: file.reason && <Untrusted text={file.reason} />,
                  To: file.dest && <Untrusted text={nameInPath(file.dest)} />,
                  Finished: finishedOf(file),
                  Size: formatBytes(file.size),
                  Expires: file.expires_at && <Time value={file.expires_at} />,
                }}
              />
            </Card>
            <Card flush title="Receivers">
              <PagedTable
                path={`${path}/recipients`}
                plural="recipients"
                refreshMs={PROGRESS_MS}
                columns={columnsFor(file)}
                empty={['No receivers', 'Its devices have been deleted.']}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
