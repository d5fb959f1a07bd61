import type { ReactNode } from 'react';
import { LIVE_MS } from '../../api/queries';
import type { FileView } from '../../api/types';
import { Card, Page } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import { NONE, Time, Untrusted } from '../../ui/text';
import { fileColumnsWith } from '../devices/file-columns';
import { ORIGINS } from './verdicts';

const KINDS: { value: FileView['kind']; label: string }[] = [
  { value: 'dropped', label: 'Dropped files' },
  { value: 'upload', label: 'Uploads' },
  { value: 'transfer', label: 'Transfers' },
  { value: 'clip', label: 'Clips' },
];

const COLUMNS = fileColumnsWith(
  { title: 'Why it is held', sort: 'reason', cell: ({ reason }) => (reason ? <Untrusted text={reason} /> : NONE) },
  { title: 'Came by', look: 'minor', cell: ({ origin }) => ORIGINS[origin] },
  {
    title: 'Expires',
    sort: 'expires_at',
    cell: ({ expires_at }) => (expires_at ? <Time value={expires_at} /> : 'Never'),
  },
);

export function HeldFiles(): ReactNode {
  return (
    <Card flush>
      <PagedTable
        path="/api/files"
        plural="files"
        refreshMs={LIVE_MS}
        query={{ status: 'held' }}
        columns={COLUMNS}
        filters={[{ name: 'kind', label: 'Kind', choices: KINDS }]}
        empty={['The quarantine is empty', 'A file whose scan does not allow it is held here, encrypted.']}
      />
    </Card>
  );
}

export function QuarantinePage(): ReactNode {
  return (
    <Page
      title="Quarantine"
      lead="Transfers and dropped files that were stopped, and the uploads that a profile keeps."
    >
      <HeldFiles />
    </Page>
  );
}
