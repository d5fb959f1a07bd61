import { RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../../api/client';
import { LIVE_MS } from '../../api/queries';
import type { Entity, NewEntity } from '../../api/types';
import { Status, Tags } from '../../ui/badge';
import { NAME_FIELD } from '../../ui/forms/field-spec';
import { ConfirmButton } from '../../ui/forms/form-dialog';
import { Page, Tabs } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import { NONE, Time } from '../../ui/text';
import { BulkRegistration } from './bulk-registration';
import { useDeviceFields } from './device-fields';
import { DeviceLink } from './device-link';
import { Directories, labelOf, useDirectoryChoices } from './directories';
import { Fanouts, Services } from './routing';

function Devices(): ReactNode {
  const directories = useDirectoryChoices();
  const fields = [NAME_FIELD, ...useDeviceFields()];
  return (
    <ResourceTable<Entity>
      wide
      title="Registered devices"
      path="/api/entities"
      plural="entities"
      noun="device"
      write="entity:Write"
      refreshMs={LIVE_MS}
      createFields={fields}
      editFields={fields}
      defaults={{ role: 'entity' }}
      actions={<BulkRegistration />}
      deleteWarning="Its key stops working, and its state and inbox are erased."
      empty={['No devices yet', 'Register one to get its key.']}
      filters={[
        { name: 'search', label: 'Search by name' },
        { name: 'tag', label: 'Tag' },
        { name: 'status', label: 'Status', choices: ['online', 'offline'] },
        {
          name: 'directoryId',
          label: 'Directory',
          choices: [{ value: 'none', label: 'In no directory' }, ...directories],
        },
      ]}
      columns={[
        { title: 'Name', sort: 'name', cell: ({ id, name }) => <DeviceLink id={id} name={name} /> },
        { title: 'Status', cell: ({ status }) => <Status value={status} /> },
        { title: 'Directory', sort: 'directory', cell: ({ directoryId }) => labelOf(directories, directoryId) ?? NONE },
        { title: 'Tags', sort: 'tags', cell: ({ tags }) => <Tags values={tags} /> },
        { title: 'Service', sort: 'service', look: 'minor', cell: ({ service }) => service ?? NONE },
        { title: 'Last seen', sort: '-lastSeenAt', cell: ({ lastSeenAt }) => <Time value={lastSeenAt} /> },
      ]}
      rowActions={({ id, name }, showKey) => (
        <ConfirmButton
          iconOnly
          icon={RotateCw}
          label={`Rotate the key of ${name}`}
          verb="Rotate"
          action={() => call<NewEntity>('POST', `/api/entities/${id}/rotate-key`).then(showKey)}
        >
          The device is refused until it has the new key.
        </ConfirmButton>
      )}
    />
  );
}

export function DevicesPage(): ReactNode {
  return (
    <Page title="Devices" lead="Each device has its own key, inbox and state. The API calls them entities.">
      <Tabs
        tabs={[
          { label: 'Devices', content: <Devices /> },
          { label: 'Directories', content: <Directories /> },
          { label: 'Services', content: <Services /> },
          { label: 'Fan-outs', content: <Fanouts /> },
        ]}
      />
    </Page>
  );
}
