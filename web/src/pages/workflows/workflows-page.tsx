import { Download, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { call } from '../../api/client';
import type { Workflow, WorkflowSummary } from '../../api/types';
import { Badge, Tags } from '../../ui/badge';
import { type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { FormButton } from '../../ui/forms/form-dialog';
import { Page } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import type { Column } from '../../ui/table';
import { NONE, Time, Untrusted } from '../../ui/text';

/** A workflow needs a node, so a new one starts by passing its input on. */
const FIRST_NODE = { id: 'start', type: 'transform', config: { expression: 'input' } };
const IMPORT_FIELDS: FieldSpec[] = [
  {
    name: 'file',
    label: 'An exported workflow, or a definition',
    kind: 'json',
    rows: 14,
    required: true,
    hint: 'A workflow of the same name is replaced.',
  },
];

const COLUMNS: Column<WorkflowSummary>[] = [
  {
    title: 'Name',
    sort: 'name',
    cell: ({ id, name }) => (
      <Link href={`/workflows/${id}`}>
        <Untrusted text={name} />
      </Link>
    ),
  },
  {
    title: 'State',
    sort: 'enabled',
    look: 'nowrap',
    cell: ({ enabled }) => <Badge tone={enabled ? 'good' : 'neutral'}>{enabled ? 'Enabled' : 'Disabled'}</Badge>,
  },
  { title: 'Description', sort: 'description', look: 'minor', cell: ({ description }) => description || NONE },
  { title: 'Runs on tags', cell: ({ exposed, tags }) => <Tags values={exposed ? tags : []} /> },
  { title: 'Nodes', sort: '-nodeCount', look: 'number', cell: ({ nodeCount }) => nodeCount },
  { title: 'Changed', sort: '-updatedAt', cell: ({ updatedAt }) => <Time value={updatedAt} /> },
];

export function WorkflowsPage(): ReactNode {
  const [, navigate] = useLocation();
  const open = async (path: string, body: unknown): Promise<void> =>
    navigate(`/workflows/${(await call<Workflow>('POST', path, body)).id}`);
  return (
    <Page title="Workflows" lead="React to scans, device messages and schedules.">
      <ResourceTable
        title="All workflows"
        path="/api/workflows"
        plural="workflows"
        noun="workflow"
        write="workflow:Write"
        columns={COLUMNS}
        createFields={[NAME_FIELD, { name: 'description', label: 'Description' }]}
        create={(values) => open('/api/workflows', { ...values, nodes: [FIRST_NODE] })}
        deleteWarning="Its subscriptions go with it. Its runs stay."
        empty={['No workflows yet', 'Draw one as a graph of steps.']}
        actions={
          <FormButton
            wide
            icon={Upload}
            label="Import"
            submitLabel="Import"
            fields={IMPORT_FIELDS}
            onSubmit={({ file }) => open('/api/workflows/import', file)}
          />
        }
        rowActions={({ id, name }) => (
          <a
            className="button icon"
            href={`/api/workflows/${id}/export`}
            download={`${name}.json`}
            aria-label={`Export ${name}`}
            title={`Export ${name}`}
          >
            <Download size={15} aria-hidden />
          </a>
        )}
      />
    </Page>
  );
}
