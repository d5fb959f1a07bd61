import type { ReactNode } from 'react';
import type { AuditEntry } from '../../api/types';
import { Badge } from '../../ui/badge';
import { ExportLinks } from '../../ui/export-links';
import { DAY_FILTERS, type Filter, queryOf, SEARCH_FILTER, useAddress } from '../../ui/filters';
import { Card, Page } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import type { Column } from '../../ui/table';
import { NONE, Time } from '../../ui/text';
import { AuditDetails } from './audit-details';

const FILTERS: Filter[] = [
  SEARCH_FILTER,
  { name: 'action', label: 'Action, such as create' },
  { name: 'resourceType', label: 'Type, such as api_key' },
  ...DAY_FILTERS,
];

function whoDid({ userEmail, action, details }: AuditEntry): string {
  if (userEmail) return userEmail;
  if (details.keyName) return `Key: ${details.keyName}`;
  if (action === 'sign_in_failed') return `Someone at ${details.address}`;
  if (details.provider) return `Provider: ${details.provider}`;
  return details.issuedBy ? 'The operator' : 'The server or its command line';
}

const COLUMNS: Column<AuditEntry>[] = [
  { title: 'When', sort: '-timestamp', cell: ({ timestamp }) => <Time value={timestamp} /> },
  {
    title: 'Who',
    sort: 'who',
    cell: whoDid,
  },
  { title: 'Action', sort: 'action', look: 'nowrap', cell: ({ action }) => <Badge>{action}</Badge> },
  { title: 'Type', sort: 'resourceType', look: 'nowrap', cell: ({ resourceType }) => resourceType },
  { title: 'Name', sort: 'resourceName', cell: ({ resourceName, resourceId }) => resourceName ?? resourceId ?? NONE },
  {
    title: 'What changed',
    cell: (entry) => <AuditDetails {...entry} />,
  },
];

export function AuditPage(): ReactNode {
  const [search] = useAddress();
  return (
    <Page
      title="Audit log"
      lead="Every change and sign-in, newest first."
      actions={<ExportLinks path="/api/audit-log/export" query={queryOf(FILTERS, search)} />}
    >
      <Card flush>
        <PagedTable
          path="/api/audit-log"
          plural="entries"
          filters={FILTERS}
          columns={COLUMNS}
          empty={['No entries', null]}
        />
      </Card>
    </Page>
  );
}
