import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'wouter';
import { useCan } from '../../api/caller';
import { LIVE_MS, useApi } from '../../api/queries';
import type { Entity } from '../../api/types';
import { Status, Tags } from '../../ui/badge';
import { ExportLinks } from '../../ui/export-links';
import { type Filter, FilterBar, queryOf, useAddress } from '../../ui/filters';
import type { FieldSpec } from '../../ui/forms/field-spec';
import { Form } from '../../ui/forms/form';
import { FormButton } from '../../ui/forms/form-dialog';
import { editing } from '../../ui/forms/record-form';
import { Card, Facts, Page } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { Json, JsonPreview, Time, visible } from '../../ui/text';
import { RaisedAlarms } from './alarms-page';
import { ConnectionExample } from './connection-example';
import { Commands } from './deliveries';
import { labelOf, useDirectoryChoices } from './directories';
import { Heartbeats } from './heartbeats';
import { MessageList } from './message-list';
import { MESSAGE_FIELDS, sendMessage } from './messages-page';
import { Readings } from './readings';

const STATE_FIELDS: FieldSpec[] = [
  { name: 'statusTable', label: 'State, as JSON', kind: 'json', rows: 12, required: true },
];

const MESSAGE_FILTERS: Filter[] = [
  {
    name: 'msg_type',
    label: 'Type of message',
    unset: 'Publishes',
    choices: [
      { value: 'state_new', label: 'State replacements' },
      { value: 'state_update', label: 'State updates' },
      { value: 'client_cmd_resp', label: 'Command responses' },
    ],
  },
];

function About({ device }: { device: Entity }): ReactNode {
  return (
    <Card title="About">
      <Facts
        facts={{
          Status: <Status value={device.status} />,
          'Last seen': device.lastSeenAt ? <Time value={device.lastSeenAt} /> : 'Never',
          Directory: labelOf(useDirectoryChoices(), device.directoryId),
          Service: device.service,
          Role: device.role ?? 'Its key is revoked',
          Tags: <Tags values={device.tags} max={Infinity} />,
          Metadata: <JsonPreview value={device.metadata} />,
          Path: <code>{visible(device.resourcePath)}</code>,
        }}
      />
    </Card>
  );
}

function State({ path }: { path: string }): ReactNode {
  const query = useApi<{ statusTable: object }>(path, { refreshMs: LIVE_MS });
  const edit = useCan()('message:Write') && query.data && (
    <FormButton
      iconOnly
      icon={Pencil}
      label="Replace the state"
      {...editing(path, query.data, STATE_FIELDS, {
        method: 'PUT',
        bodyOf: (_changes, { statusTable }) => statusTable,
      })}
    />
  );
  return (
    <Card title="State" actions={edit}>
      <Loaded query={query}>{({ statusTable }) => <Json value={statusTable} />}</Loaded>
    </Card>
  );
}

export function DevicePage(): ReactNode {
  const path = `/api/entities/${useParams().id}`;
  const query = useApi<Entity>(path, { refreshMs: LIVE_MS });
  const canSend = useCan()('message:Write');
  const [search] = useAddress();
  const chosen = queryOf(MESSAGE_FILTERS, search);
  return (
    <Page title={query.data?.name ?? 'Device'} parent={{ href: '/devices', label: 'Devices' }}>
      <Loaded query={query}>
        {(device) => (
          <>
            <RaisedAlarms deviceId={device.id} />
            <Readings device={device} />
            <div className="columns">
              <About device={device} />
              <State path={`${path}/status-table`} />
              {canSend && (
                <Card title="Send a message">
                  <Form
                    fields={MESSAGE_FIELDS}
                    submitLabel="Send"
                    onSubmit={(values) => sendMessage(`${path}/messages`, values)}
                  />
                </Card>
              )}
            </div>
            <Commands path={path} />
            <Heartbeats path={path} />
            <Card
              flush
              title="Messages"
              actions={<ExportLinks path="/api/messages/export" query={{ ...chosen, entity_name: device.name }} />}
            >
              <FilterBar filters={MESSAGE_FILTERS} />
              <MessageList key={chosen.msg_type} path={`${path}/messages`} query={chosen} />
            </Card>
            <ConnectionExample />
          </>
        )}
      </Loaded>
    </Page>
  );
}
