import { Upload } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCan } from '../../api/caller';
import { upload } from '../../api/client';
import { LIVE_MS } from '../../api/queries';
import type { FileView } from '../../api/types';
import { Status } from '../../ui/badge';
import { formatBytes } from '../../ui/format';
import type { ControlProps, FieldSpec, Values } from '../../ui/forms/field-spec';
import { FormButton } from '../../ui/forms/form-dialog';
import { Card, Page, Tabs } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import { Time } from '../../ui/text';
import { HeldFiles } from '../scans/quarantine-page';
import { fileColumnsWith } from './file-columns';

const STATUSES: FileView['status'][] = ['pending', 'available', 'held', 'delivered', 'expired', 'deleted'];

const TRANSFER_COLUMNS = fileColumnsWith(
  { title: 'Status', cell: ({ status }) => <Status value={status} /> },
  { title: 'Size', look: 'number', cell: ({ size }) => formatBytes(size) },
  { title: 'Sent', cell: ({ created_at }) => <Time value={created_at} /> },
);

function FileControl({ onChange }: ControlProps): ReactNode {
  return <input type="file" aria-label="File" required onChange={({ target }) => onChange(target.files?.[0])} />;
}

const SEND_FIELDS: FieldSpec[] = [
  { name: 'file', label: 'File', control: FileControl },
  { name: 'dest', label: 'To', required: true, hint: "A device's name." },
];

function SendFile(): ReactNode {
  const [sent, setSent] = useState<number>();
  const send = ({ file, dest }: Values): Promise<unknown> =>
    upload('/api/files', file as File, { dest: String(dest) }, setSent).finally(() => setSent(undefined));
  return (
    <FormButton
      variant="primary"
      icon={Upload}
      label="Send a file"
      fields={SEND_FIELDS}
      onSubmit={send}
      done="It is delivered once its scan allows it"
      submitLabel={sent === undefined ? 'Send' : `Sending, ${Math.round(100 * sent)}%`}
    />
  );
}

export function TransfersPage(): ReactNode {
  const transfers = (
    <PagedTable
      path="/api/files"
      plural="files"
      refreshMs={LIVE_MS}
      query={{ kind: 'transfer' }}
      columns={TRANSFER_COLUMNS}
      empty={['No transfers yet', 'Files that devices send to each other appear here.']}
      filters={[
        { name: 'entity_name', label: "The sender's whole name" },
        { name: 'status', label: 'Status', choices: STATUSES },
      ]}
    />
  );
  return (
    <Page
      title="Transfers"
      lead="A file reaches a device only after its scan allows it."
      actions={useCan()('file:Write') && <SendFile />}
    >
      <Tabs
        tabs={[
          { label: 'Transfers', content: <Card flush>{transfers}</Card> },
          { label: 'Quarantine', content: <HeldFiles /> },
        ]}
      />
    </Page>
  );
}
