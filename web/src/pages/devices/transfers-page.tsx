import { Upload } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { useCan } from '../../api/caller';
import { type QueryValues, upload } from '../../api/client';
import { LIVE_MS, useAll } from '../../api/queries';
import type { Fanout, FileView } from '../../api/types';
import { Status } from '../../ui/badge';
import { formatBytes } from '../../ui/format';
import { type ControlProps, choicesById, type FieldSpec, type Values } from '../../ui/forms/field-spec';
import { FormButton } from '../../ui/forms/form-dialog';
import { Card, Page, Tabs } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import { Time } from '../../ui/text';
import { HeldFiles } from '../scans/quarantine-page';
import { fileColumnsWith } from './file-columns';
import { finishedOf } from './transfer-page';

const STATUSES: FileView['status'][] = ['pending', 'available', 'held', 'delivered', 'expired', 'deleted'];

const TRANSFER_COLUMNS = fileColumnsWith(
  { title: 'Status', sort: 'status', cell: ({ status }) => <Status value={status} /> },
  { title: 'Finished', look: 'nowrap', cell: (file) => <Link href={`/transfers/${file.id}`}>{finishedOf(file)}</Link> },
  { title: 'Size', sort: '-size', look: 'number', cell: ({ size }) => formatBytes(size) },
  { title: 'Sent', sort: '-created_at', cell: ({ created_at }) => <Time value={created_at} /> },
);

function FileControl({ onChange }: ControlProps): ReactNode {
  return <input type="file" aria-label="File" required onChange={({ target }) => onChange(target.files?.[0])} />;
}

const sendFields = (fanouts: readonly Fanout[]): FieldSpec[] => [
  { name: 'file', label: 'File', control: FileControl },
  {
    name: 'fanout',
    label: 'Fan-out',
    choices: choicesById(fanouts),
    placeholder: 'None: one device',
    shownIf: () => fanouts.length > 0,
  },
  { name: 'dest', label: 'To', required: true, hint: "A device's name.", shownIf: ({ fanout }) => !fanout },
];

function SendFile(): ReactNode {
  const [sent, setSent] = useState<number>();
  const [, navigate] = useLocation();
  const fanouts = useAll<Fanout>(useCan()('entity:Read') && '/api/fanouts', 'fanouts');
  const send = async ({ file, ...to }: Values): Promise<void> => {
    const sending = upload<FileView>('/api/files', file as File, to as QueryValues, setSent);
    navigate(`/transfers/${(await sending.finally(() => setSent(undefined))).id}`);
  };
  return (
    <FormButton
      variant="primary"
      icon={Upload}
      label="Send a file"
      fields={sendFields(fanouts)}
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
