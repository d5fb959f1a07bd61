import type { ReactNode } from 'react';
import type { AuditEntry } from '../../api/types';
import { Badge } from '../../ui/badge';
import { ExportLinks } from '../../ui/export-links';
import { DAY_FILTERS, type Filter, queryOf, SEARCH_FILTER, useAddress } from '../../ui/filters';
import { Card, Page } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import type { Column } from '../../ui/table';
import { JsonPreview, NONE, Time } from '../../ui/text';

const FILTERS: Filter[] = [
  SEARCH_FILTER,
  { name: 'action', label: 'Action, such as create' },
  { name: 'resourceType', label: 'Type, such as api_key' },
  ...DAY_FILTERS,
];

const COLUMNS: Column<AuditEntry>[] = [
  { title: 'When', sort: '-timestamp', cell: ({ timestamp }) => <Time value={timestamp} /> },
  {
    title: 'Who',
    sort: 'who',
    cell: ({ userEmail, details }) => userEmail ?? (details.keyName ? `Key: ${details.keyName}` : NONE),
  },
  { title: 'Action', sort: 'action', look: 'nowrap', cell: ({ action }) => <Badge>{action}</Badge> },
  { title: 'Type', sort: 'resourceType', look: 'nowrap', cell: ({ resourceType }) => resourceType },
  { title: 'Name', sort: 'resourceName', cell: ({ resourceName, resourceId }) => resourceName ?? resourceId ?? NONE },
  {
    title: 'Details',
    cell: ({ details: { keyId: _id, keyName: _name, ...details } }) => <JsonPreview value={details} />,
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
