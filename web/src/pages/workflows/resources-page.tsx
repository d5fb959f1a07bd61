import type { ReactNode } from 'react';
import type { Configuration, SavedFunction } from '../../api/types';
import { type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { Page, Tabs } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import { JsonPreview, NONE } from '../../ui/text';
import { PythonControl } from './python-control';
import { CHANGED_COLUMN, DESCRIPTION_FIELD, NAME_COLUMN } from './resource-columns';
import { Subscriptions } from './subscriptions';
import { Connections, Connectors, Vault } from './vault-resources';

const CONFIGURATION_FIELDS: FieldSpec[] = [
  NAME_FIELD,
  {
    name: 'values',
    label: 'Values, as a JSON object',
    kind: 'json',
    rows: 10,
    required: true,
    hint: 'They are not secret.',
  },
];

function Configurations(): ReactNode {
  return (
    <ResourceTable<Configuration>
      title="Configurations"
      path="/api/configurations"
      plural="configurations"
      noun="configuration"
      write="workflow:Write"
      createFields={CONFIGURATION_FIELDS}
      editFields={CONFIGURATION_FIELDS}
      empty={['No configurations', 'A configuration is a set of named values that expressions read.']}
      columns={[NAME_COLUMN, { title: 'Values', cell: ({ values }) => <JsonPreview value={values} /> }, CHANGED_COLUMN]}
    />
  );
}

const FUNCTION_FIELDS: FieldSpec[] = [
  NAME_FIELD,
  DESCRIPTION_FIELD,
  {
    name: 'code',
    label: 'Python',
    kind: 'code',
    control: PythonControl,
    rows: 14,
    required: true,
    hint: 'It sees input and steps. Its last expression is the output.',
  },
];

function Functions(): ReactNode {
  return (
    <ResourceTable<SavedFunction>
      wide
      title="Functions"
      path="/api/functions"
      plural="functions"
      noun="function"
      write="workflow:Write"
      createFields={FUNCTION_FIELDS}
      editFields={FUNCTION_FIELDS}
      empty={['No functions', 'A function is a Python snippet that several nodes can share.']}
      columns={[
        NAME_COLUMN,
        { title: 'Description', sort: 'description', cell: ({ description }) => description || NONE },
        CHANGED_COLUMN,
      ]}
    />
  );
}

export function ResourcesPage(): ReactNode {
  return (
    <Page title="Vault and resources" lead="What workflows use, and what starts them.">
      <Tabs
        tabs={[
          { label: 'Vault', access: 'vault:Read', content: <Vault /> },
          { label: 'Connectors', access: 'vault:Read', content: <Connectors /> },
          { label: 'Connections', access: 'vault:Read', content: <Connections /> },
          { label: 'Subscriptions', content: <Subscriptions /> },
          { label: 'Configurations', content: <Configurations /> },
          { label: 'Functions', content: <Functions /> },
        ]}
      />
    </Page>
  );
}
