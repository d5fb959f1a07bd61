import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { useApi } from '../../api/queries';
import type { AutoBlock, BlockedIp } from '../../api/types';
import type { FieldSpec } from '../../ui/forms/field-spec';
import { Form } from '../../ui/forms/form';
import { editing } from '../../ui/forms/record-form';
import { Card, Page } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import { Loaded } from '../../ui/states';
import { NONE, Time } from '../../ui/text';

const AUTO_BLOCK_PATH = '/api/account/auto-block';

const ENTRY_FIELDS: FieldSpec[] = [
  { name: 'reason', label: 'Reason', blank: null },
  { name: 'expiresAt', label: 'Until', kind: 'time', blank: null, hint: 'Empty blocks until you unblock it.' },
];

const AUTO_BLOCK_FIELDS: FieldSpec[] = [
  {
    name: 'enabled',
    label: 'Block automatically',
    kind: 'checkbox',
    hint: 'Leave this off if one gateway calls for everyone.',
  },
  { name: 'threshold', label: 'After this many Malicious verdicts', kind: 'number', required: true },
  { name: 'windowMinutes', label: 'Within (minutes)', kind: 'number', required: true },
  {
    name: 'blockMinutes',
    label: 'For (minutes)',
    kind: 'number',
    blank: null,
    hint: 'Empty blocks until you unblock it.',
  },
];

export function BlockedIpsPage(): ReactNode {
  const autoBlock = useApi<AutoBlock>(AUTO_BLOCK_PATH);
  const canWrite = useCan()('blockedIp:Write');
  return (
    <Page
      title="Blocked IPs"
      lead="These addresses cannot scan, send messages or files, or run workflows. They can still manage the account."
    >
      <ResourceTable<BlockedIp>
        title="Addresses"
        path="/api/blocked-ips"
        plural="blockedIps"
        noun="block"
        write="blockedIp:Write"
        nameOf={({ ip }) => ip}
        createFields={[{ name: 'ip', label: 'Address or CIDR range', required: true }, ...ENTRY_FIELDS]}
        editFields={ENTRY_FIELDS}
        deleteLabel="Unblock"
        deleteWarning="It can call the API again."
        empty={['No address is blocked', null]}
        columns={[
          { title: 'Address', sort: 'ip', cell: ({ ip }) => <code>{ip}</code> },
          { title: 'Reason', sort: 'reason', cell: ({ reason }) => reason ?? NONE },
          { title: 'How', sort: 'automatic', cell: ({ automatic }) => (automatic ? 'Automatic' : 'By hand') },
          {
            title: 'Ends',
            sort: 'expiresAt',
            cell: ({ expiresAt }) => (expiresAt ? <Time value={expiresAt} /> : 'Never'),
          },
        ]}
      />
      <Card title="Automatic blocking">
        <Loaded query={autoBlock}>
          {(initial) => (
            <Form
              readOnly={!canWrite}
              done="Saved"
              {...editing(AUTO_BLOCK_PATH, initial, AUTO_BLOCK_FIELDS, { method: 'PUT' })}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
