// What became of sent messages: one across its receivers, or all that one device was sent.
import type { ReactNode } from 'react';
import { useParams } from 'wouter';
import { useApi } from '../../api/queries';
import type { Command, DeliveryReport, Message } from '../../api/types';
import { Status, Tags } from '../../ui/badge';
import { formatCount, humanise } from '../../ui/format';
import { Card, Facts, Page } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import { Loaded } from '../../ui/states';
import type { Column } from '../../ui/table';
import { JsonPreview, NONE, Time, Untrusted } from '../../ui/text';
import { DeviceLink } from './device-link';
import { nameInPath } from './message-list';

/** Someone who has just sent a command is watching for its answer. */
export const PROGRESS_MS = 2000;

type Delivery = DeliveryReport['deliveries'][number];

const STATUSES: Command['status'][] = ['queued', 'delivered', 'answered', 'expired', 'dropped'];

const PROGRESS_COLUMNS: Column<Command | Delivery>[] = [
  { title: 'Status', sort: 'status', cell: ({ status }) => <Status value={status} /> },
  {
    title: 'Delivered',
    sort: '-delivered_at',
    look: 'minor',
    cell: ({ delivered_at }) => <Time value={delivered_at} />,
  },
  { title: 'Answered', sort: '-answered_at', look: 'minor', cell: ({ answered_at }) => <Time value={answered_at} /> },
  { title: 'Answer', cell: ({ answered_at, answer }) => (answered_at ? <JsonPreview value={answer} /> : NONE) },
];

const COMMAND_COLUMNS: Column<Command>[] = [
  { title: 'Sent', sort: '-received_at', cell: ({ received_at }) => <Time value={received_at} /> },
  { title: 'From', sort: 'source', look: 'minor', cell: ({ source }) => nameInPath(source) },
  { title: 'Data', cell: ({ data }) => <JsonPreview value={data} /> },
  ...PROGRESS_COLUMNS,
];

const DELIVERY_COLUMNS: Column<Delivery>[] = [
  {
    title: 'Device',
    sort: 'entityName',
    cell: ({ entityId, entityName }) =>
      entityId ? <DeviceLink id={entityId} name={entityName} /> : (entityName ?? NONE),
  },
  ...PROGRESS_COLUMNS,
];

export function Commands({ path }: { path: string }): ReactNode {
  return (
    <Card flush title="Commands">
      <PagedTable
        path={`${path}/commands`}
        plural="commands"
        refreshMs={PROGRESS_MS}
        columns={COMMAND_COLUMNS}
        empty={['No commands', 'Messages sent to this device appear here, with its answers.']}
      />
    </Card>
  );
}

export function DeliveriesPage(): ReactNode {
  const { id } = useParams();
  const path = `/api/messages/${id}/deliveries`;
  const message = useApi<Message>(`/api/entities/messages/${id}`).data;
  const report = useApi<DeliveryReport>(`${path}?limit=1`, { refreshMs: PROGRESS_MS });
  return (
    <Page title="Delivery" parent={{ href: '/messages', label: 'Messages' }}>
      <Loaded query={report}>
        {({ recipients, counts }) => (
          <>
            <Card title="Message">
              <Facts
                facts={{
                  Sent: message && <Time value={message.received_at} />,
                  From: message && <Untrusted text={nameInPath(message.source)} />,
                  Tags: message && <Tags values={message.tags} max={Infinity} />,
                  Data: message && <JsonPreview value={message.data} />,
                  ...Object.fromEntries(
                    STATUSES.map((status) => [
                      humanise(status),
                      counts[status] > 0 && `${formatCount(counts[status])} of ${formatCount(recipients)}`,
                    ]),
                  ),
                }}
              />
            </Card>
            <Card flush title="Receivers">
              <PagedTable
                path={path}
                plural="deliveries"
                refreshMs={PROGRESS_MS}
                filters={[{ name: 'status', label: 'Status', choices: STATUSES }]}
                columns={DELIVERY_COLUMNS}
                empty={['It reached no device', 'It had no destination, and no fan-out had its tags.']}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
