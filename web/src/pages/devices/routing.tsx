// What happens to a publish: a service checks it, and fan-outs pass it on.
import type { ReactNode } from 'react';
import type { Fanout, Service } from '../../api/types';
import { Tags } from '../../ui/badge';
import { type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { listOf } from '../../ui/forms/groups';
import { ResourceTable } from '../../ui/resource-table';

const OPERATORS: Readonly<Record<Service['actions'][number]['rules'][number]['operator'], string>> = {
  eq: 'equal',
  ne: 'differ from',
  gt: 'be above',
  ge: 'be at least',
  lt: 'be below',
  le: 'be at most',
  between: 'be between',
  in: 'be one of',
  notIn: 'be none of',
  contains: 'contain',
  startsWith: 'start with',
  endsWith: 'end with',
  hasAll: 'have all of',
};

const RULE_FIELDS: FieldSpec[] = [
  { name: 'field', label: 'Field', required: true, placeholder: 'motor.temperature' },
  {
    name: 'operator',
    label: 'Must',
    required: true,
    choices: Object.entries(OPERATORS).map(([value, label]) => ({ value, label })),
  },
  { name: 'message', label: 'Message if it fails' },
  {
    name: 'value',
    label: 'Value, as JSON',
    kind: 'json',
    rows: 1,
    required: true,
    placeholder: '80, "idle" or [0, 100]',
  },
  { name: 'optional', label: 'Passes when the field is absent', kind: 'checkbox' },
];

const ACTION_FIELDS: FieldSpec[] = [
  { name: 'name', label: 'Action name', required: true },
  { name: 'requiredFields', label: 'Required fields', kind: 'list' },
  { name: 'rules', label: 'Rules', ...listOf('rule', RULE_FIELDS) },
];

const SERVICE_FIELDS: FieldSpec[] = [
  NAME_FIELD,
  { name: 'actions', label: 'Actions', ...listOf('action', ACTION_FIELDS) },
];

export function Services(): ReactNode {
  return (
    <ResourceTable<Service>
      wide
      title="Services"
      path="/api/services"
      plural="services"
      noun="service"
      write="entity:Write"
      createFields={SERVICE_FIELDS}
      editFields={SERVICE_FIELDS}
      defaults={{ actions: [{}] }}
      empty={[
        'No services',
        'A service checks what its devices publish. A message that fails is still delivered, and raises an alert.',
      ]}
      columns={[
        { title: 'Name', sort: 'name', cell: ({ name }) => name },
        { title: 'Checks', cell: ({ actions }) => <Tags values={actions.map(({ name }) => name)} /> },
        { title: 'Devices', sort: '-entityCount', look: 'number', cell: ({ entityCount }) => entityCount },
      ]}
    />
  );
}

const FANOUT_FIELDS: FieldSpec[] = [
  NAME_FIELD,
  { name: 'tags', label: 'Tags', kind: 'list', hint: 'A publish with any of these is passed on.' },
  { name: 'entities', label: 'Devices', kind: 'list', hint: 'Their names, separated by commas.' },
];

export function Fanouts(): ReactNode {
  return (
    <ResourceTable<Fanout>
      title="Fan-outs"
      path="/api/fanouts"
      plural="fanouts"
      noun="fan-out"
      write="entity:Write"
      createFields={FANOUT_FIELDS}
      editFields={FANOUT_FIELDS}
      empty={['No fan-outs', 'A fan-out passes a tagged publish on to a set of devices.']}
      columns={[
        { title: 'Name', sort: 'name', cell: ({ name }) => name },
        { title: 'Tags', sort: 'tags', cell: ({ tags }) => <Tags values={tags} /> },
        { title: 'Devices', cell: ({ entities }) => <Tags values={entities} /> },
      ]}
    />
  );
}
