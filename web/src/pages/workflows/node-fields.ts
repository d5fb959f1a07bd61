// The fields of a node's form, made from the JSON Schema of its type.

import { useCan } from '../../api/caller';
import type { JsonSchema } from '../../api/openapi';
import { useAll } from '../../api/queries';
import type { NodeType } from '../../api/types';
import { choicesById, type FieldSpec } from '../../ui/forms/field-spec';
import { listOf } from '../../ui/forms/groups';
import { fieldsOfSchema } from '../../ui/forms/schema-fields';
import { isLoop } from './graph';

interface Named {
  readonly id: string;
  readonly name: string;
}

export function useConfigFields(type: NodeType): FieldSpec[] {
  const schema = type.config as JsonSchema;
  const mayListConnections = useCan()('vault:Read');
  const connections = useAll<Named>(mayListConnections && '/api/connections', 'connections');
  const choicesByFormat: Record<string, FieldSpec['choices']> = {
    connection: mayListConnections ? connections.map(({ name }) => name) : undefined,
    function: useAll<Named>('/api/functions', 'functions').map(({ name }) => name),
    workflow: choicesById(useAll<Named>('/api/workflows', 'workflows')),
  };
  // A loop's body is edited as a graph.
  const fields = fieldsOfSchema(schema).filter(({ name }) => !(isLoop(type) && (name === 'nodes' || name === 'edges')));
  return fields.map((field) => ({ choices: choicesByFormat[schema.properties?.[field.name]?.format ?? ''], ...field }));
}

export const GENERAL_FIELDS: readonly FieldSpec[] = [
  { name: 'name', label: 'Label' },
  { name: 'timeoutMs', label: 'Timeout (ms)', kind: 'number', hint: 'For each attempt.' },
  { name: 'attempts', label: 'Attempts', kind: 'number', hint: 'The first included.' },
];

/** The keyboard's way to draw and remove edges. */
export function edgesField({ branches, hasOwnBranches }: NodeType, targets: readonly string[]): FieldSpec {
  const when: FieldSpec = hasOwnBranches
    ? { name: 'when', label: 'When', placeholder: `A value, ${branches.join(' or ')}` }
    : { name: 'when', label: 'When', placeholder: 'On success', choices: branches };
  return {
    name: 'edges',
    label: 'Then go to',
    ...listOf('edge', [{ name: 'to', label: 'Node', required: true, choices: targets }, when]),
  };
}
