// Secrets, and the connectors and connections that use them.
import { type ReactNode, useId } from 'react';
import { call } from '../../api/client';
import { bodySchemaOf, useOpenApi } from '../../api/openapi';
import { useAll } from '../../api/queries';
import type { Connection, Connector, Secret } from '../../api/types';
import { Badge, Tags } from '../../ui/badge';
import { humanise } from '../../ui/format';
import { SelectControl } from '../../ui/forms/controls';
import { type ControlProps, choicesById, type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { groupOf } from '../../ui/forms/groups';
import { fieldsOfSchema, variantFields } from '../../ui/forms/schema-fields';
import { ResourceTable } from '../../ui/resource-table';
import { JsonPreview, NONE } from '../../ui/text';
import { CHANGED_COLUMN, DESCRIPTION_FIELD, NAME_COLUMN } from './resource-columns';

export function Vault(): ReactNode {
  const value: FieldSpec = {
    name: 'value',
    label: 'Value',
    kind: 'password',
    required: true,
    hint: 'It is encrypted, and never shown again.',
  };
  return (
    <ResourceTable<Secret>
      title="Secrets"
      path="/api/vault"
      plural="secrets"
      noun="secret"
      write="vault:Write"
      createFields={[NAME_FIELD, DESCRIPTION_FIELD, value]}
      editFields={[NAME_FIELD, DESCRIPTION_FIELD, { ...value, required: false, hint: 'Empty keeps the value.' }]}
      empty={['The vault is empty', 'It holds the tokens and passwords that connections use.']}
      columns={[
        NAME_COLUMN,
        { title: 'Description', sort: 'description', cell: ({ description }) => description || NONE },
        CHANGED_COLUMN,
      ]}
    />
  );
}

export function Connectors(): ReactNode {
  const schema = bodySchemaOf(useOpenApi().data, 'post', '/api/connectors');
  const typed = variantFields(
    schema,
    ({ properties }) => [{ name: 'config', label: 'Settings', ...groupOf(fieldsOfSchema(properties?.config ?? {})) }],
    ['name'],
  );
  return (
    <ResourceTable<Connector>
      wide
      title="Connectors"
      path="/api/connectors"
      plural="connectors"
      noun="connector"
      write="vault:Write"
      createFields={[NAME_FIELD, ...typed]}
      editFields={[NAME_FIELD, ...typed.slice(1)]}
      defaults={{ type: 'http' }}
      empty={['No connectors', 'A connector describes an outside service: HTTP, mail or AWS.']}
      create={(values) => call('POST', '/api/connectors', { config: {}, ...values })}
      columns={[
        NAME_COLUMN,
        { title: 'Type', sort: 'type', look: 'nowrap', cell: ({ type }) => <Badge>{type}</Badge> },
        { title: 'Settings', cell: ({ config }) => <JsonPreview value={config} /> },
        CHANGED_COLUMN,
      ]}
    />
  );
}

/** Chooses a secret, for a value of the form `{vault: name}`. */
function SecretControl({ spec, value, onChange }: ControlProps): ReactNode {
  const choices = useAll<Secret>('/api/vault', 'secrets').map(({ name }) => name);
  return (
    <SelectControl
      id={useId()}
      aria-label={spec.label}
      spec={{ ...spec, choices }}
      value={(value as { vault?: string } | undefined)?.vault}
      onChange={(vault) => onChange(vault ? { vault } : undefined)}
    />
  );
}

const fromVault = (name: string): FieldSpec => ({
  name,
  label: `${humanise(name)}, from the vault`,
  control: SecretControl,
});
const open = (name: string): FieldSpec => ({
  name,
  label: humanise(name),
  kind: 'value',
  rows: 1,
  placeholder: 'Text, or {"vault": "name"}',
});

const CREDENTIALS: Readonly<Record<Connector['type'], readonly FieldSpec[]>> = {
  http: [fromVault('token'), open('username'), fromVault('password')],
  smtp: [open('username'), fromVault('password')],
  aws: [open('accessKeyId'), fromVault('secretAccessKey'), fromVault('sessionToken')],
};

export function Connections(): ReactNode {
  const connectors = useAll<Connector>('/api/connectors', 'connectors');
  const connectorOf = (id: unknown): Connector | undefined => connectors.find((connector) => connector.id === id);
  const fields: FieldSpec[] = [
    NAME_FIELD,
    { name: 'connectorId', label: 'Connector', required: true, choices: choicesById(connectors), keepsOnly: ['name'] },
    ...connectors.map(
      ({ id, type }): FieldSpec => ({
        name: 'credentials',
        label: 'Credentials',
        ...groupOf(CREDENTIALS[type]),
        shownIf: ({ connectorId }) => connectorId === id,
      }),
    ),
  ];
  return (
    <ResourceTable<Connection>
      title="Connections"
      path="/api/connections"
      plural="connections"
      noun="connection"
      write="vault:Write"
      createFields={fields}
      editFields={fields}
      empty={['No connections', 'A connection is a connector with credentials from the vault. Nodes name it.']}
      columns={[
        NAME_COLUMN,
        { title: 'Connector', cell: ({ connectorId }) => connectorOf(connectorId)?.name ?? connectorId },
        { title: 'Credentials', cell: ({ credentials = {} }) => <Tags values={Object.keys(credentials)} /> },
        CHANGED_COLUMN,
      ]}
    />
  );
}
